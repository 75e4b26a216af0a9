"""Texts as sequences of word ids."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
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
        """Build from each text's list of ids. Texts are read one at a time, and only four bytes a token are kept."""
        ids, offsets = array("i"), array("q", [0])
        for text in texts:
            ids.extend(text)
            offsets.append(len(ids))
        return cls(np.array(ids, np.int32), np.array(offsets, np.int64), n_words)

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
        """The tokens of the chosen texts."""
        lengths = self.lengths[rows]
        offsets = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)
        positions = np.repeat(self.offsets[:-1][rows] - offsets[:-1], lengths) + np.arange(offsets[-1])
        return type(self)(self.ids[positions], offsets, self.n_words)

    def joined(self, other: Self) -> Self:
        """These texts followed by the other's, which must have the same vocabulary."""
        offsets = np.concatenate([self.offsets, other.offsets[1:] + len(self.ids)])
        return type(self)(np.concatenate([self.ids, other.ids]), offsets, self.n_words)

    def renumber(self, new_ids: Ints, n_words: int) -> Self:
        """Give word i the id `new_ids[i]`, and drop it where that is -1."""
        ids = new_ids[self.ids]
        kept_before = np.concatenate([[0], np.cumsum(ids >= 0)]).astype(np.int64)
        return type(self)(ids[ids >= 0], kept_before[self.offsets], n_words)

    def distinct(self) -> tuple[Ints, Ints]:
        """Find duplicates: the first row of each distinct text with words, and each row's index among those.

        An empty text has the index -1.
        """
        rows = np.flatnonzero(self.lengths)
        indices = np.full(len(self), -1, np.int64)
        _, first, inverse = np.unique(self._hashes(self.offsets[rows]), return_index=True, return_inverse=True)
        indices[rows] = np.argsort(np.argsort(first))[inverse]
        return rows[np.sort(first)], indices

    def _hashes(self, starts: Ints) -> Ints:
        """A 64-bit hash of each text: the sum of its (position, word) pairs, each scrambled as in SplitMix64."""
        pairs = (np.arange(1, len(self.ids) + 1) - np.repeat(self.offsets[:-1], self.lengths)) << 32 | self.ids
        bits = pairs.view(np.uint64)
        for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            bits ^= bits >> shift
            bits *= multiplier
        return np.asarray(np.add.reduceat(bits, starts))
