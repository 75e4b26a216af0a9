"""Place texts on a plane, with similar ones close together.

The map is drawn in a second thread, so nothing here is imported late: of two threads that enter scikit-learn's
circular imports at once, one can be handed half a module.
"""

import numpy as np
from openTSNE import TSNE, affinity, nearest_neighbors
from scipy import sparse
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from shoal.arrays import Floats
from shoal.vectors.geometry import unit

DIMENSIONS = 100  # of the reduced TF-IDF
MIN_FOR_TSNE = 20  # texts. Fewer are drawn by their first two principal components.
PERPLEXITY = 20


def map_texts(vectors: Floats | None, tfidf: sparse.csr_array) -> Floats:
    """Each text's coordinates, (texts, 2), from a method's own vectors or else from TF-IDF. They are repeatable."""
    if tfidf.shape[0] < 2:
        return np.zeros((tfidf.shape[0], 2), np.float32)
    random = np.random.default_rng(0)
    # Sums taken in another order would give another map.
    with threadpool_limits(1):
        directions = unit(np.nan_to_num(_reduce(tfidf) if vectors is None else vectors.astype(np.float64)))
        coordinates = _principal_plane(directions)
        if len(coordinates) < MIN_FOR_TSNE:
            return (coordinates + random.normal(0, 0.03, coordinates.shape)).astype(np.float32)
        # The noise separates texts with equal vectors, which would otherwise hide one another.
        start = 1e-4 * (coordinates + random.normal(0, 0.01, coordinates.shape))
        return _tsne(directions + random.normal(0, 1e-3, directions.shape), start)


def _reduce(tfidf: sparse.csr_array) -> Floats:
    """A truncated SVD, over the words that these texts use."""
    used = tfidf[:, np.unique(tfidf.indices)].astype(np.float64)
    if used.shape[0] <= DIMENSIONS:
        squares, left = np.linalg.eigh((used @ used.T).toarray())
        return np.asarray(left * np.sqrt(np.maximum(squares, 0)))
    left, values, _ = randomized_svd(used, min(DIMENSIONS, used.shape[1]), n_iter=3, random_state=0)
    return np.asarray(left * values)


def _principal_plane(vectors: Floats) -> Floats:
    """Project vectors on their first two principal components."""
    centred = np.pad(vectors - vectors.mean(axis=0), [(0, 0), (0, max(2 - vectors.shape[1], 0))])
    left, values, _ = np.linalg.svd(centred, full_matrices=False)
    return np.asarray(left[:, :2] * values[:2])


def _tsne(vectors: Floats, start: Floats) -> Floats:
    """Run t-SNE with a third of the usual steps, each a coarse one. That is enough for the eye, and takes seconds."""
    # Left to choose its own index, openTSNE imports pynndescent wherever that is installed: 100 MB, to no purpose.
    perplexity = min(PERPLEXITY, (len(vectors) - 1) // 3)
    neighbours = nearest_neighbors.Sklearn(vectors, 3 * perplexity)
    affinities = affinity.MultiscaleMixture(perplexities=perplexity, knn_index=neighbours)
    tsne = TSNE(early_exaggeration_iter=60, n_iter=190, negative_gradient_method="bh", theta=1.2, random_state=0)
    return np.array(tsne.fit(affinities=affinities, initialization=start), np.float32)
