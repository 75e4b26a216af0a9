"""A measure of a partition that needs no labels."""

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from shoal.arrays import Ints
from shoal.methods.core.centres import membership

BETA = 0.05


def evidence(counts: sparse.csr_array, clusters: Ints) -> float:
    """The log probability of the words under a Dirichlet-multinomial for each cluster, in nats a text."""
    by_cluster = membership(clusters, np.ones(len(clusters))) @ counts
    prior = BETA * counts.shape[1]
    words = np.sum(gammaln(by_cluster.data + BETA) - gammaln(BETA))
    totals = np.sum(gammaln(by_cluster.sum(axis=1) + prior) - gammaln(prior))
    return float(words - totals) / len(clusters)
