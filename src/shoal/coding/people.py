"""Assemble the rows that people have coded, from the user's own columns and from coded.yaml. No other module does."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shoal.coding.codebook import SEPARATOR, Codebook, code_key
from shoal.coding.coded import CodedText, CodedTexts
from shoal.corpora.files.columns import fold
from shoal.corpora.files.options import NO, YES
from shoal.corpora.files.texts import TEXT_COLUMN
from shoal.errors import ShoalError


@dataclass(frozen=True)
class CodedRow:
    """The codes that a person gave to one row, and how that row was chosen."""

    codes: list[int]  # indices in the codebook
    is_drawn: bool = False  # at random
    is_listed: bool = False  # in coded.yaml
    offered: frozenset[int] | None = None  # the codes that the person could choose from, if that is known
    is_late: bool = False  # picked after the random draw, which could therefore have taken it


CodedRows = dict[int, CodedRow]


def assemble(
    codebook: Codebook,
    in_columns: CodedRows,
    drawn: Collection[int] = (),
    file: CodedTexts | None = None,
    entries: Mapping[int, CodedText] | None = None,
) -> CodedRows:
    """Combine the rows coded in columns with the `entries` of coded.yaml. Where both have a row, the entry wins.

    `drawn` are the rows of the columns that were drawn at random.
    """
    rows = {
        row: replace(one, is_drawn=row in drawn, is_late=bool(drawn) and row not in drawn)
        for row, one in in_columns.items()
    }
    late = file.after_the_draw(has_other_draw=bool(drawn)) if file else set()
    offered_by_list = {
        list_name: codebook.among(names) for list_name, names in (file.codebooks if file else {}).items()
    }
    for row, entry in (entries or {}).items():
        codes, offered = entry.places(codebook), offered_by_list.get(entry.codebook)
        is_drawn = bool(entry.drawn_from) or row in drawn
        rows[row] = CodedRow(
            codes,
            is_drawn,
            True,
            None if offered is None else offered.union(codes),
            (entry.text, entry.id) in late and not is_drawn,
        )
    return rows


def without_declared_draws(rows: CodedRows) -> CodedRows:
    """The same rows, with only those in coded.yaml still counted as drawn at random."""
    return {row: one if one.is_listed else replace(one, is_drawn=False, is_late=False) for row, one in rows.items()}


@dataclass(frozen=True)
class CodedColumns:
    """The user's columns that hold people's codes, and how to read them."""

    codebook: Codebook
    names: Sequence[str]  # the columns whose cells list the names of codes
    flags: Mapping[str, int]  # the columns of 0 and 1, each with its code's index
    questions: Mapping[str, str | None]  # With several text columns: which of them each of those columns codes.
    remarks: Sequence[str]  # for the user

    @classmethod
    def among(
        cls,
        columns: Sequence[str],
        codebook: Codebook,
        names: Sequence[str],
        first: pa.Array,
        questions: Mapping[str, Sequence[str]],
        question: str | None,
    ) -> Self:
        """Find which columns hold codes, and which question each of them is for.

        A column headed by a code's name is a flag if at least half its cells in the `first` batch are yes or no.
        `questions` has each text column's names. `question` is the one that is coded, where a heading names none.
        """
        flags = {column: codebook.places[code_key(column)] for column in columns if code_key(column) in codebook.places}
        for column in list(flags):
            cells = [fold(cell) for cell in filled(first, column).values()]
            if column in names or 2 * sum(cell in YES + NO for cell in cells) < len(cells):
                del flags[column]
        listed = ", ".join(list(flags)[:5]) + (", …" if len(flags) > 5 else "")
        remarks = [f"These columns of 0 and 1 were read as people's codes: {listed}."] if flags else []
        # A lone column such as "Refund: yes" records a fact, and not somebody's coding.
        if flags and 2 * len(set(flags.values())) < len(codebook.codes):
            remark = f"Columns of 0 and 1 count as people's codes only if half the codes have one. Left out: {listed}."
            flags, remarks = {}, [remark]
        coded = {name: _question_named(name, questions) or question for name in names} | dict.fromkeys(flags, question)
        return cls(codebook, names, flags, coded if len(questions) > 1 else {}, remarks)

    def read(self, extra: pa.Array, ids: pa.Array) -> CodedRows:
        """The coded rows of a batch, by their index in it. A row with only zeros, or "none", is coded with no code."""
        codes_by_row = dict[int, set[int]]()
        for column in (*self.names, *self.flags):
            for row, cell in self._cells(column, extra, ids).items():
                row_codes = codes_by_row.setdefault(row, set())
                where = f'The text with id {ids[row]}, column "{column}"'
                if column in self.names:
                    row_codes.update(self.codebook.find(cell.split(SEPARATOR), where))
                elif is_yes(cell, where):
                    row_codes.add(self.flags[column])
        offered = None if self.names else frozenset(self.flags.values())
        return {row: CodedRow(sorted(codes), offered=offered) for row, codes in codes_by_row.items()}

    def _cells(self, column: str, extra: pa.Array, ids: pa.Array) -> dict[int, str]:
        """A column's filled cells, only for the texts that answer the question that the column codes.

        Every text from one row of the user's file has that row's cells, but the codes are for just one of them.
        """
        cells = filled(extra, column)
        if not self.questions:
            return cells
        if question := self.questions[column]:
            asked = filled(extra, TEXT_COLUMN)
            return {row: cell for row, cell in cells.items() if asked.get(row, question) == question}
        if shared := [row for row in cells if row + 1 in cells and ids[row] == ids[row + 1]]:
            example = filled(extra, TEXT_COLUMN)[shared[0]]
            raise ShoalError(
                f'The row with id {ids[shared[0]]} has several texts, and the heading "{column}" does not say which '
                f'of them it codes. Name that text column, as in --set "codes.question={example}".'
            )
        return cells


def _question_named(column: str, questions: Mapping[str, Sequence[str]]) -> str | None:
    """The text column that a heading refers to, or None.

    "Q1_code" refers to "Q1", and "Worst thing codes" to "What was the worst thing?".
    """

    def words(name: str) -> str:
        return " ".join(re.findall(r"[^\W_]+", fold(name)))

    heading = words(re.sub(r"\bcod(?:es?|ed|ing)(?: ?\d+)?\b", "", words(column)))
    names = [(words(name), question) for question, aliases in questions.items() for name in aliases]
    if within := [(len(name), question) for name, question in names if f" {name} " in f" {heading} "]:
        return max(within)[1]
    around = {question for name, question in names if heading and f" {heading} " in f" {name} "}
    return around.pop() if len(around) == 1 else None


def filled(extra: pa.Array, column: str) -> dict[int, str]:
    """The cells of one of the user's other columns that are not blank, by row."""
    cells = pc.utf8_trim_whitespace(pc.map_lookup(extra, column, "first").fill_null(""))
    rows = np.flatnonzero(pc.not_equal(cells, ""))
    return dict(zip(rows.tolist(), cells.take(rows).to_pylist(), strict=True))


def is_yes(cell: str, where: str) -> bool:
    if fold(cell) not in YES + NO:
        raise ShoalError(f'{where}: "{cell[:60]}" is neither 1 nor 0. Correct it, or leave it empty.')
    return fold(cell) in YES


def spellings_in(cells: Iterable[str]) -> Counter[str]:
    """Count how often each spelling of a code occurs in these cells."""
    return Counter(spelling for cell in cells for spelling in cell.split(SEPARATOR))
