"""Texts as sequences of word ids."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import Self

import numpy as np
from scipy import sparse

from shoal.arrays import Bools, Ints


@dataclass(frozen=True)
class Tokens:
    """The word ids of many texts, end to end. Text i is `ids[offsets[i]:offsets[i + 1]]`, and may be empty."""

    ids: Ints
    offsets: Ints
    n_words: int

    @classmethod
    def from_lists(cls, texts: Iterable[Sequence[int]], n_words: int) -> Self:
        lists = list(texts)
        offsets = np.cumsum([0, *map(len, lists)], dtype=np.int64)
        return cls(np.fromiter(chain.from_iterable(lists), np.int32, offsets[-1]), offsets, n_words)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[Ints]:
        return (self.ids[start:end] for start, end in pairwise(self.offsets.tolist()))

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @cached_property
    def counts(self) -> sparse.csr_array:
        """How often each word occurs in each text: (texts, words), float32."""
        ones = np.ones(len(self.ids), np.float32)
        # scikit-learn takes 32-bit indices only, and summing the duplicates works in place.
        parts = (ones, self.ids.astype(np.int32), self.offsets.astype(np.int32))
        counts = sparse.csr_array(parts, shape=(len(self), self.n_words))
        counts.sum_duplicates()
        return counts

    def take(self, rows: Ints | Bools) -> Self:
        lengths = self.lengths[rows]
        offsets = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)
        positions = np.repeat(self.offsets[:-1][rows] - offsets[:-1], lengths) + np.arange(offsets[-1])
        return type(self)(self.ids[positions], offsets, self.n_words)

    def renumber(self, new_ids: Ints, n_words: int) -> Self:
        """Give word i the id `new_ids[i]`, and drop it where that is -1."""
        ids = new_ids[self.ids]
        kept_before = np.concatenate([[0], np.cumsum(ids >= 0)]).astype(np.int64)
        return type(self)(ids[ids >= 0], kept_before[self.offsets], n_words)

    def distinct(self) -> tuple[Ints, Ints]:
        """The first row of each distinct text that has words, and each row's place among those (-1 if empty)."""
        places: dict[bytes, int] = {}
        inverse = np.array(
            [places.setdefault(ids.tobytes(), len(places)) if len(ids) else -1 for ids in self], np.int64
        )
        found, first = np.unique(inverse, return_index=True)
        return first[found >= 0], inverse
