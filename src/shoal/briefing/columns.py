"""Read the user's columns by which people are counted, weighted and sliced."""

from collections.abc import Mapping
from typing import Any

from shoal.arrays import Floats, Ints
from shoal.corpora.files.columns import find_other_column, find_slicing_columns, fold
from shoal.counting.columns import Column, read_column
from shoal.counting.people import find_respondents, read_weights
from shoal.formats import read_json
from shoal.settings.models import Settings
from shoal.store.layout import Paths
from shoal.store.tables import read_cells, read_table


def read_slicing(settings: Settings, paths: Paths, corpus: str) -> dict[str, Column]:
    notes = read_json(paths("notes", corpus))
    return {
        name: read_column(read_cells(paths("columns", corpus), name), missing_values(settings, notes, name))
        for name in find_slicing_columns(settings.describe.by, notes)
    }


def missing_values(settings: Settings, notes: Mapping[str, Any], column: str) -> list[str]:
    """Those of `describe.missing` that hold for a column. Each is VALUE for every column, or COL=VALUE for one."""
    values = []
    for entry in settings.describe.missing:
        name, equals, value = entry.partition("=")
        if not equals:
            values.append(entry)
        elif column in find_slicing_columns([name], notes, "--missing"):
            values.append(value)
    return values


def read_respondents(settings: Settings, paths: Paths, corpus: str) -> Ints:
    """A number for each text, shared by those of one person."""
    given, key = settings.describe.respondent, settings.corpora[corpus].source.id or ""
    column = None if fold(given) == fold(key) else _column(given, "--respondent", paths, corpus)
    ids = read_table(paths("texts", corpus), ["id"])["id"]
    if not column:
        return find_respondents(ids)
    missing = missing_values(settings, read_json(paths("notes", corpus)), column)
    return find_respondents(ids, read_cells(paths("columns", corpus), column), missing)


def weight_column(settings: Settings, paths: Paths, corpus: str) -> str | None:
    return _column(settings.describe.weight, "--weight", paths, corpus)


def read_text_weights(settings: Settings, paths: Paths, corpus: str) -> Floats | None:
    if not (column := weight_column(settings, paths, corpus)):
        return None
    texts = read_table(paths("texts", corpus), ["id", "text"])
    return read_weights(read_cells(paths("columns", corpus), column), texts, column)


def check_columns(settings: Settings, paths: Paths, corpus: str) -> None:
    """A wrong name or a bad weight must not wait for the fit."""
    notes = read_json(paths("notes", corpus))
    for name in find_slicing_columns(settings.describe.by, notes):
        missing_values(settings, notes, name)
    read_text_weights(settings, paths, corpus)
    if settings.describe.respondent:
        read_respondents(settings, paths, corpus)


def _column(given: str, flag: str, paths: Paths, corpus: str) -> str | None:
    """None if none is given, or the corpus is a published one, which has no header."""
    notes = read_json(paths("notes", corpus))
    return find_other_column(given, flag, notes) if given and notes["header"] else None
