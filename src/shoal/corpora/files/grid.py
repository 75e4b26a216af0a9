"""Rows of cells, from a delimited file or a sheet, as chunks with named columns."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

import pyarrow.compute as pc

from shoal.corpora.files.chunk import BLANK, CHUNK_ROWS, Chunk, column_names, strings
from shoal.corpora.files.header import find_header
from shoal.corpora.lines import IF_CUT_SHORT
from shoal.corpora.notes import Notes
from shoal.corpora.source import Source
from shoal.errors import ShoalError

Record = tuple[int, list[str]]  # The line or row on which it starts, and its cells.

_HEAD_ROWS = 200


def grid_chunks(records: Iterator[Record], name: str, unit: str, source: Source, notes: Notes) -> Iterator[Chunk]:
    for first in records:
        if not _is_blank(first[1]):
            break
        notes.skipped[BLANK] += 1
    else:
        return
    head = [first, *islice(records, _HEAD_ROWS)]
    index = find_header([cells for _, cells in head], source)
    if index is None:
        lengths = Counter(len(cells) for _, cells in head if not _is_blank(cells))
        header = [""] * max(lengths, key=lambda length: (lengths[length], length))
        if source.header is None:
            notes.remarks.append(f"{name} seems to have no header. If {unit} {first[0]} is one, give --header.")
    else:
        number, header = head[index]
        if index:
            notes.skipped["above the header"] += index
            notes.remarks.append(f"The header of {name} is on {unit} {number}; what is above it was not read.")
        head = head[index + 1 :]

    names = column_names(header)
    rows = _even_rows(chain(head, records), header, f"{name}, {unit}", notes)
    while block := list(islice(rows, CHUNK_ROWS)):
        numbers, cells = zip(*block, strict=True)
        columns = dict(zip(names, map(strings, zip(*cells, strict=True)), strict=True))
        # Separators at the end of every line make columns with no name and nothing in them.
        for column, title in reversed(list(zip(names, header, strict=True))[1:]):
            if title.strip() or pc.max(pc.binary_length(columns[column])).as_py():
                break
            del columns[column]
        yield Chunk(name, columns, unit, numbers)


def _is_blank(cells: list[str]) -> bool:
    return not "".join(cells).strip()


def _even_rows(records: Iterator[Record], header: list[str], place: str, notes: Notes) -> Iterator[Record]:
    """Give each row as many cells as the header. Some programs leave out the empty ones at a row's end."""
    width = len(header)
    needed = max((position for position, title in enumerate(header, start=1) if title.strip()), default=width)
    short_rows: Counter[int] = Counter()  # By their number of fields.
    first_short, last_number, last_fields = 0, 0, width
    for number, cells in records:
        if _is_blank(cells):
            notes.skipped[BLANK] += 1
            continue
        if cells == header:
            notes.skipped["repeats the header"] += 1
            continue
        last_number, last_fields = number, len(cells)
        if len(cells) < needed:
            short_rows[len(cells)] += 1
            first_short = first_short or number
        if len(cells) != width:
            if not _is_blank(cells[width:]):
                raise ShoalError(
                    f"{place} {number}: {len(cells)} fields, but the table has {width} columns. "
                    "Put double quotes around any cell that holds the separator."
                )
            cells = (cells + [""] * width)[:width]
        yield number, cells
    if short_rows[last_fields] == 1:
        raise ShoalError(
            f"{place} {last_number}: the last row has {last_fields} of {needed} fields. {IF_CUT_SHORT} "
            "If that row is a footer, remove it."
        )
    if short_rows:
        notes.remarks.append(
            f"{place} {first_short}: the first of {short_rows.total():,} rows with too few fields. "
            "Their last columns were left empty."
        )
