"""Recognise an erased response by its hashes, so that it is left out whenever an input has it again."""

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
from shoal.corpora.fingerprints import MIN_DISTINCTIVE_CHARACTERS, Fingerprint, digest
from shoal.corpora.notes import Notes
from shoal.errors import ShoalError


class Response(NamedTuple):
    """One row of a user's file."""

    texts: list[str]  # its text cells that are not blank
    cells: Mapping[str, str]  # by column

    def hashes(self) -> tuple[str, ...]:
        """The sorted digests of the row's texts. A row with no text has the digest of the empty string."""
        return tuple(sorted(set(map(digest, self.texts or [""]))))

    def is_same_row(self, other: Self) -> bool:
        """Whether two responses are the same row of a file, even if different columns were read as its texts.

        Each must have the other's texts among its own texts and cells.
        """
        return bool(other.texts) and all(
            {*first.texts} <= {*second.texts, *second.cells.values()}
            for first, second in ((self, other), (other, self))
        )


@dataclass(frozen=True)
class Responses:
    """The rows of one table, to be matched against erasures. Texts from the same row of a file share a response."""

    rows: Sequence[Response]
    header: Sequence[str]
    aliases: Aliases

    @classmethod
    def of_chunk(cls, chunk: Chunk, text_columns: Sequence[str]) -> Self:
        """One response for each row of a chunk of an input file."""
        rows = pa.table(chunk.columns).to_pylist()
        responses = [Response([row[name] for name in text_columns if row.get(name, "").strip()], row) for row in rows]
        return cls(responses, list(chunk.columns), chunk.aliases)

    @classmethod
    def of_corpus(cls, table: pa.Table | pa.RecordBatch, id_setting: str | None, notes: Mapping[str, Any]) -> Self:
        """One response for each text of an ingested table, which must have the columns `id`, `text` and `extra`.

        Without `id_setting`, an id is only a row's number.
        """
        empty = cls([], notes["header"], notes.get("aliases", {}))
        id_column = empty._column(id_setting)
        responses = []
        rows = zip(*(table[name].to_pylist() for name in ("id", "text", "extra")), strict=True)
        for row_id, same_id in groupby(rows, lambda row: row[0]):
            group = list(same_id)
            for same_row in [group] if row_id else [[row] for row in group]:
                cells = dict(same_row[0][2] or ()) | ({id_column: row_id} if id_column else {})
                responses += [Response([text for _, text, _ in same_row if text.strip()], cells)] * len(same_row)
        return cls(responses, empty.header, empty.aliases)

    def ids(self, setting: str | None) -> list[str | None]:
        """Each row's id, from the column that this value of `source.id` names. None if its file lacks that column."""
        column = self._column(setting)
        return [row.cells[column].strip() if column and column in row.cells else None for row in self.rows]

    def matching(self, erased: Collection[Fingerprint]) -> Bools:
        """Which rows are erased responses.

        A row needs both the id and a text of an erased one, since ids get reused and texts repeated. Where either has
        no id, the two must have the same texts. If only the row lacks the id column, as when it was renamed, a short
        text such as "No comment" also needs the erased id in one of the row's cells.
        """
        is_erased = np.zeros(len(self.rows), bool)
        for column in {fingerprint.column for fingerprint in erased}:
            fingerprints = [fingerprint for fingerprint in erased if fingerprint.column == column]
            erased_texts = {fingerprint.texts for fingerprint in fingerprints}
            by_id = defaultdict[str | None, list[Fingerprint]](list)
            for fingerprint in fingerprints:
                by_id[fingerprint.id].append(fingerprint)
            for index, (row, row_id) in enumerate(zip(self.rows, self.ids(column), strict=True)):
                if row_id is None:
                    if row.texts and row.hashes() in erased_texts:
                        texts_suffice = (
                            not column or not self.header or len("".join(row.texts)) >= MIN_DISTINCTIVE_CHARACTERS
                        )
                        is_erased[index] |= texts_suffice or not by_id.keys().isdisjoint(
                            map(digest, row.cells.values())
                        )
                elif same_id := by_id.get(digest(row_id)):
                    digests = {*row.hashes(), *(digest(cell) for cell in row.cells.values() if cell.strip())}
                    is_erased[index] |= any(
                        not fingerprint.texts or not digests.isdisjoint(fingerprint.texts) for fingerprint in same_id
                    )
        return is_erased

    def _column(self, setting: str | None) -> str | None:
        """The column that this value of `source.id` names, or None if it does not name one in this table."""
        with suppress(ShoalError):
            return find_columns(setting, "--id", self.header, self.aliases, "")[0] if setting else None
        return None


def without_erased(
    batches: Iterable[pa.RecordBatch], erased: Collection[Fingerprint], id_setting: str | None, notes: Notes
) -> Iterator[pa.RecordBatch]:
    """Drop the erased responses from the batches, and report the texts that reuse an erased id.

    `notes` must be the object that the batches' reader fills, since the header is taken from it.
    """
    erased_ids = {fingerprint.id for fingerprint in erased if fingerprint.column == id_setting}
    reused = 0
    for batch in batches:
        is_erased = Responses.of_corpus(batch, id_setting, vars(notes)).matching(erased)
        if is_erased.any():
            notes.skipped["erased by `shoal forget`"] += int(is_erased.sum())
        kept = batch.filter(~is_erased)
        reused += sum(digest(row_id) in erased_ids for row_id in kept["id"].to_pylist()) if id_setting else 0
        if len(kept):
            yield kept
    if reused:
        notes.remarks.append(
            f"Texts that have the id of an erased text, but other words, and are read as new: {reused:,}. "
            "If one is the erased text, reworded, run `shoal forget` for that id again."
        )
