"""Group clusters into a few broad themes.

Themes are found before any edit is applied, so that one edit cannot change what another means.
"""

from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np
from scipy import sparse

from shoal.arrays import Floats, Ints
from shoal.methods.contract import Features
from shoal.methods.graph.levels import modularity
from shoal.methods.graph.neighbours import build_graph
from shoal.methods.graph.pieces import cosines
from shoal.text.tokens import Tokens
from shoal.topics.distinct import DistinctTexts, cluster_sums, spread
from shoal.topics.naming.general import OTHER
from shoal.topics.settings import ThemeCount, theme_limit

GRAPH_TEXTS = 4000  # sampled for the neighbour graph
NEIGHBOURS = 25  # With fewer, the many wordings of one stock phrase would link only to each other.
MIN_AFFINITY = 0.25  # for two groups of clusters to merge
MIN_AFFINITY_BY_WORDS = 0.08  # the same, with no encoder


def find_themes(
    distinct: DistinctTexts, tokens: Tokens, clusters: Ints, asked: ThemeCount, kinds: Mapping[int, str]
) -> tuple[dict[int, int], set[int]]:
    """Each cluster's theme, 0 being the largest; and the leftover clusters, which make up the last theme.

    Related clusters merge until there are as many themes as `asked`. With "auto", they merge to the level at which the
    graph of their texts has the highest modularity. Clusters of one of the `kinds`, such as general praise, form a
    theme. `clusters` must be what `distinct` was made with.
    """
    if not len(distinct.rows):
        return {}, set()
    ids, sums = cluster_sums(distinct, clusters, distinct.contrasts)
    sizes = np.bincount(clusters[clusters >= 0])[ids]
    kind_names = np.array([kinds.get(cluster, "") for cluster in ids.tolist()])
    groups = -np.unique(kind_names, return_inverse=True)[1] - 1  # one for each kind; negative, unlike the merged groups
    mergeable = np.flatnonzero(kind_names == "")
    limit = theme_limit(asked)
    if len(mergeable):
        rows = spread(distinct.rows[np.isin(clusters[distinct.rows], ids[mergeable])], GRAPH_TEXTS)
        features = Features(tokens, vectors=distinct.encodings)
        links = _links_between(features, rows, ids[mergeable].searchsorted(clusters[rows]), len(mergeable))
        min_affinity = MIN_AFFINITY_BY_WORDS if distinct.encodings is None else MIN_AFFINITY
        levels = list(merge_related(cosines(sums[mergeable]) + _lift(links), sizes[mergeable], min_affinity))
        mergers = len(mergeable) - (limit - len(set(kinds.values())))  # that would bring the groups within the limit
        if asked == "auto":
            mergers = max(mergers, int(np.argmax([modularity(links, level) for level in levels])))
        groups[mergeable] = levels[np.clip(mergers, 0, len(levels) - 1)]
    totals = Counter[int]()
    for group, size in zip(groups[kind_names != OTHER].tolist(), sizes[kind_names != OTHER].tolist(), strict=True):
        totals[group] += size
    room = limit if len(totals) <= limit and OTHER not in kind_names else limit - 1
    ranks = {group: rank for rank, (group, _) in enumerate(totals.most_common(room))}
    themes = {
        cluster: ranks.get(group, len(ranks)) for cluster, group in zip(ids.tolist(), groups.tolist(), strict=True)
    }
    return themes, {cluster for cluster, theme in themes.items() if theme == len(ranks)}


def _links_between(features: Features, rows: Ints, clusters: Ints, count: int) -> sparse.csr_array:
    """Count the links between each two clusters' texts, in a graph of nearest neighbours."""
    members = sparse.csr_array((np.ones(len(rows)), (clusters, np.arange(len(rows)))), (count, len(rows)))
    graph = build_graph(features, rows, neighbours=int(np.clip(len(rows) // 20, 3, NEIGHBOURS)))
    return sparse.csr_array(members @ graph.links @ members.T)


def _lift(links: sparse.csr_array) -> Floats:
    """How many times more links each two clusters have than chance would give them."""
    totals = np.maximum(links.sum(axis=1), 1)  # A small cluster may have no text in the sample.
    return np.asarray(links.toarray() * totals.sum() / np.outer(totals, totals))


def merge_related(affinity: Floats, sizes: Ints, min_affinity: float) -> Iterator[Ints]:
    """Merge clusters by average linkage, until no two groups reach the minimum affinity.

    Yields each cluster's group before any merger, and again after each.
    """
    affinity, weights, groups = affinity.astype(np.float64), sizes.astype(np.float64), np.arange(len(sizes))
    np.fill_diagonal(affinity, -np.inf)
    best = affinity.max(axis=1)  # Kept up to date, it spares each merger a search of all pairs.
    yield groups
    while best.max() >= min_affinity:
        kept = best.argmax()
        gone = affinity[kept].argmax()
        stale = (np.maximum(affinity[:, kept], affinity[:, gone]) == best) & np.isfinite(best)
        affinity[kept] = affinity[:, kept] = np.average(affinity[[kept, gone]], 0, weights[[kept, gone]])
        weights[kept] += weights[gone]
        affinity[gone] = affinity[:, gone] = -np.inf
        best[stale] = affinity[stale].max(axis=1)
        groups = np.where(groups == gone, kept, groups)
        yield groups
