"""Assignments as a CSV that is safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, repeat
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from shoal.atomic import replacing
from shoal.formats import as_text
from shoal.store.tables import stream_rows

Row = Mapping[str, Any]

OURS = ["row", "id", "text", "cluster", "cluster_name", "confidence", "theme", "theme_name", "aside"]


class Extras(NamedTuple):
    """Which of the optional columns to write."""

    tone: bool
    codes: bool
    counting: Sequence[str] = ()  # `person` and `weight`, where a count cannot be rebuilt without them
    points: bool = False


def write_spreadsheet(
    assigned: Iterable[Row],
    columns: Path,
    extra_columns: Sequence[str],
    names: Mapping[int, str],
    theme_names: Mapping[int, str],
    extras: Extras,
    theme_of: Mapping[int, int],
    path: Path,
) -> None:
    """Join assignments with the user's other columns. Mentions and codes come last, so that no column ever moves."""
    header, tones = list(OURS), ("negative", "positive") * extras.tone
    later = ["mentions", "mention_names", *("complains_of", "praises") * extras.tone]
    later += ["codes", "code_sources"] * extras.codes
    later += ["mention_themes", *["mention_tones"] * extras.tone, *extras.counting, *["points"] * extras.points]
    for column, mark in [*zip(extra_columns, repeat(" (input)")), *zip(later, repeat(" (shoal)"))]:
        while column.casefold() in map(str.casefold, header):
            column += mark
        header.append(column)

    def listed(mentions: Iterable[Row]) -> str:
        return as_text("; ".join(names.get(one["cluster"], "") for one in mentions))

    # Excel takes a CSV for UTF-8 only if it has a BOM.
    with replacing(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(as_text, header))
        for row, theirs in zip(assigned, stream_rows(columns), strict=True):
            extra, mentions = dict(theirs["extra"] or ()), row["mentions"]
            found = row["cluster"], as_text(names.get(row["cluster"])), f"{row['confidence']:.4f}"
            theme = row["theme"], as_text(theme_names.get(row["theme"])), row["aside"]
            others = (as_text(extra.get(column)) for column in extra_columns)
            said = ["; ".join(str(one["cluster"]) for one in mentions), listed(mentions)]
            said += [listed(one for one in mentions if one["tone"] == tone) for tone in tones]
            said += [as_text("; ".join(one[key] for one in row["codes"])) for key in ("code", "source") * extras.codes]
            said.append("; ".join(str(theme_of.get(one["cluster"], "")) for one in mentions))
            said += ["; ".join(one["tone"] or "" for one in mentions)] if extras.tone else []
            said += [row[column] for column in extras.counting]
            said += ["; ".join(str(one["point"]) for one in row["point_texts"])] if extras.points else []
            writer.writerow([row["row"], as_text(row["id"]), as_text(row["text"]), *found, *theme, *others, *said])


def with_lists(assignments: Iterable[Row], key: str, others: Iterable[Row]) -> Iterator[dict[str, Any]]:
    """Give each text the list of its rows among the `others`. Both are in order of row."""
    by_row = ((row, list(own)) for row, own in groupby(others, itemgetter("row")))
    place, own = next(by_row, (None, []))
    for row in assignments:
        yield {**row, key: own if row["row"] == place else []}
        if row["row"] == place:
            place, own = next(by_row, (None, []))
