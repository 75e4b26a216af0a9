"""k-means on TF-IDF.

scikit-learn's is several times slower on sparse rows with hundreds of clusters, so the same algorithm is spelt out.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import PositiveInt
from scipy import sparse

from shoal.arrays import Floats
from shoal.methods.centres import mean_vectors
from shoal.methods.contract import Features, Fit, Method, Model, Problem
from shoal.methods.resources import each_seed
from shoal.progress import progress
from shoal.settings.section import Section
from shoal.text.tfidf import inverse_frequencies, tfidf


class KMeansSettings(Section):
    """The settings of `kmeans_tfidf`."""

    restarts: PositiveInt = 10
    """How many times k-means runs from new starting centres. The tightest result is kept."""


@dataclass(frozen=True)
class TfidfModel(Model):
    """A fitted k-means on TF-IDF, which assigns a text to the nearest centre."""

    idf: Floats  # (words,)
    centres: Floats  # (words, clusters)

    @property
    def k(self) -> int:
        return int(self.centres.shape[1])

    def scores(self, features: Features) -> Floats:
        """Minus the squared distance to each centre, up to a constant for each text."""
        vectors = tfidf(features.tokens.counts, self.idf)
        return np.asarray(2 * (vectors @ self.centres) - np.square(self.centres).sum(axis=0))

    def word_scores(self) -> Floats:
        return self.centres.T


def fit(problem: Problem, settings: KMeansSettings, seeds: Sequence[int]) -> list[Fit]:
    idf = inverse_frequencies(problem.features.tokens.counts)
    vectors = tfidf(problem.features.tokens.counts, idf)
    if problem.start is not None:
        start = mean_vectors(vectors, problem.weights, problem.start, problem.k).T
        return [Fit(TfidfModel(idf, lloyd(vectors, problem.weights, start)[1]))] * len(seeds)

    def restart(rng: np.random.Generator) -> tuple[float, Floats]:
        advance(1)
        return lloyd(vectors, problem.weights, kmeans_plus_plus(vectors, problem.weights, problem.k, rng))

    def fit_one(seed: int) -> Fit:
        rng = np.random.default_rng(seed)
        _, centres = min((restart(rng) for _ in range(settings.restarts)), key=lambda result: result[0])
        return Fit(TfidfModel(idf, centres))

    with progress("Running k-means", len(seeds) * settings.restarts) as advance:
        return each_seed(fit_one, seeds)


def kmeans_plus_plus(vectors: sparse.csr_array, weights: Floats, k: int, rng: np.random.Generator) -> Floats:
    """Choose starting centres among unit rows by greedy k-means++ (Arthur and Vassilvitskii 2007): (words, k)."""
    by_word, nearest, chosen = vectors.T.tocsr(), np.full(len(weights), 2.0), []
    for _ in range(k):
        odds = weights * nearest + 1e-12
        candidates = rng.choice(len(weights), 2 + int(np.log(k)), p=odds / odds.sum())
        distances = np.clip(2 - 2 * (vectors[candidates] @ by_word).toarray(), 0, nearest)  # (candidates, texts)
        best = np.argmin(distances @ weights)
        nearest = distances[best]
        chosen.append(candidates[best])
    return np.asarray(vectors[chosen].T.toarray(order="C"))


def lloyd(vectors: sparse.csr_array, weights: Floats, centres: Floats) -> tuple[float, Floats]:
    """Move the centres until no text changes cluster. Returns the inertia and the centres."""
    texts, clusters = np.arange(len(weights)), None
    for _ in range(100):
        scores = vectors @ centres
        scores -= np.einsum("wk,wk->k", centres, centres) / 2
        before, clusters = clusters, scores.argmax(axis=1)
        if before is not None and np.array_equal(before, clusters):
            break
        centres = np.ascontiguousarray(mean_vectors(vectors, weights, clusters, centres.shape[1]).T)
    return float(weights @ (1 - 2 * scores[texts, clusters])), centres


KMEANS_TFIDF = Method(KMeansSettings, TfidfModel, fit)
