"""Group clusters into a few broad themes. They depend on no edit, so that one edit cannot change what another means."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count

import numpy as np
from scipy import sparse

from shoal.arrays import Floats, Ints
from shoal.edits.model import mark_of
from shoal.methods.contract import Features
from shoal.methods.graph.levels import modularity
from shoal.methods.graph.neighbours import link_sample
from shoal.methods.graph.pieces import cosines
from shoal.text.tokens import Tokens
from shoal.topics.distinct import DistinctTexts, cluster_sums, spread
from shoal.topics.general_names import OTHER
from shoal.topics.settings import ThemeCount

MOST_THEMES = 25  # with `themes: auto`. A longer list is no overview.
GRAPH_TEXTS = 4000
RELATED, RELATED_BY_WORDS = 0.25, 0.08  # the least affinity at which two groups merge; and with no encoder


@dataclass(frozen=True)
class Grouping:
    themes: Mapping[int, int]  # of every cluster
    max_themes: ThemeCount  # as asked for
    next_theme: int  # No id below this may be given out again.
    # Digests of the fit that first gave out these ids. A refresh hands them on.
    cluster_mark: str
    theme_mark: str

    @property
    def ids(self) -> str:
        """What edits.yaml calls this numbering."""
        return f"{self.cluster_mark}-{self.theme_mark}"


def settle_themes(
    texts: Iterable[str], clusters: Ints, found: Mapping[int, int], asked: ThemeCount, earlier: Grouping | None
) -> Grouping:
    """`found` is today's grouping of the clusters with an answer in them.

    The others share one more theme. An edit can make their texts count, so if there is no room they join the last.
    """
    ids, sizes = (array.tolist() for array in np.unique(clusters[clusters >= 0], return_counts=True))
    most, spare = _limit(asked), max(found.values(), default=-1) + 1
    themes = {cluster: found.get(cluster, spare) for cluster in ids}
    cluster_mark = earlier.cluster_mark if earlier else mark_of([*texts, str(clusters.tolist())])
    if earlier is None or earlier.max_themes != asked:
        themes = {cluster: min(theme, most - 1) for cluster, theme in themes.items()}
        return Grouping(themes, asked, max(themes.values()) + 1, cluster_mark, mark_of([cluster_mark, str(themes)]))
    themes = _continue(earlier, themes, dict(zip(ids, sizes, strict=True)))
    if len(answered := {themes[cluster] for cluster in found}) >= most:
        themes |= {cluster: max(answered) for cluster in ids if cluster not in found and cluster not in earlier.themes}
    return Grouping(themes, asked, max(earlier.next_theme, max(themes.values()) + 1), cluster_mark, earlier.theme_mark)


def _limit(asked: ThemeCount) -> int:
    return MOST_THEMES if asked == "auto" else asked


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
    most = _limit(asked)
    if len(free):
        rows = spread(distinct.rows[np.isin(clusters[distinct.rows], ids[free])], GRAPH_TEXTS)
        features = Features(tokens, vectors=distinct.encodings)
        links = _links_between(features, rows, ids[free].searchsorted(clusters[rows]), len(free))
        related = RELATED_BY_WORDS if distinct.encodings is None else RELATED
        levels = list(merge_related(cosines(sums[free]) + _lift(links), sizes[free], related))
        mergers = len(free) - (most - len(set(kinds.values())))  # that would bring the groups within the limit
        if asked == "auto":
            mergers = max(mergers, np.argmax([modularity(links, level) for level in levels]))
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
