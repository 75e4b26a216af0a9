"""A corpus as one run clustered it, and its distinct texts as points to compare with the centres of clusters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from operator import add
from typing import TypeAlias

import numpy as np
import pyarrow as pa
from scipy import sparse

from shoal.arrays import Floats, Int8s, Ints
from shoal.progress import counted
from shoal.text.tfidf import inverse_frequencies, tfidf
from shoal.text.tokens import Tokens
from shoal.text.vocabulary import Vocabulary
from shoal.text.words import plain_text, split_words
from shoal.vectors.geometry import centred, unit

Points: TypeAlias = Floats | sparse.csr_array

BLOCK = 4096  # texts


class ColumnTexts:
    """A column that makes a string only of the texts that are asked for."""

    def __init__(self, column: pa.ChunkedArray) -> None:
        self._column = column

    def __getitem__(self, row: int) -> str:
        return str(self._column[int(row)].as_py())


Texts: TypeAlias = Sequence[str] | ColumnTexts


@dataclass(frozen=True)
class Clustered:
    """Before any edit."""

    texts: Texts
    clusters: Ints
    confidence: Floats
    vocabulary: Vocabulary
    tokens: Tokens


@dataclass(frozen=True)
class DistinctTexts:
    """A corpus with each text that has a cluster counted once. A text's position here is its place."""

    rows: Ints  # ascending
    copies: Ints
    places: Ints  # for each row of the corpus; -1 if it has no cluster
    counts: sparse.csr_array  # (texts, words)
    encodings: Int8s | None  # for each row of the corpus

    @cached_property
    def vectors(self) -> sparse.csr_array:
        """TF-IDF, of unit length."""
        return tfidf(self.counts, inverse_frequencies(self.counts))

    def vectors_of(self, rows: Ints) -> sparse.csr_array:
        return self.vectors[self.places[rows]]

    def directions(self, rows: Ints) -> Points:
        """Of unit length: the encoder's vectors if there are any, and otherwise TF-IDF."""
        return self.vectors_of(rows) if self.encodings is None else unit(self.encodings[rows].astype(np.float32))

    def contrasts(self, rows: Ints) -> Points:
        """Directions, without what all of an encoder's vectors have in common."""
        directions = self.directions(rows)
        return centred(directions, self._mean) if isinstance(directions, np.ndarray) else directions

    def members(self, groups: Ints) -> dict[int, Ints]:
        """The places in each group, given a group or -1 for each row of the corpus."""
        order = np.argsort(groups[self.rows], kind="stable")
        ids, starts = np.unique(groups[self.rows[order]], return_index=True)
        parts = zip(ids.tolist(), np.split(order, starts)[1:], strict=True)
        return {group: places for group, places in parts if group >= 0}

    def is_wordless(self, places: Ints) -> bool:
        """Whether most of these texts, copies included, have nothing but stop words and rare ones."""
        empty = self.counts.indptr[places] == self.counts.indptr[places + 1]
        return bool(2 * self.copies[places[empty]].sum() > self.copies[places].sum())

    @cached_property
    def word_shares(self) -> Floats:
        """The share of the texts that have each word."""
        return np.bincount(self.counts.indices, minlength=self.counts.shape[1]) / max(len(self.rows), 1)

    @cached_property
    def _mean(self) -> Floats:
        sample = spread(self.rows, BLOCK)
        return total(self.directions(sample)) / (len(sample) + 1)  # The 1 leaves a lone text its direction.


def find_copies(texts: Texts, tokens: Tokens) -> Ints:
    """A number for each text, shared by those that have all the same words or, having no words, read the same."""
    keys, spelt = tokens.distinct()[1] + 1, dict[str, int]()

    @lru_cache(maxsize=2**12)
    def key(text: str) -> int:
        return len(keys) + 1 + spelt.setdefault(" ".join(split_words(text)) or plain_text(text), len(spelt))

    # Only texts with the same tokens can be copies, but a stop word or a rare one may still tell them apart.
    alike = np.flatnonzero(np.bincount(keys)[keys] > 1)
    keys[alike] = [key(texts[row]) for row in counted("Finding copies", alike.tolist())]
    return keys


def distinct_texts(keys: Ints, tokens: Tokens, clusters: Ints, encodings: Int8s | None = None) -> DistinctTexts:
    """`keys` are from `find_copies`, and `clusters` has -1 for each row to leave out."""
    rows, copies, places = first_of_each(keys, clusters)
    return DistinctTexts(rows, copies, places, tokens.take(rows).counts, encodings)


def first_of_each(keys: Ints, clusters: Ints) -> tuple[Ints, Ints, Ints]:
    """`rows`, `copies` and `places`. Copies that are in two clusters count in each."""
    kept = np.flatnonzero(clusters >= 0)
    pairs = keys[kept] * (int(clusters.max()) + 1) + clusters[kept]
    _, first, inverse, copies = np.unique(pairs, return_index=True, return_inverse=True, return_counts=True)
    order, places = np.argsort(first), np.full(len(clusters), -1)
    places[kept] = np.argsort(order)[inverse]
    return kept[first[order]], copies[order], places


def spread(items: Ints, most: int) -> Ints:
    """At most `most` items, from all over."""
    return items[:: max(-(-len(items) // most), 1)]


def blocks(items: Ints) -> list[Ints]:
    return np.split(items, range(BLOCK, len(items), BLOCK))


def total(points: Points) -> Floats:
    return np.asarray(points.sum(axis=0))


def products(left: Points, right: Points) -> Floats:
    """(left's rows, right's rows)"""
    result = left @ right.T
    return np.asarray(result if isinstance(result, np.ndarray) else result.toarray())


def cluster_sums(distinct: DistinctTexts, clusters: Ints, points: Callable[[Ints], Points]) -> tuple[Ints, Points]:
    """The clusters' ids in ascending order, and the sum of the points of each one's distinct texts."""
    ids, rows = np.unique(clusters[distinct.rows]), distinct.rows

    def sums(block: Ints) -> Points:
        cells = ids.searchsorted(clusters[block]), np.arange(len(block))
        return sparse.csr_array((np.ones(len(block), np.float32), cells), (len(ids), len(block))) @ points(block)

    return ids, sums(rows) if distinct.encodings is None else reduce(add, map(sums, blocks(rows)))
