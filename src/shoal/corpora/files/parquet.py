"""Read Parquet files, a batch at a time."""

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
from shoal.corpora.files.stand_ins import with_stand_in_metadata
from shoal.corpora.parsing import IF_CUT_SHORT
from shoal.errors import ShoalError

_SMALL_COLUMN_BYTES = 4 << 20
_STRING_TYPES = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def parquet_chunks(file: Input) -> Iterator[Chunk]:
    """Read a Parquet file as chunks of strings. A struct gives a column for each of its fields."""
    with file.seekable() as stream:
        try:
            rows_read = 0
            for table in _tables(stream, file.name):
                schema = table.schema
                while any(pa.types.is_struct(field.type) for field in table.schema):
                    table = table.flatten()
                cells = (_as_strings(column.combine_chunks()) for column in table.columns)
                columns = dict(zip(column_names(table.column_names), cells, strict=True))
                numbers = range(rows_read + 1, rows_read + len(table) + 1)
                yield with_stand_in_metadata(
                    Chunk(file.name, columns, "row", numbers, repeated_names(table.column_names)), schema
                )
                rows_read += len(table)
        except (MemoryError, pa.ArrowCapacityError):
            raise ShoalError(
                f"{file.name} has cells that are too large to unpack. Save it without the columns that hold them."
            ) from None
        except (pa.ArrowException, OSError, UnicodeError) as error:
            cause = " ".join(str(error).split()).rstrip(".")
            raise ShoalError(f"{file.name} is not a whole Parquet file ({cause}). {IF_CUT_SHORT}") from None


def _tables(stream: IO[bytes], name: str) -> Iterator[pa.Table]:
    """Yield the file as tables that each fit a chunk.

    A dictionary value is stored once but can fill any number of rows, so sizes are counted before it is expanded.
    """
    metadata = pq.read_metadata(stream)
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    stored_bytes = sum(group.total_byte_size for group in groups)
    limits.check_size(name, stored_bytes)
    # Arrow copies a dictionary for each batch, which is slow for a large column of distinct texts.
    small_columns = [
        column.path
        for index, column in enumerate(metadata.schema)
        if column.physical_type == "BYTE_ARRAY"
        and column.path == column.name
        and all(group.column(index).total_compressed_size <= _SMALL_COLUMN_BYTES for group in groups)
    ]
    # Left to itself, Arrow reads at least a whole row group ahead, and a file may have only one.
    parquet = pq.ParquetFile(
        stream, read_dictionary=small_columns, page_checksum_verification=True, pre_buffer=False, buffer_size=1 << 20
    )
    unpacked_bytes = 0
    for batch in parquet.iter_batches(CHUNK_ROWS, columns=small_columns) if small_columns else ():
        batch.validate(full=True)
        unpacked_bytes += int(_row_bytes(batch).sum())
        limits.check_size(name, unpacked_bytes)
    batch_rows = min(CHUNK_ROWS, 1 + CHUNK_SIZE * max(metadata.num_rows, 0) // max(stored_bytes, 1))
    for batch in parquet.iter_batches(batch_rows):
        batch.validate(full=True)
        starts = np.unique(np.cumsum(_row_bytes(batch)) // CHUNK_SIZE, return_index=True)[1]
        for start, end in pairwise([*starts, len(batch)]):
            yield pa.Table.from_batches([batch[start:end]])


def _row_bytes(batch: pa.RecordBatch) -> Ints:
    """How many bytes each row's dictionary-encoded values will take once they are expanded."""
    sizes = np.zeros(len(batch), np.int64)
    for column in batch.columns:
        if pa.types.is_dictionary(column.type) and column.type.value_type in _STRING_TYPES:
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
