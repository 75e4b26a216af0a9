"""A fit that was made in memory, and how it becomes what the stages up to `cluster` would have written."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from shoal.corpora.notes import Notes
from shoal.formats import write_json
from shoal.methods.contract import Features
from shoal.methods.fitting import Outcome
from shoal.pipeline.links import ensure_previous
from shoal.progress import progress
from shoal.run.fit import write_fit
from shoal.settings.models import Settings
from shoal.settings.params import write_settings
from shoal.settings.plan import OWN
from shoal.store.cleaned import write_cleaned
from shoal.store.encodings import write_encodings
from shoal.store.layout import ResultLayout
from shoal.store.model import SavedModel
from shoal.store.tables import ROW_GROUP, read_table, table_writer, write_rows, write_table
from shoal.store.tokens import write_tokens, write_vocabulary
from shoal.text.cleaning import Tally
from shoal.vectors.known import text_keys


@dataclass(frozen=True)
class UnwrittenFit:
    settings: Settings
    texts: list[str]
    features: Features
    model: SavedModel
    outcome: Outcome

    def write(self, paths: ResultLayout) -> None:
        """Nothing is learnt or encoded again."""
        write_settings(self.settings, paths.params)
        ensure_previous(paths.previous())
        self._write_corpus(paths)
        self._write_tokens(paths)
        if (encoder := self.model.encoder) and (vectors := self.features.vectors) is not None:
            batches = (
                (text_keys([encoder.prepare(text) for text in texts]), vectors[start : start + ROW_GROUP])
                for start, texts in self._batches()
            )
            write_encodings(encoder, batches, paths("encodings"))
        write_fit(self.model, [self.outcome], self.features, read_table(paths("texts")), False, paths, OWN)

    def _write_corpus(self, paths: ResultLayout) -> None:
        """As from a file that has only the texts, where a text's id is its row, counted from 1."""
        rows = np.arange(len(self.texts))
        with table_writer(paths("texts")) as write:
            for start, texts in self._batches():
                some = rows[start : start + ROW_GROUP]
                write({"row": some, "id": pa.array(some + 1).cast(pa.string()), "text": texts})
        nothing = [None] * len(rows)
        write_table({"row": rows, "time": nothing, "extra": [[]] * len(rows)}, paths("columns"))
        for table in ("labels", "training_labels"):
            write_table({"row": rows, "label": nothing}, paths(table))
        write_json({"labels": 0}, paths("label_count"))
        write_json(vars(Notes()), paths("notes"))

    def _write_tokens(self, paths: ResultLayout) -> None:
        vocabulary, tally = self.model.vocabulary, Tally()
        with progress("Cleaning", len(self.texts)) as advance:
            batches = ((texts, tally.clean(vocabulary.cleaner, texts, advance)) for _, texts in self._batches())
            write_cleaned(batches, paths("cleaned"))
        write_rows(tally.rows(), paths("removed"))
        write_vocabulary(vocabulary, paths("vocabulary"))
        write_tokens(self.features.tokens, paths("tokens"))

    def _batches(self) -> Iterator[tuple[int, list[str]]]:
        """Each with its first row. Python's strings may hold half a character, which no table can."""
        for start in range(0, len(self.texts), ROW_GROUP):
            yield start, [text.encode(errors="replace").decode() for text in self.texts[start : start + ROW_GROUP]]
