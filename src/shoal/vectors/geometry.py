"""Small operations on rows of vectors."""

from collections.abc import Callable, Sequence

import numpy as np

from shoal.arrays import Floats, Int8s

Embed = Callable[[Sequence[str]], Floats]  # from phrases to rows of length 1


def unit(vectors: Floats) -> Floats:
    """Scale each row to length 1. A row of zeros stays as it is."""
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12))


def centred(vectors: Floats, mean: Floats) -> Floats:
    """Subtract `mean` from each row, and scale it to length 1. A row of zeros stays as it is."""
    return np.asarray(unit(vectors - mean) * vectors.any(axis=-1, keepdims=True))


def quantise(vectors: Floats) -> Int8s:
    """Round each row to int8, scaled so that its largest magnitude is 127. Only its direction is kept.

    A row of zeros stays as it is.
    """
    largest = np.abs(vectors).max(axis=-1, keepdims=True)
    return np.asarray(np.rint(vectors / np.where(largest > 0, largest, 1) * 127), np.int8)
