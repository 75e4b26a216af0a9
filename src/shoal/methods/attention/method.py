"""Train the network on the labelled texts, and cluster every text's vector."""

from collections.abc import Sequence

import numpy as np

from shoal.arrays import Floats
from shoal.methods.attention.algorithms import cluster_vectors
from shoal.methods.attention.model import AttentionModel, read
from shoal.methods.attention.settings import AttentionSettings
from shoal.methods.centres import kmeans, kmeans_from, mean_vectors
from shoal.methods.contract import Fit, Method, Problem
from shoal.methods.resources import each_torch_seed
from shoal.progress import progress


def fit(problem: Problem, settings: AttentionSettings, seeds: Sequence[int]) -> list[Fit]:
    from shoal.methods.attention.training import train

    def fit_one(seed: int) -> Fit:
        network = train(problem, settings, seed, advance)
        vectors = read(network, problem.features)[0]
        return Fit(AttentionModel(network, find_centres(vectors, problem, settings, seed)))

    with progress("Training the attention network", 2 * settings.epochs * len(seeds)) as advance:
        return each_torch_seed(fit_one, seeds)


def find_centres(vectors: Floats, problem: Problem, settings: AttentionSettings, seed: int) -> Floats:
    """(clusters, dimensions). Noise has no centre, so such a text joins the nearest cluster."""
    assert problem.labels is not None
    if settings.algorithm != "kmeans":
        clusters = cluster_vectors(settings.algorithm, vectors, problem.k, seed)
        found = np.unique(clusters[clusters >= 0])
        if len(found) == 0:
            return np.asarray(vectors.mean(axis=0, keepdims=True))
        clusters = np.where(clusters >= 0, np.searchsorted(found, clusters), -1)
        return mean_vectors(vectors, problem.weights, clusters, len(found))
    if settings.recipe != "tuned" or problem.k != problem.labels.max() + 1:
        return kmeans(vectors, problem.weights, problem.k, seed)
    return kmeans_from(vectors, problem.weights, problem.labels, problem.k)


ATTENTION = Method(
    AttentionSettings, AttentionModel, fit, needs_word_vectors=True, needs_sentences=True, needs_labels=True
)
