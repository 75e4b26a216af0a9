"""Text with separated fields, or with one text a line, and how to tell which."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from shoal.corpora.files import limits
from shoal.corpora.files.chunk import Chunk
from shoal.corpora.files.columns import TEXT_NAMES, fold
from shoal.corpora.files.decoding import Text
from shoal.corpora.files.header import find_header, header_score, named_columns, table_chunks
from shoal.corpora.notes import Notes
from shoal.corpora.parsing import ENDS_INSIDE_QUOTES, read_records
from shoal.corpora.source import Source

_DELIMITERS = "\t;,|"
_ONE_COLUMN = "\x1f"  # A delimiter that texts do not hold.
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
_SAMPLE_ROWS = 200


def delimited_chunks(text: Text, source: Source, notes: Notes) -> Iterator[Chunk]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_CHARACTERS))
    name, is_table = text.file.name, text.file.suffix in _TABLE_SUFFIXES
    declared = re.match(r'"?sep=([^"\n])"?\n', text.sample, re.IGNORECASE)  # Excel's hint.
    delimiter = declared[1] if declared else _find_delimiter(text.sample, is_table, source)
    if delimiter is None and not is_table:
        records = ((number, [line.removesuffix("\n")]) for number, line in enumerate(text.lines(), start=1))
        has_header = source.header or fold(text.sample.strip().partition("\n")[0]) in named_columns(source)
        source = source.model_copy(update={"header": source.header is not False and has_header})
        return table_chunks(records, name, "line", source, notes)

    delimiter = delimiter or _ONE_COLUMN
    quoted = delimiter not in ("\t", _ONE_COLUMN) or _quotes_enclose_cells(text, delimiter)
    spaced = _is_spaced(_rows(text.sample, delimiter))
    rows = read_records(text.lines(), name, delimiter, quoted=quoted, spaced=spaced)
    return table_chunks(islice(rows, 1 if declared else 0, None), name, "line", source, notes)


def _rows(sample: str, delimiter: str) -> list[list[str]]:
    """The first rows that are not blank."""
    plain, spaced = (
        list(islice(filter(lambda row: "".join(row).strip(), reader), _SAMPLE_ROWS))
        for reader in (csv.reader(io.StringIO(sample), delimiter=delimiter, skipinitialspace=s) for s in (False, True))
    )
    # A quote after a space opens a cell only if the spaces are skipped. Put them back, as they are evidence.
    if _is_spaced(plain[:1]) and f'{delimiter} "' in sample:
        return [[row[0], *(f" {cell}" for cell in row[1:])] for row in spaced]
    return plain


def _is_spaced(rows: list[list[str]]) -> bool:
    cells = [cell for row in rows for cell in row[1:] if cell]
    return bool(cells) and sum(cell.startswith(" ") for cell in cells) >= 0.9 * len(cells)


def _find_delimiter(sample: str, is_table: bool, source: Source) -> str | None:
    """The delimiter that cuts most rows into the same number of fields; None if there is one column."""
    named = named_columns(source)
    fits: dict[str, tuple[bool, float, bool, int]] = {}
    for delimiter in _DELIMITERS:
        rows = _rows(sample, delimiter)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths:
            continue
        width, count = widths.most_common(1)[0]
        index = find_header(rows, source.model_copy(update={"header": None}))
        header = rows[index] if index is not None else []
        headed = len(header) > 1 and header_score(header, rows[(index or 0) + 1 :], named) >= 1
        share, spaced = count / len(rows[index if headed else 0 :]), _is_spaced(rows)
        if not is_table:
            is_fit = share >= 0.9 and (headed or (delimiter == "\t" and any(row[0] for row in rows)))
        elif headed:
            is_fit = share > 0.5 or (index == 0 and not spaced)
        elif len(rows[0]) == 1 and fold(rows[0][0]) in TEXT_NAMES | named:
            is_fit = False
        else:  # Commas with a space after them are punctuation.
            is_fit = share >= 0.5 and not (spaced and delimiter != "\t" and (share < 1 or width == 2))
        if is_fit:
            fits[delimiter] = (headed and not spaced, share, not spaced, width)
    return max(fits, key=lambda delimiter: fits[delimiter], default=None)


def _quotes_enclose_cells(text: Text, delimiter: str) -> bool:
    """Many programs write tabs without quoting, so that a quote is part of the text."""
    try:
        for _ in csv.reader(text.lines(), delimiter=delimiter, strict=True):
            pass
    except csv.Error as error:
        return str(error) == ENDS_INSIDE_QUOTES  # That file may have been cut short, which the reader reports.
    return True
