"""A corpus as one run clustered it, and its distinct texts as points to compare with the centres of clusters."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, reduce
from operator import add
from typing import TypeAlias

import numpy as np
import pyarrow as pa
from scipy import sparse

from shoal.arrays import Floats, Int8s, Ints
from shoal.progress import counted, progress
from shoal.text.tfidf import inverse_frequencies, tfidf
from shoal.text.tokens import Tokens
from shoal.text.vocabulary import Vocabulary
from shoal.text.words import plain_text, split_words
from shoal.vectors.geometry import centred, unit

Points: TypeAlias = Floats | sparse.csr_array

Members: TypeAlias = Mapping[int, Ints]  # the places of each group's distinct texts

BLOCK = 4096  # texts

ONE_IN = 10  # No more of the distinct texts than this can be called unusual.
ENOUGH_WORDS = 6
CONTENDERS = 100  # for each text that is listed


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
        return centred(directions, self.mean) if isinstance(directions, np.ndarray) else directions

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
    def mean(self) -> Floats:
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


def find_unusual(
    texts: Texts, distinct: DistinctTexts, vocabulary: Vocabulary, clusters: Ints, count: int, spare: int = 0
) -> tuple[Ints, Floats]:
    """Texts that fit no cluster well: at most `count` rows and `spare` more, worst first, and scores from 0 to 1."""
    count = most_unusual(distinct, count)
    if not count:
        return np.zeros(0, np.int64), np.zeros(0)
    rows, fit = distinct.rows, best_fit(distinct, clusters)
    if distinct.encodings is None:
        fit *= _shares_known(texts, distinct, vocabulary)
    contenders = np.argsort(fit, kind="stable")[: CONTENDERS * count]
    # A text of a word or two is far from every centre just because it says so little.
    lengths = np.array([len(set(split_words(texts[row]))) for row in rows[contenders]])
    scores = (1 - fit[contenders]) * np.minimum(lengths / ENOUGH_WORDS, 1) ** 0.25
    best = np.argsort(-scores, kind="stable")[: count + spare]
    return rows[contenders[best]], scores[best]


def most_unusual(distinct: DistinctTexts, wanted: int) -> int:
    return min(wanted, len(distinct.rows) // ONE_IN)


def best_fit(distinct: DistinctTexts, clusters: Ints) -> Floats:
    """Each distinct text's cosine with the nearest centre, once the text is taken out of its own cluster."""
    ids, sums = cluster_sums(distinct, clusters, distinct.directions)
    squares, fits = (sums * sums).sum(axis=1), []
    with progress("Finding unusual texts", len(distinct.rows)) as advance:
        for block in blocks(distinct.rows):
            points = distinct.directions(block)
            own = np.arange(len(block)), ids.searchsorted(clusters[block])
            dots, itself = products(points, sums), (points * points).sum(axis=1)
            cosines = dots / _root(squares)
            cosines[own] = (dots[own] - itself) / _root(squares[own[1]] - 2 * dots[own] + itself)
            fits.append(cosines.max(axis=1))
            advance(len(block))
    return np.asarray(np.concatenate(fits).clip(0, 1))


def _root(squares: Floats) -> Floats:
    """The floor makes the cosine 0 where a cluster has nothing left but rounding error."""
    return np.sqrt(np.maximum(squares, 1e-2))


def _shares_known(texts: Texts, distinct: DistinctTexts, vocabulary: Vocabulary) -> Floats:
    """TF-IDF does not see the words that were too rare for the vocabulary, which are the most unusual of all."""
    is_term = cache(lambda word: bool(vocabulary.tokenizer.term(word)))
    terms = [sum(map(is_term, split_words(texts[row]))) for row in counted("Reading texts", distinct.rows.tolist())]
    return np.asarray(distinct.counts.sum(axis=1) / np.maximum(terms, 1))
