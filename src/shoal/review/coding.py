"""Make codes, offer texts to code, and record what a person decides."""

from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from pydantic import Field, NonNegativeInt

from shoal.briefing.coded_rows import read_coded_rows
from shoal.coding.codebook import Codebook, entries_of
from shoal.coding.coded import BLANK, CodedTexts
from shoal.coding.new_codes import with_codes
from shoal.coding.offers import draw, pick
from shoal.coding.people import without_declared_draws
from shoal.coding.tables import how_coded, with_people
from shoal.counting.codes import checks_of, count_codes
from shoal.counting.people import People
from shoal.counting.sample import FEWEST_DRAWN
from shoal.edits.file import decisions_text, parse_decisions
from shoal.edits.model import Id, mark_of
from shoal.edits.yaml_text import YamlText
from shoal.errors import ShoalError
from shoal.review.corrections import Editor, Name
from shoal.review.desk import CODEBOOK, Desk
from shoal.review.files import Change, Contents
from shoal.run.first_codebook import code_for
from shoal.settings.section import Section
from shoal.store.cleaned import read_cleaned
from shoal.store.layout import if_stored
from shoal.store.raw_codes import read_raw_codes
from shoal.store.tables import read_about

LIKELY = 9


class MakeCode(Section):
    kind: Literal["make_code"]
    name: Name
    description: Annotated[str, Field(max_length=2000)] = ""
    cluster: Id | None = None  # whose typical texts are its examples
    keywords: list[str] = Field(default_factory=list)
    only_keywords: bool = False

    def change(self, desk: Desk, seen: Contents) -> Change:
        settings, entry = desk.settings, dict[str, Any]()
        coded = settings.model_copy(update={"codes": settings.codes.model_copy(update={"codebook": CODEBOOK})})
        if coded.coded_corpus != desk.corpus or not coded.coded_encoding:
            raise ShoalError(f"Codes are for the corpus {coded.coded_corpus}. Set codes.corpus to {desk.corpus} first.")
        if self.cluster is not None:
            editor, clusters = Editor(desk, seen), desk.run().clusters.set_index("cluster")
            name, one = editor.cluster(self.cluster), clusters.loc[self.cluster]
            entry = code_for(
                name, one["keywords"], "" if one["aside"] else editor.theme(int(one["theme"])), one["examples"]
            )
        entry |= {key: value for key, value in self.model_dump(exclude={"kind", "cluster"}).items() if value}
        # Without a codebook, the codes so far are those in the column of people's codes.
        table = (
            None if settings.codes.codebook or seen[desk.codebook] else if_stored(desk.paths, "raw_codes", desk.corpus)
        )
        earlier = (
            [{"name": code["name"]} for code in read_about(table)["codes"]] if table and settings.coded_corpus else []
        )
        entries = [*earlier, {key: value for key, value in entry.items() if value}]
        content = with_codes(desk.codebook, entries, desk.paths.root)
        contents, words = {desk.codebook: content}, f"Added the code “{self.name}” to {desk.codebook.name}."
        if not settings.codes.codebook:
            (params := YamlText(seen[desk.params] or b"")).put("codes", "codebook", CODEBOOK)
            contents[desk.params] = bytes(params)
            words += " Commit params.yaml, or a schedule will not use it." * desk.is_project
        return Change(words, contents)


class CodeText(Section):
    kind: Literal["code_text"]
    row: NonNegativeInt
    codes: list[str]
    is_drawn: bool

    def change(self, desk: Desk, seen: Contents) -> Change:
        sheet, file = Sheet.of(desk), decisions_text(seen[desk.paths.coded], BLANK)
        names = [sheet.codebook.names[place] for place in sheet.codebook.find(self.codes, "This text")]
        if self.is_drawn and self.row != sheet.draw():
            raise ShoalError("That is not the text that was drawn, so it cannot check the counts.")
        entry = {"text": desk.key(self.row), "codes": names, "id": desk.texts["id"][self.row].as_py()}
        entry |= {"drawn_from": len(desk.texts)} if self.is_drawn else {}
        file.append("coded", entry | {"codebook": (mark := mark_of(sheet.codebook.names))})
        file.put("codebooks", mark, sheet.codebook.names)
        parse_decisions(CodedTexts, bytes(file), desk.paths.coded)
        return Change(f"Coded a text as {'; '.join(names) or 'none'}.", {desk.paths.coded: bytes(file)})


class Wish(Section):
    mode: Literal["teach", "check"]
    skipped: list[NonNegativeInt] = Field(default_factory=list)


class Sheet:
    """The codes as they were last learnt, under all that people have coded since."""

    def __init__(self, desk: Desk, raw: pd.DataFrame, about: dict[str, Any]) -> None:
        self.desk, self.about, run = desk, about, desk.run()
        self.codebook = Codebook.of(entries_of(about["codes"], "The codebook"), "The codebook")
        columns = desk.in_columns(self.codebook)
        coded, _ = read_coded_rows(desk.paths, desk.corpus, self.codebook, columns, is_lenient=True)
        coded = without_declared_draws(coded) if about["has_skips"] else coded
        self.raw = with_people(raw, coded, len(self.codebook.codes))
        self.checks = checks_of(
            how_coded(range(len(desk.texts)), coded), about["unchecked"], about["codes"], desk.times
        )
        assert run.tags
        persons = run.tags.people["person"]
        self.clusters, self.people = run.cluster_of, People.of(persons.to_numpy(), persons.notna().to_numpy())
        has_words = np.asarray(pc.not_equal(pc.utf8_trim_whitespace(desk.texts["text"]), ""))
        self.is_open = (self.people.of_text >= 0) & ~self.checks.is_coded & has_words

    @classmethod
    def of(cls, desk: Desk) -> Self:
        if not (coding := read_raw_codes(desk.paths, desk.corpus)):
            raise ShoalError("There are no codes yet. Select a cluster, or search, and choose “Make a code”.")
        return cls(desk, coding[0], coding[2])

    def draw(self) -> int | None:
        return draw(self.desk.lots, self.people.of_text, self.is_open) if self.is_open.any() else None

    def offer(self, wish: Wish) -> dict[str, Any]:
        """A text that is to check the counts comes with no hint of the model's guess."""
        is_open = self.is_open & ~np.isin(np.arange(len(self.is_open)), wish.skipped)
        if wish.mode == "check":
            row = self.draw()
        else:
            row = pick(self.raw, self.clusters, is_open, self.checks.is_coded) if is_open.any() else None
        likely = self.raw[self.raw["row"] == row].sort_values(["predicted", "probability"], ascending=False)
        likely = likely[: LIKELY * (wish.mode == "teach")]
        cleaned = read_cleaned(self.desk.paths, self.desk.corpus, self.desk.texts["text"])
        counts, checked = count_codes(self.people, self.raw, self.checks, self.about["codes"])
        margins = counts.sort_values("count", ascending=False, kind="stable")[["code", "count", "low", "high"]]
        return {
            "row": row,
            "text": None if row is None else cleaned[row].as_py(),
            "codes": self.codebook.names,
            "likely": likely[["id", "probability", "predicted"]].to_dict("records"),
            "isOne": self.about["is_one"],
            "drawn": checked["drawn"],
            "coded": int(self.checks.is_coded.sum()),
            "isOutdated": checked["is_outdated"],
            "fewest": FEWEST_DRAWN,
            "margins": margins.astype(object).where(margins.notna(), None).to_dict("records"),
        }
