"""A chunk's rows as a batch of texts."""

import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shoal.arrays import Bools
from shoal.corpora.files.chunk import Chunk, column_names
from shoal.corpora.files.columns import register
from shoal.corpora.files.roles import Roles
from shoal.corpora.notes import Notes
from shoal.corpora.row import SCHEMA

TEXT_COLUMN = "text_column"


def text_batch(
    chunk: Chunk, roles: Roles, keep: Bools, ids: pa.Array, times: pa.Array | None, notes: Notes
) -> pa.RecordBatch:
    """One text for each filled cell of the text columns, row by row; and one for a row with none."""
    texts = [chunk.column(name) for name in roles.text]
    filled = np.column_stack([chunk.is_filled(name) for name in roles.text])  # (rows, text columns)
    taken = filled.copy()
    taken[:, 0] |= ~filled.any(axis=1)
    rows, columns = np.nonzero(taken & keep[:, None])
    has_text = pa.array(filled[rows, columns])
    text = pc.if_else(has_text, pa.concat_arrays(texts).take(columns * len(keep) + rows), "")
    text_names = [register(name, notes.text_columns) for name in roles.text]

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
        cells = chunk.trimmed(roles.label).take(rows).dictionary_encode()
        # An accent can be stored in two ways, which look alike and are one label.
        spellings = [unicodedata.normalize("NFC", cell) or None for cell in cells.dictionary.to_pylist()]
        label = pa.array(spellings, pa.string()).take(cells.indices)
    time = pa.nulls(len(rows), pa.timestamp("s")) if times is None else times.take(rows)
    keys = [register(name, notes.columns) for name in others]
    return pa.record_batch([ids.take(rows), text, label, time, _as_map(keys, extra, len(rows))], schema=SCHEMA)


def _as_map(keys: list[str], columns: list[pa.Array], rows: int) -> pa.Array:
    row, column = np.divmod(np.arange(rows * len(keys)), max(len(keys), 1))
    values = pa.concat_arrays(columns or [pa.array([], pa.string())]).take(column * rows + row)
    offsets = pa.array(np.arange(rows + 1) * len(keys), pa.int32())
    return pa.MapArray.from_arrays(offsets, pa.array(keys, pa.string()).take(column), values)
