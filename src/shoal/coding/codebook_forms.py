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
    """The entries of a REFI-QDA codebook. A code that has codes inside it is their theme."""

    def within(parent: ElementTree.Element, theme: str) -> Iterator[Entry]:
        for code in parent.iterfind("{*}Code"):
            name = code.get("name", "")
            if code.find("{*}Code") is not None:
                yield from within(code, name)
            else:
                entry = {"name": name, "theme": theme, "description": code.findtext("{*}Description", "")}
                of_theme = f' of "{theme}"' if theme else ""
                yield f'{path}, code "{name}"{of_theme}', entry

    try:
        lists = ElementTree.parse(path).findall(".//{*}Codes")
    except ElementTree.ParseError as error:
        raise ShoalError(f"{path} is not a whole REFI-QDA codebook ({error}). Export it again.") from None
    return (entry for codes in lists for entry in within(codes, ""))


def entry_of_line(line: str) -> dict[str, str]:
    """The entry for one line of a plain list."""
    number, name = _LISTED.findall(line.strip())[0]
    return {"name": name} | ({"formerly": number} if number else {})


def with_distinct_names(entries: Iterable[Entry]) -> list[Entry]:
    """Give the entries names that tell them apart.

    If all the names are numbers, the descriptions become the names. A name under two themes gets its theme before it.
    """
    entries = list(entries)
    if all(_NUMBER.fullmatch(str(entry.get("name"))) and entry.get("description") for _, entry in entries):
        entries = [
            (where, {**entry, "name": entry["description"], "description": "", "formerly": entry["name"]})
            for where, entry in entries
        ]
    uses = Counter(code_key(str(entry.get("name"))) for _, entry in entries)
    if max(uses.values(), default=0) > 1:  # A code frame may name each theme only on its first row.
        theme = ""
        for number, (where, entry) in enumerate(entries):
            theme = entry.get("theme") or theme
            entries[number] = where, {**entry, "theme": theme}
    return [
        (where, {**entry, "name": f"{entry['theme']}: {entry['name']}"})
        if entry.get("theme") and entry.get("name") and uses[code_key(str(entry["name"]))] > 1
        else (where, entry)
        for where, entry in entries
    ]
