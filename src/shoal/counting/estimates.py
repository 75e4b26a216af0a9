"""Correct the counts of codes by the people whose texts were drawn at random and coded.

This is prediction-powered inference (Angelopoulos et al. 2023): the model's total, plus its mean error on the sample.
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
    has_uncoded: Bools  # (members,): they have a text that nobody has coded
    is_drawn: Bools  # (members,)
    cells: Cells
    codes: int

    @classmethod
    def of(cls, facts: pd.DataFrame, cells: Cells, checks: Checks, sample: Bools) -> Self:
        codes, members = len(checks.unchecked), cells.member_of[facts["row"].to_numpy()]
        facts, members = facts[members >= 0], members[members >= 0]
        pair_of, pairs = pd.factorize(members * codes + facts["id"].to_numpy())

        def any_of(flags: pd.Series) -> Bools:
            return np.bincount(pair_of, flags, len(pairs)) > 0

        uncoded = cells.member_of[(cells.member_of >= 0) & ~checks.is_coded]
        has_uncoded = np.bincount(uncoded, minlength=len(cells.cell)) > 0
        is_known, is_undecided = any_of(facts["is_decided"] & facts["is_listed"]), any_of(~facts["is_decided"])
        is_open = ~is_known & (is_undecided | has_uncoded[pairs // codes])
        # The chance that any of the member's texts has the code. If some are still open, only those matter.
        chances = facts["chance"].to_numpy(float) * ~(is_open[pair_of] & facts["is_decided"].to_numpy())
        chance = -np.expm1(np.bincount(pair_of, np.log1p(-np.minimum(chances, 1 - 1e-12)), len(pairs)))
        flags = {flag: any_of(facts[flag]) for flag in ("is_listed", "is_predicted")}
        flags |= {"is_known": is_known, "is_open": is_open, "is_undecided": is_undecided}
        table = pd.DataFrame({"member": pairs // codes, "id": pairs % codes, "chance": chance, **flags})
        return cls(table, has_uncoded, sample[cells.person], cells, codes)

    def total(self, values: Floats | Bools) -> Floats:
        """(cells, codes): the sums of a value of the pairs."""
        places = self.cells.cell[self.table["member"]] * self.codes + self.table["id"].to_numpy()
        return np.bincount(places, values, self.cells.count * self.codes).reshape(-1, self.codes).astype(float)

    def accuracy(self) -> tuple[Floats, Floats]:
        """The model's precision and recall on the sample, each (cells, codes)."""
        checked = self.is_drawn[self.table["member"]] & ~self.table["is_undecided"].to_numpy()
        said, true = (checked & self.table[flag].to_numpy() for flag in ("is_predicted", "is_known"))
        return ratio(self.total(said & true), self.total(said)), ratio(self.total(said & true), self.total(true))


@dataclass(frozen=True)
class Sums:
    """Weighted sums over the members of each cell, each (cells, codes)."""

    known: Floats  # those whom a person gave the code
    open: Floats  # those of whom nobody has said
    chances: Floats  # the model's p, summed over the open ones
    doubts: Floats  # p (1 - p), likewise
    drawn: Floats  # those who check the code
    missed: Floats  # (2, cells, codes): the model's errors on the drawn who have the code, and their squares
    added: Floats  # the same, for the drawn who lack it
    weight: Floats  # (cells, 1): that of a member, as the heavy ones see it

    @classmethod
    def of(cls, pairs: Pairs, weights: Floats) -> Self:
        """`weights` are those of the members."""
        member, chance = pairs.table["member"].to_numpy(), pairs.table["chance"].to_numpy()
        is_known, is_open, is_undecided = (
            pairs.table[f"is_{flag}"].to_numpy() for flag in ("known", "open", "undecided")
        )
        own, cells, is_drawn = weights[member], pairs.cells, pairs.is_drawn[member]
        # A member with no pair for a code is open if they have an uncoded text, and is otherwise known to lack it.
        opened = own * (is_open.astype(int) - pairs.has_uncoded[member])
        errors = own * (is_known - chance) * (is_drawn & ~is_undecided)
        missed, added = np.maximum(errors, 0), np.maximum(-errors, 0)
        return cls(
            known=pairs.total(own * is_known),
            open=np.maximum(cells.total(weights * pairs.has_uncoded)[:, None] + pairs.total(opened), 0),
            chances=pairs.total(own * is_open * chance),
            doubts=pairs.total(own * is_open * chance * (1 - chance)),
            drawn=cells.total(weights * pairs.is_drawn)[:, None] - pairs.total(own * (is_drawn & is_undecided)),
            missed=np.stack([pairs.total(missed), pairs.total(missed**2)]),
            added=np.stack([pairs.total(added), pairs.total(added**2)]),
            weight=ratio(cells.total(weights**2), cells.total(weights), 0)[:, None],
        )

    @property
    def total(self) -> Floats:
        """The model's total, plus its mean error on the cell's own drawn members for each open one."""
        correction = ratio(self.open, self.drawn - 1e-9, 0) * (self.missed[0] - self.added[0])
        return np.asarray(self.known + self.chances + correction)


