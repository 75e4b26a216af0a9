"""Make a copy of one of Shoal's own files without the erased texts. The schemas say which columns can hold them."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from shoal.arrays import Bools, Ints
from shoal.corpora.schema import ERASED
from shoal.project.erasure.traces import Traces, strings_in
from shoal.store.parquet import REPLACES, metadata_of, open_file, table_writer
from shoal.store.schemas import PERSONAL, PERSONAL_KEYS


def table_without(file: Path, name: str, rows: Ints, keys: Ints, traces: Traces, draft: Path) -> None:
    """Write a copy of a table without the erased texts to `draft`, unless it would be the same.

    An erased text's row, or its record in a shard, stays and is emptied. So no other moves, and every count is as it
    was recorded. In a table of clusters, themes or words, each value that has a trace becomes "(erased)".
    """
    with open_file(file) as stored:
        old, metadata = stored.read(), metadata_of(stored)
    table, personal = old, [column for column in PERSONAL[name] if column in old.column_names]
    if "key" in old.column_names and (old.column_names[0] == "key" or "vector" in old.column_names):
        table = _emptied(old, [*personal, "key"], np.isin(old["key"], keys))
    elif "row" in old.column_names:
        table = _emptied(old, personal, np.isin(old["row"], rows))
    else:
        for column in personal:
            cells = [_redact(cell, traces) for cell in old[column].to_pylist()]
            table = _with_column(table, column, pa.array(cells, old[column].type))
    about = json.loads(metadata["shoal.about"])
    if all(table[column].equals(old[column]) for column in personal) and _redact_personal_keys(about, traces) == about:
        return
    original = metadata.get(REPLACES) or hashlib.sha256(file.read_bytes()).hexdigest()
    with table_writer(
        draft, _redact_personal_keys(about, traces), old.schema.with_metadata({REPLACES: original})
    ) as write:
        write(dict(zip(table.column_names, table.columns, strict=True)))


def json_without(file: Path, traces: Traces, draft: Path) -> None:
    """Write a copy of a JSON file without the traces to `draft`, unless it would be the same."""
    old = json.loads(file.read_bytes())
    if (new := _redact_personal_keys(old, traces)) != old:
        draft.write_text(json.dumps(new, indent=2) + "\n", encoding="utf-8")


def _emptied(table: pa.Table, columns: list[str], is_erased: Bools) -> pa.Table:
    """The table with these columns blanked in the erased rows."""
    for name in columns if is_erased.any() else ():
        column = table[name]
        blanks = [ERASED if name == "id" else _blank(name, cell) for cell in column.filter(is_erased).to_pylist()]
        with_blanks = pa.chunked_array([*column.chunks, pa.array(blanks, column.type)])
        indices = np.where(is_erased, len(table) + np.cumsum(is_erased) - 1, range(len(table)))
        table = _with_column(table, name, with_blanks.take(indices))
    return table


def _blank(column: str, cell: Any) -> Any:
    """The empty value that takes the place of an erased cell."""
    if cell is None:
        return None
    if isinstance(cell, bytes):
        return bytes(len(cell))
    return {"key": 0, "text": ""}.get(column, [] if isinstance(cell, list) else None)


def _with_column(table: pa.Table, name: str, cells: pa.Array | pa.ChunkedArray) -> pa.Table:
    return table.set_column(table.column_names.index(name), table.field(name), cells)


def _redact(value: Any, traces: Traces) -> Any:
    """A value in which each string with a trace is "(erased)". The pieces of a quotation are judged together."""
    if isinstance(value, str):
        return ERASED if value != ERASED and traces.are_in(value) else value
    if isinstance(value, dict):
        return {key: _redact(part, traces) for key, part in value.items()}
    if not isinstance(value, list):
        return value
    return [
        _redact(item, traces) if isinstance(item, str) or not _is_quotation(item, traces) else _wordless(item)
        for item in value
    ]


def _is_quotation(item: Any, traces: Traces) -> bool:
    """Whether the strings in a nested value have a trace once they are joined."""
    return any(traces.are_in(between.join(strings_in(item))) for between in ("", " "))


def _wordless(value: Any) -> Any:
    """A nested value with every string emptied."""
    if isinstance(value, dict):
        return {key: _wordless(part) for key, part in value.items()}
    return list(map(_wordless, value)) if isinstance(value, list) else "" if isinstance(value, str) else value


def _redact_personal_keys(value: Any, traces: Traces) -> Any:
    """A JSON value with the traces removed from under the keys that can hold users' words."""
    if isinstance(value, dict):
        return {
            key: (_redact if key in PERSONAL_KEYS else _redact_personal_keys)(part, traces)
            for key, part in value.items()
        }
    return [_redact_personal_keys(item, traces) for item in value] if isinstance(value, list) else value
