"""Group clusters into a few broad themes. They depend on no edit, so that one edit cannot change what another means."""

from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np
from scipy import sparse

from shoal.arrays import Floats, Ints
from shoal.methods.contract import Features
from shoal.methods.graph.levels import modularity
from shoal.methods.graph.neighbours import link_sample
from shoal.methods.graph.pieces import cosines
from shoal.text.tokens import Tokens
from shoal.topics.distinct import DistinctTexts, cluster_sums, spread
from shoal.topics.naming.general import OTHER
from shoal.topics.settings import ThemeCount, theme_limit

GRAPH_TEXTS = 4000
RELATED, RELATED_BY_WORDS = 0.25, 0.08  # the least affinity at which two groups merge; and with no encoder


def find_themes(
    distinct: DistinctTexts, tokens: Tokens, clusters: Ints, asked: ThemeCount, kinds: Mapping[int, str]
) -> tuple[dict[int, int], set[int]]:
    """Each cluster's theme, 0 being the largest; and the clusters of the remainder, which is the last theme.

    Related clusters merge until there are as many themes as `asked`. With "auto", they merge to the level at which
    the graph of their texts has the highest modularity.
    `clusters` is what `distinct` was made with. Those that `kinds` gives one name, such as general praise, are a theme.
    """
    if not len(distinct.rows):
        return {}, set()
    ids, sums = cluster_sums(distinct, clusters, distinct.contrasts)
    sizes, names = np.bincount(clusters[clusters >= 0])[ids], np.array([kinds.get(one, "") for one in ids.tolist()])
    groups, free = -np.unique(names, return_inverse=True)[1] - 1, np.flatnonzero(names == "")
    most = theme_limit(asked)
    if len(free):
        rows = spread(distinct.rows[np.isin(clusters[distinct.rows], ids[free])], GRAPH_TEXTS)
        features = Features(tokens, vectors=distinct.encodings)
        links = _links_between(features, rows, ids[free].searchsorted(clusters[rows]), len(free))
        related = RELATED_BY_WORDS if distinct.encodings is None else RELATED
        levels = list(merge_related(cosines(sums[free]) + _lift(links), sizes[free], related))
        mergers = len(free) - (most - len(set(kinds.values())))  # that would bring the groups within the limit
        if asked == "auto":
            mergers = max(mergers, int(np.argmax([modularity(links, level) for level in levels])))
        groups[free] = levels[np.clip(mergers, 0, len(levels) - 1)]
    totals = Counter[int]()
    for group, size in zip(groups[names != OTHER].tolist(), sizes[names != OTHER].tolist(), strict=True):
        totals[group] += size
    room = most if len(totals) <= most and OTHER not in names else most - 1
    ranks = {group: rank for rank, (group, _) in enumerate(totals.most_common(room))}
    themes = {
        cluster: ranks.get(group, len(ranks)) for cluster, group in zip(ids.tolist(), groups.tolist(), strict=True)
    }
    return themes, {cluster for cluster, theme in themes.items() if theme == len(ranks)}


def _links_between(features: Features, rows: Ints, clusters: Ints, count: int) -> sparse.csr_array:
    """How many of these texts are neighbours in the graph that `blend` clusters: (clusters, clusters)."""
    members = sparse.csr_array((np.ones(len(rows)), (clusters, np.arange(len(rows)))), (count, len(rows)))
    return sparse.csr_array(members @ link_sample(features, rows).links @ members.T)


def _lift(links: sparse.csr_array) -> Floats:
    """How many times more links each two clusters have than chance would give them."""
    totals = np.maximum(links.sum(axis=1), 1)  # A small cluster may have no text in the sample.
    return np.asarray(links.toarray() * totals.sum() / np.outer(totals, totals))


def merge_related(affinity: Floats, sizes: Ints, related: float) -> Iterator[Ints]:
    """Average linkage. Yields each cluster's group before any merger and after each, until no two are `related`."""
    affinity, weights, groups = affinity.astype(np.float64), sizes.astype(np.float64), np.arange(len(sizes))
    np.fill_diagonal(affinity, -np.inf)
    best = affinity.max(axis=1)  # Kept up to date, it spares each merger a search of all pairs.
    yield groups
    while best.max() >= related:
        kept = best.argmax()
        gone = affinity[kept].argmax()
        stale = (np.maximum(affinity[:, kept], affinity[:, gone]) == best) & np.isfinite(best)
        affinity[kept] = affinity[:, kept] = np.average(affinity[[kept, gone]], 0, weights[[kept, gone]])
        weights[kept] += weights[gone]
        affinity[gone] = affinity[:, gone] = -np.inf
        best[stale] = affinity[stale].max(axis=1)
        groups = np.where(groups == gone, kept, groups)
        yield groups
