"""Store each closed period's packs as they were published, in closed/. A file has counts and names, and no text."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from shoal.corpora.files.columns import fold
from shoal.counting.pack.published import Published
from shoal.counting.pack.tables import PackTables
from shoal.formats import FORMAT, read_json, reading, write_text
from shoal.store.schemas import SCHEMAS

# The table that stores each field of `PackTables`.
TABLES = {"lines": "pack_lines", "figures": "pack_figures", "drivers": "drivers"}


def closed_file(folder: Path, period: str) -> Path:
    return folder / f"{period}.json"


def write_closed(packs: Mapping[str, PackTables], run: str, ids: str, date: str, path: Path) -> None:
    """Write a closed period's file. Each row of a table is on its own line, so that git's diffs are readable.

    `packs` are by slice, such as "Site=North", with "" for everybody.
    """

    def as_json(rows: pd.DataFrame, table: str) -> str:
        columns = SCHEMAS[table].names
        cells = rows.reindex(columns=columns).astype(object)
        lines = (json.dumps(row, ensure_ascii=False) for row in cells.where(cells.notna(), None).to_numpy().tolist())
        return f'{{"columns": {json.dumps(columns)}, "rows": [\n' + ",\n".join(lines) + "\n]}"

    entries = [
        f'{{"where": {json.dumps(where)}, "about": {json.dumps(pack.about)},\n'
        + ",\n".join(f'"{part}": {as_json(getattr(pack, part), table)}' for part, table in TABLES.items())
        + "}"
        for where, pack in packs.items()
    ]
    head = json.dumps({"format": FORMAT, "closed": date, "run": run, "ids": ids})
    write_text(f'{head[:-1]}, "packs": [\n' + ",\n".join(entries) + "\n]}\n", path)


def read_closed(folder: Path, periods: Iterable[str], run: str, where: str) -> dict[str, Published | None]:
    """Read a slice's published pack for each of the periods that is closed for this run.

    The value is None for a period that was closed without this slice.
    """
    closed: dict[str, Published | None] = {}
    for period in periods:
        if (path := closed_file(folder, period)).exists():
            with reading(path, KeyError, TypeError):
                if (content := read_json(path))["run"] == run:
                    pack = next((entry for entry in content["packs"] if fold(entry["where"]) == fold(where)), None)
                    closed[period] = pack and Published(_tables(pack), content["closed"], content["ids"])
    return closed


def _tables(pack: Mapping[str, Any]) -> PackTables:
    """Rebuild a pack's tables from its JSON."""

    def table(part: str) -> pd.DataFrame:
        rows = pd.DataFrame(pack[part]["rows"], columns=pack[part]["columns"], dtype=object)
        kinds = {field.name: str(field.type) for field in SCHEMAS[TABLES[part]]}
        numbers = {name: float for name, kind in kinds.items() if kind in ("int64", "double")}
        return rows.astype(numbers | {name: int for name, kind in kinds.items() if kind == "int32"})

    return PackTables(**{part: table(part) for part in TABLES}, about=pack["about"])
