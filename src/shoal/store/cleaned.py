"""Store a corpus's cleaned texts. A text that cleaning did not change is stored as null."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from shoal.store.layout import Paths
from shoal.store.shards import shard_writer
from shoal.store.tables import read_about, read_table, stream_batches, stream_column
from shoal.vectors.known import text_keys


def write_cleaned(batches: Iterable[tuple[Sequence[str], Iterable[str]]], path: Path) -> None:
    """Write the table `cleaned`. Each batch has the texts as typed, and as cleaned."""
    with shard_writer(path) as write:
        for typed, cleaned in batches:
            changed = [None if new == old else new for old, new in zip(typed, cleaned, strict=True)]
            write({"key": text_keys([text or "" for text in changed]), "text": changed})


def read_cleaned(paths: Paths, corpus: str, typed: pa.ChunkedArray) -> pa.ChunkedArray:
    """Read a corpus's cleaned texts, filling in the unchanged ones from `typed`."""
    if not _was_cleaned(paths, corpus):
        return typed
    changed = read_table(paths("cleaned", corpus), ["text"])["text"]
    return typed if changed.null_count == len(changed) else pc.coalesce(changed, typed)


def stream_cleaned(paths: Paths, corpus: str) -> Iterator[list[str]]:
    """Yield a corpus's cleaned texts, a row group at a time. The corpus must have the table `cleaned`."""
    changed = stream_column(paths("cleaned", corpus), "text")
    for batch in stream_batches(paths("texts", corpus), "text"):
        yield [new or old for old, new in zip(batch, changed, strict=False)]


def read_removed(paths: Paths, corpus: str) -> list[dict[str, Any]]:
    """The rows of the table `removed`: what cleaning took out, and from how many texts."""
    return list(read_table(paths("removed", corpus)).to_pylist()) if _was_cleaned(paths, corpus) else []


def _was_cleaned(paths: Paths, corpus: str) -> bool:
    """Whether a corpus has the tables `cleaned` and `removed`. One that the first release stored has neither."""
    return bool(read_about(paths("vocabulary", corpus)).get("cleaner"))
