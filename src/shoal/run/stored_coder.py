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
from shoal.coding.tables import batch_tables, given_codes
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
    """A result's coder, for `shoal assign`. In new files too, the codes that people gave override the model's."""

    coder: FittedCoder
    about: dict[str, Any]
    file: CodedTexts
    answers: list[str]  # the non-answers that people gave a code

    def shares(self, encoder: Encoder) -> bool:
        """Whether the coder uses this same encoder, so that the texts need to be encoded only once."""
        return encoder.fingerprint == self.coder.encoder.fingerprint

    def code(
        self, batch: pa.RecordBatch, cleaned: list[str], vectors: Int8s | None, placed: Placed, notes: Notes
    ) -> list[list[dict[Any, Any]]]:
        """The codes of each text in a batch. A text that is set aside has none, unless it is a coded non-answer."""
        codebook, texts, extra = self.coder.codebook, batch["text"].to_pylist(), batch["extra"]
        coded_columns = [name for name in notes.columns if bare(name) in map(bare, self.about["columns"])]
        asked = set(filled(extra, TEXT_COLUMN).values()) | set(notes.text_columns)
        questions = {name: [name, *notes.aliases.get(name, ())] for name in notes.header if name in asked}
        reader = CodedColumns.among(notes.columns, codebook, coded_columns, extra, questions, self.about["question"])
        entry_by_key = {as_key(entry.text): entry for entry in self.file.coded}
        entries = {
            row: entry_by_key[key]
            for row, key in enumerate(map(key_of, texts) if entry_by_key else ())
            if key in entry_by_key
        }
        coded = assemble(codebook, reader.read(extra, batch["id"]), file=self.file, entries=entries)

        is_answer = np.isin(np.arange(len(texts)), list(coded)) | is_non_answer(
            pa.array(cleaned, pa.string()), self.answers
        )
        is_counted = (placed.counted >= 0) | (is_answer & (placed.is_non_answer | ~placed.is_aside))
        if vectors is None:
            vectors = self.coder.encoder.encode(texts)[1]
        codes_by_text: list[list[dict[Any, Any]]] = [[] for _ in texts]
        for offset in range(0, len(cleaned), TEXTS_AT_ONCE):
            rows = slice(offset, offset + TEXTS_AT_ONCE)
            raw = batch_tables(offset, self.coder.code(cleaned[rows], vectors[rows]), coded)[0]
            for code in given_codes(raw[is_counted[raw["row"]]], codebook.names).to_dict("records"):
                codes_by_text[code["row"]].append(code)
        return codes_by_text


def stored_coder(result: Result | None) -> StoredCoder | None:
    """Read a result's coder, or return None if it has none."""
    if not result or not (folder := result.stored("coder")):
        return None
    about = read_coding(result.of.path, result.settings.corpus)
    file = read_coded(result.of.edits.with_name(CODED))
    if file.digest != about["taught_by"]["coded"]:
        say(f"The model has not learnt all of {CODED} yet. Run `shoal report`, or in a project `shoal run`.")
    assigned = result.table("assignments").iloc[result.table("codes")["row"].unique()]
    return StoredCoder(read_coder(folder), about, file, assigned["text"][assigned["theme"].isna()].unique().tolist())
