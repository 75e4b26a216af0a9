"""Count each cluster's texts by period, and find the groups whose latest share differs by more than chance explains."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from shoal.arrays import Bools, Floats, Ints

Times = NDArray[np.datetime64]
# For each kind of group: the rows that count and are in one, and its id. A row may have several codes.
Memberships = Mapping[str, tuple[Ints, Ints]]

UNITS = {"hour": "h", "day": "D", "week": "W", "month": "M", "year": "Y"}
READABLE = 72  # periods
LONGEST_AXIS = 300  # years; any other unit gives way to the next one first
SHORTEST_GAP = np.timedelta64(100, "D")
# numpy's weeks start on a Thursday, and ours on a Monday.
TO_THURSDAY = np.timedelta64(3, "D")

FALSE_ALARMS = 0.1  # the most that the chance of any flag can be, in a period in which nothing changed
FALL_DISCOUNT = 4  # Rises matter more, and get more of that allowance.
SMALLEST_CHANGE = 5  # distinct texts more, or fewer, than the baseline would give
SMALLEST_RATIO = 1.25  # In a large corpus every ripple is significant.
FEWEST_TEXTS, AMPLE_TEXTS = 20, 100  # in a period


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
    width = int(clusters.max()) + 2  # One number for each pair sorts ten times as fast as the pairs do.
    cells, sizes = np.unique(period_number(times, unit) * width + clusters + 1, return_counts=True)
    first, last = period_number(usual[[0, -1]], unit)
    axis = period_start(np.arange(max(first, last + 1 - LONGEST_AXIS), last + 1), unit)
    return Timeline(
        period_start(cells // width, unit), (cells % width - 1).astype(np.int32), sizes, unit, axis.astype(str).tolist()
    )


def count_codes_by_period(times: Times, rows: Ints, codes: Ints, unit: str | None) -> pd.DataFrame:
    """`period`, `id` and `size`, in the timeline's unit."""
    dated = ~np.isnat(times[rows])
    periods = period_start(period_number(times[rows[dated]].astype("M8[s]"), unit or "year"), unit or "year")
    return pd.DataFrame({"period": periods, "id": codes[dated]}).groupby(["period", "id"], as_index=False).size()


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
    return np.asarray((times + TO_THURSDAY if unit == "week" else times).astype(f"M8[{UNITS[unit]}]"), np.int64)


def period_start(numbers: Ints, unit: str) -> Times:
    starts = numbers.astype(f"M8[{UNITS[unit]}]").astype("M8[s]")
    return starts - TO_THURSDAY if unit == "week" else starts


@dataclass(frozen=True)
class Shift:
    kind: str
    id: int
    latest: int
    baseline: int
    p: float  # adjusted for the number of groups tested
    flagged: bool


@dataclass(frozen=True)
class Shifts:
    rows: list[Shift]  # the smallest p first
    about: dict[str, Any] | None  # the periods compared, or `why_not`; None without times


def find_shifts(times: Times, groups: Mapping[str, Ints], places: Ints, period: str, baseline: int) -> Shifts:
    """Test every group of every kind, as one family.

    `groups` gives each row's group by kind, such as {"theme": ..., "cluster": ...}; a row with -1 in any is left out.
    Rows that are equal in `places` are copies of one text. `period` is "auto" or a unit of the timeline.
    """
    if np.isnat(times).all():
        return Shifts([], None)
    rows = np.flatnonzero(~np.isnat(times) & np.all([ids >= 0 for ids in groups.values()], axis=0))
    if len(rows) < 2 * FEWEST_TEXTS:
        return _untested(f"A comparison needs {2 * FEWEST_TEXTS} texts with a time and a cluster, and has {len(rows)}.")
    times = times[rows].astype("M8[s]")
    usual = without_strays(np.sort(times))
    unit = _ample_unit(usual) if period == "auto" else period
    numbers = np.where((times >= usual[0]) & (times <= usual[-1]), period_number(times, unit), np.iinfo(np.int64).min)
    first, split, last = _windows(period_number(usual, unit), baseline)
    if first == split:
        return _untested(f"The texts do not go back far enough to compare one {unit} with another.")
    rows, is_latest = rows[numbers >= first], numbers[numbers >= first] >= split
    sizes = {"latest_size": int(is_latest.sum()), "baseline_size": int((~is_latest).sum())}
    if min(sizes.values()) < FEWEST_TEXTS:
        return _untested(
            f"The latest {unit} has {sizes['latest_size']:,} texts and its baseline {sizes['baseline_size']:,}; "
            f"a comparison needs {FEWEST_TEXTS} in each."
        )
    spans = {"latest_span": _span(split, last, unit), "baseline_span": _span(first, split - 1, unit)}
    about = {"unit": unit, **spans, **sizes}
    return Shifts(compare({kind: ids[rows] for kind, ids in groups.items()}, is_latest, places[rows]), about)


