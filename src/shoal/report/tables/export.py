"""Tables as files: tidy CSV for programs, and GitHub's Markdown and LaTeX for documents."""

import csv
import io
import re
from collections.abc import Iterable, Mapping
from typing import Any

from shoal.report.tables.latex import to_latex
from shoal.report.tables.table import Cell, Grid, Line, Row, Table, lay_out


def table_files(tables: Mapping[str, Table]) -> dict[str, str]:
    """Each table as CSV, Markdown and LaTeX, by file name."""
    formats = {"csv": to_csv, "md": to_markdown, "tex": to_latex}
    return {f"{name}.{suffix}": render(table) for name, table in tables.items() for suffix, render in formats.items()}


def to_csv(table: Table) -> str:
    """A table as tidy CSV: one record for each measure of each row, unrounded."""
    records = [
        {
            "corpus": row.corpus,
            "name": row.name,
            "title": row.title,
            "measure": column,
            **cell.raw,
            **_paper(row, column),
        }
        for row in table.rows
        for column in table.columns
        if (cell := row.cells.get(column)) and cell.raw
    ]
    text = io.StringIO()
    writer = csv.DictWriter(text, list({key: None for record in records for key in record}), lineterminator="\n")
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def _paper(row: Row, column: str) -> dict[str, Any]:
    """The CSV fields for a cell's published figure."""
    if not row.published or column not in row.published.values:
        return dict.fromkeys(["published", "published_corpus", "comparable"])
    paper = row.published
    return {"published": paper.values[column], "published_corpus": paper.corpus, "comparable": paper.comparable}


def to_markdown(table: Table) -> str:
    grid = lay_out(table)
    rule = ["---", *["---" if table.prose else "---:"] * len(grid.headings)]
    rows = [_row(_headings(grid)), _row(rule), *(_row(_line(line, len(grid.headings))) for line in grid.lines)]
    notes = [f"- **{escape(term)}**: {escape(meaning)}" for term, meaning in table.notes]
    return "\n".join([f"**{escape(table.caption)}**", "", *rows, "", *notes]).rstrip() + "\n"


def escape(text: str) -> str:
    """Escape text for Markdown. An underscore inside a word is not markup, so it is left alone."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))


def _headings(grid: Grid) -> list[str]:
    """The header cells. Markdown has no column spans, so each corpus is named over its first column."""
    headings = [escape(heading) for heading in grid.headings]
    for number, span in enumerate(grid.spans):
        first = number * span.width
        headings[first] = "<br>".join([*map(escape, [span.corpus, *span.remarks]), headings[first]])
    return [escape(grid.stub), *headings]


def _line(line: Line, width: int) -> list[str]:
    if line.kind == "group":
        return [f"**{escape(line.label)}**", *[""] * width]
    texts = [escape(line.label), *map(_cell, line.cells)]
    return [f"*{text}*" if text and line.kind == "published" else text for text in texts]


def _cell(cell: Cell) -> str:
    text = f"**{escape(cell.text)}**" if cell.best else escape(cell.text)
    below = cell.below and f"({cell.below})"
    return " ".join([text, *(escape(part) for part in (cell.aside, cell.mark, below) if part)])


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"
