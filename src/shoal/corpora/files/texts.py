"""The reader "files", which turns the rows of the user's files into batches of texts."""

import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shoal.arrays import Bools
from shoal.corpora.files import limits
from shoal.corpora.files.chunk import BLANK, Chunk, column_names
from shoal.corpora.files.columns import RoleFinder, Roles, register
from shoal.corpora.files.dates import TimeReader
from shoal.corpora.files.decoding import decode
from shoal.corpora.files.delimited import delimited_chunks
from shoal.corpora.files.filters import DuplicateIds, Where
from shoal.corpora.files.foreign import refuse_foreign
from shoal.corpora.files.inputs import FORMATS, Input, find_inputs
from shoal.corpora.files.json_values import is_json, json_chunks
from shoal.corpora.files.markup_tables import is_markup_table, markup_table_chunks
from shoal.corpora.files.overlaps import REPEATED, Overlaps
from shoal.corpora.files.social import is_slack, is_tweets, slack_chunks, tweet_chunks
from shoal.corpora.files.whatsapp import is_whatsapp, whatsapp_chunks
from shoal.corpora.notes import Notes
from shoal.corpora.schema import SCHEMA
from shoal.corpora.source import NO_DELIMITER, Source
from shoal.errors import ShoalError

TEXT_COLUMN = "text_column"  # With several text columns, this key of `extra` says which one a text came from.


def read_files(source: Source, paths: Sequence[Path], notes: Notes) -> Iterator[pa.RecordBatch]:
    """Read the user's files as batches of texts, without blank or repeated rows, or those that --where leaves out."""
    with closing(DuplicateIds()) as duplicate_ids:
        yield from _read(source, paths, notes, duplicate_ids)


def _read(source: Source, paths: Sequence[Path], notes: Notes, duplicate_ids: DuplicateIds) -> Iterator[pa.RecordBatch]:
    finder = RoleFinder(source, notes)
    times = TimeReader(source.date_order, lambda: _time_cells(source, paths))
    where = Where(source.where, finder.find)
    has_several_files = len(list(islice(find_inputs(paths, Notes()), 2))) > 1
    overlaps = Overlaps() if has_several_files else None
    rows_read = 0
    for chunk in read_chunks(source, paths, notes):
        keep = np.logical_or.reduce([chunk.is_filled(name) for name in chunk.columns])
        if blank := int((~keep).sum()):
            notes.skipped[BLANK] += blank
        if not keep.any():
            continue
        roles = finder.roles(chunk)
        for name in chunk.columns:
            header_name = register(name, notes.header)
            for alias in chunk.aliases.get(name, ()):
                register(alias, notes.aliases.setdefault(header_name, []))
        _check_lengths(chunk, roles.text)
        ids = pa.array(rows_read + np.cumsum(keep)).cast(pa.string()) if roles.id is None else chunk.trimmed(roles.id)
        rows_read += int(keep.sum())
        keep = where.pick(chunk, keep)
        if roles.id is not None:  # A row that is left out does not use up its id.
            keep &= duplicate_ids.are_new(
                chunk, pc.if_else(keep, ids, ""), [chunk.trimmed(name) for name in roles.text]
            )
        elif overlaps and (repeated := keep & ~overlaps.are_new(chunk, keep)).any():
            notes.skipped[REPEATED] += int(repeated.sum())
            keep &= ~repeated
        if keep.any():
            yield _text_batch(chunk, roles, keep, ids, times.read(chunk, roles.time) if roles.time else None, notes)
    if not rows_read:
        remarks = "".join(f" {remark}" for remark in notes.remarks)
        raise ShoalError(f"There are no texts in {', '.join(map(str, paths))}.{remarks} {FORMATS}")
    where.report(notes)
    duplicate_ids.report(notes)
    times.report(notes)


def _time_cells(source: Source, paths: Sequence[Path]) -> Iterator[tuple[str, pa.Array]]:
    """Read the files again, and yield each chunk's file name and its cells in the time column."""
    notes = Notes()
    finder = RoleFinder(source.model_copy(update={"text": (source.time,)}), notes)
    for chunk in read_chunks(source, paths, notes):
        yield chunk.file, chunk.column(finder.roles(chunk).text[0])


