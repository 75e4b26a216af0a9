"""Read the sheets of an Excel or OpenDocument workbook."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any
from xml.etree import ElementTree

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from shoal.corpora.files import limits
from shoal.corpora.files.chunk import Chunk, spell
from shoal.corpora.files.columns import MAX_LABEL_WORDS, count_words, fold
from shoal.corpora.files.header import table_chunks
from shoal.corpora.files.inputs import WORKBOOK_PARTS, Input, unzip
from shoal.corpora.notes import Notes
from shoal.corpora.parsing import IF_CUT_SHORT
from shoal.corpora.source import Source
from shoal.errors import ShoalError, did_you_mean

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>/]*>(?!</)')


def workbook_chunks(file: Input, source: Source, notes: Notes) -> Iterator[Chunk]:
    """Read the sheets that --sheet names, or else the one that evidently holds the table."""
    content = io.BytesIO(file.load())
    is_zip = zipfile.is_zipfile(content)
    if not is_zip and "EncryptedPackage".encode("utf-16-le") in content.getvalue():
        raise _password_error(file)
    if is_zip and WORKBOOK_PARTS.isdisjoint(zipfile.ZipFile(content).namelist()):
        content = _with_standard_layout(file, content)
    content.seek(0)

    @lru_cache(maxsize=1)
    def load(name: str) -> CalamineSheet:
        if is_zip:
            _check_extent(file, name)
        return workbook.get_sheet_by_name(name)

    try:
        workbook = CalamineWorkbook.from_filelike(content)
        named = dict.fromkeys(_named_sheet(workbook.sheet_names, given, file.name) for given in source.sheet)
        for name in named or _default_sheet(workbook, load, file.name, notes):
            sheet = load(name)
            place = f'{file.name}, sheet "{name}"' if len(named) > 1 else file.name
            if len(named) > 1 and not sheet.height:
                notes.remarks.append(f"{place} has no rows.")
            rows = ([spell(cell) for cell in row] for row in _unmerged(sheet))
            first_row = sheet.start[0] + 1 if sheet.start else 1
            yield from table_chunks(enumerate(rows, start=first_row), place, "row", source, notes)
    except PasswordError:
        raise _password_error(file) from None
    except (CalamineError, ElementTree.ParseError) as error:
        raise ShoalError(
            f"{file.name} is not a whole workbook ({error}). {IF_CUT_SHORT} If Excel opens it, save it again as .xlsx."
        ) from None


def _password_error(file: Input) -> ShoalError:
    return ShoalError(f"{file.name} is protected by a password. Save a copy without one.")


def _with_standard_layout(file: Input, content: io.BytesIO) -> io.BytesIO:
    """Save a workbook again with its parts where Excel puts them, which is the only place calamine looks.

    openpyxl can open it, since it follows the workbook's links to its parts.
    """
    import openpyxl

    saved = io.BytesIO()
    try:
        openpyxl.load_workbook(content, data_only=True).save(saved)
    except (KeyError, ValueError, OSError, SyntaxError) as error:
        raise ShoalError(f"{file.name} is not a whole workbook ({error}). {IF_CUT_SHORT}") from None
    return saved


def _unmerged(sheet: CalamineSheet) -> list[list[Any]]:
    """The sheet's rows, with a label that is merged down several rows copied into each of them.

    A merged cell in the top row, or one long enough to be a text, is not copied.
    """
    rows = sheet.to_python()
    top, left = sheet.start or (0, 0)
    for (first, column), (last, _) in sheet.merged_cell_ranges or ():
        if top < first < top + len(rows) and 0 <= column - left < len(rows[0]):
            cell = rows[first - top][column - left]
            for row in rows[first - top : last - top + 1] if count_words(spell(cell)) <= MAX_LABEL_WORDS else ():
                row[column - left] = cell if any(row) else ""
    return rows


def _check_extent(file: Input, sheet: str) -> None:
    """Refuse a sheet that spans too many cells.

    A sheet is loaded as a rectangle, so one stray cell far away can take all the memory there is.
    """
    with unzip(file) as archive:
        part = _sheet_part(archive, sheet)
        xml = archive.read(part) if part else b""
    used_columns = {b"A"}
    last_row = b"1"
    filled = 0
    for cell in _FILLED_CELL.finditer(xml):  # Cells are stored row by row.
        used_columns.add(cell[1])
        last_row = cell[2]
        filled += 1
    last_column = max(used_columns, key=lambda name: (len(name), name))
    rows = int(last_row)
    cells = rows * sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(last_column)))
    if cells > (limits.MAX_SPARSE_SHEET_CELLS if cells > 20 * filled else limits.MAX_SHEET_CELLS):
        raise ShoalError(
            f'{file.name}: the sheet "{sheet}" reaches column {last_column.decode()} and row {rows:,}, which makes '
            f"{cells:,} cells, too many to load. {filled:,} of them are filled. Delete any stray cells in that column "
            "or row, or copy the table to a new workbook."
        )


def _sheet_part(archive: zipfile.ZipFile, sheet: str) -> str | None:
    """The file inside an .xlsx that holds a sheet."""
    parts = archive.namelist()
    if not {"xl/workbook.xml", "xl/_rels/workbook.xml.rels"} <= set(parts):
        return None
    book, links = (
        ElementTree.fromstring(archive.read(f"xl/{name}")) for name in ("workbook.xml", "_rels/workbook.xml.rels")
    )
    entries = (entry for entry in book.iterfind(".//{*}sheet") if entry.get("name") == sheet)
    ids = {value for entry in entries for key, value in entry.items() if key.endswith("}id")}
    targets = (link.get("Target", "").removeprefix("/").removeprefix("xl/") for link in links if link.get("Id") in ids)
    return next((f"xl/{target}" for target in targets if f"xl/{target}" in parts), None)


def _named_sheet(names: list[str], given: str, file: str) -> str:
    """The sheet that the user means by a name, or by a position from 1."""
    for name in names:
        if fold(name) == fold(given):
            return name
    if given.isdecimal() and 1 <= int(given) <= len(names):
        return names[int(given) - 1]
    raise ShoalError(
        f'{file} has no sheet "{given}" (--sheet).{did_you_mean(given, names)} Its sheets: {", ".join(names)}.'
    )


def _default_sheet(
    workbook: CalamineWorkbook, load: Callable[[str], CalamineSheet], file: str, notes: Notes
) -> list[str]:
    """The only sheet with rows, or one that dwarfs the covers, notes and summaries beside it."""
    names = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if len(names) == 1:
        return names
    heights = {name: height for name in names if (height := load(name).height)}
    if len(heights) < 2:
        return list(heights)
    longest, second, *_ = sorted(heights, key=lambda name: -heights[name])
    listed = ", ".join(f'"{name}" ({height:,} rows)' for name, height in heights.items())
    if heights[longest] < 3 * heights[second]:
        raise ShoalError(
            f"{file} has several sheets that could hold the texts: {listed}. "
            "Choose with --sheet, and repeat it to take more than one."
        )
    notes.remarks.append(f'Read the sheet "{longest}" of {file}. Choose another with --sheet: {listed}.')
    return [longest]
