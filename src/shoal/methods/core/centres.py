"""The centres of clusters."""

import warnings

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from shoal.arrays import Floats, Ints

# Distinct texts can share a vector. The spare centres stay empty, which the report shows.
warnings.filterwarnings("ignore", "Number of distinct clusters", ConvergenceWarning)


def mean_vectors(vectors: Floats | sparse.csr_array, weights: Floats, clusters: Ints, k: int) -> Floats:
    """Each cluster's weighted mean, leaving out the texts in cluster -1: (k, dimensions)."""
    rows = np.flatnonzero(clusters >= 0)
    shares = weights[rows] / np.bincount(clusters[rows], weights[rows])[clusters[rows]]
    means = sparse.csr_array((shares.astype(np.float32), (clusters[rows], rows)), (k, len(clusters))) @ vectors
    return np.asarray(means.toarray() if sparse.issparse(means) else means)


def kmeans(vectors: Floats | sparse.csr_array, weights: Floats, k: int, seed: int, restarts: int = 1) -> Floats:
    """The centres: (k, dimensions)."""
    fitted = KMeans(k, n_init=restarts, max_iter=100, random_state=seed).fit(vectors, sample_weight=weights)
    return np.asarray(fitted.cluster_centers_, np.float32)
