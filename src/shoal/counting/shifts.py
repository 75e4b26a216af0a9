"""Find the themes, clusters and codes whose latest share differs from the earlier by more than chance explains."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from shoal.arrays import Bools, Floats, Ints
from shoal.counting.counts import ALL, COUNTED, Tabulator
from shoal.counting.mix import Categories, Mix, explain
from shoal.counting.people import Cells
from shoal.counting.periods import UNITS, Times, choose_unit, period_number, period_start, without_strays
from shoal.counting.votes import SMALLEST_CHANGE, Votes, gather_votes

FALSE_ALARMS = 0.08  # the most that the chance of any flag can be, in a period in which nothing changed
FALL_DISCOUNT = 4  # Rises matter more, and get more of that allowance.
SMALLEST_RATIO = 1.25  # In a large corpus every ripple is significant.
MIN_PEOPLE, AMPLE_TEXTS = 20, 100  # in a period


@dataclass(frozen=True)
class Shifts:
    rows: list[dict[str, Any]]  # those of the table `shifts`, the smallest p first
    about: dict[str, Any] | None  # the periods compared, or `why_not`; None without times


def find_shifts(
    tabulator: Tabulator, times: Times, copies: Ints, period: str, baseline: int, categories: Categories
) -> Shifts:
    """`period` is "auto" or a unit of time, and `baseline` is how many periods the latest is compared with."""
    if np.isnat(times).all():
        return Shifts([], None)
    people = tabulator.facts.people
    rows = np.flatnonzero(~np.isnat(times) & (people.of_text >= 0))
    if len(rows) < 2 * MIN_PEOPLE:
        return _untested(f"A comparison needs {2 * MIN_PEOPLE} texts that count and have a time, and has {len(rows)}.")
    times = times[rows].astype("M8[s]")
    usual = without_strays(np.sort(times))
    unit = _ample_unit(usual) if period == "auto" else period
    numbers = np.where((times >= usual[0]) & (times <= usual[-1]), period_number(times, unit), np.iinfo(np.int64).min)
    first, split, last = _windows(period_number(usual, unit), baseline)
    if first == split:
        return _untested(f"The texts do not go back far enough to compare one {unit} with another.")
    sides = np.full(len(copies), -1)
    sides[rows[numbers >= first]] = numbers[numbers >= first] >= split
    cells = Cells.of(people, sides, 2)
    before, now = map(int, cells.total(cells.weights > 0))
    if min(before, now) < MIN_PEOPLE:
        return _untested(
            f"The latest {unit} has {now:,} people and its baseline {before:,}; "
            f"a comparison needs {MIN_PEOPLE} in each."
        )
    spans = {"latest_span": _span(split, last, unit), "baseline_span": _span(first, split - 1, unit)}
    about = {"unit": unit, **spans, "latest_size": int(cells.total()[1]), "baseline_size": int(cells.total()[0])}
    return Shifts(compare(tabulator, sides, copies, categories), about)


def compare(
    tabulator: Tabulator, sides: Ints, copies: Ints, categories: Categories, false_alarms: float = FALSE_ALARMS
) -> list[dict[str, Any]]:
    """Fisher's exact test of each group's share, with all groups as one family.

    `sides` has 0 for a text of the baseline, 1 for one of the latest period, and -1 for any other. A change that the
    mix of a column explains is not flagged.
    """
    cells = Cells.of(tabulator.facts.people, sides, 2)
    ballots = gather_votes(tabulator.facts, cells, copies)
    groups, counts = ballots[0].groups, tabulator.count(cells)
    index, counts = pd.MultiIndex.from_tuples(groups, names=["kind", "id"]), counts[counts["kind"] != ALL]
    before, now = (counts[counts["cell"] == side].set_index(["kind", "id"]).reindex(index) for side in (0, 1))
    old, new = (side["share"].fillna(0).to_numpy() for side in (before, now))
    now = now.fillna({"standing": COUNTED})
    p = np.max([_tested(votes, new > old) for votes in ballots], axis=0)
    has_moved = (p <= false_alarms) & (np.maximum(new, old) >= SMALLEST_RATIO * np.minimum(new, old))
    rows = []
    for place in np.argsort(p, kind="stable").tolist():
        mix = explain(tabulator, groups[place], sides, categories) if has_moved[place] else Mix()
        row = {"kind": groups[place][0], "id": groups[place][1], "p": float(p[place]), **vars(mix)}
        row |= {figure: now[figure].iat[place] for figure in ("low", "high", "standing")}
        for name, side, shares in (("baseline", before, old), ("latest", now, new)):
            row |= {name: int(np.nan_to_num(side["count"].iat[place])), f"{name}_share": float(shares[place])}
        rows.append(row | {"flagged": bool(has_moved[place] and not mix.mix_is_all)})
    return rows


def _tested(votes: Votes, has_risen: Bools) -> Floats:
    """Each group's adjusted p. It is 1 where the votes go one way, and the share that is shown goes the other."""
    latest, sizes = np.rint(votes.hits[:, 1]).astype(np.int64), np.rint(votes.hits.sum(axis=1)).astype(np.int64)
    tests = _distinct_tests(votes)
    kept, test_of = np.unique(tests, return_inverse=True)
    p = adjusted_p(latest[kept], sizes[kept], round(votes.totals[1]), round(votes.totals.sum()))[test_of]
    rises = votes.hits[:, 1] * votes.totals[0] > votes.hits[:, 0] * votes.totals[1]
    return np.where(rises == has_risen, p, 1)


def _distinct_tests(votes: Votes) -> Ints:
    """For each group, the place of the one that stands for it. A theme of one cluster is the same test twice."""
    themes, tests = dict[tuple[float, ...], int](), np.arange(len(votes.groups))
    for place, ((kind, _), hits) in enumerate(zip(votes.groups, map(tuple, votes.hits.tolist()), strict=True)):
        if kind == "theme":
            themes[hits] = place
        elif kind == "cluster":
            tests[place] = themes.pop(hits, place)
    return tests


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
    if split >= 2 and sizes[-1] < max(np.median(sizes[-1 - baseline : -1]) / 3, MIN_PEOPLE):
        split -= 1
    return int(periods[max(split - baseline, 0)]), int(periods[split]), int(periods[-1])


def _span(first: int, last: int, unit: str) -> list[str]:
    """The first and last day, or minute if the unit is the hour."""
    ends = period_start(np.array([first, last + 1]), unit) - np.array([0, 1], "m8[s]")
    return [str(end) for end in ends.astype("M8[m]" if unit == "hour" else "M8[D]")]


def _untested(reason: str) -> Shifts:
    return Shifts([], {"why_not": reason})
