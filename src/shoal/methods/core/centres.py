"""The centres of clusters."""

import warnings

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from shoal.arrays import Floats, Ints

# Distinct texts can share a vector. The spare centres stay empty, which the report shows.
warnings.filterwarnings("ignore", "Number of distinct clusters")


def membership(clusters: Ints, weights: Floats | None = None) -> sparse.csr_array:
    """(clusters, texts). Times a matrix with a row for each text, it sums those rows by cluster."""
    values = np.ones(len(clusters), np.float32) if weights is None else weights
    return sparse.csr_array((values, (clusters, np.arange(len(clusters)))))


def renumber(clusters: Ints) -> Ints:
    """The same partition, numbered from 0 with no gaps."""
    return np.unique(clusters, return_inverse=True)[1]


def mean_vectors(vectors: Floats | sparse.csr_array, weights: Floats, clusters: Ints, k: int) -> Floats:
    """Each cluster's weighted mean, leaving out the texts in cluster -1: (k, dimensions)."""
    rows = np.flatnonzero(clusters >= 0)
    shares = weights[rows] / np.bincount(clusters[rows], weights[rows])[clusters[rows]]
    means = sparse.csr_array((shares.astype(np.float32), (clusters[rows], rows)), (k, len(clusters))) @ vectors
    return np.asarray(means.toarray() if sparse.issparse(means) else means)


def kmeans(vectors: Floats | sparse.csr_array, weights: Floats, k: int, seed: int, restarts: int = 1) -> Floats:
    """The centres: (k, dimensions)."""
    from sklearn.cluster import KMeans

    with threadpool_limits(1, "openmp"):  # A limit set before the import would miss scikit-learn's threads.
        fitted = KMeans(k, n_init=restarts, max_iter=100, random_state=seed).fit(vectors, sample_weight=weights)
    return np.asarray(fitted.cluster_centers_, np.float32)
