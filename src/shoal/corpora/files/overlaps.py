"""Find the rows that an earlier file had too, where there are no ids: an export often holds all responses so far."""

from collections import Counter

import numpy as np

from shoal.arrays import Bools, Ints
from shoal.corpora.files.chunk import NUMBER_OR_DATE, Chunk
from shoal.corpora.files.folders import STAND_IN

REPEATED = "repeats a row of an earlier file"
TELLING_TEXT, TELLING_NUMBER = 30, 6  # characters, with which two people's rows are not alike by chance


class Overlaps:
    """A row that one file has twice, and a later file three times, is three responses."""

    def __init__(self) -> None:
        self._file, self._overlaps = "", False
        self._earlier: Ints = np.zeros(0, np.int64)  # the sorted hashes of the rows that were kept
        self._kept, self._matched = list[Ints](), Counter[int]()  # of this file

    def are_new(self, chunk: Chunk, keep: Bools) -> Bools:
        if (file := chunk.file.partition(STAND_IN)[0]) != self._file:
            self._earlier = np.sort(np.concatenate([self._earlier, *self._kept]), kind="stable")
            self._file, self._overlaps, self._kept, self._matched = file, False, [], Counter()
        rows = list(zip(*(chunk.trimmed(name).to_pylist() for name in sorted(chunk.columns)), strict=True))
        # A question that was added later is empty in the old rows.
        hashes = np.fromiter((hash(tuple(filter(None, row))) for row in rows), np.int64, len(rows))
        copies = self._earlier.searchsorted(hashes, "right") - self._earlier.searchsorted(hashes)
        known, new = np.flatnonzero(keep & (copies > 0)).tolist(), keep.copy()
        # Two months can each have a "Good", and two lists of bare texts a few of the same.
        if len(chunk.columns) > 1 or 2 * len(known) >= min(keep.sum(), len(self._earlier)):
            self._overlaps = self._overlaps or any(_is_telling(cell) for row in known for cell in rows[row])
        for row in known if self._overlaps else ():
            self._matched[key := int(hashes[row])] += 1
            new[row] = self._matched[key] > copies[row]
        self._kept.append(hashes[new])
        return new


def _is_telling(cell: str) -> bool:
    return len(cell) >= (TELLING_NUMBER if NUMBER_OR_DATE.match(cell) else TELLING_TEXT)
