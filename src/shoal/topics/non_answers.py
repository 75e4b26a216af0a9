"""Texts that say nothing, and those repeated so often that they may be of that kind."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shoal.arrays import Bools, Ints
from shoal.topics.edits import NON_ANSWERS

LARGE_SHARE, FEWEST_COPIES, MOST_CANDIDATES = 0.01, 10, 5


def is_non_answer(texts: pa.ChunkedArray, listed: Sequence[str]) -> Bools:
    """By the whole text, whatever its case, punctuation and spacing. So "-" stands for an empty text too."""
    return np.asarray(pc.is_in(_bare(texts), _bare(pa.array(listed, pa.string()))))


def find_wordings(texts: pa.ChunkedArray) -> tuple[Ints, Bools]:
    """A number for each text, shared by those that match as non-answers do; and which are on the default list."""
    encoded = _bare(texts).combine_chunks().dictionary_encode()
    wordings = np.asarray(encoded.indices)
    return wordings, np.asarray(pc.is_in(encoded.dictionary, _bare(pa.array(NON_ANSWERS))))[wordings]


def find_candidates(texts: pa.ChunkedArray, wordings: Ints, counted: Bools) -> list[dict[str, Any]]:
    """The `text` and `size` of those that fill a large share of all rows, among the `counted`. Commonest first."""
    sizes = np.bincount(wordings, counted)[wordings] * counted
    large = np.flatnonzero(sizes >= max(LARGE_SHARE * len(texts), FEWEST_COPIES))
    first = large[np.unique(wordings[large], return_index=True)[1]]
    rows = first[np.lexsort([first, -sizes[first]])[:MOST_CANDIDATES]]
    return [{"text": texts[row].as_py(), "size": int(sizes[row])} for row in rows.tolist()]


def _bare(texts: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    return pc.replace_substring_regex(pc.utf8_lower(pc.utf8_normalize(texts, "NFKD")), r"[\pP\pZ\p{Cc}\p{Cf}]+", "")
