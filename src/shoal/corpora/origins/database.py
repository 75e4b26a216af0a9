"""Keep a folder of Parquet files equal to what a SQL query gives. A file changes only if one of its rows has."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from shoal.corpora.files.chunk import column_names, strings
from shoal.corpora.files.columns import find_columns
from shoal.errors import ShoalError

ROWS_AT_ONCE = 16_384
IDS_AT_ONCE = 900  # Some databases take no more than 1,000 values in one IN.
_SEMICOLON = re.compile(r"""('[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/)|;""", re.DOTALL)  # unless quoted, or in a comment


@dataclass
class StoredRows:
    """The rows that earlier fetches stored, each identified by a hash of its cells in the key columns.

    A row that the query gives again is claimed. Rows that stay unclaimed have been changed or deleted in the database.
    """

    names: list[str]  # of the query's columns
    key_columns: list[str]
    files: dict[Path, list[int]] = field(default_factory=dict)  # the hash of each row
    unclaimed: Counter[int] = field(default_factory=Counter)  # how many stored rows with each hash are unclaimed

    def read(self, folder: Path) -> None:
        """Hash the rows of the folder's files. If a file's columns are not the query's, no row of it can be claimed."""
        for file in sorted(folder.glob("*.parquet")):
            with pq.ParquetFile(file) as table:
                has_same_columns = table.schema_arrow.names == self.names
                batches = table.iter_batches(columns=self.key_columns if has_same_columns else None)
                rows = (row for batch in batches for row in zip(*batch.to_pydict().values(), strict=True))
                self.files[file] = [hash(row if has_same_columns else None) for row in rows]
            self.unclaimed.update(self.files[file])

    def claim(self, cells: tuple[str, ...]) -> bool:
        """Claim one stored row with these cells. Return whether there was one, which then need not be written."""
        key = hash(cells)
        is_stored = self.unclaimed[key] > 0
        if is_stored:
            self.unclaimed[key] -= 1
        return is_stored

    def drop_unclaimed(self, folder: Path) -> Iterator[Path]:
        """Yield each file that has an unclaimed row, after writing its other rows to a new file in `folder`."""
        for file, keys in self.files.items():
            keep = []
            for key in keys:
                keep.append(self.unclaimed[key] <= 0)
                self.unclaimed[key] -= 1
            if not all(keep):
                remaining = pq.read_table(file).filter(keep)
                with _writing(remaining.schema, folder, _number_of(file)) as writer:
                    writer.write_table(remaining)
                yield file


def fetch_rows(
    address: str,
    query: str,
    id_column: str | None,
    updated: str | None,
    stored_folder: Path,
    folder: Path,
    outdated: list[Path],
) -> Iterator[None]:
    """Write the query's new and changed rows into `folder`, and yield whenever there is progress.

    The files of `stored_folder` that are out of date are added to `outdated`. With a column of `updated` times, only
    the ids and the times are read in full. A high-water mark would miss a row that is deleted, or committed late.
    """
    with _connected(address) as connection:  # It never commits.
        if updated and id_column:
            stored, blocks = _changed_rows(connection, query, id_column, updated)
        else:
            result = connection.execute(_statement(query))
            names = column_names(result.keys())
            stored = StoredRows(names, names)
            blocks = (
                [row for row in map(_row_as_strings, block) if not stored.claim(row)] for block in result.partitions()
            )
        stored.read(stored_folder)
        schema = pa.schema(dict.fromkeys(stored.names, pa.string()))
        with _writing(schema, folder, max(map(_number_of, stored.files), default=0) + 1) as writer:
            for block in blocks:
                if block:
                    table = pa.table([strings(cells) for cells in zip(*block, strict=True)], schema=schema)
                    _require_ids(table, id_column)
                    writer.write_table(table)
                yield
    outdated += stored.drop_unclaimed(folder)


def _changed_rows(
    connection: Any, query: str, id_column: str, updated: str
) -> tuple[StoredRows, Iterator[list[tuple[str, ...]]]]:
    """An empty record of stored rows, keyed by id and update time, and the blocks of rows that it does not have.

    The blocks are lazy, so the caller must read the stored files into the record before it takes any.
    """
    from sqlalchemy import Select, bindparam, column, literal_column, select, text
    from sqlalchemy.types import NullType

    source = _statement(_SEMICOLON.sub(r"\1", query)).columns().subquery("texts")
    select_all: Select[Any] = select(literal_column("*")).select_from(source)
    with connection.execute(select_all.where(text("1 = 0"))) as result:
        names = list(result.keys())
    key_columns = [_find_column(id_column, "--id", names), _find_column(updated, "updated", names)]
    stored_names = column_names(names)
    stored = StoredRows(stored_names, [stored_names[names.index(name)] for name in key_columns])

    def blocks() -> Iterator[list[tuple[str, ...]]]:
        changed_ids = dict[object, None]()
        for block in connection.execute(select(*map(column, key_columns)).select_from(source)).partitions():
            changed_ids |= {row[0]: None for row in block if not stored.claim(_row_as_strings(row))}
            yield []
        if None in changed_ids:
            raise _missing_id_error(id_column)
        # Without a type of its own, each id would be cast to that of the first.
        ids = [bindparam(None, row_id, NullType()) for row_id in changed_ids]
        for start in range(0, len(ids), IDS_AT_ONCE):
            selection = select_all.where(column(key_columns[0]).in_(ids[start : start + IDS_AT_ONCE]))
            yield list(map(_row_as_strings, connection.execute(selection)))

    return stored, blocks()


def _statement(query: str) -> Any:
    from sqlalchemy import text

    return text(query.strip().rstrip(";").replace(":", r"\:") + "\n")  # A colon must not start a parameter.


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    from sqlalchemy import NullPool, create_engine, make_url

    url = make_url(re.sub(r"^postgres://", "postgresql://", address))  # as hosts and libpq spell it
    if url.get_backend_name() == "sqlite" and "uri" not in url.query and not Path(url.database or "").is_file():
        raise ShoalError(f"there is no file {Path(url.database or '').resolve()}.")  # SQLite would make an empty one.
    with create_engine(url, poolclass=NullPool, hide_parameters=True).connect() as connection:
        if connection.dialect.driver == "psycopg":
            from psycopg.types.string import TextLoader

            for kind in ("date", "timestamp", "timestamptz"):  # Python has no date for "infinity".
                connection.connection.adapters.register_loader(kind, TextLoader)
        yield connection.execution_options(yield_per=ROWS_AT_ONCE)


@contextmanager
def _writing(schema: pa.Schema, folder: Path, number: int) -> Iterator[pq.ParquetWriter]:
    """Open a writer for a numbered Parquet file, which is deleted if it gets no rows.

    The name also has a digest of the content, since two clones may each write a file with the same number.
    """
    draft = folder / "rows"
    with pq.ParquetWriter(draft, schema, compression="zstd") as writer:
        yield writer
    with draft.open("rb") as content:
        digest = hashlib.file_digest(content, "sha256").hexdigest()[:8]
    if pq.read_metadata(draft).num_rows:
        draft.rename(folder / f"{number:06}-{digest}.parquet")
    else:
        draft.unlink()


def _number_of(file: Path) -> int:
    return int(file.name[:6])


def _find_column(given: str, flag: str, names: Sequence[str]) -> str:
    return find_columns(given, flag, names, {}, "The query")[0]


def _require_ids(table: pa.Table, id_column: str | None) -> None:
    if id_column and not all(
        cell.strip() for cell in table[_find_column(id_column, "--id", table.column_names)].to_pylist()
    ):
        raise _missing_id_error(id_column)


def _missing_id_error(id_column: str) -> ShoalError:
    return ShoalError(f'A row has nothing in "{id_column}" (--id). Give it an id, or leave it out in the query.')


def _row_as_strings(row: Iterable[object]) -> tuple[str, ...]:
    return tuple(_as_string(value).replace("\0", "") for value in row)


def _as_string(value: object) -> str:
    if isinstance(value, bytes | memoryview):
        try:
            return bytes(value).decode()
        except UnicodeDecodeError:  # such as a UUID, of which no byte may be lost
            return value.hex()
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value)
