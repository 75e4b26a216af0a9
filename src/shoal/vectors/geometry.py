"""Small operations on rows of vectors."""

import numpy as np

from shoal.arrays import Floats


def unit(vectors: Floats) -> Floats:
    """Rows of length 1. A row of zeros stays as it is."""
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12))
