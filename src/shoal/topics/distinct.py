"""A corpus's distinct texts, as points that can be compared with the centres of clusters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from shoal.arrays import Floats, Int8s, Ints
from shoal.text.tfidf import inverse_frequencies, tfidf
from shoal.text.tokens import Tokens
from shoal.text.words import plain_text
from shoal.vectors.geometry import centred, unit

Points = Floats | sparse.csr_array

BLOCK = 8192  # texts


@dataclass(frozen=True)
class DistinctTexts:
    """A corpus with each text that has a cluster counted once. A text's position here is its place."""

    rows: Ints  # ascending
    copies: Ints
    places: Ints  # for each row of the corpus; -1 if it has no cluster
    counts: sparse.csr_array  # (texts, words)
    vectors: sparse.csr_array  # TF-IDF, of unit length
    encodings: Int8s | None  # for each row of the corpus

    def vectors_of(self, rows: Ints) -> sparse.csr_array:
        return self.vectors[self.places[rows]]

    def points(self, places: Ints) -> Points:
        """Rows of unit length: the encoder's vectors if there are any, and otherwise TF-IDF."""
        if self.encodings is None:
            return self.vectors[places]
        return centred(unit(self.encodings[self.rows[places]].astype(np.float32)), self._mean)

    def blocks(self) -> Iterator[Ints]:
        return (np.arange(start, min(start + BLOCK, len(self.rows))) for start in range(0, len(self.rows), BLOCK))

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
        assert self.encodings is not None
        sample = self.encodings[spread(self.rows, BLOCK)].astype(np.float32)
        # The extra 1 leaves a lone text its direction.
        return np.asarray(unit(sample).sum(axis=0) / (len(sample) + 1))


def distinct_texts(
    texts: Sequence[str], tokens: Tokens, clusters: Ints, encodings: Int8s | None = None
) -> DistinctTexts:
    """Texts are copies if they share their cluster and their words or, having no words, read the same."""
    keys, spelt = tokens.distinct()[1], dict[str, int]()
    for row in np.flatnonzero((keys < 0) & (clusters >= 0)).tolist():
        keys[row] = len(keys) + spelt.setdefault(plain_text(texts[row]).casefold(), len(spelt))
    kept = np.flatnonzero(clusters >= 0)
    pairs = keys[kept] * (int(clusters.max()) + 1) + clusters[kept]
    _, first, inverse, copies = np.unique(pairs, return_index=True, return_inverse=True, return_counts=True)
    order, places = np.argsort(first), np.full(len(clusters), -1)
    rows, places[kept] = kept[first[order]], np.argsort(order)[inverse]
    counts = tokens.take(rows).counts
    return DistinctTexts(rows, copies[order], places, counts, tfidf(counts, inverse_frequencies(counts)), encodings)


def spread(items: Ints, most: int) -> Ints:
    """At most `most` items, from all over."""
    return items[:: max(-(-len(items) // most), 1)]


def total(points: Points) -> Floats:
    return np.asarray(points.sum(axis=0))


def products(left: Points, right: Points) -> Floats:
    """(left's rows, right's rows)"""
    result = left @ right.T
    return np.asarray(result.toarray() if sparse.issparse(result) else result)


def cluster_sums(distinct: DistinctTexts, clusters: Ints) -> tuple[Ints, Points]:
    """The clusters' ids in ascending order, and the sum of each one's points."""
    ids, own = np.unique(clusters[distinct.rows], return_inverse=True)
    membership = sparse.csc_array((np.ones(len(own), np.float32), own, np.arange(len(own) + 1)), (len(ids), len(own)))
    if distinct.encodings is None or not len(ids):
        return ids, sparse.csr_array(membership @ distinct.vectors)
    return ids, sum(membership[:, block] @ distinct.points(block) for block in distinct.blocks())
