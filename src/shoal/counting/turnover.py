"""Which texts came and went between two results."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shoal.arrays import Ints
from shoal.corpora.schema import ERASED


@dataclass(frozen=True)
class Turnover:
    """The numbers of texts that were added and removed."""

    came: int
    went: int

    def __str__(self) -> str:
        return f"{self.came:,} came and {self.went:,} went"


def find_turnover(before: pa.Table, after: pa.Table) -> Turnover:
    """Count the texts that came and went between two tables of `id` and `text`.

    Each duplicate counts, and order does not matter. A text that was only corrected neither came nor went.
    """
    before, after = (table.filter(pc.not_equal(table["id"], ERASED)) for table in (before, after))
    texts = pa.chunked_array([*before["text"].chunks, *after["text"].chunks], after["text"].type)
    text_numbers = np.asarray(pc.index_in(texts, texts.unique()))
    old, new = text_numbers[: len(before)], text_numbers[len(before) :]
    went, came = before.take(_surplus(old, new)), after.take(_surplus(new, old))
    rewritten = pc.index_in(went["id"], came["id"])
    pairs = zip(went["text"].filter(rewritten.is_valid()), came["text"].take(rewritten.drop_null()), strict=True)
    corrected = min(sum(_is_correction(was.as_py(), now.as_py()) for was, now in pairs), len(came))
    return Turnover(len(came) - corrected, len(went) - corrected)


def _surplus(these: Ints, those: Ints) -> Ints:
    """The indices of `these` that are left once each value in `those` has cancelled one equal value."""
    order = np.argsort(these, kind="stable")
    occurrence = np.arange(len(these)) - np.searchsorted(these[order], these[order])
    return order[occurrence >= np.bincount(those, minlength=these.max(initial=0) + 1)[these[order]]]


def _is_correction(was: str, now: str) -> bool:
    """Whether a text is a correction of an earlier one with the same id.

    Ids can be reused, and row numbers always are, so most of the words must have stayed.
    """
    words = set(was.casefold().split())
    return 2 * len(words.intersection(now.casefold().split())) > len(words)
