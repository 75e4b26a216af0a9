"""Find the header and the footer in the rows of a delimited file or a sheet, and cut the rest into chunks."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from sys import maxsize

import pyarrow.compute as pc

from shoal.corpora.files.chunk import BLANK, NUMBER_OR_DATE, Chunk, Rows, blocks, column_names, repeated_names, strings
from shoal.corpora.files.columns import TEXT_NAMES, count_words, fold
from shoal.corpora.files.options import with_questions
from shoal.corpora.files.surveys import Header, survey_header
from shoal.corpora.notes import Notes
from shoal.corpora.parsing import IF_CUT_SHORT
from shoal.corpora.source import Source
from shoal.errors import ShoalError

Record = tuple[int, list[str]]  # The line or row on which it starts, and its cells.

_SAMPLE_ROWS = 200  # read ahead, to judge the header by
_HEADER_SEARCH_ROWS = 30  # The header must be among the first so many rows.
_MAX_FOOTER_ROWS = 20
_MIN_ROWS_BEFORE_FOOTER = 3
_TOTAL = re.compile(r"(?i)\s*(grand )?totals?:?\s*")
_USUAL_NAMES = TEXT_NAMES | {"id", "key", "label", "category", "class", "date", "time", "created", "name", "status"}


def table_chunks(
    records: Iterator[Record], name: str, unit: str, source: Source, notes: Notes, unquoted: str | None = None
) -> Iterator[Chunk]:
    """Turn a table's rows into chunks named by its header, without any title, footer or blank rows.

    Give the delimiter as `unquoted` if a text may hold it without quotes. Spare fields can then rejoin the last column.
    """
    for first in records:
        if not _is_blank(first[1]):
            break
        notes.skipped[BLANK] += 1
    else:
        return
    head = [first, *islice(records, _SAMPLE_ROWS)]
    rows = [cells for _, cells in head]
    index, header = _whole_header(rows, source)
    if not header.height:
        if source.header is None:
            notes.remarks.append(f"{name} seems to have no header. If {unit} {first[0]} is one, give --header.")
    elif index:
        notes.skipped["above the header"] += index
        notes.remarks.append(f"The header of {name} is on {unit} {head[index][0]}; what is above it was not read.")
    if header.height > 1:
        notes.remarks.append(f"The header of {name} has {header.height} rows, as a survey tool writes it.")
    start = index + header.height
    place = f"{name}, {unit}"
    records = _without_footer(chain(head[start:], records), place, notes)
    width = len(header.titles)
    if unquoted and _ends_in_prose(rows[start:], width):
        records = _rejoined(records, width, unquoted, place, notes)

    names = column_names(header.titles)
    aliases = repeated_names(header.titles)
    for column, others in zip(names, header.aliases, strict=False):
        aliases[column] = [other for other in (*aliases.get(column, ()), *others) if other != column]
    with_options = with_questions(aliases, names)
    for block in blocks(_padded_rows(records, header.titles, rows[index:start], place, notes)):
        numbers, cells = zip(*block, strict=True)
        columns = dict(zip(names, map(strings, zip(*cells, strict=True)), strict=True))
        # Separators at the end of every line make columns with no name and nothing in them.
        for column, title in reversed(list(zip(names, header.titles, strict=True))[1:]):
            if title.strip() or pc.max(pc.binary_length(columns[column])).as_py():
                break
            del columns[column]
        yield Chunk(name, columns, unit, numbers, with_options)


def _whole_header(rows: Rows, source: Source) -> tuple[int, Header]:
    """The index of the header's first row, and the header. Its height is 0 if the table has none."""
    index = find_header(rows, source)
    if source.header is not False:
        # On its own, any row of a survey's header can look the most like one.
        filled = [row_index for row_index, cells in enumerate(rows) if not _is_blank(cells)]
        for start in [row_index for row_index in filled if row_index <= (index or 0)][-3:]:
            indices = filled[filled.index(start) :]
            if header := survey_header([rows[row_index] for row_index in indices]):
                return start, header._replace(height=indices[header.height - 1] - start + 1)
    if index is not None:
        return index, Header(1, rows[index])
    lengths = Counter(len(cells) for cells in rows if not _is_blank(cells))
    width = max(lengths, key=lambda length: (lengths[length], length))
    if source.delimiter and 1 < min(lengths) < width and _ends_in_prose(rows, min(lengths)):
        width = min(lengths)  # Most of the texts hold the delimiter.
    return 0, Header(0, [""] * width)


def _ends_in_prose(rows: Rows, width: int) -> bool:
    """Whether the last column is the only one with sentences, and so the only one that a stray delimiter can be in."""
    complete_rows = [row for row in rows if len(row) == width]
    *others, last = [
        2 * sum(_is_prose(row[column]) for row in complete_rows) > len(complete_rows) for column in range(width)
    ]
    return last and not any(others)


def _is_prose(cell: str) -> bool:
    """Whether a cell has three words or more. One with a time of day needs five, since a date can have three."""
    return count_words(cell) >= (5 if re.search(r"\d:\d\d", cell) else 3)


