"""Find the texts that fit no cluster well."""

from collections.abc import Sequence

import numpy as np

from shoal.arrays import Floats, Ints
from shoal.text.vocabulary import Vocabulary
from shoal.topics.distinct import DistinctTexts, cluster_sums, products


def find_unusual(
    texts: Sequence[str], distinct: DistinctTexts, vocabulary: Vocabulary, clusters: Ints, count: int
) -> tuple[Ints, Floats]:
    """At most `count` rows, the most unusual first, and their scores from 0 to 1. Rows in cluster -1 are left out."""
    if not count or len(distinct.rows) < 2:
        return np.zeros(0, np.int64), np.zeros(0)
    scores = 1 - best_fit(distinct, clusters)
    places = np.argsort(-scores, kind="stable")[:count]
    return distinct.rows[places], scores[places]


def best_fit(distinct: DistinctTexts, clusters: Ints) -> Floats:
    """Each text's cosine with the nearest centre, once the text is taken out of its own cluster."""
    ids, sums = cluster_sums(distinct, clusters)
    squares, fits = (sums * sums).sum(axis=1), []
    for block in distinct.blocks():
        points = distinct.points(block)
        dots, own = products(points, sums), (np.arange(len(block)), ids.searchsorted(clusters[distinct.rows[block]]))
        cosines, itself = dots / np.sqrt(np.maximum(squares, 1e-2)), (points * points).sum(axis=1)
        cosines[own] = (dots[own] - itself) / np.sqrt(np.maximum(squares[own[1]] - 2 * dots[own] + itself, 1e-2))
        fits.append(cosines.max(axis=1))
    return np.clip(np.concatenate(fits), 0, 1)
