"""Find bursts: stretches of time in which a theme, a cluster or a code stood above its usual share.

This is a scan statistic (Kulldorff 1997), in time alone. Every run of consecutive periods is a window to test.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from shoal.arrays import Bools, Floats, Ints
from shoal.counting.counts import Group, Tabulator
from shoal.counting.mix import Categories, explain
from shoal.counting.people import Cells
from shoal.counting.periods import Times, choose_unit, period_number, period_start, without_strays
from shoal.counting.votes import MIN_VOTE_CHANGE, gather_votes

FALSE_ALARM_RATE = 0.05  # the highest probability of finding any burst, if dates have nothing to do with the texts
MAX_PERIODS = 300  # in the history that is scanned
MAX_WINDOW_SHARE = 1 / 3  # the longest window, as a share of all periods
MIN_SHARE_RATIO = 2  # of a group's share in a burst to its share at other times
MAX_BURSTS = 3  # for each group


def find_bursts(
    tabulator: Tabulator, times: Times, copies: Ints, categories: Categories
) -> tuple[list[dict[str, Any]], str | None]:
    """Find every group's bursts. Returns the rows of the table `bursts`, strongest first, and their unit of time."""
    facts = tabulator.facts
    rows = np.flatnonzero(~np.isnat(times) & (facts.people.of_text >= 0))
    if not len(rows):
        return [], None
    usual_times = without_strays(np.sort(times[rows].astype("M8[s]")))
    rows = rows[(times[rows] >= usual_times[0]) & (times[rows] <= usual_times[-1])]
    unit = choose_unit(usual_times, MAX_PERIODS)
    periods = np.full(len(times), -1)
    period_numbers, periods[rows] = np.unique(period_number(times[rows].astype("M8[s]"), unit), return_inverse=True)
    weightings = gather_votes(facts, Cells.of(facts.people, periods, len(period_numbers)), copies)
    first, last = np.triu_indices(len(period_numbers))
    windows = np.stack([first, last + 1])[:, last - first < MAX_WINDOW_SHARE * len(period_numbers)]  # (2, windows)
    n_tests = windows.shape[1] * len(weightings[0].groups)
    bursts = []
    for index, group in enumerate(weightings[0].groups):
        group_votes = np.array([[votes.hits[index], votes.totals] for votes in weightings])
        group_bursts = list(_scan(group_votes, windows, n_tests))
        # By period: 1 in the burst that is being described, -1 in the group's other bursts, and otherwise 0.
        # The last entry is for the texts that have no period.
        sides = np.append(np.zeros(len(period_numbers), int), -1)
        for window, _, _ in group_bursts:
            sides[window] = -1
        for window, p, strength in group_bursts:
            sides[window] = 1
            start, after = period_start(np.array([period_numbers[window][0], period_numbers[window][-1] + 1]), unit)
            if figures := _burst_figures(tabulator, group, sides[periods], categories):
                bursts.append(figures | {"start": start, "end": after - 1, "p": p, "strength": strength})
            sides[window] = -1
    return sorted(bursts, key=lambda burst: -burst["strength"]), unit


def _burst_figures(tabulator: Tabulator, group: Group, sides: Ints, categories: Categories) -> dict[str, Any] | None:
    """A burst's counts and shares, or None if its share is not far enough above the usual one.

    `sides` has 1 for a text in the burst, 0 for one in none of the group's bursts, and -1 for any other.
    """
    counts = tabulator.count(Cells.of(tabulator.facts.people, sides, 2), only=group)
    outside, inside = counts[counts["kind"] == group[0]].set_index("cell").reindex([0, 1]).to_dict("records")
    usual_share = float(np.nan_to_num(outside["share"]))
    if not inside["share"] >= MIN_SHARE_RATIO * usual_share:
        return None
    figures = {"count": int(inside["count"]), "total": int(inside["base"]), "expected": usual_share * inside["base"]}
    figures |= {figure: inside[figure] for figure in ("share", "low", "high", "standing")}
    figures |= {"usual_share": usual_share}
    return {"kind": group[0], "id": group[1], **figures, **vars(explain(tabulator, group, sides, categories))}


def _scan(votes: Floats, windows: Ints, n_tests: int) -> Iterator[tuple[slice, float, float]]:
    """Yield one group's bursts: the likeliest window, then the likeliest of the rest, while they are significant.

    `votes` is (weightings, 2, periods): the group's votes, and all votes. Each window comes with its adjusted p and its
    strength, the log-likelihood ratio, which still ranks bursts where p is 0.
    """
    from scipy.special import xlogy

    def log_likelihood(hits: Floats, trials: Floats) -> Floats:
        """The binomial log-likelihood, at the share that maximises it."""
        misses = np.maximum(trials - hits, 0)
        trials = np.maximum(trials, 1e-9)
        return np.asarray(xlogy(hits, hits / trials) + xlogy(misses, misses / trials))

    is_remaining: Bools = np.ones(votes.shape[-1], bool)
    for _ in range(MAX_BURSTS):
        sums = np.pad(np.cumsum(votes * is_remaining, axis=-1), ((0, 0), (0, 0), (1, 0))).swapaxes(0, 1)
        hits, drawn = sums[..., windows[1]] - sums[..., windows[0]]  # in each window: the group's votes, and all votes
        size, total = sums[..., -1:]  # the same, in all remaining periods
        expected = drawn * (size - hits) / np.maximum(total - drawn, 1e-9)
        is_rise = (hits >= MIN_SHARE_RATIO * expected) & (hits >= expected + MIN_VOTE_CHANGE)
        rises = np.flatnonzero(is_rise.all(axis=0))
        if not len(rises):
            return
        hits, drawn = hits[:, rises], drawn[:, rises]
        with_burst = log_likelihood(hits, drawn) + log_likelihood(size - hits, total - drawn)
        log_ratios = (with_burst - log_likelihood(size, total)).min(axis=0)
        best = log_ratios.argmax()
        tables = np.rint(np.column_stack([hits[:, best], drawn[:, best], size, total])).astype(int).tolist()
        p = n_tests * max(_fisher_p(*table) for table in tables)  # Bonferroni's correction
        if p > FALSE_ALARM_RATE:
            return
        start, stop = windows[:, rises[best]]
        yield slice(start, stop), p, float(log_ratios[best])
        is_remaining[start:stop] = False
        windows = windows[:, (windows[1] <= start) | (windows[0] >= stop)]


def _fisher_p(hits: int, drawn: int, size: int, total: int) -> float:
    """Fisher's one-sided exact test: the probability that at least `hits` of a group's `size` are among the `drawn`."""
    from scipy.stats import hypergeom

    return float(hypergeom.sf(hits - 1, total, size, drawn))
