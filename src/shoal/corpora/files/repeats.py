"""Exports overlap, so an id counts once."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shoal.corpora.files.chunk import Chunk
from shoal.corpora.notes import Notes


class Repeats:
    def __init__(self) -> None:
        self._seen: dict[str, int] = {}  # By id, a hash of its texts.
        self._count, self._changed, self._first_changed = 0, 0, ""

    def are_new(self, chunk: Chunk, ids: pa.Array, texts: list[pa.Array]) -> NDArray[np.bool_]:
        new = np.ones(len(ids), dtype=bool)
        digests = map(hash, zip(*(column.to_pylist() for column in texts), strict=True))
        for row, (key, digest) in enumerate(zip(ids.to_pylist(), digests, strict=True)):
            if key in self._seen:
                new[row] = False
                self._count += 1
                if self._seen[key] != digest:
                    self._changed += 1
                    self._first_changed = self._first_changed or f'"{key}" at {chunk.place(row)}'
            elif key:
                self._seen[key] = digest
        return new

    def report(self, notes: Notes) -> None:
        if self._count:
            notes.skipped["repeats an earlier id"] += self._count
        if self._changed:
            notes.remarks.append(
                f"Repeated ids whose text differs: {self._changed:,}, starting with {self._first_changed}. "
                "The first row of each id was kept. If they are different texts, leave out --id."
            )
