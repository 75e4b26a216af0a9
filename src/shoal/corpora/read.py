"""Read a corpus's files as batches of one table, with the reader that its settings name."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from shoal.corpora.files.texts import read_files
from shoal.corpora.notes import Notes
from shoal.corpora.public.readers import read_published
from shoal.corpora.source import Source


def read_corpus(source: Source, paths: Sequence[Path], notes: Notes) -> Iterator[pa.RecordBatch]:
    """Read files and folders in the order given, a folder's files by name. `notes` fills along the way."""
    read = read_files if source.reader == "files" else read_published
    return read(source, paths, notes)
