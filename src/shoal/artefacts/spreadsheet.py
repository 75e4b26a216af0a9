"""Assignments as a CSV that is safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from shoal.artefacts.tables import stream_rows
from shoal.atomic import replacing

OURS = ["row", "id", "text", "cluster", "cluster_name", "confidence", "theme", "theme_name", "aside"]

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")


def write_spreadsheet(
    assignments: Path,
    columns: Path,
    extra_columns: Sequence[str],
    names: Mapping[int, str],
    theme_names: Mapping[int, str],
    path: Path,
) -> None:
    """Join an assignments table with the user's other columns."""
    header = list(OURS)
    for column in extra_columns:
        while column.casefold() in map(str.casefold, header):
            column += " (input)"
        header.append(column)
    # Excel takes a CSV for UTF-8 only if it has a BOM.
    with replacing(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(as_text, header))
        for row, theirs in zip(stream_rows(assignments), stream_rows(columns), strict=True):
            extra = dict(theirs["extra"] or ())
            found = row["cluster"], as_text(names.get(row["cluster"])), f"{row['confidence']:.4f}"
            theme = row["theme"], as_text(theme_names.get(row["theme"])), row["aside"]
            others = (as_text(extra.get(column)) for column in extra_columns)
            writer.writerow([row["row"], as_text(row["id"]), as_text(row["text"]), *found, *theme, *others])


def as_text(cell: str | None) -> str:
    """Put an apostrophe before a cell that a spreadsheet would run as a formula."""
    if cell and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell or ""
