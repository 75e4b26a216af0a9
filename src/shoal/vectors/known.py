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
    """One vector for each key. They stay in the batches that they came in, so growing copies only the index."""

    def __init__(self, dimensions: int) -> None:
        self.dimensions = dimensions
        self._batches: list[Int8s] = []
        self._keys = np.zeros(0, np.int64)  # ascending
        self._homes = np.zeros((0, 2), np.int32)  # each key's batch, and its row there

    def __len__(self) -> int:
        return len(self._keys)

    def find(self, keys: Ints) -> tuple[Int8s, Bools]:
        """The vector of each key, or zeros, and whether it was found."""
        vectors, found = np.zeros((len(keys), self.dimensions), np.int8), self._has(keys)
        rows = np.flatnonzero(found)
        batches, places = self._homes[self._keys.searchsorted(keys[rows])].T
        for batch in np.unique(batches):
            vectors[rows[batches == batch]] = self._batches[batch][places[batches == batch]]
        return vectors, found

    def new_rows(self, keys: Ints) -> Ints:
        """The first place of each key that is not known, in order of key."""
        distinct, first = np.unique(keys, return_index=True)
        return first[~self._has(distinct)]

    def add(self, keys: Ints, vectors: Int8s) -> None:
        """A key keeps the first vector that it was given."""
        rows = self.new_rows(keys)
        places = self._keys.searchsorted(keys[rows])
        homes = np.column_stack([np.full(len(rows), len(self._batches)), np.arange(len(rows))])
        self._keys, self._homes = np.insert(self._keys, places, keys[rows]), np.insert(self._homes, places, homes, 0)
        self._batches.append(vectors[rows])

    def _has(self, keys: Ints) -> Bools:
        return np.asarray(self._keys.searchsorted(keys, "right") > self._keys.searchsorted(keys))
