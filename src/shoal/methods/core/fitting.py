"""Fit any method on a corpus, copies and empty texts included."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from shoal.arrays import Floats, Ints
from shoal.errors import ShoalError, ShoalWarning
from shoal.methods.core.contract import Epoch, Features, Method, Model, Problem
from shoal.section import Section


@dataclass(frozen=True)
class Clustering:
    """A model, with the id that users see for each of its clusters: -1 for one that was left empty."""

    model: Model
    ids: Ints

    def assign(self, features: Features) -> tuple[Ints, Floats]:
        places, confidence = self.model.assign(features, allowed=self.ids >= 0)
        return np.where(places >= 0, self.ids[places], -1), confidence

    @property
    def live_ids(self) -> Ints:
        return np.sort(self.ids[self.ids >= 0])

    def scores(self, features: Features) -> Floats:
        """The model's scores, with a column for each of `live_ids`. An empty text gets zeros."""
        scores = np.zeros((len(features), len(self.live_ids)))
        if len(rows := np.flatnonzero(features.tokens.lengths)):
            scores[rows] = self.model.scores(features.take(rows))[:, np.argsort(self.ids)[-scores.shape[1] :]]
        return scores


@dataclass(frozen=True)
class Outcome:
    """One seed's result, with a cluster for every row of the corpus."""

    seed: int
    k: int  # as asked for
    clustering: Clustering
    clusters: Ints
    confidence: Floats
    epochs: Sequence[Epoch]
    kept_epoch: int | None


def fit_corpus(
    method: Method[Any],
    settings: Section,
    features: Features,
    k: int | Literal["auto"],
    seeds: Sequence[int],
    word_vectors: Floats | None = None,
) -> list[Outcome]:
    first, places = features.tokens.distinct()
    if len(features) == 0:
        raise ShoalError("There is nothing to cluster: no texts were given.")
    if len(first) == 0:
        raise ShoalError(
            f"There is nothing to cluster: none of the {len(features):,} texts has a word left once links, "
            "numbers, stop words and rare words are removed."
        )
    if k == "auto":
        k = max(round(math.sqrt(len(first) / 2)), 1)
    if len(first) < k:
        message = f"{k} clusters were asked for, but only {len(first)} texts differ in their words."
        warnings.warn(message, ShoalWarning, stacklevel=2)
    copies = np.bincount(places[places >= 0])
    # Copies count, but so little that a stock phrase cannot crowd out everything else.
    weights = (1 + np.log(copies)).astype(np.float32)
    problem = Problem(features.take(first), weights, min(k, len(first)), word_vectors)

    def by_row(values: Any, empty: int) -> Any:
        return np.where(places >= 0, values[places], empty)

    outcomes = []
    for seed, fit in zip(seeds, method.fit(problem, settings, seeds), strict=True):
        sizes = np.bincount(fit.model.assign(problem.features)[0], copies, fit.model.k)
        clustering = Clustering(fit.model, _number_by_size(sizes))
        clusters, confidence = clustering.assign(problem.features)
        epochs = [replace(epoch, clusters=by_row(epoch.clusters, -1)) for epoch in fit.epochs]
        outcomes.append(
            Outcome(seed, k, clustering, by_row(clusters, -1), by_row(confidence, 0), epochs, fit.kept_epoch)
        )
    return outcomes


def _number_by_size(sizes: Any) -> Ints:
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))
    return np.where(sizes > 0, ranks, -1).astype(np.int32)
