"""Add, change and delete codes in a codebook, in the form that the user keeps it in and with their own notes."""

import csv
import io
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ruamel.yaml.error import YAMLError

from shoal.coding.codebook import Code, Codebook, code_key
from shoal.coding.codebook_file import YAML_FILES, column_fields, read_entries
from shoal.coding.sheet_cells import Cells, Grid, read_sheets, with_cells
from shoal.corpora.files.chunk import spell
from shoal.corpora.files.decoding import decode
from shoal.corpora.files.inputs import find_inputs
from shoal.corpora.files.texts import read_chunks
from shoal.corpora.notes import Notes, printable
from shoal.corpora.source import Source
from shoal.edits.yaml_text import YamlText
from shoal.errors import ShoalError
from shoal.formats import FORMAT, as_text

Swap = tuple[Code | None, Code | None]  # (old, new). To add a code, old is None; to delete one, new is.


def read_codes(path: Path) -> tuple[Code, ...]:
    """The codes in a codebook file. The result is empty if the file has none, or does not exist."""
    entries = list(read_entries(path)) if path.exists() else []
    return Codebook.of(entries, str(path)).codes if entries else ()


def entry_of(code: Code) -> dict[str, Any]:
    """A code as an entry to write, without its empty fields."""
    return {key: list(value) if isinstance(value, tuple) else value for key, value in vars(code).items() if value}


def with_swaps(path: Path, swaps: Sequence[Swap], scratch: Path) -> bytes:
    """The bytes that a codebook file would hold after these changes. A file that does not exist yet must be YAML.

    The result is read back in `scratch`, and refused unless it has exactly the wanted codes.
    """
    becomes = {old: new for old, new in swaps if old}
    wanted = [
        *filter(None, (becomes.get(code, code) for code in read_codes(path))),
        *(new for old, new in swaps if new and not old),
    ]
    owners = dict[str, Code]()
    for code in wanted:
        for name in (code.name, *code.formerly):
            if (owner := owners.setdefault(code_key(name), code)) is not code:
                raise ShoalError(f"“{name}” is, or was, the name of the code “{owner.name}”. Choose another name.")
    with TemporaryDirectory(dir=scratch) as folder:
        with suppress(YAMLError, ShoalError, KeyError):
            trial = Path(folder, path.name)
            trial.write_bytes(_changed(path, swaps))
            if list(map(_content, read_codes(trial))) == list(map(_content, wanted)):
                return trial.read_bytes()
        raise ShoalError(
            f"{path.name} cannot be changed here without harm to its layout. Change it in your own editor, or save it "
            "as a plain .csv, .xlsx or .yaml file with a column of names."
        )


def _content(code: Code) -> dict[str, Any]:
    """A code's fields, for comparison. Former names are a set, as their order depends on which columns hold them."""
    return vars(code) | {"formerly": set(code.formerly)}


def _changed(path: Path, swaps: Sequence[Swap]) -> bytes:
    """The file's bytes after the changes, or no bytes if its format cannot be edited."""
    if (ending := path.suffix.lower()) in YAML_FILES:
        return _in_yaml(path.read_bytes() if path.exists() else f"format: {FORMAT}\ncodes:\n".encode(), swaps)
    first, *_ = read_chunks(Source(reader="files", header=True), [path], Notes())
    fields = column_fields(first.columns, path)
    if ending == ".xlsx":
        for sheet, grid in read_sheets(path).items():
            if cells := _cells(grid, fields, swaps):
                return with_cells(path, sheet, cells)
    if ending in (".csv", ".tsv"):
        return _in_delimited(path, fields, swaps)
    return b""


def _in_yaml(content: bytes, swaps: Sequence[Swap]) -> bytes:
    text = YamlText(content, is_lenient=True)
    document = text.values
    is_versioned = isinstance(document, dict) and "codes" in document and document.keys() <= {"codes", "format"}
    section = "codes" if is_versioned else None
    is_mapping = isinstance(document[section] if section else document, dict)

    def written(code: Code) -> tuple[str, dict[str, Any]]:
        return code.name, {key: value for key, value in entry_of(code).items() if key != "name" or not is_mapping}

    names = (key or (value["name"] if isinstance(value, dict) else value) for key, value in text.entries(section))
    indices = {code_key(name): index for index, name in enumerate(names)}
    text.replace(section, {indices[code_key(old.name)]: written(new) if new else None for old, new in swaps if old})
    for name, entry in (written(new) for old, new in swaps if new and not old):
        if is_mapping:
            text.put(section, name, entry)
        else:
            text.append(section, entry)
    return bytes(text)


