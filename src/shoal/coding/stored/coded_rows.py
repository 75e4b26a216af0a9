"""Read the rows of a stored corpus that people have coded."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from shoal.coding.codebook import Codebook
from shoal.coding.coded import CodedText, find_rows, read_coded
from shoal.coding.people import CodedColumns, CodedRows, assemble, filled, is_yes
from shoal.corpora.files.columns import find_columns, find_extra_column
from shoal.corpora.files.texts import TEXT_COLUMN
from shoal.errors import ShoalError
from shoal.formats import read_json
from shoal.settings.models import Settings
from shoal.store.layout import CODED, Layout
from shoal.store.tables import count_rows, read_cells, stream_arrays, stream_column


@dataclass(frozen=True)
class InColumns:
    """The coded rows in the user's own columns."""

    rows: CodedRows
    drawn: set[int]  # the rows that the user says were drawn at random
    could_be_drawn: bool  # There are coded rows, and they cover every question.
    notes: list[str]


def coded_columns(settings: Settings, notes: Mapping[str, Any], corpus: str) -> list[str]:
    """The names of the columns that `--coded` refers to."""
    return [find_extra_column(given, "--coded", notes) for given in settings.corpora[corpus].source.coded]


def coded_question(settings: Settings, notes: Mapping[str, Any]) -> str | None:
    """The name of the text column that `codes.question` refers to, or None if it is not set."""
    if not (given := settings.codes.question):
        return None
    return find_columns(given, "codes.question", notes["header"], notes.get("aliases", {}), "The input")[0]


def read_in_columns(settings: Settings, paths: Layout, corpus: str, codebook: Codebook) -> InColumns:
    """Read people's codes from the user's own columns."""
    notes = read_json(paths("notes", corpus))
    asked = read_cells(paths("columns", corpus), TEXT_COLUMN).unique() if TEXT_COLUMN in notes["columns"] else ()
    questions = {
        name: [name, *notes.get("aliases", {}).get(name, ())] for name in map(str, asked) if name in notes["header"]
    }
    names, question = coded_columns(settings, notes, corpus), coded_question(settings, notes)
    if question and questions and question not in questions:
        raise ShoalError(
            f'codes.question must be a text column, and "{question}" is not. Choose from: {", ".join(questions)}.'
        )
    reader = CodedColumns.among(
        notes["columns"], codebook, names, next(_batches(paths, corpus))[1], questions, question
    )
    rows, remarks = CodedRows(), list(reader.remarks)
    for first, extra, ids in _batches(paths, corpus) if reader.names or reader.flags else ():
        rows |= {first + row: coded for row, coded in reader.read(extra, ids).items()}
    if names and not rows:
        remarks.append(f'The column "{names[0]}" has no codes yet.')

    covered = set(reader.questions.values())
    if covered and None not in covered and (others := [name for name in questions if name not in covered]):
        remarks.append(
            f'People coded no answer to "{others[0]}", so their codes cannot check the counts of all answers.'
        )
        return InColumns(rows, set(), False, remarks)
    return InColumns(rows, _drawn(settings.codes.random, paths, corpus, rows, notes), bool(rows), remarks)


def read_coded_rows(paths: Layout, corpus: str, codebook: Codebook, columns: InColumns) -> tuple[CodedRows, list[str]]:
    """All the coded rows, from the columns and from coded.yaml, and notes on them for the user."""
    file, texts = read_coded(paths.coded), paths("texts", corpus)
    entries, absent = find_rows(file.coded, zip(stream_column(texts, "id"), stream_column(texts, "text"), strict=True))
    notes = [*columns.notes, *_warnings_about(list(entries.values()), absent, count_rows(texts))]
    return assemble(codebook, columns.rows, columns.drawn, file, entries), notes


def _warnings_about(entries: list[CodedText], absent: int, count: int) -> Iterator[str]:
    if absent:
        yield f"Texts in {CODED} that no row has, and that are not used: {absent:,}."
    if 0 < (drawn_from := max((entry.drawn_from or 0 for entry in entries), default=0)) < count:
        yield (
            f"The texts that check the counts were drawn from {drawn_from:,}, and there are now {count:,}. "
            "Draw more in `shoal review` to check the newer ones too."
        )


def _batches(paths: Layout, corpus: str) -> Iterator[tuple[int, pa.Array, pa.Array]]:
    """For each batch: its first row, its other columns and its ids."""
    first = 0
    for extra, ids in zip(
        stream_arrays(paths("columns", corpus), "extra"), stream_arrays(paths("texts", corpus), "id"), strict=True
    ):
        yield first, extra, ids
        first += len(ids)


def _drawn(random: bool | str, paths: Layout, corpus: str, rows: CodedRows, notes: Mapping[str, Any]) -> set[int]:
    """The coded rows that `codes.random` says were drawn at random. No test can show that, so the user must say."""
    if isinstance(random, bool) or random == "auto":
        return set(rows) if random is True else set()
    column, drawn = find_extra_column(random, "codes.random", notes), set[int]()
    for first, extra, ids in _batches(paths, corpus):
        for row, cell in filled(extra, column).items():
            where = f'The text with id {ids[row]}, column "{column}"'
            if is_yes(cell, where):
                if first + row not in rows:  # To skip the hard ones would bias the sample.
                    raise ShoalError(
                        f'{where}: it was drawn, but is not coded. Code it, with "none" if nothing applies.'
                    )
                drawn.add(first + row)
    return drawn
