"""Tables as files: tidy CSV for programs, Markdown and LaTeX for documents."""

import csv
import io
from collections.abc import Mapping
from typing import Any

from shoal.report.paper.latex import to_latex
from shoal.report.paper.markdown import to_markdown
from shoal.report.paper.table import Row, Table


def table_files(tables: Mapping[str, Table]) -> dict[str, str]:
    """The text of each file, by its name."""
    formats = {"csv": to_csv, "md": to_markdown, "tex": to_latex}
    return {f"{name}.{suffix}": render(table) for name, table in tables.items() for suffix, render in formats.items()}


def to_csv(table: Table) -> str:
    """One record for each measure of each row, unrounded."""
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
    if not row.published or column not in row.published.values:
        return dict.fromkeys(["published", "published_corpus", "comparable"])
    paper = row.published
    return {"published": paper.values[column], "published_corpus": paper.corpus, "comparable": paper.comparable}
