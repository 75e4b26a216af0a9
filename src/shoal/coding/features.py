"""The coder's features of a text: its sentence vector, and the character n-grams ("grams") of its words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Self
from zlib import crc32

import numpy as np
from scipy import sparse

from shoal.arrays import Bools, Floats, Int8s, Ints
from shoal.text.tfidf import tfidf
from shoal.text.words import split_words
from shoal.vectors.geometry import centred, unit

MAX_GRAMS = 30_000  # the commonest of the corpus
MAX_WORDS = 400  # that are read of one text
MAX_WORD_LENGTH = 30  # characters that are read of one word


@dataclass(frozen=True)
class TextFeatures:
    """The features of some texts, with a row for each text."""

    vectors: Floats  # (texts, dimensions): centred, of unit length
    grams: sparse.csr_array  # (texts, grams): TF-IDF, of unit length

    def __len__(self) -> int:
        return len(self.vectors)

    def take(self, rows: Ints | Bools) -> Self:
        return type(self)(self.vectors[rows], self.grams[rows])

    def joined(self, other: Self) -> Self:
        return type(self)(np.vstack([self.vectors, other.vectors]), sparse.vstack([self.grams, other.grams], "csr"))

    def sums(self, weights: Floats) -> Floats:
        """Weighted sums of the texts' features: from weights (texts, codes) to (dimensions + grams, codes)."""
        return np.vstack([self.vectors.T @ weights, self.grams.T @ weights]).astype(np.float32)

    def times(self, coefficients: Floats) -> Floats:
        """Multiply the features by coefficients (dimensions + grams, codes), to give scores (texts, codes).

        Double precision keeps a text's scores from depending on its batch.
        """
        by_meaning, by_grams = np.split(coefficients, [self.vectors.shape[1]])
        return np.asarray(self.vectors @ by_meaning.astype(np.float64) + self.grams @ by_grams)


@dataclass(frozen=True)
class Space:
    """What is learnt from a corpus in order to give any text its features."""

    mean: Floats  # of the corpus's vectors
    hashes: Ints  # of the grams that are features, ascending
    idf: Floats

    @classmethod
    def of(cls, texts: Sequence[str], vectors: Int8s) -> Self:
        hashes, counts = np.unique(np.fromiter(chain.from_iterable(map(_grams, texts)), np.int64), return_counts=True)
        kept = np.sort(np.argsort(-counts, kind="stable")[: min(MAX_GRAMS, np.sum(counts > 1))])
        idf = 1 + np.log((1 + len(texts)) / (1 + counts[kept]))
        return cls(unit(vectors.astype(np.float32)).sum(axis=0) / (len(texts) + 1), hashes[kept], idf.astype("f4"))

    def features(self, texts: Sequence[str], vectors: Int8s) -> TextFeatures:
        text_grams = [_grams(text) for text in texts]
        hashes = np.fromiter(chain(*text_grams), np.int64)
        rows = np.repeat(np.arange(len(text_grams)), list(map(len, text_grams)))
        columns = self.hashes.searchsorted(hashes)
        known = np.append(self.hashes, -1)[columns] == hashes
        ones = np.ones(known.sum(), np.float32)
        grams = sparse.csr_array((ones, (rows[known], columns[known])), (len(text_grams), len(self.hashes)))
        return TextFeatures(centred(unit(vectors.astype(np.float32)), self.mean), tfidf(grams, self.idf))

    def uncentred(self, vectors: Floats) -> Floats:
        """Undo the centring: the unit vectors that were centred to give these."""
        along = vectors.astype(np.float64) @ self.mean
        distances = np.sqrt(along**2 + max(1 - float(self.mean @ self.mean), 0)) - along
        return np.asarray((self.mean + distances[:, None] * vectors) * vectors.any(axis=1, keepdims=True))

    def mixed(self, sums: Floats, gram_share: float) -> Floats:
        """Coefficients that score a text against each column of `sums`, by a mix of the vectors' and grams' cosines."""
        by_meaning, by_grams = (unit(part.T).T for part in np.split(sums, [len(self.mean)]))
        return np.vstack([(1 - gram_share) * by_meaning, gram_share * by_grams])


def _grams(text: str) -> set[int]:
    return set().union(*map(_grams_of_word, split_words(text)[:MAX_WORDS]))


@lru_cache(maxsize=2**15)
def _grams_of_word(word: str) -> tuple[int, ...]:
    """The hashes of a word's runs of three to five characters, with a space at each end of the word."""
    word = f" {word[:MAX_WORD_LENGTH]} "
    return tuple(crc32(word[at : at + size].encode()) for size in (3, 4, 5) for at in range(len(word) - size + 1))
