"""Corpora of JSON records: one to a line, or all in one array."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from shoal.corpora.lines import mend_surrogates, parse_json, read_lines
from shoal.corpora.notes import Notes
from shoal.corpora.row import Row
from shoal.errors import ShoalError

EVENT_TEXTS, EVENT_LABELS = 26_619, 69


def read_docstrings(files: Sequence[Path], notes: Notes) -> Iterator[Row]:
    return _rows(files, ("id", "text", "label"), notes)


def read_mstream(files: Sequence[Path], notes: Notes) -> Iterator[Row]:
    """The format of MStream (Yin et al. 2018), in which Google News and TREC are published."""
    return _rows(files, ("Id", "textCleaned", "clusterNo"), notes)


def read_event(files: Sequence[Path], notes: Notes) -> Iterator[Row]:
    """The Event tweets of Zhang et al. 2021."""
    texts, labels = 0, set()
    for row in _rows(files, ("docid", "text", "topic"), notes):
        texts += 1
        labels.add(row.label)
        yield row
    labels.discard(None)
    if (texts, len(labels)) != (EVENT_TEXTS, EVENT_LABELS):
        notes.remarks.append(
            f"Event was published with {EVENT_TEXTS:,} texts and {EVENT_LABELS} labels; "
            f"this copy has {texts:,} and {len(labels):,}."
        )


def _rows(files: Sequence[Path], fields: tuple[str, str, str], notes: Notes) -> Iterator[Row]:
    id_field, text_field, label_field = fields
    for path in files:
        for place, record in _records(path, notes):
            label = _field(record, label_field, place)
            yield Row(_field(record, id_field, place), _field(record, text_field, place), label or None)


def _records(path: Path, notes: Notes) -> Iterator[tuple[str, Any]]:
    lines = read_lines(path)
    first = True
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            notes.skipped["blank line"] += 1
        elif first and line.lstrip().startswith("["):
            # An array is one JSON value, so it is the one layout that is held in memory whole.
            for index, record in enumerate(parse_json(line + "".join(lines), str(path), number), start=1):
                yield f"{path}, record {index}", record
        else:
            first = False
            yield f"{path}, line {number}", parse_json(line, str(path), number)


def _field(record: Any, name: str, place: str) -> str:
    if not isinstance(record, dict):
        raise ShoalError(f'{place}: not a JSON object. Each record must be one, with a field "{name}".')
    if name not in record:
        raise ShoalError(f'{place}: there is no field "{name}". Its fields: {", ".join(record) or "none"}.')
    value = record[name]
    if isinstance(value, dict | list):
        raise ShoalError(f'{place}: "{name}" holds a list or an object. It must be a string or a number.')
    return "" if value is None else mend_surrogates(str(value))
