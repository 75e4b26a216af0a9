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

# A cell of --respondent that says one of these names nobody.
ANONYMOUS_NAMES = ("", "-", "n/a", "na", "none", "null", "unknown", "anonymous", "anon", "guest", "[deleted]")


@dataclass(frozen=True)
class People:
    """The base: the people who wrote a text that counts, and their weights."""

    of_text: Ints  # (texts,): each text's person, from 0; -1 for a text that counts in no share
    weights: Floats  # (people,)

    @classmethod
    def of(cls, respondents: Ints, counted: Bools, weights: Floats | None = None) -> Self:
        """Number the authors of the `counted` texts, from arrays by text. A person's weight is their texts' mean."""
        of_text = np.full(len(counted), -1)
        of_text[counted], distinct = pd.factorize(respondents[counted])
        if weights is None:
            return cls(of_text, np.ones(len(distinct)))
        return cls(of_text, np.bincount(of_text[counted], weights[counted]) / np.bincount(of_text[counted]))

    def among(self, chosen: Bools) -> "People":
        """The people who wrote any of the `chosen` texts, numbered afresh. Only those texts count."""
        of_text = np.full(len(chosen), -1)
        of_text[chosen & (self.of_text >= 0)], persons = pd.factorize(self.of_text[chosen & (self.of_text >= 0)])
        return People(of_text, self.weights[persons])

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def is_weighted(self) -> bool:
        """Whether the people's weights differ."""
        return bool(len(self) and np.ptp(self.weights) > 1e-9 * self.weights.max())

    @property
    def effective_size(self) -> float:
        return float(effective_size(self.weights.sum(), np.square(self.weights).sum()))

    @property
    def texts_each(self) -> float:
        """The mean number of texts a person."""
        return float(np.sum(self.of_text >= 0) / max(len(self), 1))


@dataclass(frozen=True)
class Cells:
    """The people in each cell of a table, such as each site or month.

    A member is one person in one cell. Somebody with texts in two cells is a member of both.
    """

    member_of: Ints  # (texts,); -1 for a text that is in no cell, or does not count
    cell: Ints  # (members,)
    person: Ints  # (members,)
    weights: Floats  # (members,)
    count: int  # the number of cells

    @classmethod
    def of(cls, people: People, cells: Ints | None = None, count: int = 1) -> Self:
        """Divide people among `count` cells. `cells` has each text's cell, or -1; without it, all are in one."""
        cells = np.zeros(len(people.of_text), np.int64) if cells is None else cells
        inside = (cells >= 0) & (people.of_text >= 0)
        member_of = np.full(len(cells), -1)
        member_of[inside], pairs = pd.factorize(people.of_text[inside] * count + cells[inside])
        return cls(member_of, pairs % count, pairs // count, people.weights[pairs // count], count)

    def total(self, values: Floats | Bools | None = None) -> Floats:
        """The sum in each cell of a value of its members; by default, their number."""
        return np.bincount(self.cell, values, self.count).astype(float)


def find_respondents(ids: pa.ChunkedArray, named: pa.ChunkedArray | None = None, missing: Collection[str] = ()) -> Ints:
    """Give each text a number that identifies its author.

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
    cells = named.fill_null("").combine_chunks().dictionary_encode()
    nobody = {*ANONYMOUS_NAMES, *map(fold, missing)}
    keys = [_respondent_key(cell, nobody) for cell in cells.dictionary.to_pylist()]
    names = pd.factorize(pd.Series(keys, dtype=object))[0]
    people = names[np.asarray(cells.indices)]
    return np.asarray(np.where(people >= 0, len(ids) + people, rows))


def _respondent_key(cell: str, nobody: Collection[str]) -> str | None:
    """The key by which a cell of --respondent identifies a person, or None if it names nobody.

    Case is ignored in a full name or an e-mail address, but not in an id, as two ids may differ only in case.
    """
    if (folded := fold(cell)) in nobody or re.fullmatch(f"-{MISSING_CODE}", folded):
        return None
    return folded if re.search("[ @]", folded) else cell.strip()


def read_weights(cells: pa.ChunkedArray, texts: pa.Table, column: str) -> Floats:
    """Parse each text's weight, and refuse any that is unusable. A row with no text needs no weight.

    `texts` has the columns `id` and `text`.
    """
    encoded = cells.fill_null("").combine_chunks().dictionary_encode()
    spellings = pd.Series(encoded.dictionary.to_pylist(), dtype=str).str.strip()
    weights = read_numbers(spellings)[np.asarray(encoded.indices)]
    has_text = np.asarray(pc.not_equal(pc.utf8_trim_whitespace(texts["text"]), ""))
    wrong = np.flatnonzero(has_text & ~(weights >= 0))
    if len(wrong):
        cell = encoded[wrong[0]].as_py().strip()[:60]
        where = f"The row with id {texts['id'][wrong[0]]}"
        what = f'has "{cell}"' if cell else "has nothing"
        raise ShoalError(
            f'{where} {what} in "{column}" (--weight). Texts with no usable weight: {len(wrong):,}. Write a number '
            "such as 1.25, with no separator of thousands, or 0 to leave a row out of the shares."
        )
    if not weights[has_text].any():
        raise ShoalError(f'Every weight in "{column}" (--weight) is 0. Choose another column.')
    return np.asarray(np.nan_to_num(weights))
