"""Code new texts with a result's coder."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from shoal.arrays import Int8s
from shoal.coding.coded import CodedTexts, read_coded
from shoal.coding.coder import TEXTS_AT_ONCE, FittedCoder
from shoal.coding.people import CodedColumns, assemble, filled
from shoal.coding.stored.raw_codes import read_coding
from shoal.coding.stored.saved_coder import read_coder
from shoal.coding.tables import block_tables, given_codes
from shoal.corpora.files.columns import bare
from shoal.corpora.files.texts import TEXT_COLUMN
from shoal.corpora.notes import Notes
from shoal.edits.apply import Placed
from shoal.edits.keys import as_key, key_of
from shoal.progress import say
from shoal.run.result import Result
from shoal.store.layout import CODED
from shoal.topics.describe import is_non_answer
from shoal.vectors.encoder import Encoder


@dataclass(frozen=True)
class StoredCoder:
    """A result's coder, for `shoal assign`. People's codes win in new files too."""

    coder: FittedCoder
    about: dict[str, Any]
    file: CodedTexts
    answers: list[str]  # the non-answers that people gave a code

    def shares(self, encoder: Encoder) -> bool:
        return encoder.fingerprint == self.coder.encoder.fingerprint

    def code(
        self, batch: pa.RecordBatch, cleaned: list[str], vectors: Int8s | None, placed: Placed, notes: Notes
    ) -> list[list[dict[Any, Any]]]:
        """Each text's codes."""
        codebook, texts, extra = self.coder.codebook, batch["text"].to_pylist(), batch["extra"]
        names = [name for name in notes.columns if bare(name) in map(bare, self.about["columns"])]
        asked = set(filled(extra, TEXT_COLUMN).values()) | set(notes.text_columns)
        questions = {name: [name, *notes.aliases.get(name, ())] for name in notes.header if name in asked}
        reader = CodedColumns.among(notes.columns, codebook, names, extra, questions, self.about["question"])
        listed = {as_key(entry.text): entry for entry in self.file.coded}
        entries = {row: listed[key] for row, key in enumerate(map(key_of, texts) if listed else ()) if key in listed}
        coded = assemble(codebook, reader.read(extra, batch["id"]), file=self.file, entries=entries)

        is_answer = np.isin(np.arange(len(texts)), list(coded)) | is_non_answer(
            pa.array(cleaned, pa.string()), self.answers
        )
        counts = (placed.counted >= 0) | (is_answer & (placed.is_non_answer | ~placed.is_aside))
        vectors, lists = (
            self.coder.encoder.encode(texts)[1] if vectors is None else vectors,
            [list[dict[Any, Any]]() for _ in texts],
        )
        for first in range(0, len(cleaned), TEXTS_AT_ONCE):
            rows = slice(first, first + TEXTS_AT_ONCE)
            raw = block_tables(first, self.coder.code(cleaned[rows], vectors[rows]), coded)[0]
            for one in given_codes(raw[counts[raw["row"]]], codebook.names).to_dict("records"):
                lists[one["row"]].append(one)
        return lists


def stored_coder(result: Result | None) -> StoredCoder | None:
    if not result or not (folder := result.stored("coder")):
        return None
    about, file = read_coding(result.of.path, result.settings.corpus), read_coded(result.of.edits.with_name(CODED))
    if file.digest != about["taught_by"]["coded"]:
        say(f"The model has not learnt all of {CODED} yet. Run `shoal report`, or in a project `shoal run`.")
    assigned = result.table("assignments").iloc[result.table("codes")["row"].unique()]
    return StoredCoder(read_coder(folder), about, file, assigned["text"][assigned["theme"].isna()].unique().tolist())
