"""Parquet files, a batch at a time."""

from collections.abc import Iterator
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from shoal.corpora.files import limits
from shoal.corpora.files.chunk import CHUNK_ROWS, Chunk, column_names, spell, strings, without_nuls
from shoal.corpora.files.inputs import Input
from shoal.corpora.parsing import IF_CUT_SHORT
from shoal.errors import ShoalError


def parquet_chunks(file: Input) -> Iterator[Chunk]:
    with file.seekable() as stream:
        try:
            # Left to itself, Arrow reads at least a whole row group ahead, and a file may have only one.
            parquet = pq.ParquetFile(stream, page_checksum_verification=True, pre_buffer=False, buffer_size=1 << 20)
            groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
            limits.check_size(file.name, sum(group.total_byte_size for group in groups))
            done = 0
            for batch in parquet.iter_batches(CHUNK_ROWS):
                batch.validate(full=True)
                table = pa.Table.from_batches([batch])
                while any(pa.types.is_struct(field.type) for field in table.schema):
                    table = table.flatten()
                cells = (_as_strings(column.combine_chunks()) for column in table.columns)
                columns = dict(zip(column_names(table.column_names), cells, strict=True))
                yield Chunk(file.name, columns, "row", range(done + 1, done + len(batch) + 1))
                done += len(batch)
        except (pa.ArrowException, OSError, UnicodeError) as error:
            cause = " ".join(str(error).split()).rstrip(".")
            raise ShoalError(f"{file.name} is not a whole Parquet file ({cause}). {IF_CUT_SHORT}") from None


def _as_strings(cells: pa.Array) -> pa.Array:
    if pa.types.is_timestamp(cells.type):
        with suppress(pa.ArrowInvalid):  # Fractions of a second are shown only if there are some.
            cells = cells.cast(pa.timestamp("s", cells.type.tz))
    elif pa.types.is_float64(cells.type):
        return strings([spell(value) for value in cells.to_pylist()])  # Arrow would write a long id as 1e+10.
    try:
        return without_nuls(pc.fill_null(cells.cast(pa.string()), ""))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return strings([spell(value) for value in cells.to_pylist()])
