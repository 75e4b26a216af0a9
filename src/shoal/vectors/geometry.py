"""Small operations on rows of vectors."""

from collections.abc import Callable, Sequence

import numpy as np

from shoal.arrays import Floats, Int8s

Embed = Callable[[Sequence[str]], Floats]  # from phrases to rows of length 1


def unit(vectors: Floats) -> Floats:
    """Rows of length 1. A row of zeros stays as it is."""
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12))


def centred(vectors: Floats, mean: Floats) -> Floats:
    """Each row's direction as seen from `mean`. A row of zeros has none, and stays as it is."""
    return np.asarray(unit(vectors - mean) * vectors.any(axis=-1, keepdims=True))


def quantise(vectors: Floats) -> Int8s:
    """Each row's direction in a quarter of the memory, with 127 as its largest magnitude. Zeros stay zeros."""
    largest = np.abs(vectors).max(axis=-1, keepdims=True)
    return np.asarray(np.rint(vectors / np.where(largest > 0, largest, 1) * 127), np.int8)
