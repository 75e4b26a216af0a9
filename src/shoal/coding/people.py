"""The codes that people gave, in one column of names or in a column of 0 and 1 for each code."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shoal.coding.codebook import SEPARATOR, Codebook, code_key
from shoal.corpora.files.columns import fold
from shoal.errors import ShoalError

YES, NO = ("1", "1.0", "x", "true", "yes", "y"), ("0", "0.0", "false", "no", "n")

Given = dict[int, list[int]]  # by row, the places of its codes in the codebook


@dataclass(frozen=True)
class CodedColumns:
    codebook: Codebook
    names: str | None  # the column of names
    marks: Mapping[str, int]  # the columns of 0 and 1, each with its code
    remarks: Sequence[str]

    @classmethod
    def among(cls, columns: Sequence[str], codebook: Codebook, names: str | None, first: pa.Array) -> Self:
        """A column that has a code's name is one of 0 and 1 if most cells of the `first` rows agree."""
        marks = {column: codebook.places[code_key(column)] for column in columns if code_key(column) in codebook.places}
        for column in list(marks):
            cells = [fold(cell) for cell in filled(first, column).values()]
            if column == names or 2 * sum(cell in YES + NO for cell in cells) < len(cells):
                del marks[column]
        listed = ", ".join(list(marks)[:5]) + ", …" * (len(marks) > 5)
        if 2 * len(set(marks.values())) < len(codebook.codes):  # A lone "Refund: yes" is a fact, and no coding.
            remark = f"Columns of 0 and 1 count as people's codes only if half the codes have one. Left out: {listed}."
            return cls(codebook, names, {}, [remark] * bool(marks))
        return cls(codebook, names, marks, [f"These columns of 0 and 1 were read as people's codes: {listed}."])

    def read(self, extra: pa.Array, ids: pa.Array) -> Given:
        """For a batch, by its own rows. A row with only zeros, or with "none", is coded and has no code."""
        given = {
            row: self.codebook.find(cell.split(SEPARATOR), f'The text with id {ids[row]}, column "{self.names}"')
            for row, cell in (filled(extra, self.names) if self.names else {}).items()
        }
        for column, code in self.marks.items():
            for row, cell in filled(extra, column).items():
                own = given.setdefault(row, [])
                if is_yes(cell, f'The text with id {ids[row]}, column "{column}"') and code not in own:
                    own.append(code)
        return given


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
    return Counter(spelling for cell in cells for spelling in cell.split(SEPARATOR))
