"""Find the rows that an earlier file had too, where there are no ids: an export often holds all responses so far."""

from collections import Counter

import numpy as np

from shoal.arrays import Bools, Ints
from shoal.corpora.files.chunk import NUMBER_OR_DATE, Chunk
from shoal.corpora.files.folders import STAND_IN_SUFFIX

REPEATED = "repeats a row of an earlier file"
# A cell is distinctive if it is so long that two people's rows would not share it by chance.
MIN_DISTINCTIVE_TEXT = 30  # characters
MIN_DISTINCTIVE_NUMBER = 6  # characters, of a number or a date


class Overlaps:
    """Finds the rows that repeat a whole row of an earlier file.

    Rows are matched one for one: a row that one file has twice, and a later file three times, is three responses.
    """

    def __init__(self) -> None:
        self._file = ""
        self._overlaps = False  # whether this file has been found to overlap the earlier ones
        self._earlier: Ints = np.zeros(0, np.int64)  # the sorted hashes of the rows kept from earlier files
        self._kept = list[Ints]()  # the hashes of the rows kept from this file
        self._matched = Counter[int]()  # how often this file has repeated each earlier hash

    def are_new(self, chunk: Chunk, keep: Bools) -> Bools:
        """Which of the rows in `keep` are not repeats. None is a repeat until a distinctive cell shows an overlap."""
        file = chunk.file.partition(STAND_IN_SUFFIX)[0]
        if file != self._file:
            self._earlier = np.sort(np.concatenate([self._earlier, *self._kept]), kind="stable")
            self._file = file
            self._overlaps = False
            self._kept = []
            self._matched = Counter()
        rows = list(zip(*(chunk.trimmed(name).to_pylist() for name in sorted(chunk.columns)), strict=True))
        # Empty cells are not hashed, since a question that was added later is empty in the old rows.
        hashes = np.fromiter((hash(tuple(filter(None, row))) for row in rows), np.int64, len(rows))
        earlier_counts = self._earlier.searchsorted(hashes, "right") - self._earlier.searchsorted(hashes)
        seen_before = np.flatnonzero(keep & (earlier_counts > 0)).tolist()
        is_new = keep.copy()
        # Rows can be equal by chance: two months can each have a "Good". Two files of one column can even share a few
        # long texts, so half of their rows must match as well.
        if len(chunk.columns) > 1 or 2 * len(seen_before) >= min(keep.sum(), len(self._earlier)):
            self._overlaps = self._overlaps or any(_is_distinctive(cell) for row in seen_before for cell in rows[row])
        for row in seen_before if self._overlaps else ():
            key = int(hashes[row])
            self._matched[key] += 1
            is_new[row] = self._matched[key] > earlier_counts[row]
        self._kept.append(hashes[is_new])
        return is_new


def _is_distinctive(cell: str) -> bool:
    return len(cell) >= (MIN_DISTINCTIVE_NUMBER if NUMBER_OR_DATE.match(cell) else MIN_DISTINCTIVE_TEXT)
