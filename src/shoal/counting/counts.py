"""Count any selection of the facts, giving each count with its base, its share and their ranges.

A count is of people, and is never weighted, so that it matches the texts that it opens. A share is weighted.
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
MENTIONS = "mentions"  # the measure that counts the people who say a thing at all
MAIN = "main"  # the measure that counts the people with a text mainly about it
MEASURES = (MENTIONS, MAIN, *TONES)
COUNTED, ESTIMATED, UNCHECKED = "counted", "estimated", "unchecked"  # a count's standing
FIGURES = ["count", "low", "high", "listed", "base", "share", "share_low", "share_high", "standing"]
MIN_FOR_SHARE = 10  # people. A smaller base is shown with no share.

Group = tuple[str, int]  # a kind and an id


class Tabulator:
    """Counts the people who say each theme, cluster, point and code, in each cell of a table.

    A table of counts has `cell`, `kind`, `id`, `measure`, and these figures:

    count, low, high: how many of these people say it. The ends are equal for a plain count, and null if unchecked.
    listed: how many have a text that is listed under it. Only an estimated count differs from this.
    base: the people in the cell.
    share, share_low, share_high: the weighted share, and its range in the population that these people stand for.

    A theme or cluster that nobody in a cell mentions has no row.
    """

    def __init__(self, facts: Facts, whole: "Tabulator | None" = None) -> None:
        self.facts = facts
        self.everybody = Cells.of(facts.people)
        self._whole = whole  # the tabulator of all texts, if this one has only some

    def among(self, chosen: Bools) -> "Tabulator":
        """A tabulator of the `chosen` texts alone. Its codes are still corrected by the whole random sample."""
        table = self.facts.table[chosen[self.facts.table["row"].to_numpy()]]
        return Tabulator(Facts(self.facts.people.among(chosen), table, self.facts.checks), self)

    def count(
        self, cells: Cells | None = None, measures: Sequence[str] = (MENTIONS,), only: Group | None = None
    ) -> pd.DataFrame:
        """A table of counts, with a row of the kind `all` for each cell's base. By default, all are in one cell."""
        cells = cells or self.everybody
        everybody = np.flatnonzero(cells.member_of >= 0)
        tables = [_plain_counts(cells, everybody, np.zeros(len(everybody), int)).assign(kind=ALL, measure=MENTIONS)]
        for kind, facts in self._facts_by_kind(only):
            code_counts = self._count_codes(facts, cells, only) if kind == "code" else None
            for measure in measures:
                if measure == MENTIONS and code_counts is not None:
                    table = code_counts
                else:
                    selected = _facts_for(facts, measure)
                    table = _plain_counts(cells, selected["row"].to_numpy(), selected["id"].to_numpy())
                    table = table if code_counts is None else _scale_to_estimates(table, code_counts)
                tables.append(table.assign(kind=kind, measure=measure))
        return pd.concat([tables[0], *filter(len, tables[1:])], ignore_index=True)

    def average(self, numbers: Floats, respondents: People) -> pd.DataFrame:
        """Average a column of numbers over the people who say each thing. `numbers` are by text, NaN where missing.

        The table has `kind`, `id`, `measure`, the `count` of people with a number, `mean`, `smallest` and `largest`.
        The overall mean is that of all `respondents`, even those who gave a rating and no answer, so that it is the
        score that the survey is known by. A row with no answer and a number beyond everybody else's, such as a row of
        totals, is left out.
        """
        answered = pd.Series(numbers[self.facts.people.of_text >= 0])
        numbers = np.where((numbers < answered.min()) | (numbers > answered.max()), np.nan, numbers)
        everybody = pd.DataFrame({"row": np.flatnonzero(respondents.of_text >= 0), "id": 0})
        tables = [_means(respondents, everybody, numbers).assign(kind=ALL, measure=MENTIONS)]
        for kind, facts in self.facts.by_kind.items():
            for measure in (MENTIONS, MAIN):
                tables.append(
                    _means(self.facts.people, _facts_for(facts, measure), numbers).assign(kind=kind, measure=measure)
                )
        return pd.concat(tables, ignore_index=True)

    def accuracy(self) -> pd.DataFrame:
        """Each code's `precision` and `recall` on the sample, by id. Null where it is unchecked."""
        precision, recall = (np.where(self._is_checked, each[0], np.nan) for each in self._overall[0].accuracy())
        return pd.DataFrame({"precision": precision, "recall": recall})

    @cached_property
    def sample(self) -> RandomSample:
        """The random sample that checks the codes, limited to this tabulator's people."""
        if not self._whole:
            return find_sample(self.facts.people, self.facts.checks)
        of_text = self.facts.people.of_text
        is_drawn = np.zeros(len(self.facts.people), bool)
        is_drawn[of_text[of_text >= 0]] = self._whole.sample.people[self._whole.facts.people.of_text[of_text >= 0]]
        return replace(self._whole.sample, people=is_drawn)

    @cached_property
    def _overall(self) -> tuple[Pairs, Evidence]:
        """The pairs and the unweighted evidence of the whole corpus, as one cell."""
        if self._whole:
            return self._whole._overall
        return gather_evidence(self.facts.by_kind["code"], self.everybody, self.facts.checks, self.sample.people)[:2]

    @cached_property
    def _is_checked(self) -> Bools:
        """Whether the random sample can correct each code's count."""
        checks = self.facts.checks
        return np.asarray((self._overall[1].now.drawn[0] >= MIN_DRAWN) & ~checks.unchecked & ~checks.by_keywords)

    def _facts_by_kind(self, only: Group | None) -> Iterator[tuple[str, pd.DataFrame]]:
        """Yield each kind with its facts, or just the facts of the group `only`."""
        for kind, facts in self.facts.by_kind.items():
            if only is None or only[0] == kind:
                yield kind, facts if only is None else facts[facts["id"] == only[1]]

    def _count_codes(self, facts: pd.DataFrame, cells: Cells, only: Group | None) -> pd.DataFrame:
        """Count every code in every cell: exactly where people coded all of it, or else by estimate if checked."""
        pairs, of_people, of_weights = gather_evidence(facts, cells, self.facts.checks, self.sample.people)
        is_exact = ((of_people.now.open == 0) & ~self.facts.checks.unchecked) | self.facts.checks.by_keywords
        is_estimated = ~is_exact & self._is_checked
        standing = np.select([is_exact, is_estimated], [COUNTED, ESTIMATED], UNCHECKED)

        is_listed = pairs.table["is_listed"].to_numpy()
        pair_weights = cells.weights[pairs.table["member"]]
        base, weights, squares = (cells.total(each)[:, None] for each in (None, cells.weights, cells.weights**2))
        listed = pairs.total(is_listed)
        listed_share = ratio(pairs.total(is_listed * pair_weights), weights)
        total, low, high = estimate(of_people, self._overall[1])
        count = np.where(is_estimated, _round_keeping_sum(total), listed)
        low, high = (np.where(is_estimated, end, listed) for end in (np.floor(low + 1e-9), np.ceil(high - 1e-9)))
        if self.facts.people.is_weighted:
            shares = [ratio(each, weights).clip(0, 1) for each in estimate(of_weights, self._overall[1])]
        else:
            shares = [ratio(each, base) for each in (count, low, high)]
        share, model_low, model_high = (np.where(is_estimated, each, listed_share.clip(0, 1)) for each in shares)

        # The range of a share combines the model's error on these people with the sampling error of who was asked.
        listed_squares = np.minimum(pairs.total(is_listed * pair_weights**2) * ratio(share, listed_share, 0), squares)
        sampling_low, sampling_high = share_range(share, listed_squares, weights, squares)
        ends = {"low": low, "high": high}
        ends["share_low"] = np.maximum(share - np.hypot(share - model_low, share - sampling_low), 0)
        ends["share_high"] = np.minimum(share + np.hypot(model_high - share, sampling_high - share), 1)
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


