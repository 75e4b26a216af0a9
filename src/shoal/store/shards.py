"""Read and write the large tables, whose records are stored once however many versions have them.

Such a table is a folder. Its shards are Parquet files of records, each with a key that is a hash of its content.
New records go into new shards, and no shard is ever changed, so DVC shares the shards between versions.
The index, `_rows.parquet`, lists the shards and gives each row of the table the `place` (offset) of its record in them.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shoal.arrays import Ints
from shoal.atomic import md5_of
from shoal.errors import ShoalError
from shoal.store.parquet import Columns, metadata_of, open_file, table_writer, with_large_texts
from shoal.store.schemas import SCHEMAS

INDEX = "_rows.parquet"  # Arrow and pandas skip a name that starts with "_", and so read only the shards.
SHARD_ROWS = 8192
MAX_SMALL = 16  # If more shards than this are under half full, they are merged.

# `number` is the id of a text from a file with no ids. It is a position, and so no part of the record.
_INDEX = pa.schema({"row": pa.int64(), "place": pa.int64(), "number": pa.int64()})


def read_index(folder: Path) -> tuple[list[str], Any]:
    """The names of the shards, in order, and the table's own metadata."""
    with open_file(folder / INDEX) as file:
        stored = json.loads(metadata_of(file)["shoal.about"])
    return stored["shards"], stored["about"]


def stream_shards(folder: Path, columns: Sequence[str] | None, size: int) -> Iterator[pa.Table]:
    """The table's rows in order, `size` at a time. Only the shards that those rows need are in memory."""
    shards = [folder / name for name in read_index(folder)[0]]
    columns = columns or SCHEMAS[folder.stem].names
    stored = [name for name in columns if name != "row"]
    starts = np.cumsum([0, *map(_count, shards)])
    with open_file(folder / INDEX) as file:
        for rows in file.iter_batches(size):
            records = _records(shards, starts, np.asarray(rows["place"]), stored)
            batch = {"row": rows["row"]} | {name: records[name] for name in stored}
            if "id" in batch:
                batch["id"] = pc.coalesce(batch["id"], rows["number"].cast(pa.string()))
            yield pa.table({name: batch[name] for name in columns})


def _records(shards: Sequence[Path], starts: Ints, offsets: Ints, columns: Sequence[str]) -> pa.Table:
    """Read the records at these offsets, in that order. `starts` has the offset of each shard's first record."""
    distinct, order = np.unique(offsets, return_inverse=True)
    shard_of = starts.searchsorted(distinct, "right") - 1
    parts = []
    for shard in np.unique(shard_of):
        with open_file(shards[shard]) as file:
            parts.append(with_large_texts(file.read(columns)).take(distinct[shard_of == shard] - starts[shard]))
    return pa.concat_tables(parts).take(order)


def _count(shard: Path) -> int:
    with open_file(shard) as file:
        return int(file.metadata.num_rows)


@contextmanager
def shard_writer(folder: Path, about: object = None, reuse: bool = True) -> Iterator[Callable[[Columns], None]]:
    """Yield a function that appends rows, given by column: `key`, the table's own, and perhaps `number`.

    A record that the folder already has is not written again, unless `about` has changed or `reuse` is off.
    The index is written last, so a kill leaves the earlier table whole.
    """
    if folder.is_file():  # In format 1, the table is a single file.
        folder.unlink()
    shards = _Shards(folder, _reusable(folder, about) if reuse else {})
    keys = [np.zeros(0, np.int64)]
    numbers = []

    def write(columns: Columns) -> None:
        keys.append(np.asarray(columns["key"]))
        numbers.append(columns.get("number", pa.nulls(len(keys[-1]), pa.int64())))
        shards.add(pa.table({name: columns[name] for name in shards.schema.names}, schema=shards.schema))

    yield write
    rows = np.concatenate(keys)
    shards.finish(rows)
    offsets = pc.index_in(rows, pa.array(np.concatenate([keys[0], *shards.keys.values()])))
    with table_writer(folder / INDEX, {"shards": list(shards.keys), "about": about}, _INDEX) as write_index:
        write_index({"row": np.arange(len(rows)), "place": offsets, "number": pa.chunked_array(numbers, pa.int64())})
    for file in folder.iterdir():
        if file.name not in (INDEX, *shards.keys):
            file.unlink()


def _reusable(folder: Path, about: object) -> dict[str, Ints]:
    """The keys in each existing shard that can be kept: the metadata is the same, and its digest fits its name."""
    keys = {}
    with suppress(ShoalError):  # What a missing or damaged file held is written again.
        names, earlier_about = read_index(folder)
        for name in names if earlier_about == about else ():
            if name.endswith(_digest_suffix(folder / name)):
                with open_file(folder / name) as file:
                    keys[name] = file.read(["key"])["key"].to_numpy()
    return keys


def _digest_suffix(shard: Path) -> str:
    """The end of a shard's file name, which has a digest of its content."""
    return f"-{str(md5_of(shard))[:8]}.parquet"


class _Shards:
    """The shards of a table that is being written."""

    def __init__(self, folder: Path, keys: dict[str, Ints]) -> None:
        fields = [field for field in SCHEMAS[folder.stem] if field.name not in ("row", "key")]
        self.schema = pa.schema([("key", pa.int64()), *fields])
        self.keys = keys  # by the name of the shard that has them
        self._folder = folder
        self._earlier = dict(keys)  # the shards that the folder already had
        self._number = max((int(name.partition("-")[0]) for name in keys), default=0)
        self._known = np.sort(np.concatenate([np.zeros(0, np.int64), *keys.values()]))
        self._pending = self.schema.empty_table()

    def add(self, records: pa.Table) -> None:
        """Add the records whose keys are new, and ignore the rest."""
        distinct, first = np.unique(records["key"].to_numpy(), return_index=True)
        positions = self._known.searchsorted(distinct)
        is_new = self._known.searchsorted(distinct, "right") == positions
        self._known = np.insert(self._known, positions[is_new], distinct[is_new])
        self._append(records.take(np.sort(first[is_new])))

    def finish(self, used: Ints) -> None:
        """Retire the shards that are too small or too little used, and write their used records with those pending.

        A text that has left the table leaves its shard at once. Vectors are far larger, so they stay until half of
        their shard is unused.
        """
        min_used_share = 0.5 if "vector" in self.schema.names else 1
        small = [name for name, keys in self._earlier.items() if len(keys) < SHARD_ROWS // 2]
        is_used = np.isin(self._known, used)
        for name, keys in self._earlier.items():
            kept = is_used[self._known.searchsorted(keys)]
            if kept.mean() < min_used_share or (name in small and len(small) > MAX_SMALL):
                del self.keys[name]
                with open_file(self._folder / name) as file:
                    self._append(file.read().filter(kept).cast(self.schema))
        if len(self._pending):
            self._write(self._pending)

    def _append(self, records: pa.Table) -> None:
        self._pending = pa.concat_tables([self._pending, records])
        while len(self._pending) >= SHARD_ROWS:
            self._write(self._pending[:SHARD_ROWS])
            self._pending = self._pending[SHARD_ROWS:]

    def _write(self, records: pa.Table) -> None:
        draft = self._folder / ".shard"
        with table_writer(draft, None, self.schema) as write:
            write({name: records[name].combine_chunks() for name in records.column_names})
        self._number += 1
        name = f"{self._number:06}{_digest_suffix(draft)}"
        draft.replace(self._folder / name)
        self.keys[name] = records["key"].to_numpy()
