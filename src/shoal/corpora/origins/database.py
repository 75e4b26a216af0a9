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

ROWS_AT_ONCE, IDS_AT_ONCE = 16_384, 900  # The least that any database takes in one IN is 1,000.
_SEMICOLON = re.compile(r"""('[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/)|;""", re.DOTALL)  # unless quoted, or in a comment


@dataclass
class Stored:
    """The rows that earlier fetches left in some files, each known by its cells in some columns."""

    names: list[str]  # of the query's columns
    known_by: list[str]
    files: dict[Path, list[int]] = field(default_factory=dict)  # the hash of each row
    unclaimed: Counter[int] = field(default_factory=Counter)  # those that the query has not given again

    def read(self, folder: Path) -> None:
        for file in sorted(folder.glob("*.parquet")):
            with pq.ParquetFile(file) as table:
                is_alike = table.schema_arrow.names == self.names
                batches = table.iter_batches(columns=self.known_by if is_alike else None)
                rows = (row for batch in batches for row in zip(*batch.to_pydict().values(), strict=True))
                self.files[file] = [hash(row if is_alike else None) for row in rows]
            self.unclaimed.update(self.files[file])

    def claim(self, cells: tuple[str, ...]) -> bool:
        """Whether such a row is stored, and so need not be written."""
        if is_stored := self.unclaimed[key := hash(cells)] > 0:
            self.unclaimed[key] -= 1
        return is_stored

    def drop_unclaimed(self, folder: Path) -> Iterator[Path]:
        """Yields each file that has such a row, once its other rows are in `folder`."""
        for file, keys in self.files.items():
            stays = []
            for key in keys:
                stays.append(self.unclaimed[key] <= 0)
                self.unclaimed[key] -= 1
            if not all(stays):
                left = pq.read_table(file).filter(stays)
                with _writing(left.schema, folder, _number_of(file)) as writer:
                    writer.write_table(left)
                yield file


def fetch_rows(
    address: str, query: str, id_column: str | None, updated: str | None, had: Path, folder: Path, gone: list[Path]
) -> Iterator[None]:
    """Into `folder`, yielding at each sign of life. `gone` gets those of the files in `had` that are out of date.

    With a column of `updated` times, only the ids and the times are read in full. A high-water mark would miss a row
    that is deleted, or committed late.
    """
    with _connected(address) as connection:  # It never commits.
        if updated and id_column:
            stored, blocks = _changed_rows(connection, query, id_column, updated)
        else:
            result = connection.execute(_statement(query))
            stored = Stored(names := column_names(result.keys()), names)
            blocks = ([row for row in map(_spelt, block) if not stored.claim(row)] for block in result.partitions())
        stored.read(had)
        schema = pa.schema(dict.fromkeys(stored.names, pa.string()))
        with _writing(schema, folder, max(map(_number_of, stored.files), default=0) + 1) as writer:
            for block in blocks:
                if block:
                    table = pa.table([strings(cells) for cells in zip(*block, strict=True)], schema=schema)
                    _require_ids(table, id_column)
                    writer.write_table(table)
                yield
    gone += stored.drop_unclaimed(folder)


def _changed_rows(
    connection: Any, query: str, id_column: str, updated: str
) -> tuple[Stored, Iterator[list[tuple[str, ...]]]]:
    from sqlalchemy import Select, bindparam, column, literal_column, select, text
    from sqlalchemy.types import NullType

    source = _statement(_SEMICOLON.sub(r"\1", query)).columns().subquery("texts")
    every: Select[Any] = select(literal_column("*")).select_from(source)
    with connection.execute(every.where(text("1 = 0"))) as result:
        names = list(result.keys())
    known_by = [_find(id_column, "--id", names), _find(updated, "updated", names)]
    stored = Stored(tidy := column_names(names), [tidy[names.index(name)] for name in known_by])

    def blocks() -> Iterator[list[tuple[str, ...]]]:
        wanted = dict[object, None]()
        for block in connection.execute(select(*map(column, known_by)).select_from(source)).partitions():
            wanted |= {row[0]: None for row in block if not stored.claim(_spelt(row))}
            yield []
        if None in wanted:
            raise _no_id(id_column)
        # Without a type of its own, each id would be cast to that of the first.
        ids = [bindparam(None, one, NullType()) for one in wanted]
        for start in range(0, len(ids), IDS_AT_ONCE):
            asked = every.where(column(known_by[0]).in_(ids[start : start + IDS_AT_ONCE]))
            yield list(map(_spelt, connection.execute(asked)))

    return stored, blocks()


def _statement(query: str) -> Any:
    from sqlalchemy import text

    return text(query.strip().rstrip(";").replace(":", r"\:") + "\n")  # A colon is no parameter.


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
    """The file is named by its content too, since two clones may each fetch a next one. An empty one is not kept."""
    with pq.ParquetWriter(draft := folder / "rows", schema, compression="zstd") as writer:
        yield writer
    with draft.open("rb") as content:
        digest = hashlib.file_digest(content, "sha256").hexdigest()[:8]
    draft.rename(folder / f"{number:06}-{digest}.parquet") if pq.read_metadata(draft).num_rows else draft.unlink()


def _number_of(file: Path) -> int:
    return int(file.name[:6])


def _find(given: str, flag: str, names: Sequence[str]) -> str:
    return find_columns(given, flag, names, {}, "The query")[0]


def _require_ids(table: pa.Table, id_column: str | None) -> None:
    if id_column and not all(one.strip() for one in table[_find(id_column, "--id", table.column_names)].to_pylist()):
        raise _no_id(id_column)


def _no_id(id_column: str) -> ShoalError:
    return ShoalError(f'A row has nothing in "{id_column}" (--id). Give it an id, or leave it out in the query.')


def _spelt(row: Iterable[object]) -> tuple[str, ...]:
    return tuple(_spell(value).replace("\0", "") for value in row)


def _spell(value: object) -> str:
    if isinstance(value, bytes | memoryview):
        try:
            return bytes(value).decode()
        except UnicodeDecodeError:  # such as a UUID, of which no byte may be lost
            return value.hex()
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value)
