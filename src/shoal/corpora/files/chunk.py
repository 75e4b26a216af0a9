"""What every format is read into: some rows, with each cell a string."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shoal.arrays import Bools
from shoal.corpora.parsing import mend_surrogates

CHUNK_ROWS = 16_384
BLANK = "blank row"  # A reason for which a row is skipped.


@dataclass(frozen=True)
class Chunk:
    file: str
    columns: dict[str, pa.Array]  # No nulls: a missing cell is empty.
    unit: str  # What `numbers` counts: line, row or record.
    numbers: Sequence[int]

    def place(self, row: int) -> str:
        return f"{self.file}, {self.unit} {self.numbers[row]}"

    def column(self, name: str) -> pa.Array:
        return self.columns[name] if name in self.columns else pa.repeat("", len(self.numbers))

    def trimmed(self, name: str) -> pa.Array:
        return pc.utf8_trim_whitespace(self.column(name))

    def is_filled(self, name: str) -> Bools:
        cells = self.column(name)
        return np.asarray(pc.and_not(pc.not_equal(cells, ""), pc.utf8_is_space(cells)))


def strings(cells: Sequence[str]) -> pa.Array:
    try:
        return without_nuls(pa.array(cells, pa.string()))
    except UnicodeEncodeError:
        return strings([mend_surrogates(cell) for cell in cells])


def without_nuls(cells: pa.Array) -> pa.Array:
    data = cells.buffers()[2]
    return pc.replace_substring(cells, "\0", "") if data and b"\0" in data.to_pybytes() else cells


def spell(value: object) -> str:
    """A typed cell as a person would have typed it."""
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            return "" if math.isnan(value) else repr(value).removesuffix(".0")
        case bytes():
            return value.decode(errors="replace")
        case list() if not any(isinstance(item, list | dict | tuple) for item in value):
            return ", ".join(map(spell, value))
        case list() | dict():
            return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def unnamed(position: int) -> str:
    return f"column {position}"


def column_names(header: Iterable[str]) -> list[str]:
    """Names on one line, none empty and no two alike."""
    names: dict[str, str] = {}
    for position, cell in enumerate(header, start=1):
        name = stem = " ".join(mend_surrogates(cell).replace("\0", "").split()) or unnamed(position)
        copies = 1
        while name.casefold() in names:
            copies += 1
            name = f"{stem} ({copies})"
        names[name.casefold()] = name
    return list(names.values())
