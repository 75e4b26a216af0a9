"""What the methods compute from a partition: sums and centres by cluster, k-means, and the evidence of the words."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
from scipy import sparse
from scipy.special import gammaln  # This also loads SciPy's BLAS, which a thread limit that came first would miss.
from threadpoolctl import threadpool_limits

from shoal.arrays import Floats, Ints

ROWS_AT_ONCE = 1024
BETA = 0.05  # the Dirichlet prior on a cluster's words: a pseudo-count for each word
# The warnings of scikit-learn that are hidden. Distinct texts can share a vector, which only leaves some centres empty,
# and a poor result shows in the clusters themselves.
HARMLESS_WARNINGS = "Number of (distinct clusters|subclusters)|Affinity propagation|All samples have mutually equal"

_lock = threading.Lock()
_filters = ExitStack()  # restores the warning filters when it is closed
_quiet_threads = 0  # how many threads are inside `quiet_sklearn`


def membership(clusters: Ints, weights: Floats | None = None) -> sparse.csr_array:
    """The sparse matrix of which text is in which cluster: (clusters, texts).

    Multiplying it by a matrix with a row for each text sums those rows by cluster.
    """
    values = np.ones(len(clusters), np.float32) if weights is None else weights
    return sparse.csr_array((values, (clusters, np.arange(len(clusters)))))


def renumber(clusters: Ints) -> Ints:
    """The same partition, numbered from 0 with no gaps."""
    return np.unique(clusters, return_inverse=True)[1]


def rank_in_group(groups: Ints, order: Ints) -> tuple[Ints, Ints]:
    """Sort the rows by group, and within a group as in `order`. Return them, and each one's rank in its group."""
    rows = order[np.argsort(groups[order], kind="stable")]
    return rows, np.arange(len(rows)) - groups[rows].searchsorted(groups[rows])


def nearest_centres(vectors: Floats, centres: Floats) -> Ints:
    """Each vector's nearest centre by cosine. The centres must have unit length.

    The work is done in blocks, so that no table of all texts by all centres is held.
    """
    blocks = np.split(vectors, range(ROWS_AT_ONCE, len(vectors), ROWS_AT_ONCE))
    return np.concatenate([(block @ centres.T).argmax(axis=1) for block in blocks])


def mean_vectors(vectors: Floats | sparse.csr_array, weights: Floats, clusters: Ints, k: int) -> Floats:
    """Each cluster's weighted mean, leaving out the texts in cluster -1: (k, dimensions)."""
    rows = np.flatnonzero(clusters >= 0)
    shares = weights[rows] / np.bincount(clusters[rows], weights[rows])[clusters[rows]]
    means = sparse.csr_array((shares.astype(np.float32), (clusters[rows], rows)), (k, len(clusters))) @ vectors
    return np.asarray(means.toarray() if sparse.issparse(means) else means)


def kmeans(vectors: Floats, weights: Floats, k: int, seed: int, restarts: int = 1) -> Floats:
    """Run scikit-learn's weighted k-means, and return the centres: (k, dimensions)."""
    return _run_kmeans(vectors, weights, n_clusters=k, n_init=restarts, max_iter=100, random_state=seed)


def kmeans_from(vectors: Floats, weights: Floats, clusters: Ints, k: int) -> Floats:
    """Run k-means from the means of the given clusters, and return the centres."""
    return _run_kmeans(vectors, weights, n_clusters=k, init=mean_vectors(vectors, weights, clusters, k))


def _run_kmeans(vectors: Floats, weights: Floats, **options: object) -> Floats:
    from sklearn.cluster import KMeans

    with threadpool_limits(1, "openmp"), quiet_sklearn():  # A limit set before the import would miss its threads.
        return np.asarray(KMeans(**options).fit(vectors, sample_weight=weights).cluster_centers_, np.float32)


def evidence(counts: sparse.csr_array, clusters: Ints) -> float:
    """How well the clusters explain the words, in nats per text.

    This is the log probability of the words under one Dirichlet-multinomial for each cluster.
    """
    by_cluster = membership(clusters, np.ones(len(clusters))) @ counts
    prior = BETA * counts.shape[1]
    words = np.sum(gammaln(by_cluster.data + BETA) - gammaln(BETA))
    totals = np.sum(gammaln(by_cluster.sum(axis=1) + prior) - gammaln(prior))
    return float(words - totals) / len(clusters)


@contextmanager
def quiet_sklearn() -> Iterator[None]:
    """Hide scikit-learn's harmless warnings, safely from any thread.

    All threads share the warning filters, so the first to enter sets them and the last to leave restores them.
    """
    global _quiet_threads
    with _lock:
        if not _quiet_threads:
            _filters.enter_context(warnings.catch_warnings())
            warnings.filterwarnings("ignore", HARMLESS_WARNINGS)
        _quiet_threads += 1
    try:
        yield
    finally:
        with _lock:
            _quiet_threads -= 1
            if not _quiet_threads:
                _filters.close()
