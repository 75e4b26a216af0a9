"""Read and write text and JSON files, check their format versions, and make cells safe for a CSV file."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from shoal.atomic import replacing
from shoal.errors import ShoalError

FORMAT = 1
HASH_LENGTH = 6

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
# Where the separator is a semicolon, a spreadsheet starts a cell after each one, and after each line, despite quotes.
INNER_FORMULA = re.compile(r'[;\t\r\n](?=[ "]*(?:[=＝]|[+\-@＋－＠](?:[\d.]+[-+*/^]|[^;\t\r\n]{0,200}(?:\w\(|\|))))')
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")


def check_format(found: object, place: object, newest: int = FORMAT) -> None:
    """Raise an error if a file's format version is missing, or newer than this Shoal reads."""
    if not str(found).isdecimal():
        raise ShoalError(f"{place} was not written by Shoal: it has no format version.")
    if int(str(found)) > newest:
        raise ShoalError(f"{place} has format {found}, and this Shoal reads up to {newest}. Upgrade Shoal.")


@contextmanager
def reading(place: object, *faults: type[Exception]) -> Iterator[None]:
    """Turn a missing or damaged file into an error that names it."""
    damage: tuple[type[Exception], ...] = (OSError, ValueError, *faults)
    try:
        yield
    except ShoalError:
        raise
    except FileNotFoundError:
        raise ShoalError(f"{place} does not exist. Run the command that makes it.") from None
    except damage as error:
        raise ShoalError(f"{place} is damaged ({error}). Restore it, or make it again.") from None


def write_text(text: str, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_json(content: Mapping[str, Any], path: Path) -> None:
    """Write a JSON object atomically, with the format version added."""
    write_text(json.dumps({"format": FORMAT, **content}, indent=2, allow_nan=False) + "\n", path)


def read_json(path: Path) -> dict[str, Any]:
    """Read what `write_json` wrote. The format version is checked and removed."""
    with reading(path, TypeError):
        content = dict(json.loads(path.read_bytes()))
    check_format(content.pop("format", None), path)
    return content


def as_text(cell: str | None) -> str:
    """Escape a CSV cell, with an apostrophe before any part that a spreadsheet would run as a formula."""
    cell = INNER_FORMULA.sub(r"\g<0>'", cell or "")
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def short_hash(parts: Iterable[str]) -> str:
    """A short hexadecimal digest of some strings. Users' files hold these digests, so the rule must never change."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part.encode())
    return digest.hexdigest()[:HASH_LENGTH]
