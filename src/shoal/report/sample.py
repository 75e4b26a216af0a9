"""Choose the texts that the page may show and search."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shoal.report.content import Sample

MOST_TEXTS = 50_000


def sample_texts(corpus: pa.Table, first: Sequence[int] = ()) -> Sample:
    """Distinct texts that are not blank, from a table of row and text: the rows in `first`, then others at random."""
    distinct = corpus.group_by("text").aggregate([("row", "min"), ("row", "count")])
    distinct = distinct.filter(pc.not_equal(pc.utf8_trim_whitespace(distinct["text"]), "")).sort_by("row_min")
    leading = pd.Index(distinct["row_min"].to_numpy()).get_indexer(first)
    order = pd.unique(np.concatenate([leading[leading >= 0], np.random.default_rng(0).permutation(len(distinct))]))
    chosen = distinct.take(order[:MOST_TEXTS])
    texts = chosen["text"].to_pylist()  # Whole, since half an address could not be masked.
    return Sample(chosen["row_min"].to_numpy(), texts, chosen["row_count"].to_numpy(), len(distinct))
