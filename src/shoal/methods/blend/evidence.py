"""What a partition says of a text's meaning and words, as a linear score for each cluster."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from shoal.arrays import Floats, Ints
from shoal.methods.centres import BETA, membership
from shoal.methods.graph.products import ON_CPU, Products

DOUBT = 3.0  # texts' worth of belief that a word is spread like any other


@dataclass(frozen=True)
class Texts:
    vectors: Floats  # (texts, dimensions): centred, of unit length
    words: sparse.csr_array  # (texts, words): 1 where a text has a word
    weights: Floats
    products: Products = ON_CPU

    @cached_property
    def scatter(self) -> Floats:
        return np.asarray((self.vectors.T * self.weights) @ self.vectors)


def damping(within: Floats) -> Floats:
    """The inverse of a covariance, taken half-way to the identity so that few texts make no direction look certain."""
    return np.linalg.inv(within + (within.trace() / len(within) + 1e-6) * np.eye(len(within)))


def telling(counts: Floats, prior: Floats) -> Floats:
    """How much of a text's cluster each word gives away, as a share of the clusters' entropy: (words,)."""
    posterior = (counts + DOUBT * prior) / (counts.sum(axis=1, keepdims=True) + DOUBT)
    return np.asarray((posterior * np.log(posterior / prior)).sum(axis=1) / max(-(prior * np.log(prior)).sum(), 1e-6))


class Meaning:
    """The cosine with each cluster's centre, once the directions that vary within clusters are damped."""

    def __init__(self, texts: Texts, clusters: Ints) -> None:
        self.texts, self.clusters = texts, clusters
        sums, sizes = membership(clusters, texts.weights) @ texts.vectors, np.bincount(clusters, texts.weights)
        within = (texts.scatter - (sums.T / sizes) @ sums) / sizes.sum()
        metric = damping(within)
        # A text has length 1 on average. Taking that as each text's own length keeps the score linear.
        metric /= max(np.sum(metric * texts.scatter) / sizes.sum(), 1e-12)
        turned = sums @ metric.astype(np.float32)
        self.lengths = np.sqrt(np.maximum((turned * sums).sum(axis=1), 1e-12))
        self.coefficients: Floats = (turned / self.lengths[:, None]).T  # (dimensions, clusters)

    def held_out(self) -> Floats:
        """(texts, clusters), with each text left out of its own cluster."""
        scores = self.texts.products.times(self.texts.vectors, self.coefficients)
        own, weights = (np.arange(len(scores)), self.clusters), self.texts.weights
        length = self.lengths[self.clusters]
        product = scores[own] * length
        rest = np.sqrt(np.maximum(length**2 - 2 * weights * product + weights**2, weights**2 / 2))
        scores[own] = (product - weights) / rest
        return np.asarray(scores)


class Words:
    """Naive Bayes, in which each word counts by how telling it is."""

    def __init__(self, texts: Texts, clusters: Ints) -> None:
        self.texts, self.clusters = texts, clusters
        self.counts = (texts.words.T @ membership(clusters, texts.weights).T).toarray()  # (words, clusters)
        self.totals = self.counts.sum(axis=0) + np.float32(BETA * len(self.counts) + 1e-6)
        self.telling = telling(self.counts, self.totals / self.totals.sum())
        self.coefficients: Floats = self.telling[:, None] * np.log((self.counts + BETA) / self.totals)

    def held_out(self) -> Floats:
        """(texts, clusters), with each text left out of its own cluster."""
        words, weights = self.texts.words, self.texts.weights
        scores, lengths = self.texts.products.times(words, self.coefficients), np.diff(words.indptr)
        rows = np.repeat(np.arange(len(scores)), lengths)
        counts = np.maximum(self.counts[words.indices, self.clusters[rows]] - weights[rows], 0) + BETA
        totals = np.maximum(self.totals[self.clusters] - weights * lengths, BETA)
        terms = self.telling[words.indices] * np.log(counts / totals[rows])
        scores[np.arange(len(scores)), self.clusters] = np.bincount(rows, terms, len(scores))
        return np.asarray(scores)
