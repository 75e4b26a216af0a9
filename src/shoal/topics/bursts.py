"""Find the spells in which a cluster or a theme stood above its usual share.

This is a scan statistic (Kulldorff 1997), in time alone. Every run of periods is a window to test.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from shoal.arrays import Bools, Floats, Ints
from shoal.topics.timeline import (
    SMALLEST_CHANGE,
    Memberships,
    Times,
    choose_unit,
    period_number,
    period_start,
    without_strays,
)

FALSE_ALARMS = 0.05  # the most that the chance of any burst can be, if dates have nothing to do with the texts
PERIODS = 300  # at most
LONGEST = 1 / 3  # of the periods
SMALLEST_RATIO = 2  # to the share at other times
MOST_BURSTS = 3  # of a group


@dataclass(frozen=True)
class Burst:
    kind: str
    id: int
    start: np.datetime64
    end: np.datetime64  # its last second
    count: int
    total: int  # all texts of the spell
    expected: float  # of those, at the group's share at other times
    p: float  # adjusted for the number of groups and of windows
    strength: float  # the logarithm of the likelihood ratio, which still tells bursts apart where p is 0


def find_bursts(times: Times, groups: Memberships, places: Ints) -> tuple[list[Burst], str | None]:
    """The strongest first, and the unit of their periods. Copies are equal in `places`, and -1 does not count."""
    rows = np.flatnonzero(~np.isnat(times) & (places >= 0))
    if not len(rows):
        return [], None
    usual = without_strays(np.sort(times[rows].astype("M8[s]")))
    rows, unit = rows[(times[rows] >= usual[0]) & (times[rows] <= usual[-1])], choose_unit(usual, PERIODS)
    numbers, periods = np.unique(period_number(times[rows].astype("M8[s]"), unit), return_inverse=True)
    # The copies of a text share one vote, so that a message sent fifty times is no burst.
    votes = 1 / np.bincount(places[rows])[places[rows]]
    first, last = np.triu_indices(len(numbers))
    windows = np.stack([first, last + 1])[:, last - first < LONGEST * len(numbers)]  # (2, windows)
    every, all_votes = np.bincount(periods), np.bincount(periods, votes).astype(float)
    tests, bursts = windows.shape[1] * sum(len(np.unique(ids)) for _, ids in groups.values()), []
    for kind, (members, ids) in groups.items():
        order = np.flatnonzero(np.isin(members, rows))
        order = order[np.argsort(ids[order], kind="stable")]
        present, starts = np.unique(ids[order], return_index=True)
        for group, own in zip(present.tolist(), np.split(rows.searchsorted(members[order]), starts)[1:], strict=True):
            counts, own_votes = (np.bincount(periods[own], weights, len(numbers)) for weights in (None, votes[own]))
            spells, calm = list(_scan(own_votes.astype(float), all_votes, windows, tests)), np.ones(len(numbers), bool)
            for spell, _, _ in spells:
                calm[spell] = False
            for spell, p, strength in spells:
                start, after = period_start(np.array([numbers[spell][0], numbers[spell][-1] + 1]), unit)
                count, total = int(counts[spell].sum()), int(every[spell].sum())
                expected = total * counts[calm].sum() / max(every[calm].sum(), 1)
                if count >= SMALLEST_RATIO * expected:
                    bursts.append(Burst(kind, group, start, after - 1, count, total, expected, p, strength))
    return sorted(bursts, key=lambda burst: -burst.strength), unit


def _scan(own: Floats, every: Floats, windows: Ints, tests: int) -> Iterator[tuple[slice, float, float]]:
    """The likeliest window, and then the likeliest in what is left, for as long as chance does not explain them."""
    from scipy.special import xlogy

    def fit(hits: Floats, trials: Floats) -> Floats:
        """The binomial's log-likelihood at its best share."""
        misses, trials = np.maximum(trials - hits, 0), np.maximum(trials, 1e-9)
        return np.asarray(xlogy(hits, hits / trials) + xlogy(misses, misses / trials))

    left: Bools = np.ones(len(own), bool)
    for _ in range(MOST_BURSTS):
        sums = np.pad(np.cumsum([own * left, every * left], axis=1), ((0, 0), (1, 0)))
        (hits, drawn), (size, total) = sums[:, windows[1]] - sums[:, windows[0]], sums[:, -1]
        expected = drawn * (size - hits) / np.maximum(total - drawn, 1e-9)
        rises = np.flatnonzero((hits >= SMALLEST_RATIO * expected) & (hits >= expected + SMALLEST_CHANGE))
        if not len(rises):
            return
        hits, drawn = hits[rises], drawn[rises]
        ratios = fit(hits, drawn) + fit(size - hits, total - drawn) - fit(size, total)
        best = ratios.argmax()
        if (p := tests * _tail(*(round(x) for x in (hits[best], drawn[best], size, total)))) > FALSE_ALARMS:
            return
        start, stop = windows[:, rises[best]]
        yield slice(start, stop), p, float(ratios[best])
        left[start:stop], windows = False, windows[:, (windows[1] <= start) | (windows[0] >= stop)]


def _tail(hits: int, drawn: int, size: int, total: int) -> float:
    """Fisher's exact test: the chance of so many of a group's `size` among those `drawn`, or more."""
    from scipy.stats import hypergeom

    return float(hypergeom.sf(hits - 1, total, size, drawn))
