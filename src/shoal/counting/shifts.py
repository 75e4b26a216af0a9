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
from shoal.counting.votes import MIN_VOTE_CHANGE, Votes, gather_votes

FALSE_ALARM_RATE = 0.08  # the highest probability of flagging any group, in a period in which nothing changed
FALL_PENALTY = 4  # multiplies the p of a fall, as rises matter more
MIN_SHARE_RATIO = 1.25  # of the larger share to the smaller. In a large corpus, even a tiny change is significant.
MIN_PEOPLE = 20  # on each side of a comparison
AMPLE_TEXTS_PER_PERIOD = 100  # With fewer on average, `period: auto` tries a longer unit.


@dataclass(frozen=True)
class Shifts:
    """The result of comparing the latest period with its baseline."""

    rows: list[dict[str, Any]]  # those of the table `shifts`, the smallest p first
    about: dict[str, Any] | None  # the periods compared, or `why_not`; None without times


def find_shifts(
    tabulator: Tabulator, times: Times, copies: Ints, period: str, baseline: int, categories: Categories
) -> Shifts:
    """Choose the latest period and its baseline, and test every group's share for a change between them.

    `period` is "auto" or a unit of time, and `baseline` is how many periods the latest is compared with.
    """
    if np.isnat(times).all():
        return Shifts([], None)
    people = tabulator.facts.people
    rows = np.flatnonzero(~np.isnat(times) & (people.of_text >= 0))
    if len(rows) < 2 * MIN_PEOPLE:
        return _untested(f"A comparison needs {2 * MIN_PEOPLE} texts that count and have a time, and has {len(rows)}.")
    times = times[rows].astype("M8[s]")
    usual_times = without_strays(np.sort(times))
    unit = _ample_unit(usual_times) if period == "auto" else period
    is_usual = (times >= usual_times[0]) & (times <= usual_times[-1])
    period_numbers = np.where(is_usual, period_number(times, unit), np.iinfo(np.int64).min)
    first, split, last = _windows(period_number(usual_times, unit), baseline)
    if first == split:
        return _untested(f"The texts do not go back far enough to compare one {unit} with another.")
    sides = np.full(len(copies), -1)
    sides[rows[period_numbers >= first]] = period_numbers[period_numbers >= first] >= split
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
    tabulator: Tabulator, sides: Ints, copies: Ints, categories: Categories, false_alarms: float = FALSE_ALARM_RATE
) -> list[dict[str, Any]]:
    """Fisher's exact test of each group's share, with all groups as one family.

    `sides` has 0 for a text of the baseline, 1 for one of the latest period, and -1 for any other. A change that the
    mix of a column explains is not flagged.
    """
    cells = Cells.of(tabulator.facts.people, sides, 2)
    weightings = gather_votes(tabulator.facts, cells, copies)
    groups = weightings[0].groups
    counts = tabulator.count(cells)
    index = pd.MultiIndex.from_tuples(groups, names=["kind", "id"])
    counts = counts[counts["kind"] != ALL]
    before, now = (counts[counts["cell"] == side].set_index(["kind", "id"]).reindex(index) for side in (0, 1))
    old_shares, new_shares = (side["share"].fillna(0).to_numpy() for side in (before, now))
    now = now.fillna({"standing": COUNTED})
    p = np.max([_group_p_values(votes, new_shares > old_shares) for votes in weightings], axis=0)
    is_large = np.maximum(new_shares, old_shares) >= MIN_SHARE_RATIO * np.minimum(new_shares, old_shares)
    has_moved = (p <= false_alarms) & is_large
    rows = []
    for i in np.argsort(p, kind="stable").tolist():
        mix = explain(tabulator, groups[i], sides, categories) if has_moved[i] else Mix()
        row = {"kind": groups[i][0], "id": groups[i][1], "p": float(p[i]), **vars(mix)}
        row |= {figure: now[figure].iat[i] for figure in ("low", "high", "standing")}
        for name, side, shares in (("baseline", before, old_shares), ("latest", now, new_shares)):
            row |= {name: int(np.nan_to_num(side["count"].iat[i])), f"{name}_share": float(shares[i])}
        rows.append(row | {"flagged": bool(has_moved[i] and not mix.mix_is_all)})
    return rows


