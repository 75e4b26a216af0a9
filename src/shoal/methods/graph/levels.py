"""Score the levels of a merge tree, to count a corpus's clusters or to draft them when k is given.

A level is a cut through the tree, known by its number of clusters.
"""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from shoal.arrays import Floats, Ints
from shoal.cores import parallel_map
from shoal.methods.centres import membership
from shoal.methods.contract import Features
from shoal.methods.graph.neighbours import CPU_SAMPLE, Graph, build_graph, sample_graph_rows
from shoal.methods.graph.pieces import Pieces

Sizes = Literal["auto", "even", "uneven"]

SILHOUETTE_TEXTS = 2000  # the size of the sample on which a level's silhouette is measured
SCORED_TREES = 2  # A level's scores are averaged over at most this many merge trees.
LEVEL_RATIO = 1.07  # between one level that is scored and the next

# `-k auto` takes the level with the most merit: its silhouette plus a share of its modularity, less a penalty for its
# distance from the usual number of clusters.
MODULARITY_WEIGHT = 0.25
USUAL_CLUSTERS = 50  # about as many as a person would use codes
COARSER_PENALTY = 0.035  # merit, for each factor of e below the usual number
FINER_PENALTY = 0.02  # merit, for each factor of e above it

# When k is given, a coarser level is preferred only if its silhouette beats k's by the sum of these two.
BELOW_K_PENALTY = 0.015  # for each factor of e below k
MARGIN = 0.02  # at any distance from k

EVEN_THRESHOLD = 0.11  # Up to this `unevenness`, the merging rule is nearly Ward's.
UNEVEN_THRESHOLD = 0.22  # From this `unevenness`, sizes barely count in merging.


def count_clusters(features: Features) -> int:
    """Choose the number of clusters for `-k auto`: the best separated level, or the usual one if none stands out.

    The run's seed plays no part.
    """
    rows = sample_graph_rows(features, 1, CPU_SAMPLE)
    if len(rows) < 6:
        return 1
    with threadpool_limits(1):
        graph = build_graph(features, rows)
        trees = list(parallel_map(lambda rng: Pieces(graph, 3, rng), np.random.default_rng(0).spawn(SCORED_TREES)))
        max_clusters = min(len(rows) // 3, *(len(tree.sizes) * 3 // 4 for tree in trees))
        levels, silhouettes, modularities = score_levels(trees, None, max_clusters)
    log_ratios = np.log(levels / min(math.sqrt(len(rows)), USUAL_CLUSTERS))
    penalties = np.maximum(FINER_PENALTY * log_ratios, -COARSER_PENALTY * log_ratios)
    return int(levels[np.argmax(silhouettes + MODULARITY_WEIGHT * modularities - penalties)])


def draft_clusters(graph: Graph, k: int, sizes: Sizes, seeds: Sequence[np.random.Generator]) -> list[Ints]:
    """Draft a partition of the graph's texts into exactly `k` clusters, once for each seed.

    If fewer clusters are much better separated, those stay whole, and small groups on their fringes make up the number.
    """
    trees = list(parallel_map(lambda rng: Pieces(graph, k, rng), seeds))
    skew = float(sizes == "uneven")
    if sizes == "auto":
        measured = np.mean(list(parallel_map(lambda tree: unevenness(graph, tree.merged(None, k)), trees)))
        skew = float(np.clip((measured - EVEN_THRESHOLD) / (UNEVEN_THRESHOLD - EVEN_THRESHOLD), 0, 1))
    level = k
    if sizes != "even" and k > 2:
        levels, silhouettes, _ = score_levels(trees[:SCORED_TREES], skew, k)
        level = int(levels[np.argmax(silhouettes + BELOW_K_PENALTY * np.log(levels) + MARGIN * (levels == k))])
    return list(parallel_map(lambda tree: tree.merged_with_fringes(skew, level, k), trees))


def unevenness(graph: Graph, clusters: Ints) -> float:
    """How uneven the clusters are, from 0 to 1: their spread of sizes, times the median share of internal links.

    Both factors are needed, since a few outliers also make a small cluster.
    """
    shares, members = np.bincount(clusters) / len(clusters), membership(clusters)
    links = members @ graph.links @ members.T  # (clusters, clusters)
    evenness = np.exp(-shares @ np.log(shares)) / len(shares)
    return float((1 - evenness) * np.median(links.diagonal() / links.sum(axis=1)))


def score_levels(trees: Sequence[Pieces], skew: float | None, max_clusters: int) -> tuple[Ints, Floats, Floats]:
    """Score levels from 2 to `max_clusters`. Return the levels, and their mean silhouettes and modularities."""
    levels = np.unique(
        np.geomspace(2, max_clusters, 2 + round(math.log(max_clusters / 2, LEVEL_RATIO))).round().astype(int)
    )

    def score_tree(tree: Pieces) -> list[tuple[float, float]]:
        vectors = tree.graph.vectors
        sample = np.random.default_rng(0).permutation(len(tree.pieces))[:SILHOUETTE_TEXTS]
        sums = (tree.members @ vectors) @ vectors[sample].T  # (pieces, sampled texts)
        self_cosines = np.square(vectors[sample]).sum(axis=1)
        sample_pieces = tree.pieces[sample]
        return [
            (
                silhouette(
                    (membership(groups) @ sums).T, np.bincount(groups, tree.sizes), groups[sample_pieces], self_cosines
                ),
                modularity(tree.links, groups),
            )
            for groups in (tree.groups(skew, level) for level in levels)
        ]

    silhouettes, modularities = np.mean(list(parallel_map(score_tree, trees)), axis=0).T
    return levels, silhouettes, modularities


def modularity(links: sparse.csr_array, groups: Ints) -> float:
    """The share of links inside groups, less what chance gives (Newman and Girvan 2004)."""
    starts, ends = np.repeat(groups, np.diff(links.indptr)), groups[links.indices]  # each link's two groups
    totals = np.bincount(starts, links.data)
    return float(links.data @ (starts == ends) / totals.sum() - np.square(totals / totals.sum()).sum())


def silhouette(sums: Floats, sizes: Ints, clusters: Ints, self_cosines: Floats) -> float:
    """The mean cosine silhouette of some texts. A text alone in its cluster counts as 0.

    `sums` holds each text's summed cosines with each cluster's texts: (texts, clusters). They include the text's cosine
    with itself, which is given as `self_cosines`.
    """
    own_cells, n_others = (np.arange(len(clusters)), clusters), sizes[clusters] - 1
    inside = 1 - (sums[own_cells] - self_cosines) / np.maximum(n_others, 1)
    means = sums / sizes.astype(sums.dtype)
    means[own_cells] = -1
    outside = 1 - means.max(axis=1)
    return float(np.mean((n_others > 0) * (outside - inside) / np.maximum(np.maximum(inside, outside), 1e-6)))
