"""Who wrote each text, and how much each person weighs. People, and not texts, are counted and tested."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shoal.arrays import Bools, Floats, Ints
from shoal.corpora.files.columns import fold
from shoal.corpora.schema import ERASED
from shoal.counting.columns import read_numbers
from shoal.counting.ranges import effective_size
from shoal.errors import ShoalError
from shoal.text.non_answers import MISSING_CODE

NOBODY = ("", "-", "n/a", "na", "none", "null", "unknown", "anonymous", "anon", "guest", "[deleted]")


@dataclass(frozen=True)
class People:
    """The base: those who wrote a text that counts."""

    of_text: Ints  # (texts,): each text's person, from 0; -1 for a text that counts in no share
    weights: Floats  # (people,)

    @classmethod
    def of(cls, respondents: Ints, counted: Bools, weights: Floats | None = None) -> Self:
        """Each argument is by text. A person's weight is the mean of their texts'."""
        of_text = np.full(len(counted), -1)
        of_text[counted], distinct = pd.factorize(respondents[counted])
        if weights is None:
            return cls(of_text, np.ones(len(distinct)))
        return cls(of_text, np.bincount(of_text[counted], weights[counted]) / np.bincount(of_text[counted]))

    def among(self, chosen: Bools) -> "People":
        """Only those with one of the `chosen` texts, and only those texts."""
        of_text = np.full(len(chosen), -1)
        of_text[chosen & (self.of_text >= 0)], persons = pd.factorize(self.of_text[chosen & (self.of_text >= 0)])
        return People(of_text, self.weights[persons])

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def is_weighted(self) -> bool:
        return bool(len(self) and np.ptp(self.weights) > 1e-9 * self.weights.max())

    @property
    def effective_size(self) -> float:
        return float(effective_size(self.weights.sum(), np.square(self.weights).sum()))

    @property
    def texts_each(self) -> float:
        return float(np.sum(self.of_text >= 0) / max(len(self), 1))


@dataclass(frozen=True)
class Cells:
    """The people in each cell of a table, such as each site or month.

    A member is one person in one cell. Somebody with texts in two cells is a member of both.
    """

    member_of: Ints  # (texts,); -1 for a text that is in no cell, or does not count
    cell: Ints  # (members,)
    person: Ints
    weights: Floats
    count: int  # of cells

    @classmethod
    def of(cls, people: People, cells: Ints | None = None, count: int = 1) -> Self:
        """`cells` has each text's cell, or -1. Without it, all are in one."""
        cells = np.zeros(len(people.of_text), np.int64) if cells is None else cells
        inside, member_of = (cells >= 0) & (people.of_text >= 0), np.full(len(cells), -1)
        member_of[inside], pairs = pd.factorize(people.of_text[inside] * count + cells[inside])
        return cls(member_of, pairs % count, pairs // count, people.weights[pairs // count], count)

    def total(self, values: Floats | Bools | None = None) -> Floats:
        """The sum in each cell of a value of its members; by default, their number."""
        return np.bincount(self.cell, values, self.count).astype(float)


def find_respondents(ids: pa.ChunkedArray, named: pa.ChunkedArray | None = None, missing: Collection[str] = ()) -> Ints:
    """A number for each text, shared by those of one person.

    The texts of one row of a file follow each other and have its id. `named` are the cells of --respondent, and a row
    whose cell names nobody is a person of its own.
    """
    starts = np.ones(len(ids), bool)
    if len(ids) > 1:
        is_anonymous = np.asarray(pc.is_in(ids, pa.array(["", ERASED])))
        starts[1:] = np.asarray(pc.not_equal(ids[1:], ids[:-1])) | is_anonymous[1:]
    rows = np.cumsum(starts) - 1
    if named is None:
        return np.asarray(rows)
    cells, nobody = named.fill_null("").combine_chunks().dictionary_encode(), {*NOBODY, *map(fold, missing)}
    names = pd.factorize(pd.Series([_name(cell, nobody) for cell in cells.dictionary.to_pylist()], dtype=object))[0]
    people = names[np.asarray(cells.indices)]
    return np.asarray(np.where(people >= 0, len(ids) + people, rows))


def _name(cell: str, nobody: Collection[str]) -> str | None:
    """Case makes no difference to a full name or an e-mail address, but two ids may differ in nothing else."""
    if (folded := fold(cell)) in nobody or re.fullmatch(f"-{MISSING_CODE}", folded):
        return None
    return folded if re.search("[ @]", folded) else cell.strip()


def read_weights(cells: pa.ChunkedArray, texts: pa.Table, column: str) -> Floats:
    """By text. `texts` has each `id` and `text`. A row with no text needs no weight."""
    encoded = cells.fill_null("").combine_chunks().dictionary_encode()
    weights = read_numbers(pd.Series(encoded.dictionary.to_pylist(), dtype=str).str.strip())[
        np.asarray(encoded.indices)
    ]
    has_text = np.asarray(pc.not_equal(pc.utf8_trim_whitespace(texts["text"]), ""))
    if len(wrong := np.flatnonzero(has_text & ~(weights >= 0))):
        cell, where = encoded[wrong[0]].as_py().strip()[:60], f"The row with id {texts['id'][wrong[0]]}"
        what = f'has "{cell}"' if cell else "has nothing"
        raise ShoalError(
            f'{where} {what} in "{column}" (--weight). Texts with no usable weight: {len(wrong):,}. Write a number '
            "such as 1.25, with no separator of thousands, or 0 to leave a row out of the shares."
        )
    if not weights[has_text].any():
        raise ShoalError(f'Every weight in "{column}" (--weight) is 0. Choose another column.')
    return np.asarray(np.nan_to_num(weights))
