"""coded.yaml: the texts that people have coded one at a time, by hand or in `shoal review`."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pydantic import Field, PositiveInt, field_validator

from shoal.coding.codebook import SEPARATOR, Codebook
from shoal.edits.file import parse_decisions
from shoal.edits.keys import as_key, key_of
from shoal.edits.model import Line
from shoal.formats import short_hash
from shoal.settings.section import Section

BLANK = """\
# The texts that people have coded, such as: - {text: "Where is my refund?", codes: [Refunds, Waiting]}
# `shoal review` writes a key in place of the text, so that no text goes into git.
# `id` tells copies of a text apart. `drawn_from` marks a text that was drawn at random, from a corpus of that size.
# `codebook` names the list, under `codebooks`, of the codes that the person could choose from.
format: 1

coded:
"""


class CodedText(Section):
    text: Line
    codes: list[str]
    id: str = ""
    drawn_from: PositiveInt | None = None
    codebook: str = ""

    @field_validator("codes", mode="before")
    @classmethod
    def _accept_one_line(cls, codes: Any) -> Any:
        return codes.split(SEPARATOR) if isinstance(codes, str) else codes

    def places(self, codebook: Codebook) -> list[int]:
        return codebook.find(self.codes, f'coded.yaml, the text "{self.text[:60]}"')


class CodedTexts(Section):
    coded: tuple[CodedText, ...] = ()
    codebooks: dict[str, list[str]] = Field(default_factory=dict)

    @field_validator("coded", mode="before")
    @classmethod
    def _require_entries(cls, entries: Any) -> Any:
        if entries != "" and not (isinstance(entries, list) and all(isinstance(one, dict) for one in entries)):
            raise ValueError('write an indented line such as - {text: "Too slow", codes: [Waiting]} for each text.')
        return entries or ()

    def after_the_draw(self, has_other_draw: bool) -> set[tuple[str, str]]:
        """The `text` and `id` of the entries that came after most of the random draw, here or in a column.

        `shoal review` draws among the texts that nobody has coded yet, and adds each entry at the end.
        """
        draws = [place for place, entry in enumerate(self.coded) if entry.drawn_from]
        first = draws[len(draws) // 2] if draws else 0 if has_other_draw else len(self.coded)
        return {(entry.text, entry.id) for entry in self.coded[first:]}

    @property
    def digest(self) -> str:
        """A digest, by which a table says what it was taught."""
        entries = self.model_dump_json(exclude={"codebooks": True, "coded": {"__all__": {"codebook"}}})
        return short_hash([entries, *(repr(self.codebooks.get(one.codebook)) for one in self.coded if one.codebook)])


def read_coded(path: Path) -> CodedTexts:
    return parse_decisions(CodedTexts, path.read_bytes() if path.exists() else b"", path)


def find_rows(entries: Sequence[CodedText], corpus: Iterable[tuple[str, str]]) -> tuple[dict[int, CodedText], int]:
    """Each entry by its row, and how many have none. `corpus` has each row's id and text.

    An entry is for the copy of its text that has its id, or else for the first. Of two for one row, the later holds.
    """
    wanted, copies = {as_key(entry.text) for entry in entries}, defaultdict[str, dict[str, int]](dict)
    for row, (its_id, text) in enumerate(corpus if wanted else ()):
        if (key := key_of(text)) in wanted:
            copies[key].setdefault(its_id, row)
    found = [(rows.get(one.id, min(rows.values())), one) for one in entries if (rows := copies.get(as_key(one.text)))]
    return dict(found), len(entries) - len(found)
