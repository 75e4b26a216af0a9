"""Correct the model's counts of codes, using a random sample of people whose texts were coded.

This is prediction-powered inference (Angelopoulos et al. 2023): the model's total, plus its mean error on the sample.
For one code, a member of a cell is "known" if a person gave it to any of their texts. Any other member is "open"
while they have a text on which nobody has decided. "Drawn" members are those in the random sample.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from shoal.arrays import Bools, Floats
from shoal.counting.facts import Checks
from shoal.counting.people import Cells
from shoal.counting.ranges import error_margins, ratio


@dataclass(frozen=True)
class Pairs:
    """A row for each member of a cell and each code that any of their texts has, or may have."""

    table: pd.DataFrame  # member, id, is_listed, is_predicted, is_known, is_open, is_undecided, chance
    has_uncoded: Bools  # (members,): whether the member has a text that nobody has coded
    is_drawn: Bools  # (members,)
    cells: Cells
    codes: int  # the number of codes

    @classmethod
    def of(cls, facts: pd.DataFrame, cells: Cells, checks: Checks, sample: Bools) -> Self:
        codes = len(checks.unchecked)
        members = cells.member_of[facts["row"].to_numpy()]
        facts, members = facts[members >= 0], members[members >= 0]
        pair_of, pairs = pd.factorize(members * codes + facts["id"].to_numpy())

        def any_of(flags: pd.Series) -> Bools:
            return np.bincount(pair_of, flags, len(pairs)) > 0

        uncoded = cells.member_of[(cells.member_of >= 0) & ~checks.is_coded]
        has_uncoded = np.bincount(uncoded, minlength=len(cells.cell)) > 0
        is_known = any_of(facts["is_decided"] & facts["is_listed"])
        is_undecided = any_of(~facts["is_decided"])
        is_open = ~is_known & (is_undecided | has_uncoded[pairs // codes])
        # The probability that any of the member's texts has the code. For an open member, only undecided texts count.
        fact_probability = facts["chance"].to_numpy(float) * ~(is_open[pair_of] & facts["is_decided"].to_numpy())
        probability = -np.expm1(np.bincount(pair_of, np.log1p(-np.minimum(fact_probability, 1 - 1e-12)), len(pairs)))
        flags = {flag: any_of(facts[flag]) for flag in ("is_listed", "is_predicted")}
        flags |= {"is_known": is_known, "is_open": is_open, "is_undecided": is_undecided}
        table = pd.DataFrame({"member": pairs // codes, "id": pairs % codes, "chance": probability, **flags})
        return cls(table, has_uncoded, sample[cells.person], cells, codes)

    def total(self, values: Floats | Bools) -> Floats:
        """Sum a value of the pairs by cell and code, giving (cells, codes)."""
        bins = self.cells.cell[self.table["member"]] * self.codes + self.table["id"].to_numpy()
        return np.bincount(bins, values, self.cells.count * self.codes).reshape(-1, self.codes).astype(float)

    def accuracy(self) -> tuple[Floats, Floats]:
        """The model's precision and recall on the sample, each (cells, codes)."""
        checked = self.is_drawn[self.table["member"]] & ~self.table["is_undecided"].to_numpy()
        predicted, true = (checked & self.table[flag].to_numpy() for flag in ("is_predicted", "is_known"))
        correct = self.total(predicted & true)
        return ratio(correct, self.total(predicted)), ratio(correct, self.total(true))


@dataclass(frozen=True)
class Sums:
    """Weighted sums over the members of each cell, each (cells, codes)."""

    known: Floats  # the known members
    open: Floats  # the open members
    probabilities: Floats  # the model's probability p, summed over the open members
    variances: Floats  # p (1 - p), likewise
    drawn: Floats  # the drawn members for whom the code has been decided
    missed: Floats  # (2, cells, codes): the model's errors on drawn members who have the code, and their squares
    added: Floats  # the same, for drawn members who lack the code
    weight: Floats  # (cells, 1): a typical member's weight, as the sum of squared weights over the sum of weights

    @classmethod
    def of(cls, pairs: Pairs, weights: Floats) -> Self:
        """Sum the pairs, given each member's weight."""
        member, probability = pairs.table["member"].to_numpy(), pairs.table["chance"].to_numpy()
        is_known, is_open, is_undecided = (
            pairs.table[f"is_{flag}"].to_numpy() for flag in ("known", "open", "undecided")
        )
        cells = pairs.cells
        pair_weights = weights[member]
        is_drawn = pairs.is_drawn[member]
        # A member with no pair for a code is open if they have an uncoded text, and is otherwise known to lack it.
        open_adjustment = pair_weights * (is_open.astype(int) - pairs.has_uncoded[member])
        errors = pair_weights * (is_known - probability) * (is_drawn & ~is_undecided)
        missed, added = np.maximum(errors, 0), np.maximum(-errors, 0)
        drawn_undecided = pairs.total(pair_weights * (is_drawn & is_undecided))
        return cls(
            known=pairs.total(pair_weights * is_known),
            open=np.maximum(cells.total(weights * pairs.has_uncoded)[:, None] + pairs.total(open_adjustment), 0),
            probabilities=pairs.total(pair_weights * is_open * probability),
            variances=pairs.total(pair_weights * is_open * probability * (1 - probability)),
            drawn=cells.total(weights * pairs.is_drawn)[:, None] - drawn_undecided,
            missed=np.stack([pairs.total(missed), pairs.total(missed**2)]),
            added=np.stack([pairs.total(added), pairs.total(added**2)]),
            weight=ratio(cells.total(weights**2), cells.total(weights), 0)[:, None],
        )

    @property
    def total(self) -> Floats:
        """The model's total, plus its mean error on the cell's own drawn members for each open one."""
        correction = ratio(self.open, self.drawn - 1e-9, 0) * (self.missed[0] - self.added[0])
        return np.asarray(self.known + self.probabilities + correction)


