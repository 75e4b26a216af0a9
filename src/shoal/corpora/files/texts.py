"""The reader "files": the user's rows as batches of texts."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shoal.corpora.files import limits
from shoal.corpora.files.batch import text_batch
from shoal.corpora.files.chunk import BLANK, Chunk
from shoal.corpora.files.columns import register
from shoal.corpora.files.formats import read_chunks
from shoal.corpora.files.inputs import FORMATS
from shoal.corpora.files.repeats import Repeats
from shoal.corpora.files.roles import RoleFinder
from shoal.corpora.files.times import Times
from shoal.corpora.files.where import Where
from shoal.corpora.notes import Notes
from shoal.corpora.source import Source
from shoal.errors import ShoalError


def read_files(source: Source, paths: Sequence[Path], notes: Notes) -> Iterator[pa.RecordBatch]:
    with closing(Repeats()) as repeats:
        yield from _read(source, paths, notes, repeats)


def _read(source: Source, paths: Sequence[Path], notes: Notes, repeats: Repeats) -> Iterator[pa.RecordBatch]:
    finder = RoleFinder(source, notes)
    times = Times(source.date_order, lambda: _time_cells(source, paths))
    where, rows_read = Where(source.where, finder.find), 0
    for chunk in read_chunks(source, paths, notes):
        keep = np.logical_or.reduce([chunk.is_filled(name) for name in chunk.columns])
        if blank := int((~keep).sum()):
            notes.skipped[BLANK] += blank
        if not keep.any():
            continue
        roles = finder.roles(chunk)
        for name in chunk.columns:
            register(name, notes.header)
        _check_lengths(chunk, roles.text)
        ids = pa.array(rows_read + np.cumsum(keep)).cast(pa.string()) if roles.id is None else chunk.trimmed(roles.id)
        rows_read += int(keep.sum())
        keep = where.pick(chunk, keep)
        if roles.id is not None:  # A row that is left out does not use up its id.
            keep &= repeats.are_new(chunk, pc.if_else(keep, ids, ""), [chunk.trimmed(name) for name in roles.text])
        if keep.any():
            yield text_batch(chunk, roles, keep, ids, times.read(chunk, roles.time) if roles.time else None, notes)
    if not rows_read:
        remarks = "".join(f" {remark}" for remark in notes.remarks)
        raise ShoalError(f"There are no texts in {', '.join(map(str, paths))}.{remarks} {FORMATS}")
    where.report(notes)
    repeats.report(notes)
    times.report(notes)


def _time_cells(source: Source, paths: Sequence[Path]) -> Iterator[tuple[str, pa.Array]]:
    notes = Notes()
    finder = RoleFinder(source.model_copy(update={"text": (source.time,)}), notes)
    for chunk in read_chunks(source, paths, notes):
        yield chunk.file, chunk.column(finder.roles(chunk).text[0])


def _check_lengths(chunk: Chunk, names: list[str]) -> None:
    for name in names:
        lengths = np.asarray(pc.utf8_length(chunk.column(name)))
        if lengths[row := int(lengths.argmax())] > limits.MAX_TEXT_CHARACTERS:
            raise ShoalError(
                f'{chunk.place(row)}: the text in "{name}" has {lengths[row]:,} characters, and the limit is '
                f"{limits.MAX_TEXT_CHARACTERS:,}. Shorten or split it, or choose another column with --text."
            )
