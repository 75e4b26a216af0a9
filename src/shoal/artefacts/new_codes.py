"""Add codes to a codebook in the form that the user keeps it in, with their own notes and columns."""

import csv
import io
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from shoal.artefacts.codebook import YAML_FILES, column_fields, read_codebook
from shoal.artefacts.files import FORMAT
from shoal.artefacts.spreadsheet import as_text
from shoal.artefacts.yaml_text import YamlText
from shoal.corpora.files.decoding import decode
from shoal.corpora.files.inputs import find_inputs
from shoal.corpora.files.texts import read_chunks
from shoal.corpora.notes import Notes
from shoal.corpora.source import Source
from shoal.errors import ShoalError

Entries = Sequence[Mapping[str, Any]]


def with_codes(path: Path, entries: Entries) -> bytes:
    """What the file would then hold. One that does not exist yet must be YAML."""
    if path.exists():
        read_codebook(path)
    if path.suffix.lower() in YAML_FILES:
        return _in_yaml(path.read_bytes() if path.exists() else f"format: {FORMAT}\ncodes:\n".encode(), entries)
    if path.suffix.lower() not in (".csv", ".tsv", ".xlsx"):
        raise ShoalError(f"Codes cannot be added to {path.name}. Save it as .csv, .xlsx or .yaml, or add them by hand.")
    chunks = list(read_chunks(Source(reader="files", header=True), [path], Notes()))
    header, fields = list(chunks[0].columns), column_fields(chunks[0].columns, path)
    columns = {field: column for column, field in reversed(fields.items())}
    more = list(dict.fromkeys(key for entry in entries for key in entry if key not in columns))
    rows = [{columns.get(key, key): _cell(value) for key, value in entry.items()} for entry in entries]
    if path.suffix.lower() == ".xlsx":
        return _in_workbook(path, columns["name"], more, rows)
    old = decode(next(find_inputs([path], Notes())), None, Notes())
    writer = csv.writer(text := io.StringIO(), delimiter=max(",;\t|", key=old.sample.lstrip().partition("\n")[0].count))
    writer.writerow(header + more)
    for chunk in chunks:
        writer.writerows(
            [*row, *[""] * len(more)]
            for row in zip(*(cells.to_pylist() for cells in chunk.columns.values()), strict=True)
        )
    writer.writerows([as_text(row.get(column)) for column in header + more] for row in rows)
    with suppress(UnicodeError):  # In the encoding that it was read in, the old cells keep their bytes.
        return text.getvalue().encode("utf-8-sig" if old.encoding.startswith("utf") else old.encoding)
    return text.getvalue().encode("utf-8-sig")


def _cell(value: Any) -> str:
    """A second line keeps a lone item whole, whatever its punctuation."""
    return (
        value
        if isinstance(value, str)
        else "\n".join(value * 2 if len(value) == 1 and {*";|"} & {*value[0]} else value)
    )


def _in_yaml(content: bytes, entries: Entries) -> bytes:
    document = (text := YamlText(content)).values
    section = (
        "codes"
        if isinstance(document, dict) and "codes" in document and document.keys() <= {"codes", "format"}
        else None
    )
    for entry in entries:
        if isinstance(document[section] if section else document, dict):
            text.put(section, entry["name"], {key: value for key, value in entry.items() if key != "name"})
        else:
            text.append(section, entry)
    return bytes(text)


def _in_workbook(path: Path, name: str, more: Sequence[str], rows: Sequence[Mapping[str, str]]) -> bytes:
    from openpyxl import load_workbook

    book = load_workbook(path, rich_text=True)
    heads = (cell for sheet in book for row in sheet.iter_rows() for cell in row if str(cell.value).strip() == name)
    if not (head := next(heads, None)):
        raise ShoalError(f'Codes cannot be added to {path.name}: no one cell is headed "{name}". Add them by hand.')
    sheet = head.parent
    for heading in more:
        sheet.cell(head.row, sheet.max_column + 1, heading)
    columns = {str(cell.value).strip(): cell.column for cell in reversed(sheet[head.row])}
    last = max(cell.row for row in sheet.iter_rows() for cell in row if cell.value is not None)
    for number, row in enumerate(rows, start=last + 1):
        for heading, value in row.items():
            sheet.cell(number, columns[heading], value).data_type = "s"  # It is no formula, however it starts.
    book.save(content := io.BytesIO())
    return content.getvalue()
