"""Store batches of texts as a corpus's tables. `Clusterer` and the ingest stage share this code."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shoal.corpora.notes import Notes
from shoal.corpora.source import Source
from shoal.corpora.split import stratified_split
from shoal.formats import write_json
from shoal.store.corpus import write_corpus
from shoal.store.layout import Layout
from shoal.store.tables import read_label_codes, read_table, stream_column, write_table
from shoal.text.words import split_words


def store_corpus(
    batches: Iterable[pa.RecordBatch],
    source: Source,
    notes: Notes,
    window_start: np.datetime64 | None,
    paths: Layout,
    corpus: str,
) -> tuple[int, int]:
    """Write a corpus's texts, labels and notes. Returns the numbers of texts and of distinct labels.

    `notes` must be the object that the reader of `batches` fills in.
    """
    count = write_corpus(batches, source.reader == "files" and source.id is None, paths, corpus)
    labels = int(read_label_codes(paths("labels", corpus)).max(initial=-1)) + 1
    _set_aside_training_labels(paths, corpus, source.train_fraction, notes)
    write_json({"labels": labels}, paths("label_count", corpus))
    window = {} if window_start is None else {"window_start": str(window_start)}
    write_json(vars(notes) | window, paths("notes", corpus))
    return count, labels


def _set_aside_training_labels(paths: Layout, corpus: str, fraction: float, notes: Notes) -> None:
    """Move a fraction of the labels to the training table, so that no run is scored on labels it may have learnt."""
    table, codes = read_table(paths("labels", corpus)), read_label_codes(paths("labels", corpus))
    training = np.zeros(len(codes), bool)
    if fraction:
        # Texts that differ only in numbers, links or punctuation are one text to a method.
        words = (" ".join(split_words(text)) for text in stream_column(paths("texts", corpus), "text"))
        training = stratified_split(words, codes, fraction)
        if pc.any(pc.equal(table["label"], "-1")).as_py():
            notes.remarks.append('"-1" is taken as a label. Leave the cell empty where a text has none.')
        scored = np.sum(codes >= 0) - training.sum()
        notes.remarks.append(
            f"Labelled texts used for training: {training.sum():,}. Kept back for scoring: {scored:,}."
        )
    for name, kept in (("training_labels", training), ("labels", ~training)):
        write_table({"row": table["row"], "label": pc.if_else(kept, table["label"], None)}, paths(name, corpus))