def compare(groups: Mapping[str, Ints], is_latest: Bools, places: Ints) -> list[Shift]:
    """Fisher's exact test of each group's share, corrected for the number of groups.

    The copies of a text share one vote, so that a message sent fifty times is no more evidence than one sent once.
    """
    votes = 1 / np.bincount(places)[places]
    labels, tallies, marks = list[tuple[str, int]](), [], []
    for kind, ids in groups.items():
        present, own = np.unique(ids, return_inverse=True)
        labels += [(kind, group) for group in present.tolist()]
        marks.append(np.bincount(own, np.random.default_rng(0).random(len(own))))
        tallies.append([np.bincount(own, weights) for weights in (is_latest, ~is_latest, votes * is_latest, votes)])
    latest, baseline, latest_votes, all_votes = np.rint(np.hstack(tallies)).astype(np.int64)
    # A theme of one cluster is the same test twice. Groups with the same rows have the same sum of random numbers.
    _, tests, test_of = np.unique(np.hstack(marks), return_index=True, return_inverse=True)
    p = adjusted_p(latest_votes[tests], all_votes[tests], round(votes[is_latest].sum()), round(votes.sum()))[test_of]
    now, before = latest / is_latest.sum(), baseline / (~is_latest).sum()
    # Copies can move a share one way while the distinct texts go the other.
    p[(now > before) != (latest_votes / all_votes.clip(1) > votes[is_latest].sum() / votes.sum())] = 1
    flagged = (p <= FALSE_ALARMS) & (np.maximum(now, before) >= SMALLEST_RATIO * np.minimum(now, before))
    return [
        Shift(labels[one][0], labels[one][1], int(latest[one]), int(baseline[one]), float(p[one]), bool(flagged[one]))
        for one in np.argsort(p, kind="stable")
    ]


def adjusted_p(observed: Ints, sizes: Ints, drawn: int, total: int) -> Floats:
    """How many of all the groups chance would make as surprising as each one is, up to 1.

    The latest period is `drawn` of `total` texts; group i has `sizes[i]` in all and `observed[i]` of those drawn.
    This is Bonferroni's bound, summed over the counts that each group can really have. Small groups can never
    surprise much, so multiplying by the number of groups would waste most of the allowance on them.
    """
    from scipy.special import gammaln

    factorials = gammaln(np.arange(total + 1) + 1)  # as logarithms
    chances, tails, seen = [], [], []
    for count, size in zip(observed.tolist(), sizes.tolist(), strict=True):
        x = np.arange(max(size + drawn - total, 0), min(size, drawn) + 1)
        logs = -(factorials[x] + factorials[size - x] + factorials[drawn - x] + factorials[total - size - drawn + x])
        chance = np.exp(logs - logs.max())
        chance /= chance.sum()
        rise, fall = np.cumsum(chance[::-1])[::-1] - chance / 2, np.cumsum(chance) - chance / 2
        change = x - (size - x) * drawn / max(total - drawn, 1)
        chances.append(chance)
        tails.append(np.where(abs(change) >= SMALLEST_CHANGE, np.minimum(rise, FALL_DISCOUNT * fall), np.inf))
        seen.append(tails[-1][np.clip(count - x[0], 0, len(x) - 1)])
    order = np.argsort(every := np.concatenate(tails))
    expected = np.cumsum(np.concatenate(chances)[order])
    return np.where(np.isinf(seen), 1, np.minimum(expected[every[order].searchsorted(seen, "right") - 1], 1))


def _ample_unit(times: Times) -> str:
    """The timeline's unit or, if its periods hold few texts, a longer one of which there are still several."""
    units = list(UNITS)
    unit, *longer = units[units.index(choose_unit(times)) :]
    for candidate in longer:
        periods, candidates = (len(np.unique(period_number(times, one))) for one in (unit, candidate))
        if candidates < 3 or (len(times) >= AMPLE_TEXTS * periods and unit != "hour"):
            break
        unit = candidate
    return unit


def _windows(numbers: Ints, baseline: int) -> tuple[int, int, int]:
    """The baseline's first period, and the first and last of the latest, given each text's period.

    Periods with no texts do not count. A last one that has barely begun is joined to the one before.
    """
    periods, sizes = np.unique(numbers, return_counts=True)
    split = len(periods) - 1
    if split >= 2 and sizes[-1] < max(np.median(sizes[-1 - baseline : -1]) / 3, FEWEST_TEXTS):
        split -= 1
    return int(periods[max(split - baseline, 0)]), int(periods[split]), int(periods[-1])


def _span(first: int, last: int, unit: str) -> list[str]:
    """The first and last day, or minute if the unit is the hour."""
    ends = period_start(np.array([first, last + 1]), unit) - np.array([0, 1], "m8[s]")
    return [str(end) for end in ends.astype("M8[m]" if unit == "hour" else "M8[D]")]


def _untested(reason: str) -> Shifts:
    return Shifts([], {"why_not": reason})
