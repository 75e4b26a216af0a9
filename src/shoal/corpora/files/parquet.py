"""Parquet files, a batch at a time."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from shoal.arrays import Ints
from shoal.corpora.files import limits
from shoal.corpora.files.chunk import (
    CHUNK_ROWS,
    CHUNK_SIZE,
    Chunk,
    column_names,
    repeated_names,
    spell,
    strings,
    without_nuls,
)
from shoal.corpora.files.inputs import Input
from shoal.corpora.files.stand_ins import as_in_the_original
from shoal.corpora.parsing import IF_CUT_SHORT
from shoal.errors import ShoalError

_SMALL_COLUMN_BYTES = 4 << 20
_BYTES = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def parquet_chunks(file: Input) -> Iterator[Chunk]:
    with file.seekable() as stream:
        try:
            done = 0
            for table in _tables(stream, file.name):
                schema = table.schema
                while any(pa.types.is_struct(field.type) for field in table.schema):
                    table = table.flatten()
                cells = (_as_strings(column.combine_chunks()) for column in table.columns)
                columns = dict(zip(column_names(table.column_names), cells, strict=True))
                numbers = range(done + 1, done + len(table) + 1)
                yield as_in_the_original(
                    Chunk(file.name, columns, "row", numbers, repeated_names(table.column_names)), schema
                )
                done += len(table)
        except (MemoryError, pa.ArrowCapacityError):
            raise ShoalError(
                f"{file.name} has cells that are too large to unpack. Save it without the columns that hold them."
            ) from None
        except (pa.ArrowException, OSError, UnicodeError) as error:
            cause = " ".join(str(error).split()).rstrip(".")
            raise ShoalError(f"{file.name} is not a whole Parquet file ({cause}). {IF_CUT_SHORT}") from None


def _tables(stream: IO[bytes], name: str) -> Iterator[pa.Table]:
    """A value that is stored once can fill any number of rows, so sizes are counted before it is copied into them."""
    metadata = pq.read_metadata(stream)
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    stored = sum(group.total_byte_size for group in groups)
    limits.check_size(name, stored)
    # Arrow copies a dictionary for each batch, which is slow for a large column of distinct texts.
    small = [
        column.path
        for index, column in enumerate(metadata.schema)
        if column.physical_type == "BYTE_ARRAY"
        and column.path == column.name
        and all(group.column(index).total_compressed_size <= _SMALL_COLUMN_BYTES for group in groups)
    ]
    # Left to itself, Arrow reads at least a whole row group ahead, and a file may have only one.
    parquet = pq.ParquetFile(
        stream, read_dictionary=small, page_checksum_verification=True, pre_buffer=False, buffer_size=1 << 20
    )
    unpacked = 0
    for batch in parquet.iter_batches(CHUNK_ROWS, columns=small) if small else ():
        batch.validate(full=True)
        limits.check_size(name, unpacked := unpacked + int(_row_bytes(batch).sum()))
    rows = min(CHUNK_ROWS, 1 + CHUNK_SIZE * max(metadata.num_rows, 0) // max(stored, 1))
    for batch in parquet.iter_batches(rows):
        batch.validate(full=True)
        starts = np.unique(np.cumsum(_row_bytes(batch)) // CHUNK_SIZE, return_index=True)[1]
        for start, end in pairwise([*starts, len(batch)]):
            yield pa.Table.from_batches([batch[start:end]])


def _row_bytes(batch: pa.RecordBatch) -> Ints:
    """What each row's values from dictionaries will take."""
    sizes = np.zeros(len(batch), np.int64)
    for column in batch.columns:
        if pa.types.is_dictionary(column.type) and column.type.value_type in _BYTES:
            sizes += np.asarray(pc.binary_length(column.dictionary).take(column.indices).fill_null(0))
    return sizes


def _as_strings(cells: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    if pa.types.is_timestamp(cells.type):
        with suppress(pa.ArrowInvalid):  # Fractions of a second are shown only if there are some.
            cells = cells.cast(pa.timestamp("s", cells.type.tz))
    elif pa.types.is_float64(cells.type):
        return strings([spell(value) for value in cells.to_pylist()])  # Arrow would write a long id as 1e+10.
    try:
        return without_nuls(pc.fill_null(cells.cast(pa.string()), ""))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return strings([spell(value) for value in cells.to_pylist()])