def _rejoined(records: Iterator[Record], width: int, delimiter: str, place: str, notes: Notes) -> Iterator[Record]:
    """Join each row's spare fields back into its last column, and report how many rows had some."""
    first = count = 0
    for number, cells in records:
        if len(cells) > width and not _is_blank(cells[width:]):
            first, count = first or number, count + 1
            cells = [*cells[: width - 1], delimiter.join(cells[width - 1 :])]
        yield number, cells
    if count:
        notes.remarks.append(
            f"{place} {first}: the first of {count:,} rows with too many fields. "
            "What was left over was kept as part of the last column."
        )


def _without_footer(records: Iterator[Record], place: str, notes: Notes) -> Iterator[Record]:
    """Drop a table's footer, and report it.

    A footer comes last, after a blank row, and each of its rows has fewer cells filled than any of the table's. A last
    row of totals needs no blank row.
    """
    pending = list[Record]()  # rows that are a footer unless a row of the table follows
    fewest_filled = maxsize
    body_rows = 0
    for record in records:
        filled = len(record[1]) - record[1].count("")
        may_be_footer = (
            0 < len(pending) < _MAX_FOOTER_ROWS and filled < fewest_filled and body_rows >= _MIN_ROWS_BEFORE_FOOTER
        )
        may_be_footer |= filled > 1 and bool(_TOTAL.fullmatch(record[1][0])) and not any(map(_is_prose, record[1]))
        pending.append(record)
        if not may_be_footer and not _is_blank(record[1]):
            yield from pending
            pending = []
            fewest_filled = min(fewest_filled, filled)
            body_rows += 1
    if footer := [number for number, cells in pending if not _is_blank(cells)]:
        notes.skipped["below the table"] += len(footer)
        notes.remarks.append(f"{place} {footer[0]} starts a footer, which was not read.")
    yield from (record for record in pending if _is_blank(record[1]))


def _is_blank(cells: Sequence[str]) -> bool:
    return not "".join(cells).strip()


def _padded_rows(
    records: Iterator[Record], header: Sequence[str], header_rows: Rows, place: str, notes: Notes
) -> Iterator[Record]:
    """Give each row as many cells as the header, and skip blank rows and repeats of the header.

    Some programs leave out the empty cells at a row's end. But if only the last row has so few, the file was probably
    cut short, which is an error.
    """
    width = len(header)
    needed = max((position for position, title in enumerate(header, start=1) if title.strip()), default=width)
    short_rows: Counter[int] = Counter()  # By their number of fields.
    first_short = last_number = 0
    last_fields = width
    for number, cells in records:
        if _is_blank(cells):
            notes.skipped[BLANK] += 1
            continue
        if cells in header_rows:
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


def find_header(rows: Rows, source: Source) -> int | None:
    """The header's index in `rows`, or None if there is none. The first row must not be blank."""
    if source.header is False:
        return None
    named = named_columns(source)
    fullest = max(map(_count_filled, rows))
    scores: dict[int, float] = {}
    widest = 0
    for index, row in enumerate(rows[:_HEADER_SEARCH_ROWS]):
        filled = _count_filled(row)
        opens_a_table = filled > widest or not _count_filled(rows[index - 1]) or not named.isdisjoint(map(fold, row))
        # A column of row numbers often has no name.
        if filled and opens_a_table and 2 * (filled + (not row[0].strip())) > fullest:
            scores[index] = header_score(row, rows[index + 1 :], named)
        widest = max(widest, filled)
    scores = scores or {0: header_score(rows[0], rows[1:], named)}
    first, best = min(scores), max(scores, key=lambda index: (scores[index], _count_filled(rows[index])))
    if scores[best] >= 1:
        return best
    # With no evidence either way, a table has a header and a list does not.
    return first if source.header or scores[first] > 0 or (scores[first] == 0 and fullest > 1) else None


def named_columns(source: Source) -> set[str]:
    """The folded names that the settings give for the text, id, label and time columns. Positions are left out."""
    given = (*source.text, source.id, source.label, source.time)
    return {fold(name) for name in given if name and not name.strip().isdecimal()}


def header_score(row: Sequence[str], below: Rows, named: set[str]) -> float:
    """How much a row looks like a header: above zero if its cells are unlike those below, and below zero if alike."""
    below = [other for other in below if other != row]
    return sum(
        _cell_score(cell.strip(), [other[i].strip() for other in below if i < len(other) and other[i].strip()], named)
        for i, cell in enumerate(row)
        if cell.strip()
    )


def _count_filled(row: Sequence[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def _cell_score(cell: str, below: list[str], named: set[str]) -> float:
    """One cell's evidence for being the heading of the cells below it. A negative score is evidence against."""
    if fold(cell) in named:
        return 3
    if cell in below or NUMBER_OR_DATE.fullmatch(cell):
        return -1
    if fold(cell) in _USUAL_NAMES:
        return 2
    if not below:
        return 0
    if 2 * sum(count_words(value) >= 3 for value in below) > len(below):
        if cell.endswith(("?", ":")):  # A survey's question, unless the texts are questions too.
            return 0.5 if 5 * sum(value.endswith(cell[-1]) for value in below) < len(below) else -0.5
        return 0.5 if count_words(cell) < 3 and cell[-1] not in ".!" else -0.5
    if all(re.search(r"\d", value) for value in below):
        return -1 if shape(cell) in map(shape, below) else 1
    return 0.5 if 2 * len(set(below)) <= len(below) else 0


def shape(cell: str) -> str:
    """A cell's pattern, with "a" for each run of letters and "9" for each run of digits: "AB-123" gives "a-9"."""
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "9", cell))
