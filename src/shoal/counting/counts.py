"""Any selection of the facts as a count, its base, its share and their ranges.

A count is of people, and is never weighted, so that it can be opened and read. A share is weighted.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from shoal.arrays import Bools, Floats, Ints
from shoal.counting.estimates import Evidence, Pairs, estimate, gather_evidence
from shoal.counting.facts import Facts
from shoal.counting.people import Cells, People
from shoal.counting.ranges import ratio, share_range, wilson
from shoal.counting.sample import MIN_DRAWN, RandomSample, find_sample
from shoal.topics.settings import TONES

ALL = "all"  # the kind of a row that counts everybody
MENTIONS, MAIN = "mentions", "main"  # the measures: those who say it at all; those with a text mainly about it
MEASURES = (MENTIONS, MAIN, *TONES)
COUNTED, ESTIMATED, UNCHECKED = "counted", "estimated", "unchecked"  # a count's standing
FIGURES = ["count", "low", "high", "listed", "base", "share", "share_low", "share_high", "standing"]
MIN_FOR_SHARE = 10  # A smaller base is drawn with no share.

Group = tuple[str, int]  # a kind and an id


class Tabulator:
    """Every table that it gives has `cell`, `kind`, `id`, `measure`, and these figures:

    count, low, high: how many of these people say it. The ends are equal for a plain count, and null if unchecked.
    listed: how many have a text that the tables give it to. Only an estimate differs from this.
    base: the people in the cell.
    share, share_low, share_high: the weighted share, and its range in the population that these people stand for.

    A theme or cluster that nobody in a cell mentions has no row.
    """

    def __init__(self, facts: Facts, whole: "Tabulator | None" = None) -> None:
        self.facts, self.everybody, self._whole = facts, Cells.of(facts.people), whole

    def among(self, chosen: Bools) -> "Tabulator":
        """For some of the texts. Its codes are corrected by the whole sample, as those of any slice are."""
        table = self.facts.table[chosen[self.facts.table["row"].to_numpy()]]
        return Tabulator(Facts(self.facts.people.among(chosen), table, self.facts.checks), self)

    def count(
        self, cells: Cells | None = None, measures: Sequence[str] = (MENTIONS,), only: Group | None = None
    ) -> pd.DataFrame:
        cells = cells or self.everybody
        everybody = np.flatnonzero(cells.member_of >= 0)
        tables = [_plain(cells, everybody, np.zeros(len(everybody), int)).assign(kind=ALL, measure=MENTIONS)]
        for kind, facts in self._chosen(only):
            coded = self._codes(facts, cells, only) if kind == "code" else None
            for measure in measures:
                if measure == MENTIONS and coded is not None:
                    table = coded
                else:
                    said = _saying(facts, measure)
                    table = _plain(cells, said["row"].to_numpy(), said["id"].to_numpy())
                    table = table if coded is None else _as_parts(table, coded)
                tables.append(table.assign(kind=kind, measure=measure))
        return pd.concat([tables[0], *filter(len, tables[1:])], ignore_index=True)

    def average(self, numbers: Floats, respondents: People) -> pd.DataFrame:
        """`kind`, `id`, `measure`, the `count` of people with a number, and its `mean`, `smallest` and `largest`.

        `numbers` are by text, and NaN where missing. The overall mean is that of all `respondents`, even those who gave
        a rating and no answer, so that it is the score that the survey is known by. A row with no answer and a number
        beyond everybody else's, such as a row of totals, is left out.
        """
        answered = pd.Series(numbers[self.facts.people.of_text >= 0])
        numbers = np.where((numbers < answered.min()) | (numbers > answered.max()), np.nan, numbers)
        everybody = pd.DataFrame({"row": np.flatnonzero(respondents.of_text >= 0), "id": 0})
        tables = [_means(respondents, everybody, numbers).assign(kind=ALL, measure=MENTIONS)]
        for kind, facts in self.facts.by_kind.items():
            for measure in (MENTIONS, MAIN):
                tables.append(
                    _means(self.facts.people, _saying(facts, measure), numbers).assign(kind=kind, measure=measure)
                )
        return pd.concat(tables, ignore_index=True)

    def accuracy(self) -> pd.DataFrame:
        """Each code's `precision` and `recall` on the sample, by id. Null where it is unchecked."""
        precision, recall = (np.where(self._is_checked, each[0], np.nan) for each in self._overall[0].accuracy())
        return pd.DataFrame({"precision": precision, "recall": recall})

    @cached_property
    def sample(self) -> RandomSample:
        if not self._whole:
            return find_sample(self.facts.people, self.facts.checks)
        of_text, is_drawn = self.facts.people.of_text, np.zeros(len(self.facts.people), bool)
        is_drawn[of_text[of_text >= 0]] = self._whole.sample.people[self._whole.facts.people.of_text[of_text >= 0]]
        return replace(self._whole.sample, people=is_drawn)

    @cached_property
    def _overall(self) -> tuple[Pairs, Evidence]:
        if self._whole:
            return self._whole._overall
        return gather_evidence(self.facts.by_kind["code"], self.everybody, self.facts.checks, self.sample.people)[:2]

    @cached_property
    def _is_checked(self) -> Bools:
        checks = self.facts.checks
        return np.asarray((self._overall[1].now.drawn[0] >= MIN_DRAWN) & ~checks.unchecked & ~checks.by_keywords)

    def _chosen(self, only: Group | None) -> Iterator[tuple[str, pd.DataFrame]]:
        for kind, facts in self.facts.by_kind.items():
            if only is None or only[0] == kind:
                yield kind, facts if only is None else facts[facts["id"] == only[1]]

    def _codes(self, facts: pd.DataFrame, cells: Cells, only: Group | None) -> pd.DataFrame:
        """Every code in every cell: exact where people have coded all of it, and else estimated if it is checked."""
        pairs, of_people, of_weights = gather_evidence(facts, cells, self.facts.checks, self.sample.people)
        is_exact = ((of_people.now.open == 0) & ~self.facts.checks.unchecked) | self.facts.checks.by_keywords
        is_estimated = ~is_exact & self._is_checked
        standing = np.select([is_exact, is_estimated], [COUNTED, ESTIMATED], UNCHECKED)

        is_listed, own = pairs.table["is_listed"].to_numpy(), cells.weights[pairs.table["member"]]
        base, weights, squares = (cells.total(each)[:, None] for each in (None, cells.weights, cells.weights**2))
        listed, listed_share = pairs.total(is_listed), ratio(pairs.total(is_listed * own), weights)
        total, low, high = estimate(of_people, self._overall[1])
        count = np.where(is_estimated, _rounded(total), listed)
        low, high = (np.where(is_estimated, end, listed) for end in (np.floor(low + 1e-9), np.ceil(high - 1e-9)))
        if self.facts.people.is_weighted:
            shares = [ratio(each, weights).clip(0, 1) for each in estimate(of_weights, self._overall[1])]
        else:
            shares = [ratio(each, base) for each in (count, low, high)]
        share, least, most = (np.where(is_estimated, each, listed_share.clip(0, 1)) for each in shares)

        # The range of a share has both the model's error on these people, and the chance of who was asked.
        own_squares = np.minimum(pairs.total(is_listed * own**2) * ratio(share, listed_share, 0), squares)
        below, above = share_range(share, own_squares, weights, squares)
        ends = {"low": low, "high": high}
        ends["share_low"] = np.maximum(share - np.hypot(share - least, share - below), 0)
        ends["share_high"] = np.minimum(share + np.hypot(most - share, above - share), 1)
        ends = {name: np.where(standing == UNCHECKED, np.nan, end) for name, end in ends.items()}
        cell, code = np.indices(count.shape)
        figures: dict[str, Any] = {
            "cell": cell,
            "id": code,
            "count": count,
            "listed": listed,
            "base": base,
            "share": share,
            **ends,
        }
        figures |= {"standing": standing}
        table = pd.DataFrame({name: np.broadcast_to(each, count.shape).ravel() for name, each in figures.items()})
        return table[(table["base"] > 0) & (True if only is None else table["id"] == only[1])]


