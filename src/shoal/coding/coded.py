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
    """One entry of coded.yaml: a text, and the codes that a person gave it."""

    text: Line
    """The text itself, or its key."""
    codes: list[str]
    """The names of its codes. An empty list means that no code applies."""
    id: str = ""
    """The id of the row that is meant, if the text has duplicates. If empty, the first such row is meant."""
    drawn_from: PositiveInt | None = None
    """The size of the corpus when this text was drawn from it at random. Leave it out for any other text."""
    codebook: str = ""
    """The name of the list, under `codebooks`, of the codes that the person could choose from."""

    @field_validator("codes", mode="before")
    @classmethod
    def _accept_one_line(cls, codes: Any) -> Any:
        return codes.split(SEPARATOR) if isinstance(codes, str) else codes

    def places(self, codebook: Codebook) -> list[int]:
        """The indices of this text's codes in the codebook."""
        return codebook.find(self.codes, f'coded.yaml, the text "{self.text[:60]}"')


class CodedTexts(Section):
    """What coded.yaml may hold."""

    coded: tuple[CodedText, ...] = ()
    """The coded texts, in the order in which they were coded."""
    codebooks: dict[str, list[str]] = Field(default_factory=dict)
    """The lists of codes that people could choose from, each under a name that entries refer to."""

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
        draws = [index for index, entry in enumerate(self.coded) if entry.drawn_from]
        first = draws[len(draws) // 2] if draws else 0 if has_other_draw else len(self.coded)
        return {(entry.text, entry.id) for entry in self.coded[first:]}

    @property
    def digest(self) -> str:
        """A digest of the entries, by which a table records which coded texts its model was trained on."""
        entries = self.model_dump_json(exclude={"codebooks": True, "coded": {"__all__": {"codebook"}}})
        return short_hash([entries, *(repr(self.codebooks.get(one.codebook)) for one in self.coded if one.codebook)])


def read_coded(path: Path) -> CodedTexts:
    return parse_decisions(CodedTexts, path.read_bytes() if path.exists() else b"", path)


def find_rows(entries: Sequence[CodedText], corpus: Iterable[tuple[str, str]]) -> tuple[dict[int, CodedText], int]:
    """Match entries to rows. Return the entries by row, and the number that match none.

    `corpus` has each row's id and text. Among duplicates of its text, an entry takes the row with its id, or else the
    first. Of two entries for one row, the later wins.
    """
    wanted = {as_key(entry.text) for entry in entries}
    rows_by_key = defaultdict[str, dict[str, int]](dict)  # by key, and then by id
    for row, (row_id, text) in enumerate(corpus if wanted else ()):
        if (key := key_of(text)) in wanted:
            rows_by_key[key].setdefault(row_id, row)
    matched = []
    for entry in entries:
        if rows := rows_by_key.get(as_key(entry.text)):
            matched.append((rows.get(entry.id, min(rows.values())), entry))
    return dict(matched), len(entries) - len(matched)
