"""Read one corpus's files into a table of texts and, apart from it, a table of labels."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from shoal.artefacts.files import write_json
from shoal.artefacts.layout import Layout
from shoal.artefacts.tables import read_label_codes, table_writer
from shoal.corpora.notes import Notes
from shoal.corpora.read import read_corpus
from shoal.progress import progress, say
from shoal.project.settings import Settings


def main(settings: Settings, paths: Layout, corpus: str, inputs: Sequence[Path] = ()) -> None:
    notes, count = Notes(), 0
    with (
        table_writer(paths("texts", corpus)) as texts,
        table_writer(paths("labels", corpus)) as labels,
        table_writer(paths("columns", corpus)) as columns,
        progress("Reading") as advance,
    ):
        for batch in read_corpus(settings.corpora[corpus].source, inputs or [paths.raw(corpus)], notes):
            rows = np.arange(count, count := count + len(batch))
            texts({"row": rows, "id": batch["id"], "text": batch["text"]})
            labels({"row": rows, "label": batch["label"]})
            columns({"row": rows, "time": batch["time"], "extra": batch["extra"]})
            advance(len(batch))
    label_count = int(read_label_codes(paths("labels", corpus)).max(initial=-1)) + 1
    write_json({"labels": label_count}, paths("label_count", corpus))
    write_json(vars(notes), paths("notes", corpus))
    say(f"Texts read: {count:,}." + (f" Labels: {label_count:,}." if label_count else ""))
    notes.tell()
