"""Read a text file that has delimited fields or one text a line, and detect which of the two it is."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from shoal.corpora.files import limits
from shoal.corpora.files.chunk import NUMBER_OR_DATE, Chunk, unnamed
from shoal.corpora.files.columns import TEXT_NAMES, fold
from shoal.corpora.files.decoding import Text
from shoal.corpora.files.header import find_header, header_score, named_columns, shape, table_chunks
from shoal.corpora.notes import Notes
from shoal.corpora.parsing import ENDS_INSIDE_QUOTES, read_records
from shoal.corpora.source import NO_DELIMITER, Source

_DELIMITERS = "\t;,|"
_ONE_COLUMN = "\x1f"  # A delimiter that texts do not hold.
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
_SAMPLE_ROWS = 200


def delimited_chunks(text: Text, source: Source, notes: Notes) -> Iterator[Chunk]:
    """Read a text file as a table, by the delimiter that is given, declared or detected, or as one text a line."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_CHARACTERS))
    name = text.file.name
    is_table = text.file.suffix in _TABLE_SUFFIXES
    declared = re.match(r'"?sep=([^"\n])"?\n', text.sample, re.IGNORECASE)  # Excel's hint.
    delimiter = source.delimiter or (declared[1] if declared else _find_delimiter(text.sample, is_table, source))
    if delimiter == NO_DELIMITER or (delimiter is None and not is_table):
        records = ((number, [line.removesuffix("\n")]) for number, line in enumerate(text.lines(), start=1))
        has_header = source.header or fold(text.sample.strip().partition("\n")[0]) in named_columns(source)
        source = source.model_copy(update={"header": source.header is not False and has_header})
        return table_chunks(records, name, "line", source, notes)

    delimiter = delimiter or _ONE_COLUMN
    if source.delimiter and delimiter not in text.sample:
        notes.remarks.append(
            f"{name} has no {delimiter!r} in its first lines (--delimiter), and is read as one column."
        )
    # Programs that write commas or semicolons quote their cells. Many that write tabs or bars do not.
    may_lack_quotes = delimiter not in ",;" or source.delimiter is not None
    quoted = not may_lack_quotes or _quotes_enclose_cells(text, delimiter)
    spaced = _is_spaced(_rows(text.sample, delimiter))
    rows = read_records(text.lines(), name, delimiter, quoted=quoted, spaced=spaced)
    quotes_protect_delimiter = quoted and any(
        delimiter in cell for row in _rows(text.sample, delimiter) for cell in row
    )
    unquoted = delimiter if may_lack_quotes and not quotes_protect_delimiter else None
    return table_chunks(islice(rows, 1 if declared else 0, None), name, "line", source, notes, unquoted)


def _rows(sample: str, delimiter: str) -> list[list[str]]:
    """The sample's first rows that are not blank, split by this delimiter."""
    plain, spaced = (
        list(islice(filter(lambda row: "".join(row).strip(), reader), _SAMPLE_ROWS))
        for reader in (csv.reader(io.StringIO(sample), delimiter=delimiter, skipinitialspace=s) for s in (False, True))
    )
    # A quote after a space opens a cell only if the spaces are skipped. Put them back, as they are evidence.
    if _is_spaced(plain[:1]) and f'{delimiter} "' in sample:
        return [[row[0], *(f" {cell}" for cell in row[1:])] for row in spaced]
    return plain


def _is_spaced(rows: list[list[str]]) -> bool:
    """Whether nearly every delimiter has a space after it, as a comma in prose does."""
    cells = [cell for row in rows for cell in row[1:] if cell]
    return bool(cells) and sum(cell.startswith(" ") for cell in cells) >= 0.9 * len(cells)


def _find_delimiter(sample: str, is_table: bool, source: Source) -> str | None:
    """The delimiter that cuts most rows into the same number of fields; None if there is one column."""
    named = named_columns(source)
    candidates: dict[str, tuple[bool, bool, float, bool, float, int]] = {}  # each one's evidence, the strongest first
    for delimiter in _DELIMITERS:
        # A project that reads whole lines has "column 1" as its text. Splitting the lines would give it their ids.
        id_led_rows = [] if unnamed(1) in source.text else _id_led_rows(sample, delimiter)
        rows = id_led_rows or _rows(sample, delimiter)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths:
            continue
        width = widths.most_common(1)[0][0]
        index = find_header(rows, source.model_copy(update={"header": None}))
        header = rows[index] if index is not None else []
        score = header_score(header, rows[(index or 0) + 1 :], named) if len(header) > 1 else 0
        has_header = score >= 1
        table = rows[index if has_header else 0 :]
        spaced = _is_spaced(rows)
        share = sum(len(row) == width for row in table) / len(table)
        if not is_table:
            is_plausible = share >= 0.9 and (has_header or (delimiter == "\t" and any(row[0] for row in rows)))
            is_plausible |= bool(id_led_rows) and not spaced
        elif has_header:
            is_plausible = share > 0.5 or (index == 0 and not spaced)
        elif len(rows[0]) == 1 and fold(rows[0][0]) in TEXT_NAMES | named:
            is_plausible = False
        else:  # Commas with a space after them are punctuation.
            is_plausible = share >= 0.5 and not (spaced and delimiter != "\t" and (share < 1 or width == 2))
        if is_plausible:
            candidates[delimiter] = (
                has_header and not spaced,
                bool(id_led_rows) and not spaced,
                share,
                not spaced,
                score,
                width,
            )
    return max(candidates, key=lambda delimiter: candidates[delimiter], default=None)


def _id_led_rows(sample: str, delimiter: str) -> list[list[str]]:
    """The first lines, split with no regard to quotes, if each starts with an id or a date and a bar or a semicolon."""
    rows = [line.split(delimiter) for line in sample.split("\n", _SAMPLE_ROWS)[:_SAMPLE_ROWS] if line.strip()]
    starts_alike = all(len(row) > 1 and "\t" not in row[0] and NUMBER_OR_DATE.fullmatch(row[0]) for row in rows)
    return rows if delimiter in "|;" and len(rows) > 2 and starts_alike else []


def _quotes_enclose_cells(text: Text, delimiter: str) -> bool:
    """Whether the file's quotes follow CSV's rules, and are not just part of its texts.

    A quote that is part of a text, and starts a cell, either breaks those rules or swallows whole rows.
    """
    lines: list[str] = []  # Of the record that is being read.

    def recorded_lines() -> Iterator[str]:
        for line in text.lines():
            lines.append(line)
            yield line

    def swallows_rows() -> bool:
        """Whether the record spans several lines that each start with an id or a date, and so are really rows."""
        starts = [line.partition(delimiter)[0] for line in lines if delimiter in line]
        is_alike = len(starts) == len(lines) > 1 and len(set(map(shape, starts))) == 1
        return is_alike and NUMBER_OR_DATE.fullmatch(starts[0]) is not None

    is_spaced = _is_spaced(_rows(text.sample, delimiter))
    try:
        for _ in csv.reader(recorded_lines(), delimiter=delimiter, skipinitialspace=is_spaced, strict=True):
            if len(lines) > 1 and swallows_rows():
                return False
            lines.clear()
    except csv.Error as error:
        # A file that ends inside quotes may have been cut short, which the reader reports.
        return str(error) == ENDS_INSIDE_QUOTES and not swallows_rows()
    return True
