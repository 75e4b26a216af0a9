"""Questions with several answers, whether those share a cell or have a column each."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

SEPARATORS = (";", "|", "\n", ",")
TICKED = ("1", "1.0", "x", "true", "yes", "y", "checked", "selected")
UNTICKED = ("", "0", "0.0", "false", "no", "n", "unchecked", "not selected")
MIXED = 0.7  # of the parts of cells must also occur in another position, for the cells to be lists
# As in "Areas - Pool", "Areas [Pool]", "Areas: Pool", "Areas/Pool" and "Areas (choice=Pool)".
_OPTION_HEADING = re.compile(r"(.+?)(?: - |: |/| ?\[| \(choice=)(.+?)[\])]?")


def options_in(cell: str, separator: str | None) -> list[str]:
    return [part for one in (cell.split(separator) if separator else [cell]) if (part := one.strip())]


def find_separator(cells: Collection[str]) -> str | None:
    """What stands between the answers in these distinct cells, if they list several.

    An answer turns up alone, first or later. "Leeds, UK" and "Yes, definitely" keep each part in one position.
    """
    for separator in (one for one in SEPARATORS if any(one in cell for cell in cells)):
        lists = [options_in(cell.casefold(), separator) for cell in cells]
        positions = {(part, place if len(own) > 1 else -1) for own in lists for place, part in enumerate(own)}
        movable = {part for part, count in Counter(part for part, _ in positions).items() if count > 1}
        listed = [part for own in lists if len(own) > 1 for part in own]
        is_closed = all(cell.rstrip().endswith(";") for cell in cells if cell.strip())  # as by Microsoft Forms
        if is_closed or (len(movable) > 1 and sum(part in movable for part in listed) >= MIXED * len(listed)):
            return separator
    return None


def questions_of(headings: Sequence[str]) -> dict[str, str]:
    """The question of each column that is one of its several options."""
    found = {heading: match[1].strip() for heading in headings if (match := _OPTION_HEADING.fullmatch(heading))}
    shared = Counter(found.values())
    return {heading: one for heading, one in found.items() if shared[one] > 1 and one not in headings}


def option_of(heading: str, cells: Iterable[str]) -> str | None:
    """The option that a column stands for, if it only says who chose that."""
    filled = {cell.strip().casefold() for cell in cells} - set(UNTICKED)
    if not (match := _OPTION_HEADING.fullmatch(heading)):
        return None
    is_named = len(filled) == 1 and (heading.casefold().rstrip("])").endswith(min(filled)) or min(filled).isdecimal())
    return match[2] if is_named or filled <= set(TICKED) else None


def is_ticked(cell: str, option: str) -> bool:
    """Of a column that stands for this option, which may itself be called "No"."""
    return cell.strip().casefold() not in set(UNTICKED) - {option.casefold()}
