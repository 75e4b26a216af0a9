"""Find the random sample of coded people that checks the counts of codes, and test that it is representative."""

from dataclasses import dataclass

import numpy as np

from shoal.arrays import Bools, Floats
from shoal.counting.facts import Checks
from shoal.counting.people import People

MIN_DRAWN = 30  # people in the sample, for any count to be corrected
MAX_UNFINISHED_SHARE = 0.05  # the share of the drawn people who may still have uncoded texts
KOLMOGOROV_CRITICAL_VALUE = 1.95  # The test of a sample's spread then rejects a fair one once in a thousand times.
# A sample that fills this share of a stretch of the file is taken for a block of a shuffled file, so it need not be
# spread over the file.
MIN_BLOCK_DENSITY = 0.9


@dataclass(frozen=True)
class RandomSample:
    """The people who were drawn at random to have their texts coded."""

    people: Bools  # (people,): those who check the counts. All false if the sample is not representative.
    drawn: int  # drawn people whose texts are all coded
    unfinished: int  # drawn people who have texts that are still to be coded
    is_outdated: bool  # The sample misses a part of the corpus, as when many texts have arrived since the draw.


def find_sample(people: People, checks: Checks) -> RandomSample:
    """Find the people who were drawn at random, and whether they can stand for the rest.

    A person counts as drawn if their first text is, so that those who write most are no likelier to be. While many are
    unfinished, the finished ones are those who write least, so the sample is not used.
    """
    rows = np.flatnonzero(people.of_text >= 0)
    first_rows = rows[np.unique(people.of_text[rows], return_index=True)[1]]
    is_drawn = checks.is_drawn[first_rows]
    is_finished = np.bincount(people.of_text[rows], ~checks.is_coded[rows], len(people)) == 0
    unfinished = int(np.sum(is_drawn & ~is_finished))
    drawn_people = np.flatnonzero(is_drawn)
    orders = [] if checks.times is None else [checks.times[first_rows].astype("M8[s]").astype(np.int64).astype(float)]
    if len(drawn_people) and len(drawn_people) < MIN_BLOCK_DENSITY * (np.ptp(drawn_people) + 1):
        orders.append(np.arange(len(people), dtype=float))
    is_outdated = len(drawn_people) >= MIN_DRAWN and not all(_is_spread(order, is_drawn) for order in orders)
    is_fair = unfinished <= max(MAX_UNFINISHED_SHARE * len(drawn_people), 1) and not is_outdated
    return RandomSample(is_drawn & is_finished & is_fair, len(drawn_people) - unfinished, unfinished, is_outdated)


def _is_spread(order: Floats, is_drawn: Bools) -> bool:
    """Whether the drawn people are spread along `order` as all people are, by Kolmogorov's test."""
    every, drawn = np.sort(order), np.sort(order[is_drawn])
    gaps = drawn.searchsorted(every, "right") / len(drawn) - every.searchsorted(every, "right") / len(every)
    return bool(np.abs(gaps).max() <= KOLMOGOROV_CRITICAL_VALUE / np.sqrt(len(drawn)))
