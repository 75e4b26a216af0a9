"""The evidence for a test of change: how many independent voices each period has, and how many say each thing."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from shoal.arrays import Floats, Ints
from shoal.counting.counts import Group
from shoal.counting.facts import Facts
from shoal.counting.people import Cells
from shoal.counting.ranges import ratio

SMALLEST_CHANGE = 5  # votes more, or fewer, than the other periods would give


@dataclass(frozen=True)
class Votes:
    """A person has one vote, which is divided among the periods in which they wrote.

    People who sent the same text share one vote, so that a message sent fifty times is no more evidence than one.
    """

    groups: list[Group]
    hits: Floats  # (groups, periods)
    totals: Floats  # (periods,)

    @classmethod
    def of(cls, facts: Facts, periods: Cells, copies: Ints, weights: Floats) -> Self:
        """`copies` is equal for duplicate texts, and `weights` are those of the periods' members."""
        rows = np.flatnonzero(periods.member_of >= 0)
        copy_of, members = pd.factorize(copies[rows])[0], periods.member_of[rows]
        senders = np.bincount(pd.unique(periods.person[members] * len(rows) + copy_of) % max(len(rows), 1))
        of_text = np.zeros(len(copies))
        of_text[rows] = (weights / np.bincount(periods.person)[periods.person])[members] / senders[copy_of]

        def tally(rows: Ints, groups: Ints, count: int) -> Floats:
            """A member's vote for a group is that of their most original text in it."""
            pair_of, pairs = pd.factorize(periods.member_of[rows] * count + groups)
            np.maximum.at(votes := np.zeros(len(pairs)), pair_of, of_text[rows])
            places = pairs % count * periods.count + periods.cell[pairs // count]
            return np.bincount(places, votes, count * periods.count).reshape(count, periods.count).astype(float)

        groups, hits = list[Group](), []
        for kind in facts.by_kind:
            said, ids = facts.to_test(kind)[["row", "id"]].to_numpy().T
            present, places = np.unique(ids[periods.member_of[said] >= 0], return_inverse=True)
            groups += [(kind, group) for group in present.tolist()]
            hits.append(tally(said[periods.member_of[said] >= 0], places, len(present)))
        return cls(groups, np.vstack(hits), tally(rows, np.zeros(len(rows), int), 1)[0])


def gather_votes(facts: Facts, periods: Cells, copies: Ints) -> list[Votes]:
    """The votes of equal people and, if they have weights, the weighted votes. A change must show in both.

    The first test is exact, however wild the weights. The second tells a change of opinion from a change in who was
    asked. Its weights are scaled so that each period has as many votes as its effective sample size.
    """
    ballots = [np.ones(len(periods.cell))]
    if facts.people.is_weighted:
        scales = ratio(periods.total(periods.weights), periods.total(periods.weights**2), 0)
        ballots.append(periods.weights * scales[periods.cell])
    return [Votes.of(facts, periods, copies, weights) for weights in ballots]
