"""Read one corpus's files into a table of texts and, apart from it, the labels that score and those that train."""

import numpy as np
import pyarrow.compute as pc

from shoal.corpora.files.columns import find_slicing_columns
from shoal.corpora.notes import Notes
from shoal.corpora.read import read_corpus
from shoal.corpora.split import stratified_split
from shoal.corpora.window import window_start, within
from shoal.formats import write_json
from shoal.progress import progress, say
from shoal.settings.models import Settings
from shoal.store.layout import Layout
from shoal.store.tables import read_label_codes, read_table, stream_column, table_writer, write_table
from shoal.text.words import split_words


def main(settings: Settings, paths: Layout, corpus: str) -> None:
    source, notes, count = settings.corpora[corpus].source, Notes(), 0
    batches, start = read_corpus(source, paths.inputs(corpus), notes), None
    if source.window:
        start = window_start(read_corpus(source, paths.inputs(corpus), Notes()), source.window)
        batches = within(batches, start, notes)
    with (
        table_writer(paths("texts", corpus)) as texts,
        table_writer(paths("labels", corpus)) as labels,
        table_writer(paths("columns", corpus)) as columns,
        progress("Reading") as advance,
    ):
        for batch in batches:
            rows = np.arange(count, count := count + len(batch))
            texts({"row": rows, "id": batch["id"], "text": batch["text"]})
            labels({"row": rows, "label": batch["label"]})
            columns({"row": rows, "time": batch["time"], "extra": batch["extra"]})
            advance(len(batch))
    find_slicing_columns(settings.describe.by, vars(notes))  # A wrong name must not wait for the fit.
    label_count = int(read_label_codes(paths("labels", corpus)).max(initial=-1)) + 1
    _set_aside_training_labels(paths, corpus, source.train_fraction, notes)
    write_json({"labels": label_count}, paths("label_count", corpus))
    write_json(vars(notes) | ({} if start is None else {"window_start": str(start)}), paths("notes", corpus))
    say(f"Texts read: {count:,}." + (f" Labels: {label_count:,}." if label_count else ""))
    notes.tell()


def _set_aside_training_labels(paths: Layout, corpus: str, fraction: float, notes: Notes) -> None:
    """Move them out of the labels' table, so that no run is scored on what a method may have learnt from."""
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
