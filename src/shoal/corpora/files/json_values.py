"""Read JSON Lines, and JSON in the layouts that exports have."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count
from typing import Any

from shoal.corpora.files.chunk import BLANK, Chunk, blocks, column_names, spell, strings, unnamed
from shoal.corpora.files.columns import count_words, fold
from shoal.corpora.files.decoding import Text
from shoal.corpora.notes import Notes
from shoal.corpora.parsing import parse_json
from shoal.errors import ShoalError

_LINE_SUFFIXES = (".jsonl", ".ndjson")
_OPENING = re.compile(r'\s*(\{\s*"[^\n]*?"\s*:|\[\s*\{\s*"|\[\s*"[^\n]*?"\s*,\s*")')
_MAX_DEPTH = 8  # levels of nested objects that are looked into
_MAX_ITEMS = 200  # the longest list that is spread into columns, and the most records that are searched for prose
_QUESTION_KEYS = ("question", "label", "name", "key", "id")
_ANSWER_KEYS = ("answer", "value")
# Numbers stay as typed: a long id would not survive as a float.
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False).decode


def is_json(text: Text) -> bool:
    return text.file.suffix in (".json", *_LINE_SUFFIXES) or bool(_OPENING.match(text.sample))


def json_chunks(text: Text, notes: Notes) -> Iterator[Chunk]:
    name = text.file.name
    if not text.sample.strip():
        return
    if _is_json_lines(text):
        unit, records = "line", _lines(text, notes)
    else:
        unit, records = "record", enumerate(_records(load_json(text.whole(), name), name, notes), start=1)
    aliases = dict[str, list[str]]()
    spread = ((number, _with_lists_spread(record, aliases)) for number, record in records)
    for chunk in record_chunks(spread, name, unit):
        yield replace(chunk, aliases={column: aliases[column] for column in chunk.columns if column in aliases})


def load_json(content: str, name: str) -> Any:
    """Parse a whole JSON file, keeping its numbers as strings."""
    return parse_json(content, name, 1, _decode)


def record_chunks(records: Iterable[tuple[int, Any]], name: str, unit: str) -> Iterator[Chunk]:
    """Turn numbered JSON records into chunks, with a column for each key."""
    for block in blocks(((number, _flatten(record)) for number, record in records), dict.values):
        rows = [row for _, row in block]
        keys = list(dict.fromkeys(key for row in rows for key in row))
        # "Text" in one record and "text" in the next are one column.
        spellings: dict[str, list[str]] = {}
        for key in keys:
            spellings.setdefault(fold(key), []).append(key)
        columns = [cells for alike in spellings.values() for cells in _columns(rows, alike).items()]
        names = column_names(key for key, _ in columns)
        arrays = dict(zip(names, (strings(cells) for _, cells in columns), strict=True))
        yield Chunk(name, arrays, unit, [number for number, _ in block])


def _columns(rows: list[dict[str, str]], keys: list[str]) -> dict[str, list[str]]:
    """The columns for keys that differ only in case or spacing: one merged column, unless a row has several keys."""
    if len(keys) == 1 or any(sum(key in row for key in keys) > 1 for row in rows):
        return {key: [row.get(key, "") for row in rows] for key in keys}
    return {keys[0]: ["".join(row.get(key, "") for key in keys) for row in rows]}


def _is_json_lines(text: Text) -> bool:
    first, _, rest = text.sample.strip().partition("\n")
    named_so = text.file.suffix in _LINE_SUFFIXES and not first.startswith("[")
    try:
        _decode(first)
    except (ValueError, RecursionError):
        return named_so and first != "{"
    return named_so or bool(rest)


def _lines(text: Text, notes: Notes) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(text.lines(), start=1):
        if line.strip():
            yield number, parse_json(line, text.file.name, number, _decode)
        else:
            notes.skipped[BLANK] += 1


def _records(value: Any, name: str, notes: Notes) -> list[Any]:
    """The records in a file's one JSON value, whichever layout it has."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    if isinstance(value.get("columns"), list) and _is_list_of(value.get("data"), list):  # pandas' "split"
        return [dict(zip(map(spell, value["columns"]), row, strict=False)) for row in value["data"]]
    if lists := dict(_lists_of_records(value)):
        lists = {
            key: records for key, records in lists.items() if _has_prose(records)
        } or lists  # Some hold only links.
        longest, *others = sorted(lists, key=lambda key: -len(lists[key]))
        if others and 3 * len(lists[others[0]]) > len(lists[longest]):
            raise ShoalError(f"{name} holds several lists of records: {', '.join(lists)}. Save the right one alone.")
        if others:
            notes.remarks.append(f'Of the lists in {name}, "{longest}" was read, being by far the longest.')
        return lists[longest]
    parts = list(value.values())
    if _is_list_of(parts, list) and len(set(map(len, parts))) == 1:  # A list for each column.
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    if _is_list_of(parts, dict):
        if all(key.isdecimal() for key in parts[0]):  # pandas' default: for each column, its cells by row number.
            return [{column: cells.get(row) for column, cells in value.items()} for row in parts[0]]
        return [{"key": key} | record for key, record in value.items()]
    return [value]


