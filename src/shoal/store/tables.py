"""Read and write tables. Each is one Parquet file or a folder of shards, and its name says which schema it has."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shoal.arrays import Ints
from shoal.store.parquet import ROW_GROUP, Columns, metadata_of, open_file, table_writer, with_large_texts
from shoal.store.schemas import SCHEMAS
from shoal.store.shards import INDEX, read_index, stream_shards

if TYPE_CHECKING:
    import pandas as pd


def write_table(columns: Columns, path: Path, about: object = None) -> None:
    with table_writer(path, about) as write:
        write(columns)


def write_rows(rows: Sequence[Mapping[str, Any]], path: Path, about: object = None) -> None:
    write_table({name: [row[name] for row in rows] for name in SCHEMAS[path.stem].names}, path, about)


def write_frame(rows: "pd.DataFrame", path: Path, about: object = None) -> None:
    """Write a DataFrame as a table, with NaN as null. Extra columns are ignored, and an empty frame needs none."""
    write_table({name: rows[name] if len(rows) else [] for name in SCHEMAS[path.stem].names}, path, about)


def read_table(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    if path.is_dir():
        batches = list(stream_shards(path, columns, ROW_GROUP))
        if batches:
            return pa.concat_tables(batches)
        return SCHEMAS[path.stem].empty_table().select(columns or SCHEMAS[path.stem].names)
    with open_file(path) as file:
        return with_large_texts(file.read(columns))


def stream_tables(path: Path, columns: Sequence[str] | None, size: int = ROW_GROUP) -> Iterator[pa.Table]:
    """The rows in order, at most `size` at a time."""
    if path.is_dir():
        yield from stream_shards(path, columns, size)
        return
    with open_file(path) as file:
        yield from map(pa.table, file.iter_batches(size, columns=columns))


def count_rows(path: Path) -> int:
    with open_file(path / INDEX if path.is_dir() else path) as file:
        return int(file.metadata.num_rows)


def read_about(path: Path) -> Any:
    """Read the JSON metadata that a table was written with."""
    if path.is_dir():
        return read_index(path)[1]
    with open_file(path) as file:
        return json.loads(metadata_of(file)["shoal.about"])


def stream_arrays(path: Path, name: str) -> Iterator[pa.Array]:
    """Yield one column as Arrow arrays, a row group at a time."""
    return (table[name].combine_chunks() for table in stream_tables(path, [name]))


def stream_batches(path: Path, name: str) -> Iterator[list[Any]]:
    """Yield one column as lists, a row group at a time."""
    return (array.to_pylist() for array in stream_arrays(path, name))


def stream_column(path: Path, name: str) -> Iterator[Any]:
    """Yield one column's values, one at a time."""
    return chain.from_iterable(stream_batches(path, name))


def read_cells(columns: Path, name: str) -> pa.ChunkedArray:
    """Read one of the user's other columns from the table `columns`, with null where a row lacks it."""
    cells = []
    for extra in stream_arrays(columns, "extra"):  # Arrow's map_lookup takes ten times as long.
        matches = np.flatnonzero(pc.equal(extra.keys, name))[::-1]
        item_of_row = np.full(len(extra), -1)
        item_of_row[np.asarray(extra.offsets).searchsorted(matches, "right") - 1] = matches
        cells.append(extra.items.take(pa.array(item_of_row, mask=item_of_row < 0)))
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
    for table in stream_tables(path, None, ROW_GROUP // 8):
        yield from table.to_pylist()
