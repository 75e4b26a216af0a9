"""closed/: a file for each closed period, with its pack as it was published. It has counts and names, and no text."""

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

TABLES = {"lines": "pack_lines", "figures": "pack_figures", "drivers": "drivers"}


def closed_file(folder: Path, period: str) -> Path:
    return folder / f"{period}.json"


def write_closed(packs: Mapping[str, PackTables], run: str, ids: str, date: str, path: Path) -> None:
    """`packs` are by slice, such as "Site=North", with "" for everybody. Each row has a line, for git's sake."""

    def spelt(rows: pd.DataFrame, table: str) -> str:
        columns = SCHEMAS[table].names
        cells = rows.reindex(columns=columns).astype(object)
        lines = (json.dumps(row, ensure_ascii=False) for row in cells.where(cells.notna(), None).to_numpy().tolist())
        return f'{{"columns": {json.dumps(columns)}, "rows": [\n' + ",\n".join(lines) + "\n]}"

    entries = [
        f'{{"where": {json.dumps(where)}, "about": {json.dumps(pack.about)},\n'
        + ",\n".join(f'"{part}": {spelt(getattr(pack, part), table)}' for part, table in TABLES.items())
        + "}"
        for where, pack in packs.items()
    ]
    head = json.dumps({"format": FORMAT, "closed": date, "run": run, "ids": ids})
    write_text(f'{head[:-1]}, "packs": [\n' + ",\n".join(entries) + "\n]}\n", path)


def read_closed(folder: Path, periods: Iterable[str], run: str, where: str) -> dict[str, Published | None]:
    """Those of the periods that are closed for this run. None for one that was closed without this slice."""
    found: dict[str, Published | None] = {}
    for period in periods:
        if (path := closed_file(folder, period)).exists():
            with reading(path, KeyError, TypeError):
                if (content := read_json(path))["run"] == run:
                    pack = next((one for one in content["packs"] if fold(one["where"]) == fold(where)), None)
                    found[period] = pack and Published(_tables(pack), content["closed"], content["ids"])
    return found


def _tables(pack: Mapping[str, Any]) -> PackTables:
    def table(part: str) -> pd.DataFrame:
        rows = pd.DataFrame(pack[part]["rows"], columns=pack[part]["columns"], dtype=object)
        kinds = {field.name: str(field.type) for field in SCHEMAS[TABLES[part]]}
        numbers = {name: float for name, kind in kinds.items() if kind in ("int64", "double")}
        return rows.astype(numbers | {name: int for name, kind in kinds.items() if kind == "int32"})

    return PackTables(**{part: table(part) for part in TABLES}, about=pack["about"])