def _saying(facts: pd.DataFrame, measure: str) -> pd.DataFrame:
    if measure in TONES:
        return facts[facts["is_listed"] & (facts["tone"] == measure)]
    return facts[facts["is_main" if measure == MAIN else "is_listed"]]


def _plain(cells: Cells, rows: Ints, ids: Ints) -> pd.DataFrame:
    """The members of each cell who have any of the rows of each id."""
    members, width = cells.member_of[rows], int(ids.max(initial=0)) + 1
    members, ids = np.divmod(pd.unique((members * width + ids)[members >= 0]), width)
    place_of, places = pd.factorize(cells.cell[members] * width + ids, sort=True)
    cell, own = places // width, cells.weights[members]
    count, weight, squares = (np.bincount(place_of, each).astype(float) for each in (None, own, own**2))
    base, all_weights, all_squares = (cells.total(each)[cell] for each in (None, cells.weights, cells.weights**2))
    share = np.minimum(ratio(weight, all_weights), 1)
    ends = dict(zip(("share_low", "share_high"), share_range(share, squares, all_weights, all_squares), strict=True))
    counts = dict.fromkeys(("count", "low", "high", "listed"), count)
    return pd.DataFrame({"cell": cell, "id": places % width, **counts, "base": base, "share": share, **ends}).assign(
        standing=COUNTED
    )


