"""Assignments for a spreadsheet: a row for each text, with the user's own columns and what Shoal found in it."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from shoal.arrays import Bools
from shoal.atomic import replacing
from shoal.corpora.files.columns import find_slicing_columns
from shoal.corpora.schema import ERASED
from shoal.counting.columns import read_numbers
from shoal.formats import as_text, read_json
from shoal.report.safe.masking import mask, mask_id
from shoal.store.layout import Paths
from shoal.store.tables import read_about, read_cells, read_names, read_table, stream_rows

Row = Mapping[str, Any]

LONGEST_NUMBER = 999_999  # A larger whole number may be a phone number or an id, and stays text.
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?")


class Field(NamedTuple):
    heading: str
    cell: Callable[[Row], Any]
    is_for_programs: bool = False  # A workbook leaves it out.
    is_input: bool = False  # It is the text, or one of the user's own columns.
    numbers: Mapping[str, float] = {}  # the cells that are numbers, by their spelling


@dataclass(frozen=True)
class Found:
    """The names of what a run found, and which of the optional columns it has."""

    clusters: Mapping[int, str]
    themes: Mapping[int, str]
    theme_of: Mapping[int, int]
    has_tone: bool
    has_codes: bool
    counting: Sequence[str] = ()  # `person` and `weight`, where a count cannot be rebuilt without them
    points: Mapping[int, str] | None = None


@dataclass(frozen=True)
class Spreadsheet:
    """`assigned` can be read once. Each row has the lists `mentions`, `codes` and `point_texts`, as `found` needs."""

    assigned: Iterable[Row]
    columns: Path  # the table of the user's other columns
    own: Sequence[str]  # their names
    found: Found
    times: Sequence[str] = ()  # those of them that have the texts' dates
    is_masked: bool = False
    has_input: bool = True
    chosen: Bools | None = None  # by row, if only some are wanted

    def write_csv(self, path: Path) -> None:
        fields = self._fields(self.is_masked)
        # Excel takes a CSV for UTF-8 only if it has a BOM.
        with replacing(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(as_text(one.heading) for one in fields)
            for row in self._rows():
                cells = (self._safe(one, one.cell(row)) for one in fields)
                writer.writerow([as_text(cell) if isinstance(cell, str) else cell for cell in cells])

    def typed(self) -> tuple[list[str], Iterator[list[object]]]:
        """The headings and rows for a workbook, with numbers and dates as such."""
        fields = [one for one in self._fields(has_numbers=True) if not one.is_for_programs]

        def typed(one: Field, row: Row) -> object:
            if one.heading in self.times and row["time"]:
                return row["time"]
            if (cell := one.cell(row)) in one.numbers:
                return one.numbers[cell]
            if cell and one.is_input and one.heading != "text" and _ISO_DATE.fullmatch(cell):
                with suppress(ValueError):
                    return datetime.fromisoformat(cell)
            return self._safe(one, cell)

        return [one.heading for one in fields], ([typed(one, row) for one in fields] for row in self._rows())

    def _safe(self, one: Field, cell: Any) -> Any:
        if not self.is_masked or not isinstance(cell, str) or one.is_for_programs or cell in one.numbers:
            return cell
        return mask_id(cell) if one.heading == "id" else mask(cell)

    def _rows(self) -> Iterator[Row]:
        for row, theirs in zip(self.assigned, stream_rows(self.columns), strict=True):
            if row["id"] != ERASED and (self.chosen is None or self.chosen[row["row"]]):
                yield {**row, "time": theirs["time"], "extra": dict(theirs["extra"] or ())}

    def _fields(self, has_numbers: bool) -> list[Field]:
        """Shoal's later columns come last, so that no column ever moves."""
        fields, later = first_fields(self.found), _later_fields(self.found)
        own = [_own_field(name, _numbers(self.columns, name) if has_numbers else {}) for name in self.own]
        for one, mark in [*((one, " (input)") for one in own), *((one, " (shoal)") for one in later)]:
            heading = one.heading
            while heading.casefold() in (other.heading.casefold() for other in fields):
                heading += mark
            fields.append(one._replace(heading=mask(heading) if self.is_masked else heading))
        return [one for one in fields if self.has_input or not one.is_input]


