"""The chunk, which every format is read into: some rows of a file, with each cell a string."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shoal.arrays import Bools
from shoal.corpora.parsing import mend_surrogates
from shoal.corpora.source import DateOrder

CHUNK_ROWS = 16_384
CHUNK_SIZE = 32 << 20  # The total length of a chunk's cells. An Arrow array of strings cannot pass 2 GiB.
BLANK = "blank row"  # A reason for which a row is skipped.
NUMBER_OR_DATE = re.compile(r"[-+]?\d[\d\s.,:/+TZ-]*")

Rows = Sequence[Sequence[str]]
Aliases = Mapping[str, Sequence[str]]  # What else a column may be called. Several columns can share an alias.
Row = TypeVar("Row")


@dataclass(frozen=True)
class Chunk:
    """Some rows of one file, stored by column, with each row's number in the file for error messages."""

    file: str
    columns: dict[str, pa.Array]  # No nulls: a missing cell is empty.
    unit: str  # What `numbers` counts: line, row or record.
    numbers: Sequence[int]
    aliases: Aliases = field(default_factory=dict)
    # Defaults for --text, --time and --date-order, where the format settles them, as a chat export does.
    text: str | None = None
    time: str | None = None
    date_order: DateOrder | None = None

    def place(self, row: int) -> str:
        """Where a row is, for an error message: "tickets.csv, line 12"."""
        return f"{self.file}, {self.unit} {self.numbers[row]}"

    def column(self, name: str) -> pa.Array:
        """A column's cells, which are all empty if this chunk lacks the column."""
        return self.columns[name] if name in self.columns else pa.repeat("", len(self.numbers))

    def trimmed(self, name: str) -> pa.Array:
        return pc.utf8_trim_whitespace(self.column(name))

    def is_filled(self, name: str) -> Bools:
        """Which cells of a column hold more than white space."""
        cells = self.column(name)
        return np.asarray(pc.and_not(pc.not_equal(cells, ""), pc.utf8_is_space(cells)))


def blocks(
    records: Iterable[tuple[int, Row]], cells: Callable[[Any], Iterable[str]] = iter
) -> Iterator[list[tuple[int, Row]]]:
    """Group numbered rows into lists that each fit a chunk. `cells` gives a row's cells, to measure it."""
    block, size = [], 0
    for record in records:
        block.append(record)
        size += sum(map(len, cells(record[1])))
        if len(block) >= CHUNK_ROWS or size >= CHUNK_SIZE:
            yield block
            block, size = [], 0
    if block:
        yield block


def strings(cells: Sequence[str]) -> pa.Array:
    """The cells as an Arrow array, with NUL characters dropped and lone surrogates replaced."""
    try:
        return without_nuls(pa.array(cells, pa.string()))
    except UnicodeEncodeError:
        return strings([mend_surrogates(cell) for cell in cells])


def without_nuls(cells: pa.Array) -> pa.Array:
    data = cells.buffers()[2]
    return pc.replace_substring(cells, "\0", "") if data and b"\0" in data.to_pybytes() else cells


def spell(value: object) -> str:
    """A value of any type as the string that a person would have typed: 3.0 is "3", and None is empty."""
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
    """The name of a column that has no heading."""
    return f"column {position}"


def column_names(header: Iterable[str]) -> list[str]:
    """A header's cells as column names: each on one line, none empty, and a repeat numbered as in "Comment (2)"."""
    names: dict[str, str] = {}
    for position, cell in enumerate(header, start=1):
        name = stem = " ".join(mend_surrogates(cell).replace("\0", "").split()) or unnamed(position)
        copies = 1
        while name.casefold() in names:
            copies += 1
            name = f"{stem} ({copies})"
        names[name.casefold()] = name
    return list(names.values())


def repeated_names(header: Sequence[str]) -> dict[str, list[str]]:
    """Map each numbered column to the name that it repeats, as an alias, so "Comment" also means "Comment (2)"."""
    stems = (column_names([cell])[0] if cell.strip() else None for cell in header)
    return {name: [stem] for name, stem in zip(column_names(header), stems, strict=True) if stem and stem != name}
