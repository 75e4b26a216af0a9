"""Change some cells of a workbook, and leave all else in the file as it is. openpyxl would drop charts and pictures."""

import io
import posixpath
import zipfile
from pathlib import Path
from typing import Any

from lxml import etree

Grid = list[list[str]]
Cells = dict[tuple[int, int], str]  # by row and column, from 0. An empty text clears the cell.

_SHEET = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
_RELATION = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"


def read_sheets(path: Path) -> dict[str, Grid]:
    """Each sheet's cells as texts, by the sheet's name."""
    from openpyxl import load_workbook

    sheets = load_workbook(path, data_only=True).worksheets
    return {one.title: [["" if cell is None else str(cell) for cell in row] for row in one.values] for one in sheets}


def with_cells(path: Path, sheet: str, cells: Cells) -> bytes:
    """The bytes of a workbook with these cells changed. Each is written as text, so none becomes a formula."""
    from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter

    out = io.BytesIO()
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as new:
        part = _part_of(old, sheet)
        root = etree.fromstring(old.read(part))
        for (row, column), text in cells.items():
            line = _child(root.find(f"{_SHEET}sheetData"), "row", str(row + 1), int)
            line.attrib.pop("spans", None)
            cell = _child(line, "c", f"{get_column_letter(column + 1)}{row + 1}", coordinate_to_tuple)
            cell[:] = []
            cell.attrib.pop("t", None)
            if text:
                cell.set("t", "inlineStr")
                etree.SubElement(etree.SubElement(cell, f"{_SHEET}is"), f"{_SHEET}t").text = text
        etree.strip_elements(root, f"{_SHEET}dimension")  # It is optional, and new cells may lie outside it.
        for entry in old.infolist():
            is_changed = entry.filename == part
            new.writestr(
                entry, etree.tostring(root, encoding="UTF-8", standalone=True) if is_changed else old.read(entry)
            )
    return out.getvalue()


def _part_of(archive: zipfile.ZipFile, sheet: str) -> str:
    """The path of a sheet's XML file inside the workbook's archive."""
    sheets = etree.fromstring(archive.read("xl/workbook.xml")).iter(f"{_SHEET}sheet")
    relation = next(one.get(_RELATION) for one in sheets if one.get("name") == sheet)
    relations = etree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(one.get("Target") for one in relations if one.get("Id") == relation)
    return str(posixpath.normpath(posixpath.join("/xl", target))).removeprefix("/")


def _child(parent: Any, tag: str, reference: str, order: Any) -> Any:
    """The row or the cell with this reference. A new one is put in its place among the others."""
    earlier = [one for one in parent.iterfind(f"{_SHEET}{tag}") if order(one.get("r") or reference) <= order(reference)]
    if earlier and earlier[-1].get("r") == reference:
        return earlier[-1]
    child = etree.Element(f"{_SHEET}{tag}", r=reference)
    parent.insert(len(earlier), child)
    return child