def _check_lengths(chunk: Chunk, names: list[str]) -> None:
    for name in names:
        lengths = np.asarray(pc.utf8_length(chunk.column(name)))
        row = int(lengths.argmax())
        if lengths[row] > limits.MAX_TEXT_CHARACTERS:
            raise ShoalError(
                f'{chunk.place(row)}: the text in "{name}" has {lengths[row]:,} characters, and the limit is '
                f"{limits.MAX_TEXT_CHARACTERS:,}. Shorten or split it, or choose another column with --text."
            )


def read_chunks(source: Source, paths: Sequence[Path], notes: Notes) -> Iterator[Chunk]:
    """Yield the chunks of every input file in turn, and add a remark for each file that has no rows."""
    for file in find_inputs(paths, notes):
        is_empty = True
        for chunk in chunks_of(file, source, notes):
            if chunk.columns:
                is_empty = False
                yield chunk
        if is_empty:
            notes.remarks.append(f"{file.name} has no rows.")


def chunks_of(file: Input, source: Source, notes: Notes) -> Iterator[Chunk]:
    """Read one file as chunks. The format of a text file is detected here."""
    if file.kind == "parquet":
        from shoal.corpora.files.parquet import parquet_chunks

        return parquet_chunks(file)
    if file.kind == "workbook":
        from shoal.corpora.files.workbook import workbook_chunks

        return workbook_chunks(file, source, notes)
    if file.kind == "statistics":
        from shoal.corpora.files.statistics import statistics_chunks

        return statistics_chunks(file)
    text = decode(file, source.encoding, notes)
    if source.delimiter != NO_DELIMITER:
        if is_slack(text):
            return slack_chunks(text, notes)
        if is_tweets(text):
            return tweet_chunks(text)
        if is_json(text):
            return json_chunks(text, notes)
        if is_whatsapp(text):
            return whatsapp_chunks(text, source.date_order, notes)
        if is_markup_table(text):
            return markup_table_chunks(text, source, notes)
        refuse_foreign(text)
    return delimited_chunks(text, source, notes)


def _text_batch(
    chunk: Chunk, roles: Roles, keep: Bools, ids: pa.Array, times: pa.Array | None, notes: Notes
) -> pa.RecordBatch:
    """Turn a chunk's kept rows into a batch, with one text for each filled cell of the text columns.

    The texts come row by row. A row with no filled cell gives one empty text.
    """
    texts = [chunk.column(name) for name in roles.text]
    filled = np.column_stack([chunk.is_filled(name) for name in roles.text])  # (rows, text columns)
    taken = filled.copy()
    taken[:, 0] |= ~filled.any(axis=1)
    rows, columns = np.nonzero(taken & keep[:, None])
    has_text = pa.array(filled[rows, columns])
    text = pc.if_else(has_text, pa.concat_arrays(texts).take(columns * len(keep) + rows), "")
    text_names = [register(name, notes.header) for name in roles.text]

    extra_names = [
        name for name in chunk.columns if name in (roles.label, roles.time) or name not in (*roles.text, roles.id)
    ]
    extra = [chunk.columns[name].take(rows) for name in extra_names]
    if len(texts) > 1:
        # If the user has a column of that name, theirs is the one that is renamed.
        added_name, *user_names = column_names([TEXT_COLUMN, *extra_names])
        extra_names = [*user_names, added_name]
        extra.append(pc.if_else(has_text, pa.array(text_names).take(columns), ""))

    label = pa.nulls(len(rows), pa.string())
    if roles.label:
        cells = chunk.trimmed(roles.label).take(rows).dictionary_encode()
        # An accent can be stored in two ways, which look alike and are one label.
        spellings = [unicodedata.normalize("NFC", cell) or None for cell in cells.dictionary.to_pylist()]
        label = pa.array(spellings, pa.string()).take(cells.indices)
    time = pa.nulls(len(rows), pa.timestamp("s")) if times is None else times.take(rows)
    keys = [register(name, notes.columns) for name in extra_names]
    return pa.record_batch([ids.take(rows), text, label, time, _as_map(keys, extra, len(rows))], schema=SCHEMA)


def _as_map(keys: list[str], columns: list[pa.Array], rows: int) -> pa.Array:
    """Combine columns into one map array, in which each row maps every key to that row's cell."""
    row, column = np.divmod(np.arange(rows * len(keys)), max(len(keys), 1))
    values = pa.concat_arrays(columns or [pa.array([], pa.string())]).take(column * rows + row)
    offsets = pa.array(np.arange(rows + 1) * len(keys), pa.int32())
    return pa.MapArray.from_arrays(offsets, pa.array(keys, pa.string()).take(column), values)
