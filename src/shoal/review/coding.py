"""Offer texts to code, and record what a person decides."""

from typing import Any, Literal, Self

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from pydantic import Field, NonNegativeInt

from shoal.coding.codebook import Codebook
from shoal.coding.coded import BLANK, CodedText, find_rows
from shoal.coding.offers import draw, pick
from shoal.coding.people import without_declared_draws
from shoal.coding.stored.coded_rows import read_coded_rows
from shoal.coding.stored.raw_codes import read_raw_codes
from shoal.coding.tables import how_coded, with_people
from shoal.counting.codes import checks_of, count_codes
from shoal.counting.people import People
from shoal.counting.sample import MIN_DRAWN
from shoal.edits.file import decisions_text
from shoal.errors import ShoalError
from shoal.formats import short_hash
from shoal.review.state import Review
from shoal.review.steps import Action, Change, Step
from shoal.settings.section import Section

MAX_LIKELY_CODES = 9  # shown with their probabilities


class CodeText(Action):
    """Record the codes that a person gave a text. A text that was coded before keeps any that were not offered."""

    kind: Literal["code_text"]
    """Names this action in a request."""
    row: NonNegativeInt
    """The text's row in the corpus."""
    codes: list[str]
    """The names of the codes that the person ticked."""
    offered: list[str]
    """The names of the codes that the person was shown."""
    is_drawn: bool = False
    """Whether the text was drawn at random, so that it can check the counts."""

    def step(self, review: Review) -> Step:
        book = Codebook(review.codes())
        ticked, offered = (set(book.find(names, "This text")) for names in (self.codes, self.offered))
        if self.is_drawn and self.row != CodingState.of(review).draw():
            raise ShoalError("That is not the text that was drawn, so it cannot check the counts.")
        file = decisions_text(review.contents()[review.paths.coded], BLANK)
        listed, code_lists = [entry for _, entry in file.entries("coded")], dict(file.entries("codebooks"))
        entries = [CodedText.parse(entry) for entry in listed]
        earlier = find_rows(entries, review.ids_and_texts())[0].get(self.row)
        before = next((typed for typed, entry in zip(listed, entries, strict=True) if entry is earlier), None)
        if earlier:
            ticked |= book.among(earlier.codes) - offered
            offered |= book.among(code_lists.get(earlier.codebook, book.names))
        names, shown = ([book.names[index] for index in sorted(places)] for places in (ticked, offered))
        entry = {"text": review.keys([self.row])[0][0], "codes": names, "id": review.texts["id"][self.row].as_py()}
        entry |= {"drawn_from": len(review.texts)} if self.is_drawn else {}
        changes = [
            Change(section="coded", before=before, after=(before or {}) | entry | {"codebook": short_hash(shown)})
        ]
        new_code_list = (
            [] if short_hash(shown) in code_lists else [Change(section="codebooks", key=short_hash(shown), after=shown)]
        )
        return Step(words=f"Coded a text as {'; '.join(names) or 'no code'}.", changes=[*changes, *new_code_list])


class OfferRequest(Section):
    """A request for a text to code."""

    mode: Literal["teach", "check", "late", "row"]
    """How the text is chosen.

    `teach` picks one that the model can learn from, `check` draws one at random to check the counts, `late` takes one
    that was coded before some codes were added, and `row` takes the one in `row`.
    """
    row: NonNegativeInt | None = None
    """The row to code, in the mode `row`."""
    skipped: list[NonNegativeInt] = Field(default_factory=list)
    """The rows that the person has skipped, which the mode `teach` does not offer again."""


