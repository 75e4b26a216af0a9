"""k-means on the texts' vectors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shoal.arrays import Floats
from shoal.methods.core.centres import kmeans, mean_vectors
from shoal.methods.core.contract import Features, Fit, Method, Model, Problem
from shoal.methods.core.seeds import each_seed
from shoal.section import Section
from shoal.vectors.geometry import unit


class BlendSettings(Section):
    pass


@dataclass(frozen=True)
class BlendModel(Model):
    centres: Floats  # (clusters, dimensions)

    @property
    def k(self) -> int:
        return len(self.centres)

    def scores(self, features: Features) -> Floats:
        return np.stack([self.centres @ row for row in directions(features)])

    def text_vectors(self, features: Features) -> Floats:
        return directions(features)


def directions(features: Features) -> Floats:
    assert features.vectors is not None
    return unit(features.vectors.astype(np.float32))


def fit(problem: Problem, settings: BlendSettings, seeds: Sequence[int]) -> list[Fit]:
    vectors = directions(problem.features)
    if problem.start is not None:
        return [Fit(BlendModel(unit(mean_vectors(vectors, problem.weights, problem.start, problem.k))))] * len(seeds)
    return each_seed(lambda seed: Fit(BlendModel(unit(kmeans(vectors, problem.weights, problem.k, seed, 3)))), seeds)


BLEND = Method(BlendSettings, BlendModel, fit, needs_text_vectors=True)
