"""Read the user's columns by which people are counted, weighted and sliced."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc

from shoal.arrays import Bools, Floats, Ints
from shoal.corpora.files.columns import find_extra_column, find_extra_columns, fold
from shoal.corpora.files.options import questions_of
from shoal.corpora.notes import printable
from shoal.counting.columns import BLANK, Column, labels_as_categories, read_column, tick_options
from shoal.counting.pack.ratings import Scale, read_ratings
from shoal.counting.people import find_respondents, read_weights
from shoal.errors import ShoalError, did_you_mean
from shoal.formats import read_json
from shoal.progress import say_once
from shoal.settings.models import Settings
from shoal.store.layout import Paths
from shoal.store.tables import read_cells, read_table, stream_arrays

MAX_PACKS = 200  # values of the column that `report.each` names
NO_DATES = "A period needs dates, and no text has one. Name their column with --time."


def read_slicing(settings: Settings, paths: Paths, corpus: str) -> dict[str, Column]:
    """Read the columns of --by, by name."""
    matches = (_read_columns(settings, paths, corpus, given, "--by") for given in settings.describe.by)
    return {name: column for columns in matches for name, column in columns.items()}


def read_question(settings: Settings, paths: Paths, corpus: str, given: str, flag: str) -> tuple[str, Column]:
    """Read the one column that an option names, and return its name too. A question's tick boxes count as one."""
    columns = _read_columns(settings, paths, corpus, given, flag)
    if len(columns) != 1:
        raise ShoalError(f'{flag} takes one column, and the input has {len(columns)} called "{given}".')
    return columns.popitem()


def _read_columns(settings: Settings, paths: Paths, corpus: str, given: str, flag: str) -> dict[str, Column]:
    """Read the columns that match a name. If they are the options of one question, they are read as one column."""
    notes = read_json(paths("notes", corpus))
    names = find_extra_columns([given], notes, flag)
    questions = set(questions_of(names).values())
    if len(questions) == 1:
        (question,) = questions
        missing = missing_values(settings, notes, names[0])
        ticked = tick_options({name: read_cells(paths("columns", corpus), name) for name in names}, missing)
        if len(ticked) >= max(2, len(names) - 1):  # With more columns of other kinds, it is a grid of questions.
            for name in (name for name in names if name not in ticked):
                say_once(f'"{name}" is not an option that people ticked, so "{question}" is counted without it.')
            return {question: read_column(pc.binary_join_element_wise(*ticked.values(), ""), missing)}
    return {name: labels_as_categories(name, read_named_column(settings, paths, corpus, name)) for name in names}


def missing_values(settings: Settings, notes: Mapping[str, Any], column: str) -> list[str]:
    """The values that mean "no answer" in a column, from `describe.missing`.

    An entry of that setting is VALUE for every column, or COL=VALUE for one.
    """
    values = []
    for entry in settings.describe.missing:
        name, equals, value = entry.partition("=")
        if not equals:
            values.append(entry)
        elif column in find_extra_columns([name], notes, "--missing"):
            values.append(value)
    return values


def read_respondents(settings: Settings, paths: Paths, corpus: str) -> Ints:
    """Give each text a number that identifies its author, by --respondent or else by its row of the input."""
    given = settings.describe.respondent
    id_column = settings.corpora[corpus].source.id or ""
    column = None if fold(given) == fold(id_column) else _find_column(given, "--respondent", paths, corpus)
    ids = read_table(paths("texts", corpus), ["id"])["id"]
    if not column:
        return find_respondents(ids)
    missing = missing_values(settings, read_json(paths("notes", corpus)), column)
    return find_respondents(ids, read_cells(paths("columns", corpus), column), missing)


def weight_column(settings: Settings, paths: Paths, corpus: str) -> str | None:
    return _find_column(settings.describe.weight, "--weight", paths, corpus)


def read_text_weights(settings: Settings, paths: Paths, corpus: str) -> Floats | None:
    """Each text's weight, or None without --weight."""
    if not (column := weight_column(settings, paths, corpus)):
        return None
    texts = read_table(paths("texts", corpus), ["id", "text"])
    return read_weights(read_cells(paths("columns", corpus), column), texts, column)


def read_rating(
    settings: Settings, paths: Paths, corpus: str, leans: Callable[[], Floats]
) -> tuple[Floats, Scale] | None:
    """Each text's rating and their scale, or None without --rating. `leans` gives how positive each text is."""
    if not (name := _find_column(settings.describe.rating, "--rating", paths, corpus)):
        return None
    return read_ratings(name, read_named_column(settings, paths, corpus, name), settings.describe.scale, leans)


def read_slice(settings: Settings, paths: Paths, corpus: str, where: Sequence[str]) -> tuple[Bools, list[str]]:
    """Find the texts that meet the conditions of --where. Also returns the conditions as the input spells them.

    Values of one column are alternatives, and every column must match.
    """
    matches = dict[str, Bools]()
    conditions = []
    for condition in where:
        given, equals, value = condition.partition("=")
        if not equals or not given.strip():
            raise ShoalError(f'--where takes COL=VALUE, such as Site=North, not "{condition}".')
        name, column = read_question(settings, paths, corpus, given, "--where")
        option = next((answer for answer in column.options if fold(answer) == (fold(value) or BLANK)), None)
        if not option:
            shown = [printable(answer)[:60] for answer in column.options]
            hint = did_you_mean(value, shown) or f" Its commonest values: {', '.join(shown[:20])}."
            raise ShoalError(f'No row has "{value}" in "{name}" (--where).{hint}')
        matches[name] = matches.get(name, False) | column.having(option)
        conditions.append(f"{name}={option}")
    chosen = np.logical_and.reduce(list(matches.values()))
    if not chosen.any():
        raise ShoalError("No row meets the conditions of --where on all of their columns at once.")
    return chosen, sorted(set(conditions))


def read_named_column(settings: Settings, paths: Paths, corpus: str, name: str) -> Column:
    """Read a column by its exact name, with its missing values left out."""
    missing = missing_values(settings, read_json(paths("notes", corpus)), name)
    return read_column(read_cells(paths("columns", corpus), name), missing)


def check_columns(settings: Settings, paths: Paths, corpus: str) -> None:
    """Check every column that the settings name, so that a wrong name or a bad weight fails before the fit."""
    notes = read_json(paths("notes", corpus))
    for name in find_extra_columns(settings.describe.by, notes):
        missing_values(settings, notes, name)
    read_text_weights(settings, paths, corpus)
    read_rating(settings, paths, corpus, lambda: np.array(np.nan))
    each = settings.report.each if notes["header"] else ""
    count = len(read_question(settings, paths, corpus, each, "report.each")[1].options) if each else 0
    if count > MAX_PACKS:
        raise ShoalError(f'report.each: "{each}" has {count:,} values, and at most {MAX_PACKS} can each have a pack.')
    if settings.report.period and notes["header"] and not _has_dates(paths, corpus):
        raise ShoalError(NO_DATES)
    if settings.describe.respondent:
        read_respondents(settings, paths, corpus)


def _has_dates(paths: Paths, corpus: str) -> bool:
    return any(times.null_count < len(times) for times in stream_arrays(paths("columns", corpus), "time"))


def _find_column(given: str, flag: str, paths: Paths, corpus: str) -> str | None:
    """The exact name of the column that an option names. None if the option is unset or the corpus has no header."""
    notes = read_json(paths("notes", corpus))
    return find_extra_column(given, flag, notes) if given and notes["header"] else None
