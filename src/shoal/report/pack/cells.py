"""Write rows to a worksheet so that a number is a number, a date is a date, and users' text is never a formula."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time
from functools import cache
from itertools import chain, count, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from xlsxwriter import Workbook

from shoal.errors import ShoalError
from shoal.progress import say

# Excel's limits.
MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CHARACTERS = 32_767  # in a cell

CREATION_TIME = datetime(2000, 1, 1)  # Fixed, so that the same results give the same file.
FIRST_DAY = date(1900, 3, 1)  # Excel gets earlier dates wrong, so they are written as text.
LINE_HEIGHT = 15  # points
ACCENT = "#0f6b78"
HEADING = {"bold": True, "font_color": "white", "bg_color": ACCENT, "text_wrap": True, "valign": "vcenter"}

# Number formats.
WHOLE_NUMBER = "#,##0"
PERCENT = "0.0%"
DECIMAL = "0.00"
DAY = "yyyy-mm-dd"


class Heading(NamedTuple):
    """A column's heading, with the width and format of its cells."""

    words: str
    width: float = 12  # in characters
    number_format: str = ""
    wraps: bool = False


class Book:
    """A workbook that is being written."""

    def __init__(self, workbook: Workbook, footer: str) -> None:
        self._workbook, self._footer = workbook, footer
        self.cut = 0  # the number of cells cut at Excel's limit
        self.style = cache(lambda **properties: workbook.add_format({"valign": "top", **properties}))

    def sheet(self, name: str) -> Any:
        """Add a sheet that prints one page wide, with page numbers."""
        sheet = self._workbook.add_worksheet(name)
        sheet.set_landscape()
        sheet.set_paper(9)  # A4
        sheet.fit_to_pages(1, 0)
        sheet.set_footer(f"&L{self._footer}&C&A&RPage &P of &N")
        return sheet

    def put(self, sheet: Any, row: int, column: int, value: object, **style: object) -> None:
        """Write one cell as text, a date or a number, by its type. Anything else, such as NaN, leaves it empty."""
        if isinstance(value, date) and value.isoformat() < FIRST_DAY.isoformat():
            value = str(value)
        if isinstance(value, str):
            fitting = value.encode("utf-16-le", "replace")[: 2 * MAX_CHARACTERS].decode("utf-16-le", "ignore")
            self.cut += len(fitting) < len(value)
            if fitting.startswith("<r>"):  # XlsxWriter would take it for rich text, and write it unescaped.
                fitting = f"\u2060{fitting}"[:MAX_CHARACTERS]
            if fitting:
                sheet.write_string(row, column, fitting, self.style(**style))
        elif isinstance(value, date):
            has_time = isinstance(value, datetime) and value.time() != time()
            form = f"{DAY} hh:mm" if has_time else DAY
            sheet.write_datetime(row, column, value, self.style(**{**style, "num_format": form, "align": "left"}))
        elif isinstance(value, int | float) and math.isfinite(value):
            sheet.write_number(row, column, value, self.style(**style))

    def table(self, name: str, headings: Sequence[Heading], rows: Iterable[Sequence[object]]) -> None:
        """Add a sheet that holds a table with filters. Rows beyond Excel's limit continue in further sheets."""
        if len(headings) > MAX_COLUMNS:
            raise ShoalError(
                f"Excel holds {MAX_COLUMNS:,} columns, and there are {len(headings):,}. Write a .csv file."
            )
        styles = [
            {"num_format": heading.number_format or "General", "text_wrap": heading.wraps, **_aligned(heading)}
            for heading in headings
        ]
        rest = iter(rows)
        for number in count(1):
            sheet, last = self.sheet(name if number == 1 else f"{name} {number}"), 0
            sheet.set_row(0, 3 * LINE_HEIGHT)
            for column, heading in enumerate(headings):
                sheet.set_column(column, column, heading.width + 2)  # A filter's button takes room.
                self.put(sheet, 0, column, heading.words, **HEADING, **_aligned(heading))
            for last, cells in enumerate(islice(rest, MAX_ROWS - 1), start=1):
                for column, cell in enumerate(cells):
                    self.put(sheet, last, column, cell, **styles[column])
            sheet.autofilter(0, 0, last, len(headings) - 1)
            sheet.freeze_panes(1, 0)
            sheet.repeat_rows(0)
            if not (following := list(islice(rest, 1))):
                return
            rest = chain(following, rest)
            say(f'A sheet of Excel holds {MAX_ROWS:,} rows, so "{name}" goes on in "{name} {number + 1}".')


def _aligned(heading: Heading) -> dict[str, object]:
    return {"align": "right" if heading.number_format else "left", "indent": 1}


@contextmanager
def writing_workbook(path: Path, footer: str = "") -> Iterator[Book]:
    """Open a workbook for writing. Write each sheet's rows in order, as they go straight to a file beside `path`."""
    with (
        TemporaryDirectory(prefix=".draft-", dir=path.parent) as scratch,
        Workbook(path, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}) as workbook,
    ):
        workbook.set_properties({"created": CREATION_TIME})
        book = Book(workbook, footer)
        yield book
    if book.cut:
        say(f"Cells cut at Excel's limit of {MAX_CHARACTERS:,} characters: {book.cut:,}. A CSV file has them whole.")
