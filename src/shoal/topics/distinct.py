"""The distinct texts of a clustered corpus, their vectors, and the search for those that fit no cluster."""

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

Vectors: TypeAlias = Floats | sparse.csr_array  # a row for each text: an encoder's vectors, or TF-IDF

Members: TypeAlias = Mapping[int, Ints]  # each group's texts, as places in `DistinctTexts`

BATCH_SIZE = 4096  # texts

UNUSUAL_ONE_IN = 10  # At most one distinct text in this many is called unusual.
MIN_UNUSUAL_WORDS = 6  # A text with fewer different words gets a lower score.
SHORTLIST_PER_UNUSUAL = 100  # texts that are scored for each one that is listed


class ColumnTexts:
    """An Arrow column of texts, indexed like a list. Only the texts that are read become Python strings."""

    def __init__(self, column: pa.ChunkedArray) -> None:
        self._column = column

    def __getitem__(self, row: int) -> str:
        return str(self._column[int(row)].as_py())


Texts: TypeAlias = Sequence[str] | ColumnTexts


@dataclass(frozen=True)
class Clustered:
    """A corpus with the cluster that a run gave each text, before any edit."""

    texts: Texts
    clusters: Ints
    confidence: Floats
    vocabulary: Vocabulary
    tokens: Tokens


@dataclass(frozen=True)
class DistinctTexts:
    """The texts that have a cluster, with duplicates counted once.

    A *row* is an index into the corpus, and a *place* is an index into these distinct texts.
    """

    rows: Ints  # the first row of each distinct text, ascending
    copies: Ints  # how many rows have each distinct text
    places: Ints  # the place of each row of the corpus; -1 if it has no cluster
    counts: sparse.csr_array  # (texts, words)
    encodings: Int8s | None  # the encoder's vector for each row of the corpus

    @cached_property
    def vectors(self) -> sparse.csr_array:
        """The TF-IDF vector of each distinct text, of unit length."""
        return tfidf(self.counts, inverse_frequencies(self.counts))

    def vectors_of(self, rows: Ints) -> sparse.csr_array:
        return self.vectors[self.places[rows]]

    def directions(self, rows: Ints) -> Vectors:
        """The unit vectors of these rows: the encoder's if there are any, and otherwise TF-IDF."""
        return self.vectors_of(rows) if self.encodings is None else unit(self.encodings[rows].astype(np.float32))

    def contrasts(self, rows: Ints) -> Vectors:
        """The `directions` of these rows, centred on the corpus's mean if they are an encoder's."""
        directions = self.directions(rows)
        return centred(directions, self.mean) if isinstance(directions, np.ndarray) else directions

    def members(self, groups: Ints) -> dict[int, Ints]:
        """The places in each group, given a group or -1 for each row of the corpus."""
        order = np.argsort(groups[self.rows], kind="stable")
        ids, starts = np.unique(groups[self.rows[order]], return_index=True)
        parts = zip(ids.tolist(), np.split(order, starts)[1:], strict=True)
        return {group: places for group, places in parts if group >= 0}

    def is_wordless(self, places: Ints) -> bool:
        """Whether most of these texts, duplicates included, have nothing but stop words and rare words."""
        empty = self.counts.indptr[places] == self.counts.indptr[places + 1]
        return bool(2 * self.copies[places[empty]].sum() > self.copies[places].sum())

    @cached_property
    def word_shares(self) -> Floats:
        """The share of the texts that have each word."""
        return np.bincount(self.counts.indices, minlength=self.counts.shape[1]) / max(len(self.rows), 1)

    @cached_property
    def mean(self) -> Floats:
        """The mean direction of the corpus, estimated from a sample."""
        sample = spread(self.rows, BATCH_SIZE)
        return sum_rows(self.directions(sample)) / (len(sample) + 1)  # The 1 keeps a lone text from centring to zero.


def find_duplicates(texts: Texts, tokens: Tokens) -> Ints:
    """A number for each text, which its duplicates share.

    Duplicates have the same words in the same order or, if they have no words, the same plain text.
    """
    keys = tokens.distinct()[1] + 1
    wording_ids = dict[str, int]()

    @lru_cache(maxsize=2**12)
    def key(text: str) -> int:
        return len(keys) + 1 + wording_ids.setdefault(" ".join(split_words(text)) or plain_text(text), len(wording_ids))

    # Only texts with the same tokens can be duplicates, but a stop word or a rare one may still tell them apart.
    alike = np.flatnonzero(np.bincount(keys)[keys] > 1)
    keys[alike] = [key(texts[row]) for row in counted("Finding copies", alike.tolist())]
    return keys


def distinct_texts(keys: Ints, tokens: Tokens, clusters: Ints, encodings: Int8s | None = None) -> DistinctTexts:
    """Collapse a corpus's duplicates. `keys` are from `find_duplicates`, and a cluster of -1 leaves a row out."""
    rows, copies, places = first_of_each(keys, clusters)
    return DistinctTexts(rows, copies, places, tokens.take(rows).counts, encodings)


