"""Count each cluster's texts by period."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from shoal.arrays import Ints

Times = NDArray[np.datetime64]

UNITS = {"hour": "h", "day": "D", "week": "W", "month": "M", "year": "Y"}
READABLE = 72  # periods
LONGEST_AXIS = 300  # years; any other unit gives way to the next one first
SHORTEST_GAP = np.timedelta64(100, "D")
# numpy's weeks start on a Thursday, and ours on a Monday.
TO_THURSDAY = np.timedelta64(3, "D")


@dataclass(frozen=True)
class Timeline:
    """A row for each period and cluster that has texts, -1 and stray dates included."""

    period: Times
    cluster: Ints
    size: Ints
    unit: str | None  # None without times
    axis: list[str]  # the start of every period to draw, empty ones too, without those of stray dates


def count_by_period(times: Times, clusters: Ints) -> Timeline:
    """Texts whose time is NaT are left out."""
    dated = ~np.isnat(times)
    times, clusters = times[dated].astype("M8[s]"), clusters[dated]
    if not len(times):
        return Timeline(times, clusters, np.zeros(0, np.int64), None, [])
    usual = without_strays(np.sort(times))
    unit = choose_unit(usual)
    cells, sizes = np.unique(np.column_stack([period_number(times, unit), clusters]), axis=0, return_counts=True)
    first, last = period_number(usual[[0, -1]], unit)
    axis = period_start(np.arange(max(first, last + 1 - LONGEST_AXIS), last + 1), unit)
    return Timeline(
        period_start(cells[:, 0], unit), cells[:, 1].astype(np.int32), sizes, unit, axis.astype(str).tolist()
    )


def without_strays(times: Times) -> Times:
    """Drop, from the outer tenths of sorted times, whatever lies beyond a gap twice as long as the rest."""
    outer = max(len(times) // 10, 1) if len(times) >= 5 else 0
    low, high = outer, len(times) - 1 - outer
    gaps = np.flatnonzero(np.diff(times) > max(2 * (times[high] - times[low]), SHORTEST_GAP)) + 1
    return times[gaps[gaps <= low].max(initial=0) : gaps[gaps > high].min(initial=len(times))]


def choose_unit(times: Times) -> str:
    """The finest that is readable, and no finer than the times themselves: plain dates are not shown by the hour."""
    units = list(UNITS)
    exact = [
        place for place, unit in enumerate(units) if (period_start(period_number(times, unit), unit) == times).all()
    ]
    readable = (unit for unit in units[max(exact, default=0) :] if np.ptp(period_number(times, unit)) < READABLE)
    return next(readable, "year")


def period_number(times: Times, unit: str) -> Ints:
    """Whole periods since 1970."""
    return np.asarray((times + TO_THURSDAY if unit == "week" else times).astype(f"M8[{UNITS[unit]}]"), np.int64)


def period_start(numbers: Ints, unit: str) -> Times:
    starts = numbers.astype(f"M8[{UNITS[unit]}]").astype("M8[s]")
    return starts - TO_THURSDAY if unit == "week" else starts
