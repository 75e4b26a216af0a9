"""Vectors that are already at hand, found by a hash of their text."""

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np

from shoal.arrays import Bools, Int8s, Ints


def text_keys(texts: Sequence[str]) -> Ints:
    """A 64-bit hash of each text. Among ten million texts, the odds that any two share one are 1 in 370,000."""
    digests = (blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), "<i8")


class KnownVectors:
    """One vector for each key. They stay in the batches that they came in, so growing copies nothing."""

    def __init__(self, dimensions: int) -> None:
        self.dimensions = dimensions
        self._batches: list[tuple[Ints, Int8s]] = []  # each in order of its keys

    def __len__(self) -> int:
        return sum(len(keys) for keys, _ in self._batches)

    def find(self, keys: Ints) -> tuple[Int8s, Bools]:
        """The vector of each key, or zeros, and whether it was found."""
        vectors, found = np.zeros((len(keys), self.dimensions), np.int8), np.zeros(len(keys), bool)
        for own_keys, own_vectors in self._batches:
            places = own_keys.searchsorted(keys) % len(own_keys)
            here = own_keys[places] == keys
            vectors[here], found[here] = own_vectors[places[here]], True
        return vectors, found

    def new_rows(self, keys: Ints) -> Ints:
        """The first place of each key that is not known, in order of key."""
        distinct, first = np.unique(keys, return_index=True)
        return first[~self.find(distinct)[1]]

    def add(self, keys: Ints, vectors: Int8s) -> None:
        """A key keeps the first vector that it was given."""
        if len(rows := self.new_rows(keys)):
            self._batches.append((keys[rows], vectors[rows]))
