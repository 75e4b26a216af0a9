"""Questions with several answers, whether those share a cell or have a column each."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise

from shoal.corpora.files.chunk import Aliases

SEPARATORS = (";", "|", "\n", ",")
YES, NO = ("1", "1.0", "x", "true", "yes", "y"), ("0", "0.0", "false", "no", "n")
TICKED = (*YES, "checked", "selected", "mentioned", "quoted")
UNTICKED = ("", *NO, "unchecked", "not selected", "not mentioned", "not quoted")
MIXED = 0.7  # of the parts of cells must also occur in another position, for the cells to be lists
# As in "Areas - Pool", "Areas [Pool]", "Areas: Pool", "Areas/Pool" and "Areas (choice=Pool)".
_OPTION_HEADING = re.compile(r"(.+?)(?: - |: |/| ?\[| \(choice=)(.+?)[\])]?")


def split_answers(cells: Collection[str]) -> dict[str, list[str]] | None:
    """The answers that each of these distinct cells lists, or None if they are no lists.

    An answer turns up alone, first or later. "Leeds, UK" and "Yes, definitely" keep each part in one position.
    """
    for separator in (one for one in SEPARATORS if any(one in cell for cell in cells)):
        lists = {cell: [part for one in cell.split(separator) if (part := one.strip())] for cell in cells}
        lists = _rejoined(lists) if separator == "," else lists
        folded = [[part.casefold() for part in own] for own in lists.values()]
        positions = {(part, place if len(own) > 1 else -1) for own in folded for place, part in enumerate(own)}
        movable = {part for part, count in Counter(part for part, _ in positions).items() if count > 1}
        listed = [part for own in folded if len(own) > 1 for part in own]
        is_closed = all(cell.rstrip().endswith(";") for cell in cells if cell.strip())  # as by Microsoft Forms
        if is_closed or (listed and len(movable) > 1 and sum(map(movable.__contains__, listed)) >= MIXED * len(listed)):
            return lists
    return None


def _rejoined(lists: dict[str, list[str]]) -> dict[str, list[str]]:
    """Parts that only ever come together are one answer with a comma, as in "Ear, nose and throat"."""
    parts = Counter(part for own in lists.values() for part in own)
    pairs = Counter(pair for own in lists.values() for pair in pairwise(own))
    follows = {second for (first, second), count in pairs.items() if parts[first] == count == parts[second]}

    def joined(own: list[str]) -> list[str]:
        answers = list[str]()
        for part in own:
            answers.append(f"{answers.pop()}, {part}" if part in follows else part)
        return answers

    return {cell: joined(own) for cell, own in lists.items()}


def questions_of(headings: Sequence[str]) -> dict[str, str]:
    """The question of each column that is one of its several options. Kobo also has a column for the whole answer."""
    found = {heading: match[1].strip() for heading in headings if (match := _OPTION_HEADING.fullmatch(heading))}
    shared = Counter(found.values())
    return {
        heading: one
        for heading, one in found.items()
        if shared[one] > 1
        and (one not in headings or heading.startswith(f"{one}/"))
        and not heading.endswith(" - Text")
    }


def with_questions(aliases: Aliases, headings: Sequence[str]) -> Aliases:
    """Each option's column also answers to its question."""
    asked = questions_of(headings).items()
    return {**aliases, **{heading: list(dict.fromkeys([*aliases.get(heading, ()), one])) for heading, one in asked}}


def option_of(heading: str, cells: Iterable[str]) -> str | None:
    """The option that a column stands for, if it only says who chose that. People write their own under "Other"."""
    filled = {cell.strip().casefold() for cell in cells} - set(UNTICKED)
    if not (match := _OPTION_HEADING.fullmatch(heading)):
        return None
    option = match[2].removeprefix("Selected Choice - ")
    option += ")" * (option.count("(") > option.count(")"))
    is_named = len(filled) == 1 and (option.casefold() in filled or min(filled).isdecimal())
    return option if is_named or filled <= set(TICKED) or re.match(r"(?i)other\b", option) else None


def is_ticked(cell: str, option: str) -> bool:
    """Of a column that stands for this option, which may itself be called "No"."""
    return cell.strip().casefold() not in set(UNTICKED) - {option.casefold()}
