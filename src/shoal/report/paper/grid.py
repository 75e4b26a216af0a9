"""Arrange a table for reading: its corpora side by side where they share their rows, or else one under another."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from shoal.report.paper.table import Cell, Row, Table

MOST_ABREAST = 6
BLANK = Cell("")


@dataclass(frozen=True)
class Line:
    kind: Literal["group", "ours", "published"]
    label: str
    cells: Sequence[Cell] = ()
    hint: str = ""


@dataclass(frozen=True)
class Span:
    """A corpus's heading over its columns."""

    corpus: str
    remarks: Sequence[str]
    width: int


@dataclass(frozen=True)
class Grid:
    stub: str
    headings: Sequence[str]
    lines: Sequence[Line]
    spans: Sequence[Span] = ()


def lay_out(table: Table, most_rows: int | None = None) -> Grid:
    corpora: dict[str, list[Row]] = {}
    for row in table.rows[:most_rows]:
        corpora.setdefault(row.corpus, []).append(row)
    titles = {row.title for rows in corpora.values() for row in rows}
    half_full = 2 * sum(map(len, corpora.values())) > len(titles) * len(corpora)
    if 1 < len(corpora) <= MOST_ABREAST and half_full and not table.prose:
        return _abreast(table, corpora)
    return Grid(table.stub, list(table.columns.values()), list(_stacked(table, corpora)))


def _stacked(table: Table, corpora: Mapping[str, Sequence[Row]]) -> Iterator[Line]:
    for corpus, rows in corpora.items():
        if table.stub != "Corpus":
            yield Line("group", corpus)
        for row in rows:
            hint = "" if row.title == row.name else f"Method: {row.title}"
            yield Line("ours", row.name, [row.cells.get(column, BLANK) for column in table.columns], hint)
            if row.published:
                cells = [_published(row, column) for column in table.columns]
                yield Line("published", f"published: {row.published.caveat}", cells)


def _abreast(table: Table, corpora: Mapping[str, Sequence[Row]]) -> Grid:
    columns = [column for column in table.columns if column not in table.shared]
    places = {(row.title, row.corpus): row for rows in corpora.values() for row in rows}
    lines = []
    for title in dict.fromkeys(title for title, _ in places):
        rows = [places.get((title, corpus), Row(corpus, title, title, {})) for corpus in corpora]
        lines.append(Line("ours", title, [row.cells.get(column, BLANK) for row in rows for column in columns]))
        if any(row.published for row in rows):
            lines.append(
                Line("published", "published", [_published(row, column) for row in rows for column in columns])
            )
    spans = [Span(corpus, _remarks(table, rows), len(columns)) for corpus, rows in corpora.items()]
    return Grid("Method", [table.columns[column] for column in columns] * len(corpora), lines, spans)


def _remarks(table: Table, rows: Sequence[Row]) -> list[str]:
    shared = "; ".join(f"{table.columns[column]}: {rows[0].cells[column].text}" for column in table.shared)
    published = next((f"published: {row.published.caveat}" for row in rows if row.published), "")
    return [remark for remark in (shared, published) if remark]


def _published(row: Row, column: str) -> Cell:
    if not row.published or column not in row.published.values:
        return BLANK
    text = row.published.values[column]
    text = f"{int(text):,}" if text.isdecimal() else text
    return Cell(text if row.published.comparable else f"({text})")
