"""Code new texts with a result's coder."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa

from shoal.arrays import Int8s
from shoal.coding.coded import CodedText, read_coded
from shoal.coding.coder import TEXTS_AT_ONCE, FittedCoder
from shoal.coding.people import CodedColumns
from shoal.coding.tables import given_codes, raw_codes
from shoal.corpora.files.columns import bare
from shoal.corpora.notes import Notes
from shoal.edits.keys import as_key, key_of
from shoal.progress import say
from shoal.run.result import Result
from shoal.store.coder import read_coder
from shoal.store.layout import CODED
from shoal.store.tables import read_about
from shoal.topics.corrections import Placed
from shoal.vectors.encoder import Encoder


@dataclass(frozen=True)
class StoredCoder:
    """A result's coder, for `shoal assign`."""

    coder: FittedCoder
    column: str | None  # of people's codes. They win in new files too.
    listed: Mapping[str, CodedText]  # by the text's key. So do these.

    def shares(self, encoder: Encoder) -> bool:
        return encoder.fingerprint == self.coder.encoder.fingerprint

    def code(
        self, batch: pa.RecordBatch, cleaned: list[str], vectors: Int8s | None, placed: Placed, notes: Notes
    ) -> list[list[dict[Any, Any]]]:
        """Each text's codes."""
        codebook, lists = self.coder.codebook, list[list[dict[Any, Any]]]([] for _ in cleaned)
        column = next((name for name in notes.columns if bare(name) == bare(self.column or "")), None)
        given = CodedColumns.among(notes.columns, codebook, column, batch["extra"]).read(batch["extra"], batch["id"])
        for row, text in enumerate(batch["text"].to_pylist() if self.listed else ()):
            if entry := self.listed.get(key_of(text)):
                given[row] = entry.places(codebook)
        vectors = self.coder.encoder.encode(batch["text"].to_pylist())[1] if vectors is None else vectors
        for first in range(0, len(cleaned), TEXTS_AT_ONCE):
            rows = slice(first, first + TEXTS_AT_ONCE)
            raw = raw_codes(first, self.coder.code(cleaned[rows], vectors[rows]), given)
            for one in given_codes(pd.DataFrame(raw), codebook.names).to_dict("records"):
                if not placed.is_aside[row := one["row"]] or (placed.is_non_answer[row] and row in given):
                    lists[row].append(one)
        return lists


def stored_coder(result: Result | None) -> StoredCoder | None:
    if not result or not (folder := result.stored("coder")):
        return None
    about, listed = read_about(result.path("raw_codes")), read_coded(result.of.edits.with_name(CODED))
    if listed.mark != about["taught_by"]["coded"]:
        say(f"The model has not learnt all of {CODED} yet. Run `shoal report`, or in a project `shoal run`.")
    return StoredCoder(read_coder(folder), about["column"], {as_key(entry.text): entry for entry in listed.coded})
