"""Write assignments as a spreadsheet: a row for each text, with the user's own columns and what Shoal found."""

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
from shoal.corpora.files.columns import find_extra_columns
from shoal.corpora.schema import ERASED
from shoal.counting.columns import read_numbers
from shoal.formats import as_text, read_json
from shoal.report.safe.masking import mask, mask_id
from shoal.store.layout import Paths
from shoal.store.tables import read_about, read_cells, read_names, read_table, stream_rows

Row = Mapping[str, Any]

MAX_WHOLE_NUMBER = 999_999  # A larger whole number may be a phone number or an id, and stays text.
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?")


class Field(NamedTuple):
    """One column of the spreadsheet."""

    heading: str
    cell: Callable[[Row], Any]  # gives the column's cell of a row
    is_for_programs: bool = False  # Only a CSV file has the column. A workbook leaves it out.
    is_input: bool = False  # The column is the text, or one of the user's own.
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
    """A run's assignments beside the user's own columns, ready to write as CSV or to a workbook.

    `assigned` can be read only once. Each of its rows has those of the lists `mentions`, `codes` and `point_texts` that
    `found` needs.
    """

    assigned: Iterable[Row]
    columns: Path  # the table of the user's other columns
    own: Sequence[str]  # their names
    found: Found
    times: Sequence[str] = ()  # the names of the columns that have the texts' dates
    is_masked: bool = False
    has_input: bool = True  # False leaves out the texts and the user's columns.
    chosen: Bools | None = None  # by row, if only some are wanted

    def write_csv(self, path: Path) -> None:
        fields = self._fields(self.is_masked)
        # Excel takes a CSV for UTF-8 only if it has a BOM.
        with replacing(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(as_text(field.heading) for field in fields)
            for row in self._rows():
                cells = (self._masked(field, field.cell(row)) for field in fields)
                writer.writerow([as_text(cell) if isinstance(cell, str) else cell for cell in cells])

    def typed(self) -> tuple[list[str], Iterator[list[object]]]:
        """The headings and rows for a workbook, with numbers and dates as such."""
        fields = [field for field in self._fields(has_numbers=True) if not field.is_for_programs]

        def typed_cell(field: Field, row: Row) -> object:
            if field.heading in self.times and row["time"]:
                return row["time"]
            if (cell := field.cell(row)) in field.numbers:
                return field.numbers[cell]
            if cell and field.is_input and field.heading != "text" and _ISO_DATE.fullmatch(cell):
                with suppress(ValueError):
                    return datetime.fromisoformat(cell)
            return self._masked(field, cell)

        headings = [field.heading for field in fields]
        return headings, ([typed_cell(field, row) for field in fields] for row in self._rows())

    def _masked(self, field: Field, cell: Any) -> Any:
        """Mask a cell, if masking is on and the cell may hold personal details."""
        if not self.is_masked or not isinstance(cell, str) or field.is_for_programs or cell in field.numbers:
            return cell
        return mask_id(cell) if field.heading == "id" else mask(cell)

    def _rows(self) -> Iterator[Row]:
        for row, user_row in zip(self.assigned, stream_rows(self.columns), strict=True):
            if row["id"] != ERASED and (self.chosen is None or self.chosen[row["row"]]):
                yield {**row, "time": user_row["time"], "extra": dict(user_row["extra"] or ())}

    def _fields(self, has_numbers: bool) -> list[Field]:
        """List the columns: Shoal's first ones, the user's own, and then Shoal's later ones, so that none ever moves.

        A heading that is already taken gets a suffix.
        """
        fields = first_fields(self.found)
        later = _later_fields(self.found)
        user_fields = [_user_field(name, _numbers(self.columns, name) if has_numbers else {}) for name in self.own]
        for field, suffix in [
            *((field, " (input)") for field in user_fields),
            *((field, " (shoal)") for field in later),
        ]:
            heading = field.heading
            while heading.casefold() in (other.heading.casefold() for other in fields):
                heading += suffix
            fields.append(field._replace(heading=mask(heading) if self.is_masked else heading))
        return [field for field in fields if self.has_input or not field.is_input]


def first_fields(found: Found) -> list[Field]:
    """The columns that come before the user's own."""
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
    """The columns that come after the user's own: mentions, tones, codes, people and points."""

    def listed(heading: str, key: str, word: Callable[[Row], object], is_for_programs: bool = False) -> Field:
        return Field(heading, lambda row: "; ".join(str(word(item)) for item in row[key]), is_for_programs)

    def in_tone(heading: str, tone: str) -> Field:
        return Field(heading, lambda row: "; ".join(name(item) for item in row["mentions"] if item["tone"] == tone))

    def name(mention: Row) -> str:
        return found.clusters.get(mention["cluster"], "")

    def main_tone(row: Row) -> str | None:
        return next((item["tone"] for item in row["mentions"] if item["cluster"] == row["cluster"]), None)

    fields = [listed("mentions", "mentions", itemgetter("cluster"), True), listed("mention_names", "mentions", name)]
    if found.has_tone:
        fields += [in_tone("complains_of", "negative"), in_tone("praises", "positive")]
    if found.has_codes:
        fields += [listed("codes", "codes", itemgetter("code")), listed("code_sources", "codes", itemgetter("source"))]
    fields.append(listed("mention_themes", "mentions", lambda item: found.theme_of.get(item["cluster"], ""), True))
    if found.has_tone:
        fields.append(listed("mention_tones", "mentions", lambda item: item["tone"] or "", True))
    fields += [Field(column, itemgetter(column)) for column in found.counting]
    if (points := found.points) is not None:
        fields.append(listed("points", "point_texts", itemgetter("point"), True))
        fields.append(listed("point_wordings", "point_texts", lambda item: points[item["point"]]))
    return [*fields, Field("tone", main_tone)] if found.has_tone else fields


def _user_field(name: str, numbers: Mapping[str, float]) -> Field:
    return Field(name, lambda row: row["extra"].get(name), is_input=True, numbers=numbers)


def _numbers(columns: Path, name: str) -> dict[str, float]:
    """The cells of one of the user's columns that are to be written as numbers, by their spelling."""
    spellings = read_cells(columns, name).unique().drop_null().to_pandas()
    numbers = read_numbers(spellings.astype(str).str.strip())
    is_number = (abs(numbers) <= MAX_WHOLE_NUMBER) | (numbers % 1 > 0)
    return dict(zip(spellings[is_number], numbers[is_number].tolist(), strict=True))


def read_spreadsheet(paths: Paths, run: str, corpus: str, time: str | None) -> Spreadsheet:
    """Read the spreadsheet of a run's own texts. `time` is the setting that names their column of dates."""
    assigned: Iterable[Row] = stream_rows(paths("assignments", run))
    for table in ("mentions", "codes", "point_texts"):
        assigned = _with_lists(assigned, table, stream_rows(paths(table, run)))
    base = read_about(paths("themes", run))
    notes = read_json(paths("notes", corpus))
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
    times = find_extra_columns([time] if time else [], notes, "--time")
    return Spreadsheet(assigned, paths("columns", corpus), notes["columns"], found, times)


def _with_lists(assignments: Iterable[Row], key: str, others: Iterable[Row]) -> Iterator[dict[str, Any]]:
    """Give each text the list of its rows among the `others`. Both are in order of row."""
    by_row = ((row, list(items)) for row, items in groupby(others, itemgetter("row")))
    next_row, items = next(by_row, (None, []))
    for row in assignments:
        yield {**row, key: items if row["row"] == next_row else []}
        if row["row"] == next_row:
            next_row, items = next(by_row, (None, []))
