"""Fetch the rows of a SQL query that are new."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from shoal.corpora.files.chunk import column_names, strings
from shoal.corpora.files.columns import find_columns
from shoal.errors import ShoalError

ROWS_AT_ONCE, IDS_AT_ONCE = 16_384, 900  # The least that any database takes in one IN is 1,000.


def fetch_rows(address: str, query: str, id_column: str | None, had: Path, folder: Path) -> Iterator[None]:
    """Into one Parquet file in `folder`, yielding at each sign of life. `had` has the files of earlier times.

    New rows are found by their ids, and not by a high-water mark, which would miss a row that is committed late.
    """
    from sqlalchemy import ColumnClause, NullPool, Select, column, create_engine, literal_column, select, text

    rows = text(query.strip().rstrip(";").replace(":", r"\:") + "\n")  # A colon is no parameter.
    address = re.sub(r"^postgres://", "postgresql://", address)  # as hosts and libpq spell it
    with create_engine(address, poolclass=NullPool, hide_parameters=True).connect() as connection:  # It never commits.
        connection = connection.execution_options(yield_per=ROWS_AT_ONCE)
        if not (files := sorted(had.glob("*.parquet"))) or not id_column:
            result = connection.execute(rows)
            names, blocks = list(result.keys()), result.partitions(ROWS_AT_ONCE)
        else:
            source = rows.columns().subquery("texts")
            every: Select[Any] = select(literal_column("*")).select_from(source)
            with connection.execute(every.where(text("1 = 0"))) as result:
                key: ColumnClause[Any] = column(_find_id(id_column, names := list(result.keys())))
            seen, new = {one.strip() for file in files for one in _ids_in(file, id_column)}, []
            for ids in connection.execute(select(key).select_from(source)).scalars().partitions(ROWS_AT_ONCE):
                _require_ids(spelt := [_spell(one).strip() for one in ids], id_column)
                new += [one for one, name in zip(ids, spelt, strict=True) if name not in seen]
                yield
            new = list(dict.fromkeys(new))
            asks = (every.where(key.in_(new[at : at + IDS_AT_ONCE])) for at in range(0, len(new), IDS_AT_ONCE))
            blocks = (connection.execute(ask).all() for ask in asks)
        yield from _write(names, blocks, id_column, folder, len(files) + 1)


def _write(
    names: list[str], blocks: Iterable[Sequence[Any]], id_column: str | None, folder: Path, number: int
) -> Iterator[None]:
    """The file is named by its content too, since two clones may each fetch a next one."""
    schema, count = pa.schema(dict.fromkeys(column_names(names), pa.string())), 0
    with pq.ParquetWriter(draft := folder / "rows", schema, compression="zstd") as writer:
        for block in filter(None, blocks):
            cells = [list(map(_spell, values)) for values in zip(*block, strict=True)]
            if id_column:
                _require_ids(cells[names.index(_find_id(id_column, names))], id_column)
            writer.write_table(pa.table(list(map(strings, cells)), schema=schema))
            count += len(block)
            yield
    with draft.open("rb") as content:
        digest = hashlib.file_digest(content, "sha256").hexdigest()[:8]
    draft.rename(folder / f"{number:06}-{digest}.parquet") if count else draft.unlink()


def _find_id(given: str, names: Sequence[str]) -> str:
    return find_columns(given, "--id", names, {}, "The query")[0]


def _ids_in(file: Path, id_column: str) -> list[str]:
    with pq.ParquetFile(file) as table:
        return list(table.read([_find_id(id_column, table.schema_arrow.names)])[0].to_pylist())


def _require_ids(ids: Iterable[str], id_column: str) -> None:
    if not all(one.strip() for one in ids):
        raise ShoalError(f'A row has nothing in "{id_column}" (--id). Give it an id, or leave it out in the query.')


def _spell(value: object) -> str:
    if isinstance(value, bytes | memoryview):
        try:
            return bytes(value).decode()
        except UnicodeDecodeError:  # such as a UUID, of which no byte may be lost
            return value.hex()
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value)
