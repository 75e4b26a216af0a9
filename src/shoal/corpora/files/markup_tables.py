"""Read the tables that programs export as HTML, or as Excel 2003's XML, often under the ending .xls."""

import re
from collections.abc import Iterator
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from shoal.corpora.files.chunk import Chunk
from shoal.corpora.files.columns import MAX_LABEL_WORDS, count_words
from shoal.corpora.files.decoding import Text
from shoal.corpora.files.header import table_chunks
from shoal.corpora.notes import Notes
from shoal.corpora.source import Source

MAX_SPAN = 1000  # the most columns that one cell can span or skip
_OPENING = re.compile(r"(?is)\s*<(?:(?:\?xml|!doctype|!--|html|head|meta|style|body|div)\b.*?<)?table\b")


def is_markup_table(text: Text) -> bool:
    """Whether a file is an HTML or XML table. Its ending must agree, since a list of texts may hold some HTML."""
    return text.file.suffix in (".xls", ".xlsx", ".html", ".htm") and bool(_OPENING.match(text.sample))


def markup_table_chunks(text: Text, source: Source, notes: Notes) -> Iterator[Chunk]:
    """Read the file's table that has the most rows."""
    markup = text.whole()
    if "urn:schemas-microsoft-com:office:spreadsheet" in text.sample and "<Workbook" in text.sample:
        markup = re.sub(r"(</?)(Row|Cell)\b", lambda tag: tag[1] + ("tr" if tag[2] == "Row" else "td"), markup)
        markup = markup.replace("&#10;", "<br>")
    page = LexborHTMLParser(markup)
    tables = [
        [row for part in table.iter() for row in part.iter() if row.tag == "tr"] for table in page.css("table")
    ] or [[]]
    if sum(len(rows) > 1 for rows in tables) > 1:
        notes.remarks.append(f"{text.file.name} has several tables, and the longest was read.")
    longest = max(tables, key=len)
    merged = dict[int, tuple[int, str]]()
    if footer := sum(row.parent is not None and row.parent.tag == "tfoot" for row in longest):
        notes.skipped["below the table"] += footer
    rows = (_cells(row, merged) for row in longest if row.parent is not None and row.parent.tag != "tfoot")
    return table_chunks(enumerate(rows, start=1), text.file.name, "row", source, notes)


def _cells(row: Any, merged: dict[int, tuple[int, str]]) -> list[str]:
    """One row's cells, with merged cells expanded.

    `merged` carries row spans from one row to the next: by column, how many more rows a cell covers, and its text
    there.
    """
    cells = list[str]()

    def take_merged() -> None:
        while (above := merged.get(len(cells))) and above[0]:
            merged[len(cells)] = above[0] - 1, above[1]
            cells.append(above[1])

    for cell in (child for child in row.iter() if child.tag in ("td", "th")):
        take_merged()
        position, colspan, rowspan = (str(cell.attributes.get(name)) for name in ("ss:index", "colspan", "rowspan"))
        cells += [""] * (min(int(position), MAX_SPAN) - 1 - len(cells)) if position.isdecimal() else []
        content = "".join("\0" if node.tag in ("br", "p") else node.text_content or "" for node in cell.traverse(True))
        cells.append("\n".join(" ".join(line.split()) for line in content.split("\0")).strip())
        if rowspan.isdecimal():
            label = cells[-1] if count_words(cells[-1]) <= MAX_LABEL_WORDS else ""
            merged[len(cells) - 1] = max(int(rowspan) - 1, 0), label
        cells += [""] * (min(int(colspan), MAX_SPAN) - 1) if colspan.isdecimal() else []
    take_merged()
    return cells
