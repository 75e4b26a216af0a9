"""Score texts against a partition's clusters, by meaning and by words. Both scores are linear in the text."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from shoal.arrays import Floats, Ints
from shoal.methods.centres import BETA, membership
from shoal.methods.graph.products import ON_CPU, Products

PRIOR_STRENGTH = 3.0  # in texts: the weight of the prior that a word is spread over the clusters like any other


@dataclass(frozen=True)
class Texts:
    """The texts that a blend is fitted on, as vectors and as sets of words."""

    vectors: Floats  # (texts, dimensions): centred, of unit length
    words: sparse.csr_array  # (texts, words): 1 where a text has a word
    weights: Floats
    products: Products = ON_CPU

    @cached_property
    def scatter(self) -> Floats:
        """The weighted sum of the vectors' outer products: (dimensions, dimensions)."""
        return np.asarray((self.vectors.T * self.weights) @ self.vectors)


def damping(within: Floats) -> Floats:
    """The metric that damps the directions that vary within clusters: the inverse of their covariance.

    The covariance is first shrunk half-way to the identity, so that few texts make no direction look certain.
    """
    return np.linalg.inv(within + (within.trace() / len(within) + 1e-6) * np.eye(len(within)))


def telling(counts: Floats, prior: Floats) -> Floats:
    """How informative each word is, as the share of the clusters' entropy that it removes: (words,)."""
    posterior = (counts + PRIOR_STRENGTH * prior) / (counts.sum(axis=1, keepdims=True) + PRIOR_STRENGTH)
    return np.asarray((posterior * np.log(posterior / prior)).sum(axis=1) / max(-(prior * np.log(prior)).sum(), 1e-6))


class Meaning:
    """Scores a text by its cosine with each cluster's centre, after damping the directions that vary in clusters."""

    def __init__(self, texts: Texts, clusters: Ints) -> None:
        self.texts, self.clusters = texts, clusters
        sums = membership(clusters, texts.weights) @ texts.vectors
        sizes = np.bincount(clusters, texts.weights)
        within = (texts.scatter - (sums.T / sizes) @ sums) / sizes.sum()
        metric = damping(within)
        # A text has length 1 on average. Taking that as each text's own length keeps the score linear.
        metric /= max(np.sum(metric * texts.scatter) / sizes.sum(), 1e-12)
        damped_sums = sums @ metric.astype(np.float32)
        self.lengths = np.sqrt(np.maximum((damped_sums * sums).sum(axis=1), 1e-12))
        self.coefficients: Floats = (damped_sums / self.lengths[:, None]).T  # (dimensions, clusters)

    def held_out(self) -> Floats:
        """The scores of the fitted texts, with each text left out of its own cluster: (texts, clusters)."""
        scores = self.texts.products.times(self.texts.vectors, self.coefficients)
        own_cells, weights = (np.arange(len(scores)), self.clusters), self.texts.weights
        length = self.lengths[self.clusters]
        product = scores[own_cells] * length
        length_without_text = np.sqrt(np.maximum(length**2 - 2 * weights * product + weights**2, weights**2 / 2))
        scores[own_cells] = (product - weights) / length_without_text
        return np.asarray(scores)


class Words:
    """Scores a text by naive Bayes, in which each word is weighted by how informative it is."""

    def __init__(self, texts: Texts, clusters: Ints) -> None:
        self.texts, self.clusters = texts, clusters
        self.counts = (texts.words.T @ membership(clusters, texts.weights).T).toarray()  # (words, clusters)
        self.totals = self.counts.sum(axis=0) + np.float32(BETA * len(self.counts) + 1e-6)
        self.telling = telling(self.counts, self.totals / self.totals.sum())
        self.coefficients: Floats = self.telling[:, None] * np.log((self.counts + BETA) / self.totals)

    def held_out(self) -> Floats:
        """The scores of the fitted texts, with each text left out of its own cluster: (texts, clusters)."""
        words, weights = self.texts.words, self.texts.weights
        scores = self.texts.products.times(words, self.coefficients)
        lengths = np.diff(words.indptr)
        rows = np.repeat(np.arange(len(scores)), lengths)
        counts = np.maximum(self.counts[words.indices, self.clusters[rows]] - weights[rows], 0) + BETA
        totals = np.maximum(self.totals[self.clusters] - weights * lengths, BETA)
        terms = self.telling[words.indices] * np.log(counts / totals[rows])
        scores[np.arange(len(scores)), self.clusters] = np.bincount(rows, terms, len(scores))
        return np.asarray(scores)
