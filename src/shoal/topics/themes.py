"""Group clusters into a few broad themes. They depend on no edit, so that one edit cannot change what another means."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import count

import numpy as np

from shoal.arrays import Floats, Ints
from shoal.edits.model import mark_of
from shoal.topics.distinct import DistinctTexts, Points, cluster_sums, products
from shoal.topics.general_names import OTHER

RELATED, RELATED_BY_WORDS = 0.25, 0.08  # the mean cosine between the clusters of two groups that may merge
EVENNESS = 0.1  # the power of its size by which a merger's cost grows


@dataclass(frozen=True)
class Grouping:
    themes: Mapping[int, int]  # of every cluster
    max_themes: int  # as asked for
    next_theme: int  # No id below this may be given out again.
    # Digests of the fit that first gave out these ids. A refresh hands them on.
    cluster_mark: str
    theme_mark: str

    @property
    def ids(self) -> str:
        """What edits.yaml calls this numbering."""
        return f"{self.cluster_mark}-{self.theme_mark}"


def settle_themes(
    texts: Iterable[str], clusters: Ints, found: Mapping[int, int], most: int, earlier: Grouping | None
) -> Grouping:
    """`found` is today's grouping of the clusters with an answer in them.

    The others share one more theme. An edit can make their texts count, so if there is no room they join the last.
    """
    ids, sizes = (array.tolist() for array in np.unique(clusters[clusters >= 0], return_counts=True))
    spare = max(found.values(), default=-1) + 1
    themes = {cluster: found.get(cluster, spare) for cluster in ids}
    cluster_mark = earlier.cluster_mark if earlier else mark_of([*texts, str(clusters.tolist())])
    if earlier is None or earlier.max_themes != most:
        themes = {cluster: min(theme, most - 1) for cluster, theme in themes.items()}
        return Grouping(themes, most, max(themes.values()) + 1, cluster_mark, mark_of([cluster_mark, str(themes)]))
    themes = _continue(earlier, themes, dict(zip(ids, sizes, strict=True)))
    if len(answered := {themes[cluster] for cluster in found}) >= most:
        themes |= {cluster: max(answered) for cluster in ids if cluster not in found and cluster not in earlier.themes}
    return Grouping(themes, most, max(earlier.next_theme, max(themes.values()) + 1), cluster_mark, earlier.theme_mark)


def _continue(earlier: Grouping, today: Mapping[int, int], sizes: Mapping[int, int]) -> dict[int, int]:
    """A cluster that goes on stays in its theme. A new one follows those that it is grouped with today, if any."""
    votes: dict[int, Counter[int]] = defaultdict(Counter)
    for cluster in (cluster for cluster in today if cluster in earlier.themes):
        votes[today[cluster]][earlier.themes[cluster]] += sizes[cluster]
    unused = count(earlier.next_theme)
    heirs = {
        group: votes[group].most_common(1)[0][0] if votes[group] else next(unused)
        for group in sorted(set(today.values()))
    }
    return {cluster: earlier.themes.get(cluster, heirs[group]) for cluster, group in today.items()}


def find_themes(
    distinct: DistinctTexts, clusters: Ints, most: int, kinds: Mapping[int, str]
) -> tuple[dict[int, int], set[int]]:
    """Each cluster's theme, 0 being the largest; and the clusters of the remainder, which is the last theme.

    `clusters` is what `distinct` was made with. Those that `kinds` gives one name, such as general praise, are a theme.
    """
    if not len(distinct.rows):
        return {}, set()
    ids, sums = cluster_sums(distinct, clusters, distinct.contrasts)
    sizes, names = np.bincount(clusters[clusters >= 0])[ids], np.array([kinds.get(one, "") for one in ids.tolist()])
    groups, free = -np.unique(names, return_inverse=True)[1] - 1, np.flatnonzero(names == "")
    if len(free):
        related = RELATED_BY_WORDS if distinct.encodings is None else RELATED
        groups[free] = group_into_themes(sums[free], sizes[free], max(most - len(set(kinds.values())), 1), related)
    totals = Counter[int]()
    for group, size in zip(groups[names != OTHER].tolist(), sizes[names != OTHER].tolist(), strict=True):
        totals[group] += size
    room = most if len(totals) <= most and OTHER not in names else most - 1
    ranks = {group: rank for rank, (group, _) in enumerate(totals.most_common(room))}
    themes = {
        cluster: ranks.get(group, len(ranks)) for cluster, group in zip(ids.tolist(), groups.tolist(), strict=True)
    }
    return themes, {cluster for cluster, theme in themes.items() if theme == len(ranks)}


def group_into_themes(centres: Points, sizes: Ints, most: int, related: float = -1) -> Ints:
    """Each cluster's theme, 0 being the largest. Average linkage on cosines; large themes merge less readily.

    Groups that are less alike than `related` stay apart, even if that leaves more than `most`.
    """
    cosines = products(centres, centres).astype(np.float64)
    lengths = np.sqrt(np.maximum(cosines.diagonal(), 1e-12))
    distances = 1 - cosines / np.outer(lengths, lengths)
    np.fill_diagonal(distances, np.inf)
    themes, weights = np.arange(len(sizes)), sizes.astype(np.float64)

    def cost(distances: Floats, weights: Floats) -> Floats:
        return np.where(distances <= 1 - related, distances * weights**EVENNESS, np.inf)

    costs = cost(distances, np.add.outer(weights, weights))
    least = costs.min(axis=1)  # Kept up to date, it spares each merger a search of all pairs.
    for _ in range(len(sizes) - most):
        if np.isinf(least[kept := least.argmin()]):
            break
        gone = costs[kept].argmin()
        stale = (np.minimum(costs[:, kept], costs[:, gone]) == least) & np.isfinite(least)
        distances[kept] = distances[:, kept] = np.average(distances[[kept, gone]], 0, weights[[kept, gone]])
        weights[kept] += weights[gone]
        costs[kept] = costs[:, kept] = cost(distances[kept], weights + weights[kept])
        distances[gone] = distances[:, gone] = costs[gone] = costs[:, gone] = np.inf
        least = np.minimum(least, costs[kept])
        least[stale], least[gone] = costs[stale].min(axis=1), np.inf
        themes[themes == gone] = kept
    themes = np.unique(themes, return_inverse=True)[1]
    return np.argsort(np.argsort(-np.bincount(themes, sizes), kind="stable"))[themes]
