"""Add codes to a codebook in the form that the user keeps it in, with their own notes and columns."""

import csv
import io
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ruamel.yaml.error import YAMLError

from shoal.coding.codebook import code_key
from shoal.coding.codebook_file import YAML_FILES, column_fields, read_codebook
from shoal.corpora.files.chunk import spell
from shoal.corpora.files.decoding import decode
from shoal.corpora.files.inputs import find_inputs
from shoal.corpora.files.texts import read_chunks
from shoal.corpora.notes import Notes, printable
from shoal.corpora.source import Source
from shoal.edits.yaml_text import YamlText
from shoal.errors import ShoalError
from shoal.formats import FORMAT, as_text

Entries = Sequence[Mapping[str, Any]]


def with_codes(path: Path, entries: Entries, scratch: Path) -> bytes:
    """What the file would then hold. One that does not exist yet must be YAML."""
    old = read_codebook(path).codes if path.exists() else ()
    for entry in entries:
        if any(code_key(entry["name"]) == code_key(code.name) for code in old):
            raise ShoalError(f'"{entry["name"]}" is also the name of a code in {path.name}. Choose another.')
    with TemporaryDirectory(dir=scratch) as folder:
        try:
            (trial := Path(folder, path.name)).write_bytes(_extended(path, entries))
            new = read_codebook(trial).codes
        except YAMLError:
            new = ()
        except ShoalError as error:
            raise ShoalError(str(error).replace(f"{folder}/", "")) from None
        if len(new) != len(old) + len(entries) or new[: len(old)] != old:
            raise _refusal(path, "its layout would not survive")
        return trial.read_bytes()


def _refusal(path: Path, cause: str) -> ShoalError:
    return ShoalError(f"Codes cannot be added to {path.name}: {cause}. Add them by hand.")


def _extended(path: Path, entries: Entries) -> bytes:
    if path.suffix.lower() in YAML_FILES:
        return _in_yaml(path.read_bytes() if path.exists() else f"format: {FORMAT}\ncodes:\n".encode(), entries)
    if path.suffix.lower() not in (".csv", ".tsv", ".xlsx"):
        raise _refusal(path, "it is not .csv, .tsv, .xlsx or .yaml")
    first, *_ = read_chunks(Source(reader="files", header=True), [path], Notes())
    columns = {field: column for column, field in reversed(column_fields(first.columns, path).items())}
    more = list(dict.fromkeys(key for entry in entries for key in entry if key not in columns))
    rows = [{columns.get(key, key): _cell(value) for key, value in entry.items()} for entry in entries]
    return (_in_workbook if path.suffix.lower() == ".xlsx" else _in_delimited)(path, columns["name"], more, rows)


def _in_delimited(path: Path, name: str, more: Sequence[str], rows: Sequence[Mapping[str, str]]) -> bytes:
    encoding = decode(next(find_inputs([path], Notes())), None, Notes()).encoding
    old = path.read_bytes().decode(encoding).removeprefix("\ufeff")
    for delimiter in "\t,;|" if path.suffix.lower() == ".tsv" else ",;\t|":
        lines = list(csv.reader(io.StringIO(old, newline=""), delimiter=delimiter))
        if heads := [number for number, line in enumerate(lines) if name in map(str.strip, line)]:
            break
    else:
        raise _refusal(path, f'no one cell is headed "{name}"')
    above, (header, *below) = lines[: heads[0]], lines[heads[0] :]
    below = [line and [*line, *[""] * len(more)] for line in below]
    added = [[as_text(row.get(heading.strip())) for heading in (*header, *more)] for row in rows]
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows([*above, [*header, *more], *below, *added])
    with suppress(UnicodeError):  # In the encoding that it was read in, the old cells keep their bytes.
        return text.getvalue().encode("utf-8-sig" if encoding.startswith("utf") else encoding)
    return text.getvalue().encode("utf-8-sig")


def _cell(value: Any) -> str:
    """A second line keeps a lone item whole, whatever its punctuation."""
    if isinstance(value, str | bool):
        return printable(spell(value))
    return "\n".join(map(printable, value * 2 if len(value) == 1 and {*";|"} & {*value[0]} else value))


def _in_yaml(content: bytes, entries: Entries) -> bytes:
    document = (text := YamlText(content, is_lenient=True)).values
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
        raise _refusal(path, f'no one cell is headed "{name}"')
    if any(cell.data_type == "f" for row in head.parent.iter_rows() for cell in row):
        raise _refusal(path, "its formulas would lose their values")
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