def _facts_for(facts: pd.DataFrame, measure: str) -> pd.DataFrame:
    """The facts that count towards a measure."""
    if measure in TONES:
        return facts[facts["is_listed"] & (facts["tone"] == measure)]
    return facts[facts["is_main" if measure == MAIN else "is_listed"]]


def _plain_counts(cells: Cells, rows: Ints, ids: Ints) -> pd.DataFrame:
    """Count, for each cell and id, the members who wrote any of that id's texts. `rows` and `ids` are parallel."""
    members = cells.member_of[rows]
    width = int(ids.max(initial=0)) + 1  # for packing an id and another number into one integer
    members, ids = np.divmod(pd.unique((members * width + ids)[members >= 0]), width)
    pair_of, pairs = pd.factorize(cells.cell[members] * width + ids, sort=True)
    cell = pairs // width
    member_weights = cells.weights[members]
    count, weight, squares = (
        np.bincount(pair_of, each).astype(float) for each in (None, member_weights, member_weights**2)
    )
    base, all_weights, all_squares = (cells.total(each)[cell] for each in (None, cells.weights, cells.weights**2))
    share = np.minimum(ratio(weight, all_weights), 1)
    ends = dict(zip(("share_low", "share_high"), share_range(share, squares, all_weights, all_squares), strict=True))
    counts = dict.fromkeys(("count", "low", "high", "listed"), count)
    return pd.DataFrame({"cell": cell, "id": pairs % width, **counts, "base": base, "share": share, **ends}).assign(
        standing=COUNTED
    )


