"""A corpus's files as batches of one table."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import pyarrow as pa

from shoal.corpora.crisislex import read_crisislex
from shoal.corpora.drugs import read_drugs
from shoal.corpora.files.texts import read_files
from shoal.corpora.json_records import read_docstrings, read_event, read_mstream
from shoal.corpora.notes import Notes
from shoal.corpora.row import SCHEMA, Row
from shoal.corpora.source import Reader, Source
from shoal.corpora.stackexchange import read_dump
from shoal.corpora.stackoverflow import read_stackoverflow
from shoal.errors import ShoalError

BATCH_ROWS = 65_536

# Each reader, and the files that it takes from a folder.
_READERS: dict[Reader, tuple[Callable[[Sequence[Path], Notes], Iterator[Row]], tuple[str, ...]]] = {
    "docstrings": (read_docstrings, ("*.jsonl",)),
    "trec": (read_mstream, ("Tweets", "*.jsonl")),
    "googlenews": (read_mstream, ("News", "*.jsonl")),
    "event": (read_event, ("Event_docarr.txt", "*.json", "*.jsonl")),
    "crisislex": (read_crisislex, ("*.csv",)),
    "stackoverflow": (read_stackoverflow, ("title*", "label*")),
    "stackexchange_dump": (read_dump, ("*Posts.xml",)),
    "drugs": (read_drugs, ("*.csv",)),
    "drugs_full": (read_drugs, ("*.zip", "*.tsv")),
}


def read_corpus(source: Source, paths: Sequence[Path], notes: Notes) -> Iterator[pa.RecordBatch]:
    """Read files and folders in the order given, a folder's files by name. `notes` fills along the way."""
    if source.reader == "files":
        yield from read_files(source, paths, notes)
        return
    reader, patterns = _READERS[source.reader]
    files = [file for path in paths for file in _files(path, source, patterns)]
    rows = reader(files, notes)
    batch = list(islice(rows, BATCH_ROWS))
    if not batch:
        skipped = "".join(f" Skipped {count:,}: {reason}." for reason, count in notes.skipped.items())
        raise ShoalError(
            f"The {source.reader} reader found no texts in {', '.join(map(str, paths))}.{skipped} "
            "Check that the files and the reader are the right ones."
        )
    while batch:
        yield pa.record_batch([*zip(*batch, strict=True), [None] * len(batch), [[]] * len(batch)], schema=SCHEMA)
        batch = list(islice(rows, BATCH_ROWS))


def _files(path: Path, source: Source, patterns: Sequence[str]) -> list[Path]:
    if not path.exists():
        raise ShoalError(f"{path} does not exist. Download the corpus, or put its files there.")
    if not path.is_dir():
        return [path]
    if source.files:
        return [path / name for name in sorted(source.files)]
    matches = {file for pattern in patterns for file in path.glob(pattern)}
    files = [file for file in matches if file.is_file() and not file.name.startswith(".")]
    if not files:
        raise ShoalError(f"{path} has no file for the {source.reader} reader. Put {' or '.join(patterns)} there.")
    return sorted(files, key=lambda file: file.name)