def _means(people: People, said: pd.DataFrame, numbers: Floats) -> pd.DataFrame:
    """A person counts once, with the mean of the numbers of their texts."""
    said = said[["row", "id"]].drop_duplicates()
    said = said.assign(person=people.of_text[said["row"]], number=numbers[said["row"]]).dropna()
    own = said.groupby(["id", "person"], sort=False)["number"].agg(["mean", "min", "max"]).reset_index()
    weights = people.weights[own["person"]]
    groups = own.assign(weight=weights, weighed=weights * own["mean"]).groupby("id")
    figures = {"count": groups.size(), "mean": groups["weighed"].sum() / groups["weight"].sum()}
    return pd.DataFrame(figures | {"smallest": groups["min"].min(), "largest": groups["max"].max()}).reset_index()


def _as_parts(parts: pd.DataFrame, wholes: pd.DataFrame) -> pd.DataFrame:
    """A code's count in one tone has the code's standing. The texts that the model missed are taken to have the tones
    of those that it found."""
    whole = wholes.set_index(["cell", "id"]).loc[pd.MultiIndex.from_frame(parts[["cell", "id"]])].reset_index()
    fraction = (parts["listed"] / whole["listed"]).to_numpy()
    least, most = wilson(fraction, whole["listed"].to_numpy())
    scaled = parts.assign(
        count=np.rint(whole["count"] * fraction),
        low=np.floor(whole["low"] * least),
        high=np.ceil(whole["high"] * most),
        share=whole["share"] * fraction,
        share_low=whole["share_low"] * least,
        share_high=whole["share_high"] * most,
    )
    parts = parts.mask(whole["standing"] == ESTIMATED, scaled).assign(standing=whole["standing"])
    parts.loc[parts["standing"] == UNCHECKED, ["low", "high", "share_low", "share_high"]] = np.nan
    return parts


def _rounded(totals: Floats) -> Floats:
    """Whole numbers whose sum over the cells, which are the first axis, is the rounded sum."""
    return np.asarray(np.diff(np.floor(np.cumsum(totals, axis=0) + 0.500001), axis=0, prepend=0))
