"""A measure of a partition that needs no labels."""

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from shoal.arrays import Ints

BETA = 0.05


def cluster_counts(counts: sparse.csr_array, clusters: Ints, k: int) -> sparse.csr_array:
    """Sum the texts' word counts by cluster: (k, words)."""
    texts = np.arange(len(clusters))
    return sparse.csr_array((np.ones(len(texts)), (clusters, texts)), shape=(k, len(texts))) @ counts


def evidence(counts: sparse.csr_array, clusters: Ints) -> float:
    """The log probability of the words under a Dirichlet-multinomial for each cluster, in nats a text."""
    by_cluster = cluster_counts(counts, clusters, int(clusters.max()) + 1)
    prior = BETA * counts.shape[1]
    words = np.sum(gammaln(by_cluster.data + BETA) - gammaln(BETA))
    totals = np.sum(gammaln(by_cluster.sum(axis=1) + prior) - gammaln(prior))
    return float(words - totals) / len(clusters)
