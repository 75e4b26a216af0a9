"""Train the network on the labelled texts, and cluster every text's vector."""

from collections.abc import Sequence

import numpy as np

from shoal.arrays import Floats, Ints
from shoal.errors import choose
from shoal.methods.attention.model import AttentionModel, read
from shoal.methods.attention.settings import ALGORITHMS, AttentionSettings
from shoal.methods.centres import kmeans, kmeans_from, mean_vectors, quiet_sklearn
from shoal.methods.contract import Fit, Method, Problem
from shoal.methods.resources import each_torch_seed, require_memory
from shoal.progress import progress

# The memory that an algorithm needs for each pair of texts, at worst: BIRCH ends in Ward's tree, DBSCAN lists every
# neighbour, and affinity propagation keeps five matrices.
BYTES_PER_PAIR = {"agglomerative": 8, "birch": 8, "dbscan": 8, "affinity": 40}


def fit(problem: Problem, settings: AttentionSettings, seeds: Sequence[int]) -> list[Fit]:
    from shoal.methods.attention.network import train

    def fit_one(seed: int) -> Fit:
        network = train(problem, settings, seed, advance)
        vectors = read(network, problem.features)[0]
        return Fit(AttentionModel(network | {"centres": find_centres(vectors, problem, settings, seed)}))

    with progress("Training the attention network", 2 * settings.epochs * len(seeds)) as advance:
        return each_torch_seed(fit_one, seeds, settings.device)


def find_centres(vectors: Floats, problem: Problem, settings: AttentionSettings, seed: int) -> Floats:
    """Cluster the document vectors, and return the clusters' centres: (clusters, dimensions).

    Noise gets no centre, so a text that the algorithm calls noise later joins the nearest cluster.
    """
    assert problem.labels is not None
    if settings.algorithm != "kmeans":
        clusters = cluster_vectors(settings.algorithm, vectors, problem.k, seed)
        cluster_ids = np.unique(clusters[clusters >= 0])
        if len(cluster_ids) == 0:
            return np.asarray(vectors.mean(axis=0, keepdims=True))
        clusters = np.where(clusters >= 0, np.searchsorted(cluster_ids, clusters), -1)
        return mean_vectors(vectors, problem.weights, clusters, len(cluster_ids))
    if settings.recipe != "tuned" or problem.k != problem.labels.max() + 1:
        return kmeans(vectors, problem.weights, problem.k, seed)
    return kmeans_from(vectors, problem.weights, problem.labels, problem.k)


def cluster_vectors(algorithm: str, vectors: Floats, k: int, seed: int) -> Ints:
    """Each vector's cluster, or -1 for noise. DBSCAN, mean shift and affinity propagation choose their own `k`."""
    from sklearn import cluster

    choose(algorithm, ALGORITHMS, "algorithm")
    n_texts = len(vectors)
    if n_texts < 2:
        return np.zeros(n_texts, np.int32)
    require_memory(BYTES_PER_PAIR.get(algorithm, 0) * n_texts**2, f"Clustering {n_texts:,} texts by {algorithm}")
    k = min(k, n_texts)
    # The seven that the paper runs on document vectors, with scikit-learn's defaults.
    estimator = {
        "kmeans": cluster.KMeans(k, random_state=seed),
        "agglomerative": cluster.AgglomerativeClustering(k),
        "dbscan": cluster.DBSCAN(),
        "mean_shift": cluster.MeanShift(),
        "birch": cluster.Birch(n_clusters=k),
        "affinity": cluster.AffinityPropagation(random_state=seed),
        "minibatch_kmeans": cluster.MiniBatchKMeans(k, random_state=seed),
    }[algorithm]
    with quiet_sklearn():
        return np.asarray(estimator.fit_predict(vectors), np.int32)


ATTENTION = Method(
    AttentionSettings, AttentionModel, fit, needs_word_vectors=True, needs_sentences=True, needs_labels=True
)
