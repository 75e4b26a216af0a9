"""Read and write Parquet tables. A file's name says which schema it has."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from shoal.arrays import Ints
from shoal.atomic import replacing
from shoal.formats import FORMAT, check_format, reading
from shoal.store.schemas import SCHEMAS

ROW_GROUP = 65_536
UNIQUE = {"row", "id", "text", "key", "vector", "confidence", "remoteness", "copy", "wording", "likeness", "time"}

Columns = Mapping[str, Any]


@contextmanager
def table_writer(
    path: Path, about: object = None, schema: pa.Schema | None = None
) -> Iterator[Callable[[Columns], None]]:
    """Yield a function that appends rows, given by column. `about` is kept as JSON in the metadata."""
    metadata = {"shoal.format": str(FORMAT), "shoal.about": json.dumps(about)}
    declared = (schema or SCHEMAS[path.stem]).with_metadata(metadata)
    with replacing(path) as draft, pq.ParquetWriter(draft, declared, **_layout(declared)) as writer:
        yield lambda columns: writer.write_table(pa.table(dict(columns), schema=declared), ROW_GROUP)


def _layout(schema: pa.Schema) -> dict[str, Any]:
    """Pages end where their content says, so rows that stay give the same bytes when others come and go.

    A dictionary would undo that, and gains nothing where most values differ. Compression saves only 6% of an
    encoder's vectors, and would make a whole page differ for one of them.
    """
    columns = [column.path for column in _leaves(schema)]
    return {
        "compression": {path: "none" if path in ("key", "vector") else "zstd" for path in columns},
        "use_dictionary": [path for path in columns if path not in UNIQUE],
        "column_encoding": {"row": "DELTA_BINARY_PACKED"} if "row" in columns else None,
        "use_content_defined_chunking": {"min_chunk_size": 2**16, "max_chunk_size": 2**18},
    }


def _leaves(schema: pa.Schema) -> Any:
    pq.write_metadata(schema, footer := pa.BufferOutputStream())
    return pq.read_metadata(pa.BufferReader(footer.getvalue())).schema


def write_table(columns: Columns, path: Path, about: object = None) -> None:
    with table_writer(path, about) as write:
        write(columns)


def write_rows(rows: Sequence[Mapping[str, Any]], path: Path, about: object = None) -> None:
    write_table({name: [row[name] for row in rows] for name in SCHEMAS[path.stem].names}, path, about)


@contextmanager
def open_table(path: Path) -> Iterator[pq.ParquetFile]:
    with reading(path, pa.ArrowException), pq.ParquetFile(path) as file:
        check_format((file.schema_arrow.metadata or {}).get(b"shoal.format", b"").decode(), path)
        yield file


def read_table(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    """Texts get 64-bit offsets, without which Arrow cannot pick rows from a column of over 2 GiB."""
    with open_table(path) as file:
        table = file.read(columns)
    if "text" not in table.column_names:
        return table
    return table.set_column(table.column_names.index("text"), "text", table["text"].cast(pa.large_string()))


def count_rows(path: Path) -> int:
    with open_table(path) as file:
        return int(file.metadata.num_rows)


def read_about(path: Path) -> Any:
    with open_table(path) as file:
        return json.loads(file.schema_arrow.metadata[b"shoal.about"])


def stream_arrays(path: Path, name: str) -> Iterator[pa.Array]:
    """One column, a row group at a time."""
    with open_table(path) as file:
        for batch in file.iter_batches(ROW_GROUP, columns=[name]):
            yield batch[name]


def stream_batches(path: Path, name: str) -> Iterator[list[Any]]:
    return (array.to_pylist() for array in stream_arrays(path, name))


def stream_column(path: Path, name: str) -> Iterator[Any]:
    return chain.from_iterable(stream_batches(path, name))


def read_cells(columns: Path, name: str) -> pa.ChunkedArray:
    """One of the user's other columns."""
    cells = []
    for extra in stream_arrays(columns, "extra"):  # Arrow's map_lookup takes ten times as long.
        found, places = np.flatnonzero(pc.equal(extra.keys, name))[::-1], np.full(len(extra), -1)
        places[np.asarray(extra.offsets).searchsorted(found, "right") - 1] = found
        cells.append(extra.items.take(pa.array(places, mask=places < 0)))
    return pa.chunked_array(cells, pa.string())


def read_label_codes(path: Path) -> Ints:
    """Each row's label as a number, or -1 if it has none."""
    labels = read_table(path)["label"]
    return np.asarray(pc.index_in(labels, labels.drop_null().unique()).fill_null(-1))


def read_names(path: Path) -> dict[int, str]:
    """The names in a table of clusters or of themes, by id."""
    table = read_table(path)
    return dict(zip(table.column(0).to_pylist(), table["name"].to_pylist(), strict=True))


def stream_rows(path: Path) -> Iterator[dict[str, Any]]:
    with open_table(path) as file:
        for batch in file.iter_batches(ROW_GROUP // 8):
            yield from batch.to_pylist()
