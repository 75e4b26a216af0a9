"""The matrix products that take most of blend's time, on the CPU. `gpu_products.py` has them for other devices."""

import numpy as np
from scipy import sparse

from shoal.arrays import Floats, Ints
from shoal.cores import parallel_map
from shoal.methods.centres import nearest_centres

ROWS_AT_ONCE = 256  # texts in one block of the search for neighbours
FOLDS = 32  # how many segments `largest` cuts a row into


class Products:
    """The costly matrix operations, gathered in a class so that a GPU can take them over."""

    def times(self, rows: Floats | sparse.csr_array, columns: Floats) -> Floats:
        return np.asarray(rows @ columns)

    def nearest(self, vectors: Floats, centres: Floats) -> Ints:
        return nearest_centres(vectors, centres)

    def neighbours(self, vectors: Floats, words: sparse.csr_array, word_share: float, count: int) -> Ints:
        """The other texts that are most like each text, the nearest first: (texts, count)."""
        by_word = sparse.csr_array(words.T * np.float32(word_share))

        def of_block(start: int) -> Ints:
            rows = slice(start, start + ROWS_AT_ONCE)
            similarity = (vectors[rows] * np.float32(1 - word_share)) @ vectors.T  # (rows, texts)
            similarity += (words[rows] @ by_word).toarray()
            np.fill_diagonal(similarity[:, start:], -np.inf)
            nearest = largest(similarity, count)
            order = np.argsort(-np.take_along_axis(similarity, nearest, axis=1), kind="stable")
            return np.take_along_axis(nearest, order, axis=1)

        return np.concatenate(list(parallel_map(of_block, range(0, len(vectors), ROWS_AT_ONCE))))


ON_CPU = Products()


def largest(values: Floats, count: int) -> Ints:
    """The columns of each row's `count` largest values, in no order.

    Partitioning whole rows would cost more than computing them. So a row is cut into `FOLDS` segments, whose
    element-wise maxima are cheap. The largest values lie at the positions of the largest maxima, or in the few columns
    left over.
    """
    n, length = values.shape
    width = length // FOLDS
    if width <= count:
        return np.argpartition(values, -count)[:, -count:]
    maxima = values[:, : FOLDS * width].reshape(n, FOLDS, width).max(axis=1)
    candidates = np.argpartition(maxima, -count)[:, -count:, None] + width * np.arange(FOLDS)
    columns = np.hstack([candidates.reshape(n, -1), np.tile(np.arange(FOLDS * width, length), (n, 1))])
    best = np.argpartition(np.take_along_axis(values, columns, axis=1), -count)[:, -count:]
    return np.take_along_axis(columns, best, axis=1)
