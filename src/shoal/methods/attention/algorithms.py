"""The seven algorithms that the paper runs on document vectors, with scikit-learn's defaults."""

from typing import Any

import numpy as np

from shoal.arrays import Floats, Ints
from shoal.errors import choose
from shoal.methods.attention.settings import ALGORITHMS
from shoal.methods.centres import quiet_sklearn
from shoal.methods.resources import require_memory

# At worst: BIRCH ends in Ward's tree, DBSCAN lists every neighbour, and affinity propagation keeps five matrices.
BYTES_PER_PAIR = {"agglomerative": 8, "birch": 8, "dbscan": 8, "affinity": 40}


def cluster_vectors(algorithm: str, vectors: Floats, k: int, seed: int) -> Ints:
    """Each vector's cluster, or -1 for noise. DBSCAN, mean shift and affinity propagation choose their own `k`."""
    choose(algorithm, ALGORITHMS, "algorithm")
    texts = len(vectors)
    if texts < 2:
        return np.zeros(texts, np.int32)
    require_memory(BYTES_PER_PAIR.get(algorithm, 0) * texts**2, f"Clustering {texts:,} texts by {algorithm}")
    estimator = _estimator(algorithm, min(k, texts), seed)
    with quiet_sklearn():
        return np.asarray(estimator.fit_predict(vectors), np.int32)


def _estimator(algorithm: str, k: int, seed: int) -> Any:
    from sklearn import cluster

    return {
        "kmeans": cluster.KMeans(k, random_state=seed),
        "agglomerative": cluster.AgglomerativeClustering(k),
        "dbscan": cluster.DBSCAN(),
        "mean_shift": cluster.MeanShift(),
        "birch": cluster.Birch(n_clusters=k),
        "affinity": cluster.AffinityPropagation(random_state=seed),
        "minibatch_kmeans": cluster.MiniBatchKMeans(k, random_state=seed),
    }[algorithm]
