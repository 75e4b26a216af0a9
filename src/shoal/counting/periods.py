"""Periods of time: which unit suits the texts, and which period each is in."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from shoal.arrays import Floats, Ints

Times = NDArray[np.datetime64]

UNITS = {"hour": "h", "day": "D", "week": "W", "month": "M", "year": "Y"}
READABLE = 72  # periods
LONGEST_AXIS = 300  # years; any other unit gives way to the next one first
SHORTEST_GAP = np.timedelta64(100, "D")
# numpy's weeks start on a Thursday, and ours on a Monday.
TO_THURSDAY = np.timedelta64(3, "D")
MIN_IN_POINT = 20  # people, in a point of a trend


@dataclass(frozen=True)
class Timeline:
    """A row for each period and cluster that has texts, -1 and stray dates included."""

    period: Times
    cluster: Ints
    size: Ints
    unit: str | None  # None without times
    axis: list[str]  # the start of every period to draw, empty ones too, without those of stray dates


def count_by_period(times: Times, clusters: Ints, unit: str | None = None) -> Timeline:
    """Texts whose time is NaT are left out. Without a `unit`, one is chosen."""
    dated = ~np.isnat(times)
    times, clusters = times[dated].astype("M8[s]"), clusters[dated]
    if not len(times):
        return Timeline(times, clusters, np.zeros(0, np.int64), None, [])
    usual = without_strays(np.sort(times))
    unit = unit or choose_unit(usual)
    width = int(clusters.max()) + 2  # One number for each pair sorts ten times as fast as the pairs do.
    cells, sizes = np.unique(period_number(times, unit) * width + clusters + 1, return_counts=True)
    first, last = period_number(usual[[0, -1]], unit)
    axis = period_start(np.arange(max(first, last + 1 - LONGEST_AXIS), last + 1), unit)
    return Timeline(
        period_start(cells // width, unit), (cells % width - 1).astype(np.int32), sizes, unit, axis.astype(str).tolist()
    )


def periods_on_axis(times: Times, timeline: Timeline) -> Ints:
    """Each text's place on the axis; -1 if it has no date, or a stray one."""
    places, dated = np.full(len(times), -1), ~np.isnat(times)
    if timeline.unit:
        first = period_number(np.array(timeline.axis[:1], "M8[s]"), timeline.unit)
        places[dated] = period_number(times[dated].astype("M8[s]"), timeline.unit) - first
    return np.where((places >= 0) & (places < len(timeline.axis)), places, -1)


def pooled_shares(bases: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """The points of a trend: their places on the axis, and their shares.

    Thin periods are joined until they have enough people for a share, so a day with one text is never drawn as 100%.
    """
    pools, held = np.zeros(len(bases), np.int64), 0.0
    for place in range(1, len(bases)):
        held += bases[place - 1]
        is_full = held >= MIN_IN_POINT and bases[place:].sum() >= MIN_IN_POINT
        pools[place], held = pools[place - 1] + is_full, 0.0 if is_full else held
    people = np.maximum(np.bincount(pools, bases), 1)
    return np.bincount(pools, bases * np.arange(len(bases))) / people, np.bincount(pools, bases * shares) / people


def without_strays(times: Times) -> Times:
    """Drop, from the outer tenths of sorted times, whatever lies beyond a gap twice as long as the rest."""
    outer = max(len(times) // 10, 1) if len(times) >= 5 else 0
    low, high = outer, len(times) - 1 - outer
    gaps = np.flatnonzero(np.diff(times) > max(2 * (times[high] - times[low]), SHORTEST_GAP)) + 1
    return times[gaps[gaps <= low].max(initial=0) : gaps[gaps > high].min(initial=len(times))]


def choose_unit(times: Times, most: int = READABLE) -> str:
    """The finest with at most so many periods, and no finer than the times: plain dates are not shown by the hour."""
    units = list(UNITS)
    exact = [
        place for place, unit in enumerate(units) if (period_start(period_number(times, unit), unit) == times).all()
    ]
    readable = (unit for unit in units[max(exact, default=0) :] if np.ptp(period_number(times, unit)) < most)
    return next(readable, "year")


def period_number(times: Times, unit: str) -> Ints:
    """Whole periods since 1970."""
    if unit == "quarter":  # It is never chosen, but can be asked for.
        return period_number(times, "month") // 3
    return np.asarray((times + TO_THURSDAY if unit == "week" else times).astype(f"M8[{UNITS[unit]}]"), np.int64)


def period_start(numbers: Ints, unit: str) -> Times:
    if unit == "quarter":
        return period_start(3 * numbers, "month")
    starts = numbers.astype(f"M8[{UNITS[unit]}]").astype("M8[s]")
    return starts - TO_THURSDAY if unit == "week" else starts
