"""Every input as chunks, whatever its format."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from shoal.corpora.files.chunk import Chunk
from shoal.corpora.files.decoding import decode
from shoal.corpora.files.inputs import Input, find_inputs
from shoal.corpora.files.json_values import is_json, json_chunks
from shoal.corpora.files.parquet import parquet_chunks
from shoal.corpora.files.separated import separated_chunks
from shoal.corpora.files.workbook import workbook_chunks
from shoal.corpora.notes import Notes
from shoal.corpora.source import Source


def read_chunks(source: Source, paths: Sequence[Path], notes: Notes) -> Iterator[Chunk]:
    for file in find_inputs(paths, notes):
        is_empty = True
        for chunk in _chunks(file, source, notes):
            if chunk.columns:
                is_empty = False
                yield chunk
        if is_empty:
            notes.remarks.append(f"{file.name} has no rows.")


def _chunks(file: Input, source: Source, notes: Notes) -> Iterator[Chunk]:
    if file.kind == "parquet":
        return parquet_chunks(file)
    if file.kind == "workbook":
        return workbook_chunks(file, source, notes)
    text = decode(file, source.encoding, notes)
    return json_chunks(text, notes) if is_json(text) else separated_chunks(text, source, notes)
