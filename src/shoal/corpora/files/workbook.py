"""One sheet of an Excel or OpenDocument workbook."""

import io
import re
import zipfile
from collections.abc import Iterator

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from shoal.corpora.files import limits
from shoal.corpora.files.chunk import Chunk, spell
from shoal.corpora.files.columns import fold
from shoal.corpora.files.header import table_chunks
from shoal.corpora.files.inputs import Input, unzip
from shoal.corpora.notes import Notes
from shoal.corpora.parsing import IF_CUT_SHORT
from shoal.corpora.source import Source
from shoal.errors import ShoalError, did_you_mean

_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>(?!</c>)')


def workbook_chunks(file: Input, source: Source, notes: Notes) -> Iterator[Chunk]:
    content = io.BytesIO(file.load())
    if zipfile.is_zipfile(content):
        _check_extent(file)
    content.seek(0)
    try:
        workbook = CalamineWorkbook.from_filelike(content)
        if source.sheet is None:
            name = _evident_sheet(workbook, file.name, notes)
        else:
            name = _named_sheet(workbook.sheet_names, source.sheet, file.name)
        if name is None:
            return
        sheet = workbook.get_sheet_by_name(name)
    except PasswordError:
        raise ShoalError(f"{file.name} is protected by a password. Save a copy without one.") from None
    except CalamineError as error:
        raise ShoalError(
            f"{file.name} is not a whole workbook ({error}). {IF_CUT_SHORT} If Excel opens it, save it again as .xlsx."
        ) from None
    first_row = sheet.start[0] + 1 if sheet.start else 1
    rows = ([spell(cell) for cell in row] for row in sheet.to_python())
    yield from table_chunks(enumerate(rows, start=first_row), file.name, "row", source, notes)


def _check_extent(file: Input) -> None:
    """A sheet is loaded as a rectangle, so one stray cell far away can take all the memory there is."""
    with unzip(file) as archive:
        for part in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            used, row = {b"A"}, b"1"
            for cell in _FILLED_CELL.finditer(archive.read(part)):  # Cells are stored row by row.
                used.add(cell[1])
                row = cell[2]
            letters, rows = max(used, key=lambda name: (len(name), name)), int(row)
            columns = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
            if rows * columns > limits.MAX_SHEET_CELLS:
                raise ShoalError(
                    f"{file.name} has a sheet that reaches column {letters.decode()} and row {rows:,}, and the limit "
                    f"is {limits.MAX_SHEET_CELLS:,} cells. Delete any stray cells, or save the table as CSV."
                )


def _named_sheet(names: list[str], given: str, file: str) -> str:
    for name in names:
        if fold(name) == fold(given):
            return name
    if given.isdecimal() and 1 <= int(given) <= len(names):
        return names[int(given) - 1]
    raise ShoalError(
        f'{file} has no sheet "{given}" (--sheet).{did_you_mean(given, names)} Its sheets: {", ".join(names)}.'
    )


def _evident_sheet(workbook: CalamineWorkbook, file: str, notes: Notes) -> str | None:
    """The only sheet with rows, or one that dwarfs the covers, notes and summaries beside it."""
    names = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if len(names) == 1:
        return names[0]
    heights = {name: height for name in names if (height := workbook.get_sheet_by_name(name).height)}
    if len(heights) < 2:
        return next(iter(heights), None)
    longest, second, *_ = sorted(heights, key=lambda name: -heights[name])
    listed = ", ".join(f'"{name}" ({height:,} rows)' for name, height in heights.items())
    if heights[longest] < 3 * heights[second]:
        raise ShoalError(f"{file} has several sheets that could hold the texts: {listed}. Choose one with --sheet.")
    notes.remarks.append(f'Read the sheet "{longest}" of {file}. Choose another with --sheet: {listed}.')
    return longest