def _in_delimited(path: Path, fields: Mapping[str, str], swaps: Sequence[Swap]) -> bytes:
    encoding = decode(next(find_inputs([path], Notes())), None, Notes()).encoding
    old = path.read_bytes().decode(encoding).removeprefix("\ufeff")
    for delimiter in "\t,;|" if path.suffix.lower() == ".tsv" else ",;\t|":
        grid = list(csv.reader(io.StringIO(old, newline=""), delimiter=delimiter))
        if cells := _cells(grid, fields, swaps):
            break
    grid += [[] for _ in range(len(grid), 1 + max((row for row, _ in cells), default=0))]
    head, touched = _header_row(grid, fields) or 0, {row for row, _ in cells}
    width = max([len(grid[head]), *(column + 1 for _, column in cells)])
    for row in (row for row in range(head, len(grid)) if grid[row] or row in touched):
        grid[row] += [""] * (width - len(grid[row]))
    for (row, column), text in cells.items():
        grid[row][column] = as_text(text)
    lines = [line for row, line in enumerate(grid) if any(line) or row not in touched]
    written = io.StringIO()
    csv.writer(written, delimiter=delimiter).writerows(lines)
    with suppress(UnicodeError):  # In the encoding that it was read in, the old cells keep their bytes.
        return written.getvalue().encode("utf-8-sig" if encoding.startswith("utf") else encoding)
    return written.getvalue().encode("utf-8-sig")


def _header_row(grid: Grid, fields: Mapping[str, str]) -> int | None:
    name = next(heading for heading, field in fields.items() if field == "name")
    return next((row for row, line in enumerate(grid) if name in map(str.strip, line)), None)


def _cells(grid: Grid, fields: Mapping[str, str], swaps: Sequence[Swap]) -> Cells:
    """The cells to write for these changes, or none if the grid is not the codebook's table.

    `fields` says what each heading holds. A deleted code leaves the user's own notes in its row.
    """
    if (header_row := _header_row(grid, fields)) is None:
        return {}
    columns = dict[str, list[int]]()  # by field
    cells = Cells()
    width = max(map(len, grid))
    for column, heading in enumerate(map(str.strip, grid[header_row])):
        if heading in fields:  # A column of ids gives former names too, and is never added to.
            is_id = fields[heading] == "formerly" and code_key(heading) != "formerly"
            columns.setdefault("ids" if is_id else fields[heading], []).append(column)

    def cell(row: int, column: int) -> str:
        return grid[row][column].strip().removeprefix("'") if row < len(grid) and column < len(grid[row]) else ""

    rows = {code_key(cell(row, columns["name"][0])): row for row in range(header_row + 1, len(grid))}
    last_row = max(row for row, line in enumerate(grid) if any(line))
    for old, new in swaps:
        if old:
            row = rows[code_key(old.name.removeprefix("'"))]
        else:
            last_row += 1
            row = last_row
        before, after = (entry_of(code) if code else {} for code in (old, new))
        ids = [cell(row, column) for column in columns.get("ids", ())]
        for field in dict.fromkeys([*before, *after, *([] if new else ["ids"])]):
            value = (
                [name for name in after.get(field, ()) if name not in ids] if field == "formerly" else after.get(field)
            )
            if before.get(field) == after.get(field) and new:
                continue
            if value and field not in columns:
                columns[field] = [width]
                cells[header_row, width] = field
                width += 1
            for index, column in enumerate(columns.get(field, ())):
                cells[row, column] = _cell_text(value) if value and not index else ""
    return cells


def _cell_text(value: Any) -> str:
    """A field's value as the text of a cell, with a list's items on separate lines.

    A lone item that contains ; or | is written twice, since a cell of one line would be cut there when it is read.
    """
    if isinstance(value, str | bool):
        return printable(spell(value))
    return "\n".join(map(printable, value * 2 if len(value) == 1 and {*";|"} & {*value[0]} else value))
