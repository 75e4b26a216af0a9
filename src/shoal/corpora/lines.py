"""Opening and decoding files, with errors that name the place."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from shoal.errors import ShoalError

IF_CUT_SHORT = "If the file was cut short, get it again."


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise ShoalError(f"{path} cannot be read: {error.strerror or error}.") from None


def read_lines(path: Path) -> Iterator[str]:
    with opened(path) as file:
        yield from decode_lines(file, str(path))


def decode_lines(lines: Iterable[bytes], name: str) -> Iterator[str]:
    """Decode UTF-8 a line at a time, so that a fault has a line number. Line ends stay; a BOM goes."""
    for number, raw in enumerate(lines, start=1):
        try:
            line = raw.decode("utf-8-sig" if number == 1 else "utf-8")
        except UnicodeDecodeError as error:
            raise _not_utf8(name, number, error.object[error.start]) from None
        if "\0" in line:  # UTF-16 without a BOM decodes without complaint.
            raise _not_utf8(name, number, 0)
        yield line


def parse_json(text: str, name: str, first_line: int, decode: Callable[[str], Any] = json.loads) -> Any:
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
    """A tweet cut in the middle of an emoji leaves half a surrogate pair, which UTF-8 cannot hold."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _not_utf8(name: str, number: int, byte: int) -> ShoalError:
    return ShoalError(
        f"{name}, line {number}: not UTF-8 text (byte 0x{byte:02x}). Save the file as UTF-8. {IF_CUT_SHORT}"
    )
