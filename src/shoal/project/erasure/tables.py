"""Erase texts from one state of the pipeline's files: a version's, or the folder's."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from shoal.arrays import Ints
from shoal.corpora.schema import ERASED
from shoal.project.erasure.records import Marks
from shoal.project.erasure.wordings import Wordings
from shoal.settings.models import Settings
from shoal.store.layout import Layout
from shoal.store.tables import read_table, table_writer
from shoal.text.parts import split_parts
from shoal.text.words import plain_text
from shoal.topics.shading import unshaded
from shoal.vectors.known import text_keys

Files = Mapping[Path, Path]  # where each path below the project can be read

# What an erased text's row is left with. It stays, so that no other row moves and every count is as it was recorded.
_TEXT, _SPAN = {"id": ERASED, "text": ""}, {"start": 0, "end": 0, "tone": None}
BLANKS: dict[str, Mapping[str, Any]] = {
    **dict.fromkeys(["texts", "raw_assignments", "assignments"], _TEXT),
    **{table: {"label": None} for table in ("labels", "training_labels")},
    "cleaned": {"text": None},
    "columns": {"time": None, "extra": []},
    "tokens": {"tokens": []},
    "mentions": _SPAN,
    "raw_mentions": {**_SPAN, "cleaned_start": 0, "cleaned_end": 0, "key": None, "lean": 0.0},
}
DROPPED = ("text_vectors", "map", "unusual")  # These have only some rows.
QUOTING = ("name", "keywords", "terms", "examples", "borderline", "summary", "passage", "words")  # columns


def marked_rows(table: Path, marks: Marks) -> Ints:
    texts = read_table(table, ["id", "text"])
    pairs = zip(texts["id"].to_pylist(), texts["text"].to_pylist(), strict=True)
    return np.flatnonzero([marks.has_id(its_id) or marks.has_text(text) for its_id, text in pairs])


def part_keys(texts: list[str]) -> Ints:
    """Those under which the vectors of these texts, and of their parts, are stored."""
    parts = [text[start:end] for text in texts for start, end in [(0, len(text)), *split_parts(text)]]
    return text_keys([plain_text(part) for part in parts])


def erase_tables(
    files: Files, settings: Settings, marks: Marks, wordings: Wordings, keys: Ints, scratch: Path
) -> Iterator[tuple[Path, Path]]:
    """Each file that changes, and its new content in `scratch`. Inputs and the page are not among them."""
    rows: dict[Path, Ints] = {}
    for path, file in files.items():
        if path.parts[:2] == ("data", "raw") or path == Layout(Path()).page:
            continue
        if path.suffix != ".parquet":
            if (content := wordings.out_of_file(path.name, old := file.read_bytes())) != old:
                (scratch / path).parent.mkdir(parents=True, exist_ok=True)
                (scratch / path).write_bytes(content)
                yield path, scratch / path
            continue
        if (texts := _texts_behind(path, settings)) not in rows:
            rows[texts] = marked_rows(files[texts], marks) if texts in files else np.zeros(0, int)
        with pq.ParquetFile(file) as stored:
            table = stored.read()
        if (new := _erased(table, path.stem, rows[texts], wordings, keys)).equals(table, check_metadata=True):
            continue
        if about := (new.schema.metadata or {}).get(b"shoal.about"):
            with table_writer(scratch / path, json.loads(about), new.schema) as write:
                write(dict(zip(new.column_names, new.columns, strict=True)))
        else:
            (scratch / path).parent.mkdir(parents=True, exist_ok=True)
            pq.write_table(new, scratch / path)
        yield path, scratch / path


def holds_any(content: bytes, wordings: Wordings, keys: Ints) -> bool:
    """For a file of which nothing else is known."""
    if not content.startswith(b"PAR1"):
        return wordings.are_in(content)
    with suppress(pa.ArrowException, OSError):
        table = pq.ParquetFile(pa.BufferReader(content)).read()
        if "key" in table.column_names and "vector" in table.column_names:
            return bool(np.isin(table["key"], keys).any())
        return any(wordings.are_in(column.to_pylist()) for column in table.columns if "string" in str(column.type))
    return False


def _texts_behind(path: Path, settings: Settings) -> Path:
    """The table whose rows those of this one are."""
    if path.parts[:2] == ("data", "previous"):
        return path.with_name("raw_assignments.parquet")
    owners: Mapping[str, Any] = settings.encodings if path.parent.parent.name == "encodings" else settings.runs
    is_corpus = path.parent.parent.name in ("corpus", "tokens", "codes") or path.parent.name not in owners
    return Layout(Path())("texts", path.parent.name if is_corpus else owners[path.parent.name].corpus)


def _erased(table: pa.Table, name: str, rows: Ints, wordings: Wordings, keys: Ints) -> pa.Table:
    metadata = dict(table.schema.metadata or {})
    if b"shoal.about" not in metadata:  # One of the user's own stages wrote it.
        return _reworded(table, [field.name for field in table.schema if "string" in str(field.type)], wordings)
    if name in ("encodings", "parts"):
        goes = np.isin(table["row"], rows) if name == "encodings" else np.isin(table["key"], keys)
        return _blanked(table, goes, {"key": 0, "vector": bytes(json.loads(metadata[b"shoal.about"])["dimensions"])})
    if name in BLANKS:
        return _blanked(table, np.isin(table["row"], rows), BLANKS[name])
    if name in DROPPED:
        return table.filter(~np.isin(table["row"], rows))
    if name != "vocabulary" and wordings.are_in(about := json.loads(metadata[b"shoal.about"])):
        table = table.replace_schema_metadata(metadata | {b"shoal.about": json.dumps(wordings.out_of(about))})
    return _reworded(table, [*QUOTING, "quotations", "shading"], wordings)


def _blanked(table: pa.Table, goes: Any, blanks: Mapping[str, Any]) -> pa.Table:
    for name, blank in blanks.items() if goes.any() else ():
        column, place = table[name], table.column_names.index(name)
        both = pa.chunked_array([*column.chunks, pa.array([blank], column.type)])
        table = table.set_column(place, table.field(name), both.take(np.where(goes, len(table), np.arange(len(table)))))
    return table


def _reworded(table: pa.Table, columns: list[str], wordings: Wordings) -> pa.Table:
    def reword(name: str, cell: Any) -> Any:
        if name == "quotations":
            return [one for one in cell if not wordings.are_in(one["before"] + one["words"] + one["after"])]
        if name == "shading":
            texts = ("".join(piece["text"] for sentence in one for piece in sentence["pieces"]) for one in cell)
            return [unshaded(ERASED) if wordings.are_in(text) else one for one, text in zip(cell, texts, strict=True)]
        return wordings.out_of(cell)

    for name in (name for name in columns if name in table.column_names):
        cells = table[name].to_pylist()
        if (new := [cell and reword(name, cell) for cell in cells]) != cells:
            table = table.set_column(table.column_names.index(name), table.field(name), pa.array(new, table[name].type))
    return table
