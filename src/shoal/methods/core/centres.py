"""k-means, as every method that needs it calls it."""

import warnings

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from shoal.arrays import Floats

# Distinct texts can share a vector. The spare centres stay empty, which the report shows.
warnings.filterwarnings("ignore", "Number of distinct clusters", ConvergenceWarning)


def kmeans(vectors: Floats | sparse.csr_array, weights: Floats, k: int, seed: int, restarts: int = 1) -> Floats:
    """The centres: (k, dimensions)."""
    fitted = KMeans(k, n_init=restarts, max_iter=100, random_state=seed).fit(vectors, sample_weight=weights)
    return np.asarray(fitted.cluster_centers_, np.float32)