def _has_prose(records: list[Any]) -> bool:
    return any(count_words(cell) >= 3 for record in records[:_MAX_ITEMS] for cell in _flatten(record).values())


def _with_lists_spread(record: Any, aliases: dict[str, list[str]]) -> Any:
    """Replace each list of objects in a record with a column for each answer, and add their aliases to `aliases`.

    A column is named after its question if the answer names one, as Typeform's do. Otherwise it is named after its key,
    and the second is "comments.body (2)".
    """
    if not isinstance(record, dict) or not any(_is_list_of(value, dict) for value in record.values()):
        return record
    cells = dict[str, Any]()
    for key, value in record.items():
        if not _is_list_of(value, dict) or len(value) > _MAX_ITEMS:
            cells[key] = value
            continue
        for name, field, cell in (answer for item in value for answer in _answers_in(item)):
            stem = column_names([f"{key}.{name}"])[0]
            candidates = (stem if number == 1 else f"{stem} ({number})" for number in count(1))
            column = next(candidate for candidate in candidates if candidate not in cells)
            cells[column] = cell
            aliases[column] = [alias for alias in dict.fromkeys([stem, f"{key}.{field}"]) if alias != column]
    return cells


def _answers_in(item: dict[str, Any]) -> list[tuple[str, str, str]]:
    """The answers in one object of a list, each as its column's name, the key that held it, and its cell."""
    definition = item.get("field")
    if isinstance(definition, dict) and (field := spell(item.get("type"))) in item:  # Typeform's layout
        answer = item[field]
        if isinstance(answer, dict):  # The options that were chosen.
            chosen = [*answer.get("labels", ()), answer.get("label"), answer.get("other")]
            answer = "; ".join(map(spell, filter(None, chosen)))
        return [(spell(definition.get("title") or definition.get("ref") or definition.get("id")), field, spell(answer))]
    question, field = (next((key for key in keys if key in item), "") for keys in (_QUESTION_KEYS, _ANSWER_KEYS))
    if question and field:
        return [(spell(item[question]), field, spell(item[field]))]
    return [(key, key, cell) for key, cell in _flatten(item).items()]


def _is_list_of(values: Any, kind: type) -> bool:
    """Whether this is a list that is not empty, and whose items are all of one kind."""
    return isinstance(values, list) and bool(values) and all(isinstance(value, kind) for value in values)


def _lists_of_records(value: dict[str, Any], prefix: str = "", depth: int = 1) -> Iterator[tuple[str, list[Any]]]:
    """Yield each list of objects in a wrapper object, after its dotted path."""
    for key, part in value.items():
        if _is_list_of(part, dict):
            yield prefix + key, part
        elif isinstance(part, dict) and depth < _MAX_DEPTH:
            yield from _lists_of_records(part, f"{prefix}{key}.", depth + 1)


def _flatten(record: Any, prefix: str = "", depth: int = 1) -> dict[str, str]:
    """A record's cells by column. A nested object gives columns such as "user.name"."""
    if not isinstance(record, dict):
        values = record if isinstance(record, list) else [record]
        return {unnamed(position): spell(value) for position, value in enumerate(values, start=1)}
    cells = {}
    for key, value in record.items():
        if isinstance(value, str):
            cells[prefix + key] = value
        elif isinstance(value, dict) and depth < _MAX_DEPTH:
            cells |= _flatten(value, f"{prefix}{key}.", depth + 1)
        else:
            cells[prefix + key] = spell(value)
    return cells
