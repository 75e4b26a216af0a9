"""Which of a table's first rows, if any, names its columns."""

import re
from collections.abc import Sequence

from shoal.corpora.files.columns import TEXT_NAMES, count_words, fold
from shoal.corpora.source import Source

Rows = Sequence[Sequence[str]]

_MOST_ROWS_ABOVE = 30
_USUAL_NAMES = TEXT_NAMES | {"id", "key", "label", "category", "class", "date", "time", "created", "name", "status"}
_NUMBER_OR_DATE = re.compile(r"[-+]?\d[\d\s.,:/+TZ-]*")


def find_header(rows: Rows, source: Source) -> int | None:
    """The header's index in `rows`, whose first is not blank. Rows above the header are a title."""
    if source.header is False:
        return None
    named = named_columns(source)
    fullest = max(map(_filled, rows))
    scores: dict[int, float] = {}
    widest = 0
    for index, row in enumerate(rows[:_MOST_ROWS_ABOVE]):
        filled = _filled(row)
        opens_a_table = filled > widest or not _filled(rows[index - 1]) or not named.isdisjoint(map(fold, row))
        # A column of row numbers often has no name.
        if filled and opens_a_table and 2 * (filled + (not row[0].strip())) > fullest:
            scores[index] = header_score(row, rows[index + 1 :], named)
        widest = max(widest, filled)
    scores = scores or {0: header_score(rows[0], rows[1:], named)}
    first, best = min(scores), max(scores, key=lambda index: (scores[index], _filled(rows[index])))
    if scores[best] >= 1:
        return best
    # With no evidence either way, a table has a header and a list does not.
    return first if source.header or scores[first] > 0 or (scores[first] == 0 and fullest > 1) else None


def named_columns(source: Source) -> set[str]:
    given = (*source.text, source.id, source.label, source.time)
    return {fold(name) for name in given if name and not name.strip().isdecimal()}


def header_score(row: Sequence[str], below: Rows, named: set[str]) -> float:
    """Above zero if the cells are unlike those below them, and below zero if they are more of the same."""
    below = [other for other in below if other != row]
    return sum(
        _cell_score(cell.strip(), [other[i].strip() for other in below if i < len(other) and other[i].strip()], named)
        for i, cell in enumerate(row)
        if cell.strip()
    )


def _filled(row: Sequence[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def _cell_score(cell: str, below: list[str], named: set[str]) -> float:
    if fold(cell) in named:
        return 3
    if cell in below or _NUMBER_OR_DATE.fullmatch(cell):
        return -1
    if fold(cell) in _USUAL_NAMES:
        return 2
    if not below:
        return 0
    if 2 * sum(count_words(value) >= 3 for value in below) > len(below):
        if cell.endswith(("?", ":")):  # A survey's question, unless the texts are questions too.
            return 0.5 if 5 * sum(value.endswith(cell[-1]) for value in below) < len(below) else -0.5
        return 0.5 if count_words(cell) < 3 and cell[-1] not in ".!" else -0.5
    if all(re.search(r"\d", value) for value in below):
        return -1 if _shape(cell) in map(_shape, below) else 1
    return 0.5 if 2 * len(set(below)) <= len(below) else 0


def _shape(cell: str) -> str:
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "9", cell))
