"""Read a codebook from a table, a list, YAML or REFI-QDA, and write one."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from shoal.atomic import replacing
from shoal.coding.codebook import FIELDS, LISTS, Codebook, Entry, entries_of
from shoal.coding.codebook_forms import entry_of_line, from_refi, with_distinct_names
from shoal.corpora.files.columns import bare
from shoal.corpora.files.texts import read_chunks
from shoal.corpora.notes import Notes
from shoal.corpora.source import Source
from shoal.errors import ShoalError, did_you_mean, first_line
from shoal.formats import FORMAT, as_text, check_format
from shoal.progress import say

YAML_FILES = (".yaml", ".yml")
MAX_FILE_BYTES = 20 * 2**20
# The field that each column heading stands for.
HEADINGS = {bare(field): field for field in FIELDS} | {
    "definition": "description",
    "example": "examples",
    "keyword": "keywords",
    "memo": "description",
    **dict.fromkeys(("codename", "codelabel", "subcode"), "name"),
    **dict.fromkeys(("parent", "parentcode", "net", "codegroup"), "theme"),
}
WRITTEN_FIELDS = ("name", "description", "theme", "examples", "keywords")
# The first of these headings holds the names if no other column does. The rest hold former names.
OTHER_NAMES = ("label", "tag", "code", "id", "number", "value")


def read_codebook(path: Path) -> Codebook:
    return Codebook.of(read_entries(path), str(path))


def read_entries(path: Path) -> Iterator[Entry]:
    """The unvalidated entries of a codebook file, in whichever format its suffix names."""
    if not path.is_file():
        raise ShoalError(f"There is no codebook at {path}.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ShoalError(f"{path} has more than {MAX_FILE_BYTES >> 20} MiB, which is too much for a codebook.")
    read = {".qdc": from_refi, **dict.fromkeys(YAML_FILES, _from_yaml)}.get(path.suffix.lower(), _from_table)
    return iter(with_distinct_names(read(path)))


def _from_yaml(path: Path) -> Iterator[Entry]:
    try:
        document = YAML(typ="base", pure=True).load(path.read_bytes())  # It leaves every value a text.
    except YAMLError as error:
        position = getattr(error, "problem_mark", None)
        cause = (
            f"line {position.line + 1}: {getattr(error, 'problem', '')}"
            if position
            else f"{first_line(error)}. Save it as UTF-8"
        )
        raise ShoalError(f"{path}, {cause}.") from None
    if isinstance(document, dict) and "codes" in document and document.keys() <= {"codes", "format"}:
        check_format(document.get("format", FORMAT), path)
        document = document["codes"]
    return entries_of(document or [], str(path))


def _from_list(path: Path) -> Iterator[Entry]:
    """The entries of a plain list with no heading: a name on each line, perhaps after its number."""
    for chunk in read_chunks(Source(reader="files", header=False), [path], Notes()):
        for row, cells in enumerate(zip(*(cells.to_pylist() for cells in chunk.columns.values()), strict=True)):
            yield chunk.place(row), entry_of_line("\t".join(cells))


def _from_table(path: Path) -> Iterator[Entry]:
    """The entries of a table with a code in each row. A file that turns out to have no heading is read as a list."""
    for chunk in read_chunks(Source(reader="files", header=True), [path], Notes()):
        first, *others = chunk.columns
        if (len(others) == 1 and first.isdecimal()) or not (others or _is_heading(first)):
            yield from _from_list(path)
            return
        fields = column_fields(chunk.columns, chunk.file)
        for column in (column for column in chunk.columns if column not in fields and chunk.is_filled(column).any()):
            say(f'{chunk.file}: the column "{column}" is not used.{did_you_mean(bare(column), FIELDS)}')
        cells = {column: chunk.columns[column].to_pylist() for column in fields}
        for row in range(len(chunk.numbers)):
            entry = dict[str, str]()
            for column, field in fields.items():
                # Remove the apostrophe that `as_text` puts before anything that looks like a formula.
                cell = re.sub(r"(?m)(?:^|(?<=;))'(?=\s*[=+\-@])", "", cells[column][row]).strip()
                if cell:
                    entry[field] = f"{entry[field]}\n{cell}" if field in entry else cell
            if entry:
                yield chunk.place(row), entry


def _is_heading(cell: str) -> bool:
    return bare(cell).removesuffix("s") in (*HEADINGS, *OTHER_NAMES, "category", "categorie")


def column_fields(columns: Iterable[str], file: object) -> dict[str, str]:
    """The field of a code that each column holds, by its heading. Columns that are not used are left out."""
    keys = {column: re.sub(r"\(?\d+\)?$", "", bare(column)) for column in columns}
    fields = {column: HEADINGS[key] for column, key in keys.items() if key in HEADINGS}
    if {"code", "subcode"} <= set(keys.values()):
        keys = {column: "theme" if key == "code" else key for column, key in keys.items()}
        fields |= {column: "theme" for column, key in keys.items() if key == "theme"}
    if len(keys) == 1:
        return dict.fromkeys(keys, "name")
    for column in (column for other in OTHER_NAMES for column, key in keys.items() if key == other):
        fields[column] = "formerly" if "name" in fields.values() else "name"
    if "name" not in fields.values():
        raise ShoalError(f'{file} has no column "name". Head the codes so. Its columns: {", ".join(keys)}.')
    return fields


def write_codebook(entries: Sequence[Mapping[str, Any]], path: Path) -> None:
    if path.suffix.lower() not in (".csv", *YAML_FILES):
        raise ShoalError(f"--out must name a .csv or .yaml file, not {path}.")
    is_csv = path.suffix.lower() == ".csv"
    with replacing(path) as draft, draft.open("w", encoding="utf-8-sig" if is_csv else "utf-8", newline="") as file:
        if is_csv:
            cells = (
                [as_text("\n".join(one[key]) if key in LISTS else one[key]) for key in WRITTEN_FIELDS]
                for one in entries
            )
            csv.writer(file).writerows([WRITTEN_FIELDS, *cells])
        else:
            YAML().dump({"format": FORMAT, "codes": [dict(entry) for entry in entries]}, file)
