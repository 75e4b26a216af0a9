"""A table in GitHub's Markdown."""

import re
from collections.abc import Iterable

from shoal.report.paper.grid import Grid, Line, lay_out
from shoal.report.paper.table import Cell, Table


def to_markdown(table: Table) -> str:
    grid = lay_out(table)
    rule = ["---", *["---" if table.prose else "---:"] * len(grid.headings)]
    rows = [_row(_headings(grid)), _row(rule), *(_row(_line(line, len(grid.headings))) for line in grid.lines)]
    notes = [f"- **{escape(term)}**: {escape(meaning)}" for term, meaning in table.notes]
    return "\n".join([f"**{escape(table.caption)}**", "", *rows, "", *notes]).rstrip() + "\n"


def escape(text: str) -> str:
    """An underscore inside a word is no markup, and is left as it is."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))


def _headings(grid: Grid) -> list[str]:
    """Markdown has no spans, so each corpus is named over its first column."""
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