def _group_p_values(votes: Votes, has_risen: Bools) -> Floats:
    """Each group's adjusted p. It is 1 if the votes move one way and the share that is shown moves the other."""
    latest = np.rint(votes.hits[:, 1]).astype(np.int64)
    sizes = np.rint(votes.hits.sum(axis=1)).astype(np.int64)
    tests = _distinct_tests(votes)
    kept, test_of = np.unique(tests, return_inverse=True)
    p = adjusted_p(latest[kept], sizes[kept], round(votes.totals[1]), round(votes.totals.sum()))[test_of]
    rises = votes.hits[:, 1] * votes.totals[0] > votes.hits[:, 0] * votes.totals[1]
    return np.where(rises == has_risen, p, 1)


def _distinct_tests(votes: Votes) -> Ints:
    """For each group, the index of the group whose test it uses. A theme of one cluster shares a test with it."""
    themes = dict[tuple[float, ...], int]()
    tests = np.arange(len(votes.groups))
    for index, ((kind, _), hits) in enumerate(zip(votes.groups, map(tuple, votes.hits.tolist()), strict=True)):
        if kind == "theme":
            themes[hits] = index
        elif kind == "cluster":
            tests[index] = themes.pop(hits, index)
    return tests


def adjusted_p(observed: Ints, sizes: Ints, drawn: int, total: int) -> Floats:
    """Each group's p, adjusted for all groups: how many of them chance would make as extreme as it is, up to 1.

    The latest period is `drawn` of `total` texts; group i has `sizes[i]` in all and `observed[i]` of those drawn.
    This is Bonferroni's bound, summed over the counts that each group can really have. A small group can never
    have a tiny p, so multiplying by the number of groups would waste most of the allowance on them.
    """
    from scipy.special import gammaln

    log_factorials = gammaln(np.arange(total + 1) + 1)
    distributions, tails, observed_tails = [], [], []
    for count, size in zip(observed.tolist(), sizes.tolist(), strict=True):
        x = np.arange(max(size + drawn - total, 0), min(size, drawn) + 1)
        logs = -(
            log_factorials[x]
            + log_factorials[size - x]
            + log_factorials[drawn - x]
            + log_factorials[total - size - drawn + x]
        )
        pmf = np.exp(logs - logs.max())
        pmf /= pmf.sum()
        rise, fall = np.cumsum(pmf[::-1])[::-1] - pmf / 2, np.cumsum(pmf) - pmf / 2
        change = x - (size - x) * drawn / max(total - drawn, 1)
        distributions.append(pmf)
        tails.append(np.where(abs(change) >= MIN_VOTE_CHANGE, np.minimum(rise, FALL_PENALTY * fall), np.inf))
        observed_tails.append(tails[-1][np.clip(count - x[0], 0, len(x) - 1)])
    all_tails = np.concatenate(tails)
    order = np.argsort(all_tails)
    expected = np.cumsum(np.concatenate(distributions)[order])
    ranks = all_tails[order].searchsorted(observed_tails, "right") - 1
    return np.where(np.isinf(observed_tails), 1, np.minimum(expected[ranks], 1))


def _ample_unit(times: Times) -> str:
    """The timeline's unit or, if its periods hold few texts, a longer one of which there are still several."""
    units = list(UNITS)
    unit, *longer = units[units.index(choose_unit(times)) :]
    for candidate in longer:
        periods, candidates = (len(np.unique(period_number(times, each_unit))) for each_unit in (unit, candidate))
        if candidates < 3 or (len(times) >= AMPLE_TEXTS_PER_PERIOD * periods and unit != "hour"):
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
    """The first and last day of a run of periods, or the first and last minute if the unit is the hour."""
    ends = period_start(np.array([first, last + 1]), unit) - np.array([0, 1], "m8[s]")
    return [str(end) for end in ends.astype("M8[m]" if unit == "hour" else "M8[D]")]


def _untested(reason: str) -> Shifts:
    return Shifts([], {"why_not": reason})