class CodingState:
    """The model's codes from its last training, overlaid with everything that people have coded since."""

    def __init__(self, review: Review, raw: pd.DataFrame, about: dict[str, Any]) -> None:
        self.review, self.about = review, about
        self.codebook = Codebook(review.codes())
        columns, run = review.in_columns(self.codebook), review.run()
        coded, _ = read_coded_rows(review.paths, review.corpus, self.codebook, columns)
        self.coded = without_declared_draws(coded) if about["has_skips"] else coded
        self.raw = with_people(raw, self.coded, len(self.codebook.codes))
        how = how_coded(range(len(review.texts)), self.coded)
        self.checks = checks_of(how, about["unchecked"], about["codes"], review.times)
        assert run.tags
        persons = run.tags.people["person"]
        self.clusters = run.cluster_of
        self.people = People.of(persons.to_numpy(), persons.notna().to_numpy())
        has_words = np.asarray(pc.not_equal(pc.utf8_trim_whitespace(review.texts["text"]), ""))
        # The texts that may be offered: in the base, not yet coded, and not blank.
        self.is_open = (self.people.of_text >= 0) & ~self.checks.is_coded & has_words

    @classmethod
    def of(cls, review: Review) -> Self:
        """The current state. Raises an error if there are no codes, or the coder has not learnt them."""
        if review.training.trouble:
            raise ShoalError(review.training.trouble)
        if not review.codes():
            raise ShoalError("There are no codes yet. Add some under Codebook, or tick themes and choose “Make codes”.")
        if not review.has_learnt_codebook() or not (coding := read_raw_codes(review.paths, review.corpus)):
            raise ShoalError("The codebook has changed, and the model is still learning it. Try again in a moment.")
        return cls(review, coding[0], coding[2])

    def draw(self) -> int | None:
        """The next row of the random sample that checks the counts, or None if no text is left."""
        return draw(self.review.draw_order, self.people.of_text, self.is_open) if self.is_open.any() else None

    def late_codes(self) -> dict[int, list[int]]:
        """The codes that were added after each text was coded, by row. The texts that check the counts come first."""
        judged = {index for index, code in enumerate(self.codebook.codes) if not code.only_keywords}
        rows = sorted(self.coded.items(), key=lambda item: not item[1].is_drawn)
        late = {
            row: sorted(judged - coded.offered) for row, coded in rows if coded.is_listed and coded.offered is not None
        }
        return {row: codes for row, codes in late.items() if codes}

    def offer(self, request: OfferRequest) -> dict[str, Any]:
        """The next text to code, with its codes and the progress so far. `Offer` in scripts/types.d.ts describes it.

        A text that is to check the counts comes with no hint of the model's guess.
        """
        late = self.late_codes()
        offered = list(range(len(self.codebook.codes)))
        row = request.row
        if request.mode == "check":
            row = self.draw()
        elif request.mode == "late":
            row, offered = next(iter(late.items()), (None, []))
        elif request.mode == "teach":
            is_open = self.is_open & ~np.isin(np.arange(len(self.is_open)), request.skipped)
            row = pick(self.raw, self.clusters, is_open, self.checks.is_coded) if is_open.any() else None
        row_codes = self.raw[(self.raw["row"] == row) & (request.mode in ("teach", "row"))]
        likely = row_codes.sort_values("probability", ascending=False)[
            : MAX_LIKELY_CODES if request.mode == "teach" else 0
        ]
        counts, checked = count_codes(self.people, self.raw, self.checks, self.about["codes"])
        margins = counts.sort_values("count", ascending=False, kind="stable")[["code", "count", "low", "high"]]
        return {
            "row": row,
            "text": None if row is None else self.review.edited().assignments["cleaned"][row].as_py(),
            "codes": [{"name": code.name, "description": code.description} for code in self.codebook.codes],
            "offered": offered,
            "ticked": row_codes["id"][row_codes["source"].notna()].tolist(),
            "likely": likely[["id", "probability"]].to_dict("records"),
            "isOne": self.about["is_one"],
            "isByPerson": row in self.coded,
            "drawn": checked["drawn"],
            "coded": int(self.checks.is_coded.sum()),
            "late": len(late),
            "isOutdated": checked["is_outdated"],
            "fewest": MIN_DRAWN,
            "margins": margins.astype(object).where(margins.notna(), None).to_dict("records"),
        }
