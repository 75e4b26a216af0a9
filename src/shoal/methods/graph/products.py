"""The products that take most of blend's time, on the CPU. `gpu_products.py` has them for any other device."""

import numpy as np
from scipy import sparse

from shoal.arrays import Floats, Ints
from shoal.cores import on_every_core
from shoal.methods.centres import nearest_centres

ROWS_AT_ONCE, FOLDS = 256, 32


class Products:
    def times(self, rows: Floats | sparse.csr_array, columns: Floats) -> Floats:
        return np.asarray(rows @ columns)

    def nearest(self, vectors: Floats, centres: Floats) -> Ints:
        return nearest_centres(vectors, centres)

    def neighbours(self, vectors: Floats, words: sparse.csr_array, word_share: float, count: int) -> Ints:
        """The other texts that are most like each text, the nearest first: (texts, count)."""
        by_word = sparse.csr_array(words.T * np.float32(word_share))

        def of_block(start: int) -> Ints:
            rows = slice(start, start + ROWS_AT_ONCE)
            likeness = (vectors[rows] * np.float32(1 - word_share)) @ vectors.T  # (rows, texts)
            likeness += (words[rows] @ by_word).toarray()
            np.fill_diagonal(likeness[:, start:], -np.inf)
            nearest = largest(likeness, count)
            order = np.argsort(-np.take_along_axis(likeness, nearest, axis=1), kind="stable")
            return np.take_along_axis(nearest, order, axis=1)

        return np.concatenate(list(on_every_core(of_block, range(0, len(vectors), ROWS_AT_ONCE))))


ON_CPU = Products()


def largest(values: Floats, count: int) -> Ints:
    """The columns of each row's largest values, in no order.

    Partitioning whole rows would cost more than working them out. Folding a row onto itself by maxima is cheap,
    and its largest values lie under the largest of those maxima, or among the few left over.
    """
    n, length = values.shape
    width = length // FOLDS
    if width <= count:
        return np.argpartition(values, -count)[:, -count:]
    maxima = values[:, : FOLDS * width].reshape(n, FOLDS, width).max(axis=1)
    under = np.argpartition(maxima, -count)[:, -count:, None] + width * np.arange(FOLDS)
    columns = np.hstack([under.reshape(n, -1), np.tile(np.arange(FOLDS * width, length), (n, 1))])
    best = np.argpartition(np.take_along_axis(values, columns, axis=1), -count)[:, -count:]
    return np.take_along_axis(columns, best, axis=1)
