"""Group clusters into a few broad themes, and describe those."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from shoal.arrays import Ints
from shoal.text.vocabulary import Vocabulary
from shoal.topics.describe import Description, rank_words
from shoal.topics.distinct import BLOCK, DistinctTexts, Points, cluster_sums, products, spread
from shoal.topics.phrases import clauses

EVENNESS = 0.1  # the power of its size by which a merger's cost grows
COVERED, SHARED = 0.7, 0.6  # shares of a theme's texts
MOST_PARTS, LONGEST_NAME = 3, 60


@dataclass(frozen=True)
class Theme:
    theme: int
    name: str
    size: int
    examples: list[str]


def find_themes(distinct: DistinctTexts, clusters: Ints, most: int) -> dict[int, int]:
    """Each cluster's theme, by its id. `clusters` is what `distinct` was made with."""
    if not len(distinct.rows):
        return {}
    ids, sums = cluster_sums(distinct, clusters, distinct.contrasts)
    sizes = np.bincount(clusters[clusters >= 0])[ids]
    return dict(zip(ids.tolist(), group_into_themes(sums, sizes, most).tolist(), strict=True))


def group_into_themes(centres: Points, sizes: Ints, most: int) -> Ints:
    """Each cluster's theme, 0 being the largest. Average linkage on cosines, in which large themes merge less readily."""
    cosines = products(centres, centres).astype(np.float64)
    lengths = np.sqrt(np.maximum(cosines.diagonal(), 1e-12))
    distances = 1 - cosines / np.outer(lengths, lengths)
    np.fill_diagonal(distances, np.inf)
    themes, weights = np.arange(len(sizes)), sizes.astype(np.float64)
    costs = distances * np.add.outer(weights, weights) ** EVENNESS
    for _ in range(len(sizes) - most):
        kept, gone = divmod(int(costs.argmin()), len(sizes))
        distances[kept] = distances[:, kept] = np.average(distances[[kept, gone]], 0, weights[[kept, gone]])
        weights[kept] += weights[gone]
        costs[kept] = costs[:, kept] = distances[kept] * (weights + weights[kept]) ** EVENNESS
        distances[gone] = distances[:, gone] = costs[gone] = costs[:, gone] = np.inf
        themes[themes == gone] = kept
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
    parts = defaultdict[int, list[Description]](list)
    for one in sorted(descriptions, key=lambda one: -one.size):
        if one.cluster in theme_of:
            parts[theme_of[one.cluster]].append(one)
    members, themes = distinct.members(clusters), []
    for theme, own in sorted(parts.items()):
        places = np.concatenate([members[one.cluster] for one in own])
        named = _worth_naming(own, vocabulary)
        name, size = " / ".join(one.name for one in named), sum(one.size for one in own)
        if sum(one.size for one in named) < COVERED * size:
            name = f"{_heading(distinct, places, vocabulary)}{name} / …"
        examples = [one.examples[0] for one in named[:2]] if len(named) > 1 else own[0].examples[:2]
        themes.append(Theme(theme, name, size, examples))
    return themes


def _worth_naming(clusters: Sequence[Description], vocabulary: Vocabulary) -> list[Description]:
    """Of clusters in order of size, the first few that are not minor and whose names say something new."""
    named, said = [clusters[0]], set(vocabulary.encode([clusters[0].name]).ids)
    for one in clusters[1:]:
        words = set(vocabulary.encode([one.name]).ids)
        has_room = len(named) < 2 or sum(len(part.name) for part in (*named, one)) <= LONGEST_NAME
        if len(named) < MOST_PARTS and has_room and 5 * one.size >= clusters[0].size and not (words and words <= said):
            named.append(one)
            said |= words
    return named


def _heading(distinct: DistinctTexts, places: Ints, vocabulary: Vocabulary) -> str:
    """The word that sets these texts apart, such as "card: ", if most of them have it."""
    counts = distinct.counts[spread(places, BLOCK)]
    for word in rank_words(counts, distinct.word_shares)[:1].tolist():
        spelling = vocabulary.spellings[word]
        if np.sum(counts.indices == word) >= SHARED * counts.shape[0] and clauses(spelling) == [spelling]:
            return f"{spelling}: "
    return ""
