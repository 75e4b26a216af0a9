"""Codebooks as other tools save them: REFI-QDA's XML, plain lists, numbered codes, and one name under two themes."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree import ElementTree

from shoal.coding.codebook import Entry, code_key
from shoal.errors import ShoalError

# A bullet, or a code's number, before its name.
_LISTED = re.compile(r"(?:[-*•]\s+|(\d+(?:\.\d+)*)(?:[.)]\s+|\s*[=\t]\s*|\s+[-–]\s+|(?<=\.\d)\s+))?(.*)", re.DOTALL)
_NUMBER = re.compile(r"-?\d+(\.\d+)*")


def from_refi(path: Path) -> Iterator[Entry]:
    """A code that has codes inside it is their theme."""

    def within(parent: ElementTree.Element, theme: str) -> Iterator[Entry]:
        for code in parent.iterfind("{*}Code"):
            name = code.get("name", "")
            if code.find("{*}Code") is not None:
                yield from within(code, name)
            else:
                entry = {"name": name, "theme": theme, "description": code.findtext("{*}Description", "")}
                yield f'{path}, code "{name}"' + f' of "{theme}"' * bool(theme), entry

    try:
        lists = ElementTree.parse(path).findall(".//{*}Codes")
    except ElementTree.ParseError as error:
        raise ShoalError(f"{path} is not a whole REFI-QDA codebook ({error}). Export it again.") from None
    return (entry for codes in lists for entry in within(codes, ""))


def listed(line: str) -> dict[str, str]:
    """The entry for one line of a plain list."""
    number, name = _LISTED.findall(line.strip())[0]
    return {"name": name} | ({"formerly": number} if number else {})


def named_apart(entries: Iterable[Entry]) -> list[Entry]:
    """Codes whose names are all numbers go by their descriptions. A name that two themes share gets its theme too."""
    entries = list(entries)
    if all(_NUMBER.fullmatch(str(one.get("name"))) and one.get("description") for _, one in entries):
        entries = [
            (place, {**one, "name": one["description"], "description": "", "formerly": one["name"]})
            for place, one in entries
        ]
    uses = Counter(code_key(str(one.get("name"))) for _, one in entries)
    if max(uses.values(), default=0) > 1:  # A code frame may name each theme only on its first row.
        theme = ""
        for number, (place, one) in enumerate(entries):
            entries[number] = place, {**one, "theme": (theme := one.get("theme") or theme)}
    return [
        (place, {**one, "name": f"{one['theme']}: {one['name']}"})
        if one.get("theme") and one.get("name") and uses[code_key(str(one["name"]))] > 1
        else (place, one)
        for place, one in entries
    ]