def _means(people: People, facts: pd.DataFrame, numbers: Floats) -> pd.DataFrame:
    """The weighted mean number for each id. A person counts once, with the mean over their texts."""
    facts = facts[["row", "id"]].drop_duplicates()
    facts = facts.assign(person=people.of_text[facts["row"]], number=numbers[facts["row"]]).dropna()
    by_person = facts.groupby(["id", "person"], sort=False)["number"].agg(["mean", "min", "max"]).reset_index()
    weights = people.weights[by_person["person"]]
    groups = by_person.assign(weight=weights, weighed=weights * by_person["mean"]).groupby("id")
    figures = {"count": groups.size(), "mean": groups["weighed"].sum() / groups["weight"].sum()}
    return pd.DataFrame(figures | {"smallest": groups["min"].min(), "largest": groups["max"].max()}).reset_index()


def _scale_to_estimates(parts: pd.DataFrame, wholes: pd.DataFrame) -> pd.DataFrame:
    """Give the codes' counts by tone (`parts`) the standing of their totals (`wholes`), and scale them to estimates.

    The texts that the model missed are assumed to have the same tones as those that it found.
    """
    whole = wholes.set_index(["cell", "id"]).loc[pd.MultiIndex.from_frame(parts[["cell", "id"]])].reset_index()
    fraction = (parts["listed"] / whole["listed"]).to_numpy()
    fraction_low, fraction_high = wilson(fraction, whole["listed"].to_numpy())
    scaled = parts.assign(
        count=np.rint(whole["count"] * fraction),
        low=np.floor(whole["low"] * fraction_low),
        high=np.ceil(whole["high"] * fraction_high),
        share=whole["share"] * fraction,
        share_low=whole["share_low"] * fraction_low,
        share_high=whole["share_high"] * fraction_high,
    )
    parts = parts.mask(whole["standing"] == ESTIMATED, scaled).assign(standing=whole["standing"])
    parts.loc[parts["standing"] == UNCHECKED, ["low", "high", "share_low", "share_high"]] = np.nan
    return parts


def _round_keeping_sum(totals: Floats) -> Floats:
    """Round totals so that their sum over the cells, which are the first axis, is the rounded sum."""
    return np.asarray(np.diff(np.floor(np.cumsum(totals, axis=0) + 0.500001), axis=0, prepend=0))
