"""Count the votes on which the tests of change rest: the independent people in each period, and what they say."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from shoal.arrays import Floats, Ints
from shoal.counting.counts import Group
from shoal.counting.facts import Facts
from shoal.counting.people import Cells
from shoal.counting.ranges import ratio

MIN_VOTE_CHANGE = 5  # A change needs this many votes more, or fewer, than the other periods predict.


@dataclass(frozen=True)
class Votes:
    """The votes for each group in each period.

    A person has one vote, which is divided among the periods in which they wrote. People who sent the same text share
    one vote, so that a message sent fifty times is no more evidence than one.
    """

    groups: list[Group]
    hits: Floats  # (groups, periods): the votes for each group
    totals: Floats  # (periods,): all votes

    @classmethod
    def of(cls, facts: Facts, periods: Cells, copies: Ints, weights: Floats) -> Self:
        """Count the votes. `copies` is equal for duplicate texts, and `weights` are those of the periods' members."""
        rows = np.flatnonzero(periods.member_of >= 0)
        distinct_text = pd.factorize(copies[rows])[0]
        members = periods.member_of[rows]
        # How many people sent each distinct text.
        senders = np.bincount(pd.unique(periods.person[members] * len(rows) + distinct_text) % max(len(rows), 1))
        of_text = np.zeros(len(copies))
        of_text[rows] = (weights / np.bincount(periods.person)[periods.person])[members] / senders[distinct_text]

        def tally(rows: Ints, groups: Ints, count: int) -> Floats:
            """Sum the votes by group and period. A member's vote for a group is that of their least duplicated text."""
            pair_of, pairs = pd.factorize(periods.member_of[rows] * count + groups)
            votes = np.zeros(len(pairs))
            np.maximum.at(votes, pair_of, of_text[rows])
            bins = pairs % count * periods.count + periods.cell[pairs // count]
            return np.bincount(bins, votes, count * periods.count).reshape(count, periods.count).astype(float)

        groups, hits = list[Group](), []
        for kind in facts.by_kind:
            fact_rows, ids = facts.to_test(kind)[["row", "id"]].to_numpy().T
            present, group_of = np.unique(ids[periods.member_of[fact_rows] >= 0], return_inverse=True)
            groups += [(kind, group) for group in present.tolist()]
            hits.append(tally(fact_rows[periods.member_of[fact_rows] >= 0], group_of, len(present)))
        return cls(groups, np.vstack(hits), tally(rows, np.zeros(len(rows), int), 1)[0])


def gather_votes(facts: Facts, periods: Cells, copies: Ints) -> list[Votes]:
    """Count the votes without weights and, if people have weights, with them too. A change must show in both.

    The unweighted test is exact, however uneven the weights. The weighted one tells a change of opinion from a change
    in who was asked. Its weights are scaled so that each period has as many votes as its effective sample size.
    """
    weightings = [np.ones(len(periods.cell))]
    if facts.people.is_weighted:
        scales = ratio(periods.total(periods.weights), periods.total(periods.weights**2), 0)
        weightings.append(periods.weights * scales[periods.cell])
    return [Votes.of(facts, periods, copies, weights) for weights in weightings]
