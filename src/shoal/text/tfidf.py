"""Ways to weigh the words of a text."""

import numpy as np
from scipy import sparse

from shoal.arrays import Floats


def inverse_frequencies(counts: sparse.csr_array) -> Floats:
    """Each word's inverse document frequency, smoothed as in scikit-learn: (words,)."""
    texts_with_word = np.bincount(counts.indices, minlength=counts.shape[1])
    return np.asarray(1 + np.log((1 + counts.shape[0]) / (1 + texts_with_word)), np.float32)


def tfidf(counts: sparse.csr_array, idf: Floats) -> sparse.csr_array:
    """Each text's TF-IDF vector, scaled to unit length: (texts, words)."""
    weighted = counts.copy()
    weighted.data *= idf[weighted.indices]
    return _divide_rows(weighted, np.sqrt(weighted.power(2).sum(axis=1)))


def word_shares(counts: sparse.csr_array) -> sparse.csr_array:
    """Each word's share of its text: (texts, words). Multiplied by word vectors, they give each text's mean vector."""
    return _divide_rows(counts.copy(), counts.sum(axis=1))


def _divide_rows(matrix: sparse.csr_array, divisors: Floats) -> sparse.csr_array:
    matrix.data /= np.repeat(divisors, np.diff(matrix.indptr))
    return matrix
