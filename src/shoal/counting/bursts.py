"""Find the spells in which a theme, a cluster or a code stood above its usual share.

This is a scan statistic (Kulldorff 1997), in time alone. Every run of periods is a window to test.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from shoal.arrays import Bools, Floats, Ints
from shoal.counting.counts import Group, Tabulator
from shoal.counting.mix import Categories, explain
from shoal.counting.people import Cells
from shoal.counting.periods import Times, choose_unit, period_number, period_start, without_strays
from shoal.counting.votes import SMALLEST_CHANGE, gather_votes

FALSE_ALARMS = 0.05  # the most that the chance of any burst can be, if dates have nothing to do with the texts
PERIODS = 300  # at most
LONGEST = 1 / 3  # of the periods
SMALLEST_RATIO = 2  # to the share at other times
MAX_BURSTS = 3  # of a group


def find_bursts(
    tabulator: Tabulator, times: Times, copies: Ints, categories: Categories
) -> tuple[list[dict[str, Any]], str | None]:
    """The rows of the table `bursts`, the strongest first, and the unit of their periods."""
    facts = tabulator.facts
    rows = np.flatnonzero(~np.isnat(times) & (facts.people.of_text >= 0))
    if not len(rows):
        return [], None
    usual = without_strays(np.sort(times[rows].astype("M8[s]")))
    rows, unit = rows[(times[rows] >= usual[0]) & (times[rows] <= usual[-1])], choose_unit(usual, PERIODS)
    periods = np.full(len(times), -1)
    numbers, periods[rows] = np.unique(period_number(times[rows].astype("M8[s]"), unit), return_inverse=True)
    ballots = gather_votes(facts, Cells.of(facts.people, periods, len(numbers)), copies)
    first, last = np.triu_indices(len(numbers))
    windows = np.stack([first, last + 1])[:, last - first < LONGEST * len(numbers)]  # (2, windows)
    tests, bursts = windows.shape[1] * len(ballots[0].groups), []
    for place, group in enumerate(ballots[0].groups):
        spells = list(_scan(np.array([[votes.hits[place], votes.totals] for votes in ballots]), windows, tests))
        sides = np.append(np.zeros(len(numbers), int), -1)  # The last is for the texts that have no period.
        for spell, _, _ in spells:
            sides[spell] = -1
        for spell, p, strength in spells:
            sides[spell] = 1
            start, after = period_start(np.array([numbers[spell][0], numbers[spell][-1] + 1]), unit)
            if figures := _described(tabulator, group, sides[periods], categories):
                bursts.append(figures | {"start": start, "end": after - 1, "p": p, "strength": strength})
            sides[spell] = -1
    return sorted(bursts, key=lambda burst: -burst["strength"]), unit


def _described(tabulator: Tabulator, group: Group, sides: Ints, categories: Categories) -> dict[str, Any] | None:
    """`sides` has 1 for a text of the spell, and 0 for one of a calm time. None if the shares do not differ enough."""
    counts = tabulator.count(Cells.of(tabulator.facts.people, sides, 2), only=group)
    calm, spell = counts[counts["kind"] == group[0]].set_index("cell").reindex([0, 1]).to_dict("records")
    usual = float(np.nan_to_num(calm["share"]))
    if not spell["share"] >= SMALLEST_RATIO * usual:
        return None
    figures = {"count": int(spell["count"]), "total": int(spell["base"]), "expected": usual * spell["base"]}
    figures |= {figure: spell[figure] for figure in ("share", "low", "high", "standing")} | {"usual_share": usual}
    return {"kind": group[0], "id": group[1], **figures, **vars(explain(tabulator, group, sides, categories))}


def _scan(votes: Floats, windows: Ints, tests: int) -> Iterator[tuple[slice, float, float]]:
    """The likeliest window, and then the likeliest in what is left, for as long as chance does not explain them.

    `votes` is (ballots, 2, periods): a group's votes, and all votes. Each spell has its adjusted p, and its strength.
    That is the logarithm of the likelihood ratio, which still tells bursts apart where p is 0.
    """
    from scipy.special import xlogy

    def fit(hits: Floats, trials: Floats) -> Floats:
        """The binomial's log-likelihood at its best share."""
        misses, trials = np.maximum(trials - hits, 0), np.maximum(trials, 1e-9)
        return np.asarray(xlogy(hits, hits / trials) + xlogy(misses, misses / trials))

    left: Bools = np.ones(votes.shape[-1], bool)
    for _ in range(MAX_BURSTS):
        sums = np.pad(np.cumsum(votes * left, axis=-1), ((0, 0), (0, 0), (1, 0))).swapaxes(0, 1)
        (hits, drawn), (size, total) = sums[..., windows[1]] - sums[..., windows[0]], sums[..., -1:]
        expected = drawn * (size - hits) / np.maximum(total - drawn, 1e-9)
        rises = np.flatnonzero(((hits >= SMALLEST_RATIO * expected) & (hits >= expected + SMALLEST_CHANGE)).all(axis=0))
        if not len(rises):
            return
        hits, drawn = hits[:, rises], drawn[:, rises]
        ratios = (fit(hits, drawn) + fit(size - hits, total - drawn) - fit(size, total)).min(axis=0)
        best = ratios.argmax()
        tables = np.rint(np.column_stack([hits[:, best], drawn[:, best], size, total])).astype(int).tolist()
        if (p := tests * max(_tail(*table) for table in tables)) > FALSE_ALARMS:
            return
        start, stop = windows[:, rises[best]]
        yield slice(start, stop), p, float(ratios[best])
        left[start:stop], windows = False, windows[:, (windows[1] <= start) | (windows[0] >= stop)]


def _tail(hits: int, drawn: int, size: int, total: int) -> float:
    """Fisher's exact test: the chance of so many of a group's `size` among those `drawn`, or more."""
    from scipy.stats import hypergeom

    return float(hypergeom.sf(hits - 1, total, size, drawn))
