"""The reader "files": the user's rows as batches of texts."""

import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from shoal.corpora.files import limits
from shoal.corpora.files.chunk import Chunk, column_names
from shoal.corpora.files.columns import fold
from shoal.corpora.files.formats import read_chunks
from shoal.corpora.files.grid import BLANK
from shoal.corpora.files.inputs import FORMATS
from shoal.corpora.files.repeats import Repeats
from shoal.corpora.files.roles import RoleFinder, Roles
from shoal.corpora.files.times import Times
from shoal.corpora.files.where import Where
from shoal.corpora.notes import Notes
from shoal.corpora.row import SCHEMA
from shoal.corpora.source import Source
from shoal.errors import ShoalError

TEXT_COLUMN = "text_column"


def read_files(source: Source, paths: Sequence[Path], notes: Notes) -> Iterator[pa.RecordBatch]:
    with closing(Repeats()) as repeats:
        yield from _read(source, paths, notes, repeats)


def _read(source: Source, paths: Sequence[Path], notes: Notes, repeats: Repeats) -> Iterator[pa.RecordBatch]:
    finder = RoleFinder(source, notes)
    times = Times(source.date_order, lambda: _time_cells(source, paths))
    where, rows_read = Where(source.where, finder.find), 0
    for chunk in read_chunks(source, paths, notes):
        filled = {name: _is_filled(cells) for name, cells in chunk.columns.items()}
        keep = np.logical_or.reduce(list(filled.values()))
        if blank := int((~keep).sum()):
            notes.skipped[BLANK] += blank
        if not keep.any():
            continue
        roles = finder.roles(chunk)
        for name in chunk.columns:
            _register(name, notes.header)
        _check_lengths(chunk, roles.text)
        ids = pa.array(rows_read + np.cumsum(keep)).cast(pa.string()) if roles.id is None else _trimmed(chunk, roles.id)
        rows_read += int(keep.sum())
        keep = where.pick(chunk, keep)
        if roles.id is not None:  # A row that is left out does not use up its id.
            keep &= repeats.are_new(chunk, pc.if_else(keep, ids, ""), [_trimmed(chunk, name) for name in roles.text])
        if keep.any():
            yield _batch(chunk, roles, keep, ids, times.read(chunk, roles.time) if roles.time else None, notes)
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


def _trimmed(chunk: Chunk, name: str) -> pa.Array:
    return pc.utf8_trim_whitespace(chunk.column(name))


def _is_filled(cells: pa.Array) -> NDArray[np.bool_]:
    return np.asarray(pc.and_not(pc.not_equal(cells, ""), pc.utf8_is_space(cells)))


def _check_lengths(chunk: Chunk, names: list[str]) -> None:
    for name in names:
        lengths = np.asarray(pc.utf8_length(chunk.column(name)))
        if lengths[row := int(lengths.argmax())] > limits.MAX_TEXT_CHARACTERS:
            raise ShoalError(
                f'{chunk.place(row)}: the text in "{name}" has {lengths[row]:,} characters, and the limit is '
                f"{limits.MAX_TEXT_CHARACTERS:,}. Shorten or split it, or choose another column with --text."
            )


def _batch(
    chunk: Chunk, roles: Roles, keep: NDArray[np.bool_], ids: pa.Array, times: pa.Array | None, notes: Notes
) -> pa.RecordBatch:
    """One text for each filled cell of the text columns, row by row; and one for a row with none."""
    texts = [chunk.column(name) for name in roles.text]
    filled = np.column_stack([_is_filled(cells) for cells in texts])  # (rows, text columns)
    taken = filled.copy()
    taken[:, 0] |= ~filled.any(axis=1)
    rows, columns = np.nonzero(taken & keep[:, None])
    has_text = pa.array(filled[rows, columns])
    text = pc.if_else(has_text, pa.concat_arrays(texts).take(columns * len(keep) + rows), "")
    text_names = [_register(name, notes.text_columns) for name in roles.text]

    others = [
        name for name in chunk.columns if name in (roles.label, roles.time) or name not in (*roles.text, roles.id)
    ]
    extra = [chunk.columns[name].take(rows) for name in others]
    if len(texts) > 1:
        ours, *theirs = column_names([TEXT_COLUMN, *others])  # A column of theirs by that name gives way.
        others = [*theirs, ours]
        extra.append(pc.if_else(has_text, pa.array(text_names).take(columns), ""))

    label = pa.nulls(len(rows), pa.string())
    if roles.label:
        cells = _trimmed(chunk, roles.label).take(rows).dictionary_encode()
        # An accent can be stored in two ways, which look alike and are one label.
        spellings = [unicodedata.normalize("NFC", cell) or None for cell in cells.dictionary.to_pylist()]
        label = pa.array(spellings, pa.string()).take(cells.indices)
    time = pa.nulls(len(rows), pa.timestamp("s")) if times is None else times.take(rows)
    keys = [_register(name, notes.columns) for name in others]
    return pa.record_batch([ids.take(rows), text, label, time, _as_map(keys, extra, len(rows))], schema=SCHEMA)


def _register(name: str, known: list[str]) -> str:
    """A column keeps the spelling of the first file that had it."""
    if name not in known:
        for earlier in known:
            if fold(earlier) == fold(name):
                return earlier
        known.append(name)
    return name


def _as_map(keys: list[str], columns: list[pa.Array], rows: int) -> pa.Array:
    row, column = np.divmod(np.arange(rows * len(keys)), max(len(keys), 1))
    values = pa.concat_arrays(columns or [pa.array([], pa.string())]).take(column * rows + row)
    offsets = pa.array(np.arange(rows + 1) * len(keys), pa.int32())
    return pa.MapArray.from_arrays(offsets, pa.array(keys, pa.string()).take(column), values)
