"""Parse lines, CSV records and JSON values, with errors that name the file and the line."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from shoal.corpora.notes import Notes
from shoal.errors import ShoalError, did_you_mean

IF_CUT_SHORT = "If the file was cut short, get it again."
ENDS_INSIDE_QUOTES = "unexpected end of data"  # The csv module's message for a quote that is never closed.


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """Open a file for reading bytes. A failure to open or read it becomes a ShoalError."""
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise ShoalError(f"{path} cannot be read: {error.strerror or error}.") from None


def read_lines(path: Path) -> Iterator[str]:
    with opened(path) as file:
        yield from decode_lines(file, str(path))


def decode_lines(lines: Iterable[bytes], name: str) -> Iterator[str]:
    """Decode UTF-8 a line at a time, so that an error has a line number. Line ends are kept, and a BOM is dropped."""
    for number, raw in enumerate(lines, start=1):
        try:
            line = raw.decode("utf-8-sig" if number == 1 else "utf-8")
        except UnicodeDecodeError as error:
            raise _not_utf8(name, number, error.object[error.start]) from None
        if "\0" in line:  # UTF-16 without a BOM decodes without complaint.
            raise _not_utf8(name, number, 0)
        yield line


def parse_json(text: str, name: str, first_line: int, decode: Callable[[str], Any] = json.loads) -> Any:
    """Parse JSON that starts at `first_line` of a file, so that an error can give the line in that file."""
    try:
        return decode(text.rstrip())
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise ShoalError(
            f"{name}, line {line}: not valid JSON ({error.msg}: column {error.colno}). {IF_CUT_SHORT}"
        ) from None
    except RecursionError:
        raise ShoalError(f"{name}, line {first_line}: the JSON is nested too deeply. Give flat records.") from None


def mend_surrogates(text: str) -> str:
    """Replace each lone surrogate, which UTF-8 cannot hold. A tweet cut in the middle of an emoji leaves one."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _not_utf8(name: str, number: int, byte: int) -> ShoalError:
    return ShoalError(
        f"{name}, line {number}: not UTF-8 text (byte 0x{byte:02x}). Save the file as UTF-8. {IF_CUT_SHORT}"
    )


def read_delimited(
    lines: Iterable[str], name: str, required: Sequence[str], notes: Notes, delimiter: str = ","
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each record below the header as its first line's number and its cells by column."""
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
    """Yield each CSV record as its first line's number and its fields. `spaced` skips spaces after a delimiter."""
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
