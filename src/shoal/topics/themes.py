"""Group clusters into a few broad themes, and describe those."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from shoal.arrays import Ints
from shoal.text.vocabulary import Vocabulary
from shoal.topics.clustered import Clustered
from shoal.topics.describe import Description, shortlist
from shoal.topics.distinct import DistinctTexts, Points, cluster_sums, products
from shoal.topics.grouping import Grouping, settle_themes
from shoal.topics.non_answers import NON_ANSWERS, is_non_answer

EVENNESS = 0.1  # the power of its size by which a merger's cost grows
COVERED, SHARED = 0.7, 0.5  # shares of a theme's texts
MINOR = 5  # A cluster this many times smaller than the largest is not named.
MOST_PARTS, LONGEST_NAME = 3, 60


@dataclass(frozen=True)
class Theme:
    theme: int
    name: str
    size: int
    examples: list[str]


def group_clusters(clustered: Clustered, distinct: DistinctTexts, most: int, earlier: Grouping | None) -> Grouping:
    """A grouping depends on no edit, so the non-answers that it leaves out are those of the default list."""
    says_nothing = is_non_answer(clustered.assignments["text"], NON_ANSWERS)
    found = find_themes(distinct.without(says_nothing), np.where(says_nothing, -1, clustered.clusters), most)
    return settle_themes(clustered.texts, clustered.clusters, found, most, earlier)


def find_themes(distinct: DistinctTexts, clusters: Ints, most: int) -> dict[int, int]:
    """Each cluster's theme, by its id. `clusters` is what `distinct` was made with."""
    if not len(distinct.rows):
        return {}
    ids, sums = cluster_sums(distinct, clusters, distinct.contrasts)
    sizes = np.bincount(clusters[clusters >= 0])[ids]
    return dict(zip(ids.tolist(), group_into_themes(sums, sizes, most).tolist(), strict=True))


def group_into_themes(centres: Points, sizes: Ints, most: int) -> Ints:
    """Each cluster's theme, 0 being the largest. Average linkage on cosines; large themes merge less readily."""
    cosines = products(centres, centres).astype(np.float64)
    lengths = np.sqrt(np.maximum(cosines.diagonal(), 1e-12))
    distances = 1 - cosines / np.outer(lengths, lengths)
    np.fill_diagonal(distances, np.inf)
    themes, weights = np.arange(len(sizes)), sizes.astype(np.float64)
    costs = distances * np.add.outer(weights, weights) ** EVENNESS
    least = costs.min(axis=1)  # Kept up to date, it spares each merger a search of all pairs.
    for _ in range(len(sizes) - most):
        kept = least.argmin()
        gone = costs[kept].argmin()
        stale = (np.minimum(costs[:, kept], costs[:, gone]) == least) & np.isfinite(least)
        distances[kept] = distances[:, kept] = np.average(distances[[kept, gone]], 0, weights[[kept, gone]])
        weights[kept] += weights[gone]
        costs[kept] = costs[:, kept] = distances[kept] * (weights + weights[kept]) ** EVENNESS
        distances[gone] = distances[:, gone] = costs[gone] = costs[:, gone] = np.inf
        least = np.minimum(least, costs[kept])
        least[stale], least[gone] = costs[stale].min(axis=1), np.inf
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
    """In order of id. `theme_of` gives each described cluster's theme."""
    parts = defaultdict[int, list[Description]](list)
    for one in sorted(descriptions, key=lambda one: -one.size):
        parts[theme_of[one.cluster]].append(one)
    members, themes = distinct.members(clusters), []
    for theme, own in sorted(parts.items()):
        size, (named, covered) = sum(one.size for one in own), _worth_naming(own, vocabulary)
        names, heading = [one.name for one in named], ""
        if covered < COVERED * size:
            candidates = shortlist(texts, distinct, np.concatenate([members[one.cluster] for one in own]), vocabulary)
            if shared := next((one.wording for one in candidates if one.share >= SHARED), None):
                names, heading = [name for name in names if name != shared][:2], f"{shared}: "
            names.append("…")
        examples = [one.examples[0] for one in named[:2]] if len(named) > 1 else named[0].examples[:2]
        themes.append(Theme(theme, heading + " / ".join(names), size, examples))
    return themes


def _worth_naming(clusters: Sequence[Description], vocabulary: Vocabulary) -> tuple[list[Description], int]:
    """Of clusters in order of size, the first few whose names say something new, and the texts that those cover."""
    named, said, covered = list[Description](), set[int](), 0
    for one in clusters:
        words = set(vocabulary.encode([one.name]).ids.tolist())
        has_room = len(named) < 2 or sum(len(part.name) for part in (*named, one)) <= LONGEST_NAME
        if words and words <= said:
            covered += one.size
        elif has_room and len(named) < MOST_PARTS and MINOR * one.size >= clusters[0].size:
            named.append(one)
            said |= words
            covered += one.size
    return named, covered
