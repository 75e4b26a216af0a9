"""Group clusters into a few broad themes, and describe those."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from shoal.arrays import Ints
from shoal.text.vocabulary import Vocabulary
from shoal.topics.describe import Description
from shoal.topics.distinct import DistinctTexts, Points, cluster_sums, products


@dataclass(frozen=True)
class Theme:
    theme: int
    name: str
    size: int
    examples: list[str]


def find_themes(distinct: DistinctTexts, clusters: Ints, most: int) -> dict[int, int]:
    """Each cluster's theme, by its id. `clusters` is what `distinct` was made with."""
    ids, sums = cluster_sums(distinct, clusters)
    sizes = np.bincount(clusters[clusters >= 0])[ids]
    return dict(zip(ids.tolist(), group_into_themes(sums, sizes, most).tolist(), strict=True))


def group_into_themes(centres: Points, sizes: Ints, most: int) -> Ints:
    """Each cluster's theme, 0 being the largest, by Ward's rule on the directions of the centres."""
    cosines = products(centres, centres).astype(np.float64)
    lengths = np.sqrt(np.maximum(cosines.diagonal(), 1e-12))
    cosines /= np.outer(lengths, lengths)
    themes, weights = np.arange(len(sizes)), sizes.astype(np.float64)
    for _ in range(len(sizes) - most):
        live = np.unique(themes)
        c, w = cosines[np.ix_(live, live)], weights[live]
        n = np.sqrt(np.maximum(c.diagonal(), 1e-12))
        costs = (1 - c / np.outer(n, n)) * (np.outer(w, w) / np.add.outer(w, w)) ** 0.5
        np.fill_diagonal(costs, np.inf)
        a, b = live[list(np.unravel_index(costs.argmin(), costs.shape))]
        share = weights[a] / (weights[a] + weights[b])
        cosines[a] = share * cosines[a] + (1 - share) * cosines[b]
        cosines[:, a] = share * cosines[:, a] + (1 - share) * cosines[:, b]
        weights[a] += weights[b]
        themes[themes == b] = a
    themes = np.unique(themes, return_inverse=True)[1]
    return np.argsort(np.argsort(-np.bincount(themes, sizes), kind="stable"))[themes]


def describe_themes(
    texts: Sequence[str],
    distinct: DistinctTexts,
    vocabulary: Vocabulary,
    clusters: Ints,
    descriptions: Sequence[Description],
    theme_of: Mapping[int, int],
) -> list[Theme]:
    """In order of id. `theme_of` gives a cluster's theme; a cluster that it lacks is in none."""
    themes = []
    for theme in sorted({theme_of[one.cluster] for one in descriptions if one.cluster in theme_of}):
        own = sorted((one for one in descriptions if theme_of.get(one.cluster) == theme), key=lambda one: -one.size)
        name = " / ".join(one.name for one in own[:2])
        themes.append(Theme(theme, name, sum(one.size for one in own), [one.examples[0] for one in own[:2]]))
    return themes
