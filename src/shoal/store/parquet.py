"""Write and open one Parquet file, with Shoal's format version in its metadata."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from shoal.atomic import replacing
from shoal.formats import check_format, reading
from shoal.store.schemas import SCHEMAS

TABLE_FORMAT = 2  # In format 1, every table is one file, and raw_assignments holds the texts too.
ROW_GROUP = 65_536  # rows
REPLACES = "shoal.replaces"  # in the metadata of a file that an erasure made: the SHA-256 of the original
# The Parquet encodings of the columns in which most values differ. Every other column is dictionary-encoded.
ENCODINGS = {
    **dict.fromkeys(["row", "person", "place", "copy", "time"], "DELTA_BINARY_PACKED"),
    **dict.fromkeys(["confidence", "remoteness"], "BYTE_STREAM_SPLIT"),
    **dict.fromkeys(["text", "term", "spelling"], "DELTA_LENGTH_BYTE_ARRAY"),
    **dict.fromkeys(["id", "key", "vector"], "PLAIN"),
}

Columns = Mapping[str, Any]


@contextmanager
def table_writer(
    path: Path, about: object = None, schema: pa.Schema | None = None
) -> Iterator[Callable[[Columns], None]]:
    """Yield a function that appends rows, given by column. `about` is kept as JSON in the metadata."""
    schema = schema or SCHEMAS[path.stem]
    metadata = {b"shoal.format": str(TABLE_FORMAT), b"shoal.about": json.dumps(about)}
    declared = schema.with_metadata({**(schema.metadata or {}), **metadata})
    with replacing(path) as draft, pq.ParquetWriter(draft, declared, **_options(declared)) as writer:
        yield lambda columns: writer.write_table(pa.table(dict(columns), schema=declared), ROW_GROUP)


def _options(schema: pa.Schema) -> dict[str, Any]:
    """The writer's compression and encoding options. Keys and vectors are not compressed, which would save only 6%."""
    # The options name Parquet's leaf columns, whose paths are found by writing an empty file's footer.
    footer = pa.BufferOutputStream()
    pq.write_metadata(schema, footer)
    leaves = [column.path for column in pq.read_metadata(pa.BufferReader(footer.getvalue())).schema]
    compressed = [leaf for leaf in leaves if leaf not in ("key", "vector")]
    return {
        "compression": dict.fromkeys(leaves, "none") | dict.fromkeys(compressed, "zstd"),
        "compression_level": dict.fromkeys(compressed, 6),
        "use_dictionary": [leaf for leaf in leaves if leaf not in ENCODINGS],
        "column_encoding": {leaf: ENCODINGS[leaf] for leaf in leaves if leaf in ENCODINGS} or None,
    }


@contextmanager
def open_file(path: Path) -> Iterator[pq.ParquetFile]:
    """Open a Parquet file, raising a `ShoalError` if it is missing, damaged or of a newer format."""
    with reading(path, pa.ArrowException), pq.ParquetFile(path) as file:
        check_format(metadata_of(file).get("shoal.format"), path, TABLE_FORMAT)
        yield file


def metadata_of(file: pq.ParquetFile) -> dict[str, str]:
    return {key.decode(): value.decode(errors="replace") for key, value in (file.schema_arrow.metadata or {}).items()}


def with_large_texts(table: pa.Table) -> pa.Table:
    """Give the texts 64-bit offsets, without which Arrow cannot pick rows from a column of over 2 GiB."""
    if "text" not in table.column_names:
        return table
    return table.set_column(table.column_names.index("text"), "text", table["text"].cast(pa.large_string()))
