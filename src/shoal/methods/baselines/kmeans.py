"""k-means on TF-IDF."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import PositiveInt

from shoal.arrays import Floats
from shoal.methods.core.centres import kmeans
from shoal.methods.core.contract import Features, Fit, Method, Model, Problem
from shoal.methods.core.seeds import each_seed
from shoal.progress import progress
from shoal.section import Section
from shoal.text.tfidf import inverse_frequencies, tfidf


class KMeansSettings(Section):
    restarts: PositiveInt = 10


@dataclass(frozen=True)
class TfidfModel(Model):
    idf: Floats  # (words,)
    centres: Floats  # (words, clusters)

    @property
    def k(self) -> int:
        return int(self.centres.shape[1])

    def scores(self, features: Features) -> Floats:
        """Minus the squared distance to each centre, but for a constant."""
        vectors = tfidf(features.tokens.counts, self.idf)
        return np.asarray(2 * (vectors @ self.centres) - np.square(self.centres).sum(axis=0))

    def word_scores(self) -> Floats:
        return self.centres.T


def fit(problem: Problem, settings: KMeansSettings, seeds: Sequence[int]) -> list[Fit]:
    idf = inverse_frequencies(problem.features.tokens.counts)
    vectors = tfidf(problem.features.tokens.counts, idf)

    def fit_one(seed: int) -> Fit:
        centres = kmeans(vectors, problem.weights, problem.k, seed, settings.restarts)
        advance(1)
        return Fit(TfidfModel(idf, np.ascontiguousarray(centres.T)))

    with progress("Running k-means", len(seeds)) as advance:
        return each_seed(fit_one, seeds)


KMEANS_TFIDF = Method(KMeansSettings, TfidfModel, fit)
