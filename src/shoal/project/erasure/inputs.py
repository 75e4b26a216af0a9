"""Take erased rows out of the user's own files."""

import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from shoal.arrays import Bools
from shoal.atomic import replacing
from shoal.corpora.files.chunk import Chunk
from shoal.corpora.files.columns import RoleFinder
from shoal.corpora.files.decoding import decode
from shoal.corpora.files.folders import visible_files
from shoal.corpora.files.inputs import find_inputs, is_known
from shoal.corpora.files.texts import read_chunks
from shoal.corpora.notes import Notes
from shoal.corpora.source import Source
from shoal.errors import ShoalError
from shoal.progress import say
from shoal.project.erasure.records import Marks
from shoal.store.layout import PRIVATE, Layout

Found = list[tuple[Chunk, Bools]]  # each chunk of a file, and which of its rows are to go


def keep_out(root: Path, corpus: str, source: Source, marks: Marks, only: Sequence[Path] = ()) -> bool:
    """In a project's folder of inputs, or in some folders of that. Returns whether any file had such a row."""
    files = [file for folder in only or [Layout(root).raw(corpus)] for file in visible_files(folder)]
    changed = False
    for file in files:
        if replacements := without_rows(file, source, marks, root / PRIVATE):
            for name, content in replacements.items():
                with replacing(file.with_name(name)) as draft:
                    draft.write_bytes(content)
            if file.name not in replacements:
                file.unlink()
            changed = True
            say(
                f"Took erased rows out of {file.relative_to(root)}"
                + (
                    ", which is now Parquet, with only the tables that Shoal reads."
                    if file.name not in replacements
                    else "."
                )
            )
    return changed


def rows_to_erase(file: Path, source: Source, marks: Marks) -> Found:
    """Empty if there are none. Rows that --where, the window or a repeated id would leave out count too."""
    found, finder = Found(), RoleFinder(source, Notes())
    with suppress(ShoalError):  # Either it holds no texts, as an export's list of users, or a refresh will refuse it.
        for chunk in read_chunks(source, [file], Notes()) if is_known(file) else ():
            goes = [list(map(marks.has_id, chunk.column(finder.roles(chunk).id or "").to_pylist()))]
            goes += [list(map(marks.has_text, cells)) for cells in texts_of(chunk, finder) if marks.texts]
            found.append((chunk, np.any(goes, axis=0)))
        return found if any(goes.any() for _, goes in found) else []
    return []


def texts_of(chunk: Chunk, finder: RoleFinder) -> Iterator[list[str]]:
    return (chunk.column(name).to_pylist() for name in finder.roles(chunk).text)


def without_rows(file: Path, source: Source, marks: Marks, scratch: Path) -> dict[str, bytes]:
    """The files that take its place, by name; none if it has no such row.

    A file of lines loses only those lines. Any other, such as a workbook or an archive, becomes Parquet.
    """
    if not (found := rows_to_erase(file, source, marks)):
        return {}
    tables = [(chunk.file, pa.table(chunk.columns).filter(~goes)) for chunk, goes in found]
    scratch.mkdir(parents=True, exist_ok=True)
    with suppress(ShoalError, UnicodeError), TemporaryDirectory(dir=scratch) as folder:
        if content := _without_lines(file, source, found):
            (trial := Path(folder, file.name)).write_bytes(content)
            left = [
                row for chunk in read_chunks(source, [trial], Notes()) for row in pa.table(chunk.columns).to_pylist()
            ]
            if left == [row for _, table in tables for row in table.to_pylist()]:
                return {file.name: content}
    return _as_parquet(file.name, tables)


def _without_lines(file: Path, source: Source, found: Found) -> bytes | None:
    (only, *others), numbers = find_inputs([file], Notes()), [number for chunk, _ in found for number in chunk.numbers]
    if others or only.depth or only.kind != "text" or any(chunk.unit != "line" for chunk, _ in found):
        return None
    encoding = decode(only, source.encoding, Notes()).encoding
    lines = io.StringIO(file.read_bytes().decode(encoding), newline="").readlines()
    spans = zip(numbers, [*numbers[1:], len(lines) + 1], np.concatenate([goes for _, goes in found]), strict=True)
    gone = {number for start, end, goes in spans if goes for number in range(start, end)}
    return "".join(line for number, line in enumerate(lines, start=1) if number not in gone).encode(encoding)


def _as_parquet(name: str, tables: Sequence[tuple[str, pa.Table]]) -> dict[str, bytes]:
    """One for each sheet or member, or for each stretch with other columns."""
    stretches = list[tuple[object, list[pa.Table]]]()
    for member, table in tables:
        if not stretches or stretches[-1][0] != (member, table.column_names):
            stretches.append(((member, table.column_names), []))
        stretches[-1][1].append(table)
    files = {}
    for number, (_, own) in enumerate(stretches, start=1):
        pq.write_table(pa.concat_tables(own), content := io.BytesIO(), compression="zstd")
        stem = name.removesuffix(".parquet") if len(stretches) == 1 else f"{name}.{number:04}"
        files[f"{stem}.parquet"] = content.getvalue()
    return files