def first_fields(found: Found) -> list[Field]:
    return [
        Field("row", itemgetter("row"), True),
        Field("id", itemgetter("id")),
        Field("text", itemgetter("text"), is_input=True),
        Field("cluster", itemgetter("cluster"), True),
        Field("cluster_name", lambda row: found.clusters.get(row["cluster"])),
        Field("confidence", lambda row: f"{row['confidence']:.4f}", True),
        Field("theme", itemgetter("theme"), True),
        Field("theme_name", lambda row: found.themes.get(row["theme"])),
        Field("aside", itemgetter("aside")),
    ]


def _later_fields(found: Found) -> list[Field]:
    def listed(heading: str, key: str, word: Callable[[Row], object], is_for_programs: bool = False) -> Field:
        return Field(heading, lambda row: "; ".join(str(word(one)) for one in row[key]), is_for_programs)

    def in_tone(heading: str, tone: str) -> Field:
        return Field(heading, lambda row: "; ".join(name(one) for one in row["mentions"] if one["tone"] == tone))

    def name(mention: Row) -> str:
        return found.clusters.get(mention["cluster"], "")

    def main_tone(row: Row) -> str | None:
        return next((one["tone"] for one in row["mentions"] if one["cluster"] == row["cluster"]), None)

    fields = [listed("mentions", "mentions", itemgetter("cluster"), True), listed("mention_names", "mentions", name)]
    if found.has_tone:
        fields += [in_tone("complains_of", "negative"), in_tone("praises", "positive")]
    if found.has_codes:
        fields += [listed("codes", "codes", itemgetter("code")), listed("code_sources", "codes", itemgetter("source"))]
    fields.append(listed("mention_themes", "mentions", lambda one: found.theme_of.get(one["cluster"], ""), True))
    if found.has_tone:
        fields.append(listed("mention_tones", "mentions", lambda one: one["tone"] or "", True))
    fields += [Field(column, itemgetter(column)) for column in found.counting]
    if (points := found.points) is not None:
        fields.append(listed("points", "point_texts", itemgetter("point"), True))
        fields.append(listed("point_wordings", "point_texts", lambda one: points[one["point"]]))
    return [*fields, Field("tone", main_tone)] if found.has_tone else fields


def _own_field(name: str, numbers: Mapping[str, float]) -> Field:
    return Field(name, lambda row: row["extra"].get(name), is_input=True, numbers=numbers)


def _numbers(columns: Path, name: str) -> dict[str, float]:
    spellings = read_cells(columns, name).unique().drop_null().to_pandas()
    numbers = read_numbers(spellings.astype(str).str.strip())
    is_number = (abs(numbers) <= LONGEST_NUMBER) | (numbers % 1 > 0)
    return dict(zip(spellings[is_number], numbers[is_number].tolist(), strict=True))


def read_spreadsheet(paths: Paths, run: str, corpus: str, time: str | None) -> Spreadsheet:
    """Of a run's own texts. `time` is the setting that names their column of dates."""
    assigned: Iterable[Row] = stream_rows(paths("assignments", run))
    for table in ("mentions", "codes", "point_texts"):
        assigned = _with_lists(assigned, table, stream_rows(paths(table, run)))
    base, notes = read_about(paths("themes", run)), read_json(paths("notes", corpus))
    needs = {"person": base["people"] < base["base"] or base["only_coded"], "weight": base["weight"]}
    clusters, points = (read_table(paths(table, run)).to_pydict() for table in ("clusters", "points"))
    found = Found(
        clusters=read_names(paths("clusters", run)),
        themes=read_names(paths("themes", run)),
        theme_of=dict(zip(clusters["cluster"], clusters["theme"], strict=True)),
        has_tone=read_about(paths("tallies", run))["tone"],
        has_codes=bool(read_about(paths("code_counts", run))),
        counting=[column for column, is_needed in needs.items() if is_needed],
        points=dict(zip(points["point"], points["wording"], strict=True)),
    )
    times = find_slicing_columns([time] if time else [], notes, "--time")
    return Spreadsheet(assigned, paths("columns", corpus), notes["columns"], found, times)


def _with_lists(assignments: Iterable[Row], key: str, others: Iterable[Row]) -> Iterator[dict[str, Any]]:
    """Give each text the list of its rows among the `others`. Both are in order of row."""
    by_row = ((row, list(own)) for row, own in groupby(others, itemgetter("row")))
    place, own = next(by_row, (None, []))
    for row in assignments:
        yield {**row, key: own if row["row"] == place else []}
        if row["row"] == place:
            place, own = next(by_row, (None, []))
