"""The seven algorithms that the paper runs on document vectors, with scikit-learn's defaults."""

import warnings
from typing import Any

import numpy as np
from sklearn import cluster
from sklearn.exceptions import ConvergenceWarning

from shoal.arrays import Floats, Ints
from shoal.errors import choose
from shoal.methods.attention.settings import ALGORITHMS
from shoal.methods.resources import require_memory

# At worst: BIRCH ends in Ward's tree, DBSCAN lists every neighbour, and affinity propagation keeps five matrices.
BYTES_PER_PAIR = {"agglomerative": 8, "birch": 8, "dbscan": 8, "affinity": 40}

# Set once, as `catch_warnings` is not safe in threads. A poor result shows in the clusters themselves.
warnings.filterwarnings("ignore", "Number of (distinct clusters|subclusters)|Affinity propagation", ConvergenceWarning)
warnings.filterwarnings("ignore", "All samples have mutually equal similarities", UserWarning)


def cluster_vectors(algorithm: str, vectors: Floats, k: int, seed: int) -> Ints:
    """Each vector's cluster, or -1 for noise. DBSCAN, mean shift and affinity propagation choose their own `k`."""
    choose(algorithm, ALGORITHMS, "algorithm")
    texts = len(vectors)
    if texts < 2:
        return np.zeros(texts, np.int32)
    require_memory(BYTES_PER_PAIR.get(algorithm, 0) * texts**2, f"Clustering {texts:,} texts by {algorithm}")
    return np.asarray(_estimator(algorithm, min(k, texts), seed).fit_predict(vectors), np.int32)


def _estimator(algorithm: str, k: int, seed: int) -> Any:
    return {
        "kmeans": cluster.KMeans(k, random_state=seed),
        "agglomerative": cluster.AgglomerativeClustering(k),
        "dbscan": cluster.DBSCAN(),
        "mean_shift": cluster.MeanShift(),
        "birch": cluster.Birch(n_clusters=k),
        "affinity": cluster.AffinityPropagation(random_state=seed),
        "minibatch_kmeans": cluster.MiniBatchKMeans(k, random_state=seed),
    }[algorithm]