@dataclass(frozen=True)
class Evidence:
    """Of some cells, for people or for their weights."""

    now: Sums
    # As they were at the random draw. The sample speaks for all who were open then, so an error that somebody has
    # since found and put right must not be corrected a second time.
    at_draw: Sums


def gather_evidence(
    facts: pd.DataFrame, cells: Cells, checks: Checks, sample: Bools
) -> tuple[Pairs, Evidence, Evidence]:
    """The pairs, the evidence on people, and that on their weights."""
    now = then = Pairs.of(facts, cells, checks, sample)
    if (is_late := checks.is_late & ~np.append(sample[cells.person], False)[cells.member_of]).any():
        undone = facts.assign(is_decided=facts["is_decided"] & ~is_late[facts["row"].to_numpy()])
        then = Pairs.of(undone, cells, replace(checks, is_coded=checks.is_coded & ~is_late), sample)
    of_people, of_weights = (
        Evidence(Sums.of(now, weights), Sums.of(then, weights)) for weights in (np.ones(len(cells.cell)), cells.weights)
    )
    return now, of_people, of_weights


def estimate(cells: Evidence, overall: Evidence) -> tuple[Floats, Floats, Floats]:
    """Each cell's total of each code, and the ends of its range. `overall` has all people, unweighted, in one cell.

    The overall correction is shared out among the open people, so that the cells add up to the overall total, and a
    weighted share goes with its count. A cell's range rests on its own drawn members alone, since the model may do
    worse there than elsewhere.
    """
    now, drawn = cells.now, cells.at_draw
    total = now.known + _shared_out(now, overall.now, overall.at_draw.total)
    (fewer_missed, more_missed), (fewer_added, more_added) = (
        error_margins(errors, squares, drawn.weight) for errors, squares in (drawn.missed, drawn.added)
    )
    # Both the drawn members and the open ones differ from the mean by chance (Newcombe 1998 joins the two margins).
    scale = np.sqrt(ratio(drawn.open * (drawn.open + drawn.drawn), drawn.drawn**2 - 1e-12, 1e30))
    low = np.minimum(drawn.total - scale * np.hypot(fewer_missed, more_added), total)
    high = np.maximum(np.maximum(drawn.total, now.known) + scale * np.hypot(more_missed, fewer_added), total)
    return total, np.maximum(low, now.known), np.minimum(high, now.known + now.open)


def _shared_out(sums: Sums, overall: Sums, total: Floats) -> Floats:
    """How many of each cell's open members have each code, if all people together have the `total`.

    A fall scales every chance down. A rise goes first to the members of whom the model is in doubt, and then to all.
    So no member's chance leaves the range from 0 to 1.
    """
    gap = np.clip(total - overall.known - overall.chances, -overall.chances, overall.open - overall.chances)
    kept = 1 + ratio(np.minimum(gap, 0), overall.chances, 0)
    raised = np.clip(ratio(gap, overall.doubts, 0), 0, 1)
    spread = ratio(np.maximum(gap - overall.doubts, 0), overall.open - overall.chances - overall.doubts, 0)
    more = kept * sums.chances + raised * sums.doubts + spread * (sums.open - sums.chances - sums.doubts)
    return np.asarray(np.clip(more, 0, sums.open))