def first_of_each(keys: Ints, clusters: Ints) -> tuple[Ints, Ints, Ints]:
    """The `rows`, `copies` and `places` of `DistinctTexts`. A text that is in two clusters counts once in each."""
    kept = np.flatnonzero(clusters >= 0)
    pairs = keys[kept] * (int(clusters.max()) + 1) + clusters[kept]
    _, first, inverse, copies = np.unique(pairs, return_index=True, return_inverse=True, return_counts=True)
    order, places = np.argsort(first), np.full(len(clusters), -1)
    places[kept] = np.argsort(order)[inverse]
    return kept[first[order]], copies[order], places


def spread(items: Ints, most: int) -> Ints:
    """An evenly spaced sample of at most `most` items."""
    return items[:: max(-(-len(items) // most), 1)]


def batches(items: Ints) -> list[Ints]:
    return np.split(items, range(BATCH_SIZE, len(items), BATCH_SIZE))


def sum_rows(vectors: Vectors) -> Floats:
    return np.asarray(vectors.sum(axis=0))


def products(left: Vectors, right: Vectors) -> Floats:
    """The dot product of each row of `left` with each row of `right`, as a dense array."""
    result = left @ right.T
    return np.asarray(result if isinstance(result, np.ndarray) else result.toarray())


def cluster_sums(
    distinct: DistinctTexts, clusters: Ints, vectors_of: Callable[[Ints], Vectors]
) -> tuple[Ints, Vectors]:
    """The clusters' ids in ascending order, and the sum of the vectors of each cluster's distinct texts."""
    ids, rows = np.unique(clusters[distinct.rows]), distinct.rows

    def sums(batch: Ints) -> Vectors:
        cells = ids.searchsorted(clusters[batch]), np.arange(len(batch))
        return sparse.csr_array((np.ones(len(batch), np.float32), cells), (len(ids), len(batch))) @ vectors_of(batch)

    return ids, sums(rows) if distinct.encodings is None else reduce(add, map(sums, batches(rows)))


def find_unusual(
    texts: Texts, distinct: DistinctTexts, vocabulary: Vocabulary, clusters: Ints, count: int, spare: int = 0
) -> tuple[Ints, Floats]:
    """The rows of the texts that fit no cluster well, most unusual first, and their scores from 0 to 1.

    At most `count` rows are returned, and `spare` more.
    """
    count = unusual_limit(distinct, count)
    if not count:
        return np.zeros(0, np.int64), np.zeros(0)
    rows, fit = distinct.rows, best_fit(distinct, clusters)
    if distinct.encodings is None:
        fit *= _shares_known(texts, distinct, vocabulary)
    shortlist = np.argsort(fit, kind="stable")[: SHORTLIST_PER_UNUSUAL * count]
    # A text of a word or two is far from every centre just because it says so little.
    lengths = np.array([len(set(split_words(texts[row]))) for row in rows[shortlist]])
    scores = (1 - fit[shortlist]) * np.minimum(lengths / MIN_UNUSUAL_WORDS, 1) ** 0.25
    best = np.argsort(-scores, kind="stable")[: count + spare]
    return rows[shortlist[best]], scores[best]


def unusual_limit(distinct: DistinctTexts, wanted: int) -> int:
    return min(wanted, len(distinct.rows) // UNUSUAL_ONE_IN)


def best_fit(distinct: DistinctTexts, clusters: Ints) -> Floats:
    """Each distinct text's cosine with the nearest centre, once the text is taken out of its own cluster."""
    ids, sums = cluster_sums(distinct, clusters, distinct.directions)
    squared_norms, fits = (sums * sums).sum(axis=1), []
    with progress("Finding unusual texts", len(distinct.rows)) as advance:
        for batch in batches(distinct.rows):
            vectors = distinct.directions(batch)
            own_cluster = np.arange(len(batch)), ids.searchsorted(clusters[batch])
            dots, self_products = products(vectors, sums), (vectors * vectors).sum(axis=1)
            cosines = dots / _floored_sqrt(squared_norms)
            cosines[own_cluster] = (dots[own_cluster] - self_products) / _floored_sqrt(
                squared_norms[own_cluster[1]] - 2 * dots[own_cluster] + self_products
            )
            fits.append(cosines.max(axis=1))
            advance(len(batch))
    return np.asarray(np.concatenate(fits).clip(0, 1))


def _floored_sqrt(squares: Floats) -> Floats:
    """Norms from squared norms. The floor makes the cosine 0 where a cluster has nothing left but rounding error."""
    return np.sqrt(np.maximum(squares, 1e-2))


def _shares_known(texts: Texts, distinct: DistinctTexts, vocabulary: Vocabulary) -> Floats:
    """The share of each distinct text's terms that are in the vocabulary.

    TF-IDF does not see the terms that were too rare for the vocabulary, which are the most unusual of all.
    """
    is_term = cache(lambda word: bool(vocabulary.tokenizer.term(word)))
    terms = [sum(map(is_term, split_words(texts[row]))) for row in counted("Reading texts", distinct.rows.tolist())]
    return np.asarray(distinct.counts.sum(axis=1) / np.maximum(terms, 1))
