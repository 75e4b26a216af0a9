"""Which of the people whose texts were coded can check the counts."""

from dataclasses import dataclass

import numpy as np

from shoal.arrays import Bools, Floats
from shoal.counting.facts import Checks
from shoal.counting.people import People

MIN_DRAWN = 30  # people, for any correction
UNFINISHED = 0.05  # of the drawn people may still have texts that nobody has coded
KOLMOGOROV = 1.95  # The test of a sample's spread then errs one time in a thousand.
DENSE = 0.9  # of a stretch of the file is drawn, if the file was shuffled and that stretch coded


@dataclass(frozen=True)
class RandomSample:
    people: Bools  # those who check the counts. Nobody does, if the sample is not a fair one.
    drawn: int
    unfinished: int  # drawn people who have texts that are still to be coded
    is_outdated: bool  # It misses a part of the corpus, as when many texts have arrived since it was drawn.


def find_sample(people: People, checks: Checks) -> RandomSample:
    """A person is drawn with their first text, so that those who write most are no likelier to be.

    While many are unfinished, the finished ones are those who write least, so they cannot stand for the rest.
    """
    rows = np.flatnonzero(people.of_text >= 0)
    first = rows[np.unique(people.of_text[rows], return_index=True)[1]]
    is_drawn = checks.is_drawn[first]
    is_finished = np.bincount(people.of_text[rows], ~checks.is_coded[rows], len(people)) == 0
    unfinished, places = int(np.sum(is_drawn & ~is_finished)), np.flatnonzero(is_drawn)
    orders = [] if checks.times is None else [checks.times[first].astype("M8[s]").astype(np.int64).astype(float)]
    if len(places) and len(places) < DENSE * (np.ptp(places) + 1):
        orders.append(np.arange(len(people), dtype=float))
    is_outdated = len(places) >= MIN_DRAWN and not all(_is_spread(order, is_drawn) for order in orders)
    is_fair = unfinished <= max(UNFINISHED * len(places), 1) and not is_outdated
    return RandomSample(is_drawn & is_finished & is_fair, len(places) - unfinished, unfinished, is_outdated)


def _is_spread(order: Floats, is_drawn: Bools) -> bool:
    """Whether the drawn people are spread along the order as all are, by Kolmogorov's test."""
    every, drawn = np.sort(order), np.sort(order[is_drawn])
    gaps = drawn.searchsorted(every, "right") / len(drawn) - every.searchsorted(every, "right") / len(every)
    return bool(np.abs(gaps).max() <= KOLMOGOROV / np.sqrt(len(drawn)))
