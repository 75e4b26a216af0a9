"""Draw queries from a labelled corpus that comes with none."""

from dataclasses import dataclass

import numpy as np

from shoal.arrays import Ints
from shoal.evaluation.settings import RetrievalSettings
from shoal.text.tokens import Tokens

# The most of a corpus that the queries and their copies may take out of the collection.
MAX_QUERY_SHARE = 0.1


@dataclass(frozen=True)
class Split:
    """Rows of the corpus: the two halves of the queries, and the texts that they search."""

    tuning: Ints
    reporting: Ints
    collection: Ints


def split_queries(tokens: Tokens, labels: Ints, settings: RetrievalSettings) -> Split:
    """Sample queries from the large labels, no two alike, and keep their exact copies out of the collection.

    Texts with no label cannot be judged and empty ones cannot be found, so both are left out altogether.
    """
    _, distinct = tokens.distinct()
    usable = np.flatnonzero((labels >= 0) & (distinct >= 0))
    label_ids, sizes = np.unique(labels[labels >= 0], return_counts=True)
    eligible = usable[np.isin(labels[usable], label_ids[sizes > settings.min_label_size])]

    copies = np.bincount(distinct[usable])
    room = MAX_QUERY_SHARE * len(usable)
    chosen: dict[int, int] = {}  # distinct text -> row
    rng = np.random.default_rng(settings.seed)
    for row in rng.permutation(eligible).tolist():
        if len(chosen) == settings.queries:
            break
        text = int(distinct[row])
        if text not in chosen and copies[text] <= room:
            chosen[text] = row
            room -= copies[text]

    # Texts with many copies tend to be drawn early, and must not gather in one half.
    tuning, reporting = np.array_split(rng.permutation(np.fromiter(chosen.values(), np.int64)), 2)
    return Split(tuning, reporting, usable[~np.isin(distinct[usable], list(chosen))])
