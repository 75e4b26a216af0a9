"""Periods of time: which unit suits the texts, and which period each is in."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from shoal.arrays import Floats, Ints

Times = NDArray[np.datetime64]

UNITS = {"hour": "h", "day": "D", "week": "W", "month": "M", "year": "Y"}
MAX_READABLE_PERIODS = 72  # A unit that gives more periods is too fine for a timeline.
MAX_AXIS_PERIODS = 300  # An axis keeps only the latest so many. A chosen unit reaches this only if it is the year.
MIN_STRAY_GAP = np.timedelta64(100, "D")  # between a stray date and the others
# numpy's weeks start on a Thursday, and ours on a Monday.
TO_THURSDAY = np.timedelta64(3, "D")
MIN_PEOPLE_PER_POINT = 20  # of a trend line


@dataclass(frozen=True)
class Timeline:
    """The number of texts in each period and cluster that has any, cluster -1 and stray dates included."""

    period: Times
    cluster: Ints
    size: Ints
    unit: str | None  # None without times
    axis: list[str]  # the start of every period to draw, empty ones too, without those of stray dates


def count_by_period(times: Times, clusters: Ints, unit: str | None = None) -> Timeline:
    """Count the texts by period and cluster, leaving out the undated. Without a `unit`, one is chosen."""
    dated = ~np.isnat(times)
    times, clusters = times[dated].astype("M8[s]"), clusters[dated]
    if not len(times):
        return Timeline(times, clusters, np.zeros(0, np.int64), None, [])
    usual_times = without_strays(np.sort(times))
    unit = unit or choose_unit(usual_times)
    width = int(clusters.max()) + 2  # One number for each pair sorts ten times as fast as the pairs do.
    cells, sizes = np.unique(period_number(times, unit) * width + clusters + 1, return_counts=True)
    first, last = period_number(usual_times[[0, -1]], unit)
    axis = period_start(np.arange(max(first, last + 1 - MAX_AXIS_PERIODS), last + 1), unit)
    return Timeline(
        period_start(cells // width, unit), (cells % width - 1).astype(np.int32), sizes, unit, axis.astype(str).tolist()
    )


def periods_on_axis(times: Times, timeline: Timeline) -> Ints:
    """Each text's index on the timeline's axis, or -1 if it has no date or a stray one."""
    indices = np.full(len(times), -1)
    dated = ~np.isnat(times)
    if timeline.unit:
        first = period_number(np.array(timeline.axis[:1], "M8[s]"), timeline.unit)
        indices[dated] = period_number(times[dated].astype("M8[s]"), timeline.unit) - first
    return np.where((indices >= 0) & (indices < len(timeline.axis)), indices, -1)


def pooled_shares(bases: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """The points of a trend: their places on the axis, and their shares.

    Thin periods are joined until they have enough people for a share, so a day with one text is never drawn as 100%.
    """
    pools = np.zeros(len(bases), np.int64)  # the point that each period joins
    people_in_pool = 0.0
    for period in range(1, len(bases)):
        people_in_pool += bases[period - 1]
        is_full = people_in_pool >= MIN_PEOPLE_PER_POINT and bases[period:].sum() >= MIN_PEOPLE_PER_POINT
        pools[period] = pools[period - 1] + is_full
        if is_full:
            people_in_pool = 0.0
    people = np.maximum(np.bincount(pools, bases), 1)
    return np.bincount(pools, bases * np.arange(len(bases))) / people, np.bincount(pools, bases * shares) / people


def without_strays(times: Times) -> Times:
    """Drop stray dates from sorted times.

    A time is stray if it is in the first or last tenth, and lies beyond a gap of over twice the span of the rest.
    """
    outer = max(len(times) // 10, 1) if len(times) >= 5 else 0
    low, high = outer, len(times) - 1 - outer
    gaps = np.flatnonzero(np.diff(times) > max(2 * (times[high] - times[low]), MIN_STRAY_GAP)) + 1
    return times[gaps[gaps <= low].max(initial=0) : gaps[gaps > high].min(initial=len(times))]


def choose_unit(times: Times, most: int = MAX_READABLE_PERIODS) -> str:
    """Choose the finest unit that gives at most `most` periods.

    The unit is no finer than the times themselves, so plain dates are not shown by the hour.
    """
    units = list(UNITS)
    exact = [
        index for index, unit in enumerate(units) if (period_start(period_number(times, unit), unit) == times).all()
    ]
    readable = (unit for unit in units[max(exact, default=0) :] if np.ptp(period_number(times, unit)) < most)
    return next(readable, "year")


def period_number(times: Times, unit: str) -> Ints:
    """Each time's period, as the number of whole periods since 1970."""
    if unit == "quarter":  # `choose_unit` never picks quarters, but the user can ask for them.
        return period_number(times, "month") // 3
    return np.asarray((times + TO_THURSDAY if unit == "week" else times).astype(f"M8[{UNITS[unit]}]"), np.int64)


def period_start(numbers: Ints, unit: str) -> Times:
    """The time at which each numbered period starts."""
    if unit == "quarter":
        return period_start(3 * numbers, "month")
    starts = numbers.astype(f"M8[{UNITS[unit]}]").astype("M8[s]")
    return starts - TO_THURSDAY if unit == "week" else starts
