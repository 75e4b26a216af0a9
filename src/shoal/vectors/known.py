"""A cache of text vectors, looked up by a hash of the text."""

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np

from shoal.arrays import Bools, Int8s, Ints


def text_keys(texts: Sequence[str]) -> Ints:
    """A 64-bit hash of each text. Among ten million texts, the odds that any two share one are 1 in 370,000."""
    digests = (blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), "<i8")


class KnownVectors:
    """A cache with one vector for each text key.

    Vectors stay in the batches that they came in, so adding more copies only the index.
    """

    def __init__(self, dimensions: int) -> None:
        self.dimensions = dimensions
        self._batches: list[Int8s] = []
        self._keys = np.zeros(0, np.int64)  # ascending
        self._locations = np.zeros((0, 2), np.int32)  # each key's batch, and its row there

    def __len__(self) -> int:
        return len(self._keys)

    def find(self, keys: Ints) -> tuple[Int8s, Bools]:
        """The vector of each key, or zeros, and whether it was found."""
        vectors, is_known = np.zeros((len(keys), self.dimensions), np.int8), self._has(keys)
        rows = np.flatnonzero(is_known)
        batches, batch_rows = self._locations[self._keys.searchsorted(keys[rows])].T
        for batch in np.unique(batches):
            vectors[rows[batches == batch]] = self._batches[batch][batch_rows[batches == batch]]
        return vectors, is_known

    def new_rows(self, keys: Ints) -> Ints:
        """The index of the first occurrence of each key that is not known, in order of key."""
        distinct, first = np.unique(keys, return_index=True)
        return first[~self._has(distinct)]

    def add(self, keys: Ints, vectors: Int8s) -> None:
        """Store the vectors of the keys that are new. A key keeps the first vector that it was given."""
        rows = self.new_rows(keys)
        insert_at = self._keys.searchsorted(keys[rows])
        locations = np.column_stack([np.full(len(rows), len(self._batches)), np.arange(len(rows))])
        self._keys = np.insert(self._keys, insert_at, keys[rows])
        self._locations = np.insert(self._locations, insert_at, locations, 0)
        self._batches.append(vectors[rows])

    def _has(self, keys: Ints) -> Bools:
        return np.asarray(self._keys.searchsorted(keys, "right") > self._keys.searchsorted(keys))
