"""CSV and TSV files with a header."""

import csv
from collections.abc import Iterable, Iterator, Sequence

from shoal.corpora.lines import IF_CUT_SHORT
from shoal.corpora.notes import Notes
from shoal.errors import ShoalError, did_you_mean

ENDS_INSIDE_QUOTES = "unexpected end of data"  # As the csv module says it.


def read_delimited(
    lines: Iterable[str], name: str, required: Sequence[str], notes: Notes, delimiter: str = ","
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each record by column, with the line on which it starts."""
    records = read_records(lines, name, delimiter)
    _, header = next(records, (1, []))
    header = [column.strip() for column in header]
    for column in required:
        if column not in header:
            raise ShoalError(
                f'{name}, line 1: there is no column "{column}".{did_you_mean(column, header)} '
                f"Its columns: {', '.join(header) or 'none'}."
            )
    for line, fields in records:
        if not fields:
            notes.skipped["blank line"] += 1
        elif len(fields) != len(header):
            raise ShoalError(
                f"{name}, line {line}: {len(fields)} fields, but the header has {len(header)}. {IF_CUT_SHORT}"
            )
        else:
            yield line, dict(zip(header, fields, strict=True))


def read_records(
    lines: Iterable[str], name: str, delimiter: str, *, quoted: bool = True, spaced: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Yield each record's fields, with the line on which it starts."""
    reader = csv.reader(
        lines, delimiter=delimiter, quotechar='"' if quoted else None, skipinitialspace=spaced, strict=True
    )
    line = 1
    try:
        for fields in reader:
            yield line, fields
            line = reader.line_num + 1
    except csv.Error as error:
        cause = "a quote is never closed" if str(error) == ENDS_INSIDE_QUOTES else error
        raise ShoalError(
            f"{name}, line {line}: the record is malformed ({cause}). A cell that opens with a quote must end with "
            f"one, and have any others doubled. {IF_CUT_SHORT}"
        ) from None