@dataclass(frozen=True)
class Evidence:
    """The sums that an estimate rests on, either of people or of their weights."""

    now: Sums
    # The sums at the time of the random draw. The sample stands for all who were open then, so an error that was
    # later found and put right must not be corrected a second time.
    at_draw: Sums


def gather_evidence(
    facts: pd.DataFrame, cells: Cells, checks: Checks, sample: Bools
) -> tuple[Pairs, Evidence, Evidence]:
    """Sum the facts of codes by cell. Returns the pairs, the unweighted evidence and the weighted evidence."""
    now = at_draw = Pairs.of(facts, cells, checks, sample)
    is_late = checks.is_late & ~np.append(sample[cells.person], False)[cells.member_of]
    if is_late.any():
        facts_at_draw = facts.assign(is_decided=facts["is_decided"] & ~is_late[facts["row"].to_numpy()])
        at_draw = Pairs.of(facts_at_draw, cells, replace(checks, is_coded=checks.is_coded & ~is_late), sample)
    of_people, of_weights = (
        Evidence(Sums.of(now, weights), Sums.of(at_draw, weights))
        for weights in (np.ones(len(cells.cell)), cells.weights)
    )
    return now, of_people, of_weights


def estimate(cells: Evidence, overall: Evidence) -> tuple[Floats, Floats, Floats]:
    """Estimate each cell's total of each code, with the ends of its range.

    `overall` has all people, unweighted, in one cell. Its correction is shared out among the open people, so that the
    cells add up to the overall total, and a weighted share goes with its count. A cell's range rests on its own drawn
    members alone, since the model may do worse there than elsewhere.
    """
    now, at_draw = cells.now, cells.at_draw
    total = now.known + _share_out(now, overall.now, overall.at_draw.total)
    (fewer_missed, more_missed), (fewer_added, more_added) = (
        error_margins(errors, squares, at_draw.weight) for errors, squares in (at_draw.missed, at_draw.added)
    )
    # Both the drawn members and the open ones differ from the mean by chance (Newcombe 1998 joins the two margins).
    scale = np.sqrt(ratio(at_draw.open * (at_draw.open + at_draw.drawn), at_draw.drawn**2 - 1e-12, 1e30))
    low = np.minimum(at_draw.total - scale * np.hypot(fewer_missed, more_added), total)
    high = np.maximum(np.maximum(at_draw.total, now.known) + scale * np.hypot(more_missed, fewer_added), total)
    return total, np.maximum(low, now.known), np.minimum(high, now.known + now.open)


def _share_out(sums: Sums, overall: Sums, total: Floats) -> Floats:
    """How many of each cell's open members have each code, if all people together have the `total`.

    A downward correction scales every probability down. An upward one goes first to the members of whom the model is
    unsure, and then to all. So every member's probability stays between 0 and 1.
    """
    headroom = overall.open - overall.probabilities
    correction = np.clip(total - overall.known - overall.probabilities, -overall.probabilities, headroom)
    scale = 1 + ratio(np.minimum(correction, 0), overall.probabilities, 0)
    to_unsure = np.clip(ratio(correction, overall.variances, 0), 0, 1)
    to_all = ratio(np.maximum(correction - overall.variances, 0), headroom - overall.variances, 0)
    expected = (
        scale * sums.probabilities
        + to_unsure * sums.variances
        + to_all * (sums.open - sums.probabilities - sums.variances)
    )
    return np.asarray(np.clip(expected, 0, sums.open))
