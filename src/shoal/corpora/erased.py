"""Recognise a response that has been erased, by hashes alone, wherever it turns up again."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from shoal.arrays import Bools
from shoal.corpora.files.chunk import Aliases, Chunk
from shoal.corpora.files.columns import find_columns
from shoal.corpora.fingerprints import TELLING, Fingerprint, digest
from shoal.corpora.notes import Notes
from shoal.errors import ShoalError


class Response(NamedTuple):
    """One row of a user's file."""

    texts: list[str]  # those that are filled
    cells: Mapping[str, str]  # by column

    def hashes(self) -> tuple[str, ...]:
        """Of its texts. A row with none goes by the empty text."""
        return tuple(sorted(set(map(digest, self.texts or [""]))))

    def is_same_row(self, other: Self) -> bool:
        """Even if other columns were chosen as its texts: each has the other's texts among its values."""
        return bool(other.texts) and all(
            {*one.texts} <= {*two.texts, *two.cells.values()} for one, two in ((self, other), (other, self))
        )


@dataclass(frozen=True)
class Responses:
    """The rows of one table. Texts that came from the same row of a file have the same response."""

    rows: Sequence[Response]
    header: Sequence[str]
    aliases: Aliases

    @classmethod
    def of_chunk(cls, chunk: Chunk, text_columns: Sequence[str]) -> Self:
        rows = pa.table(chunk.columns).to_pylist()
        responses = [Response([row[name] for name in text_columns if row.get(name, "").strip()], row) for row in rows]
        return cls(responses, list(chunk.columns), chunk.aliases)

    @classmethod
    def of_corpus(cls, table: pa.Table | pa.RecordBatch, id_setting: str | None, notes: Mapping[str, Any]) -> Self:
        """`table` has each `id`, `text` and `extra`. Without `id_setting`, an id is only a position."""
        empty = cls([], notes["header"], notes.get("aliases", {}))
        id_column, responses = empty._column(id_setting), []
        rows = zip(*(table[name].to_pylist() for name in ("id", "text", "extra")), strict=True)
        for its_id, same_id in groupby(rows, lambda row: row[0]):
            group = list(same_id)
            for own in [group] if its_id else [[row] for row in group]:
                cells = dict(own[0][2] or ()) | ({id_column: its_id} if id_column else {})
                responses += [Response([text for _, text, _ in own if text.strip()], cells)] * len(own)
        return cls(responses, empty.header, empty.aliases)

    def ids(self, setting: str | None) -> list[str | None]:
        """Each row's cell in the column that `source.id` would name. None where its file had no such column."""
        column = self._column(setting)
        return [row.cells[column].strip() if column and column in row.cells else None for row in self.rows]

    def matching(self, erased: Collection[Fingerprint]) -> Bools:
        """A row needs both the id and a text of an erased one, since ids get reused and texts repeated.

        Where either has no id, the rows must have the same texts. If only the row lacks that column, as when it was
        renamed, a short text such as "No comment" also needs the id in one of its cells.
        """
        found = np.zeros(len(self.rows), bool)
        for column in {one.column for one in erased}:
            own = [one for one in erased if one.column == column]
            by_id, whole = defaultdict[str | None, list[Fingerprint]](list), {one.texts for one in own}
            for one in own:
                by_id[one.id].append(one)
            for place, (row, its_id) in enumerate(zip(self.rows, self.ids(column), strict=True)):
                if its_id is None:
                    if row.texts and row.hashes() in whole:
                        is_enough = not column or not self.header or len("".join(row.texts)) >= TELLING
                        found[place] |= is_enough or not by_id.keys().isdisjoint(map(digest, row.cells.values()))
                elif same_id := by_id.get(digest(its_id)):
                    cells = {*row.hashes(), *(digest(cell) for cell in row.cells.values() if cell.strip())}
                    found[place] |= any(not one.texts or not cells.isdisjoint(one.texts) for one in same_id)
        return found

    def _column(self, setting: str | None) -> str | None:
        with suppress(ShoalError):
            return find_columns(setting, "--id", self.header, self.aliases, "")[0] if setting else None
        return None


def without_erased(
    batches: Iterable[pa.RecordBatch], erased: Collection[Fingerprint], id_setting: str | None, notes: Notes
) -> Iterator[pa.RecordBatch]:
    """`notes` is that of the reader which yields the batches."""
    erased_ids, reused = {one.id for one in erased if one.column == id_setting}, 0
    for batch in batches:
        goes = Responses.of_corpus(batch, id_setting, vars(notes)).matching(erased)
        if goes.any():
            notes.skipped["erased by `shoal forget`"] += int(goes.sum())
        kept = batch.filter(~goes)
        reused += sum(digest(one) in erased_ids for one in kept["id"].to_pylist()) if id_setting else 0
        if len(kept):
            yield kept
    if reused:
        notes.remarks.append(
            f"Texts that have the id of an erased text, but other words, and are read as new: {reused:,}. "
            "If one is the erased text, reworded, run `shoal forget` for that id again."
        )
