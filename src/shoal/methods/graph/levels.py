"""Judge the levels of a merge tree: how many clusters a corpus has, and which to give when k is set."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from shoal.arrays import Floats, Ints
from shoal.cores import on_every_core
from shoal.methods.centres import membership
from shoal.methods.contract import Features
from shoal.methods.graph.neighbours import CPU_SAMPLE, Graph, link_sample, representatives
from shoal.methods.graph.pieces import Pieces

Sizes = Literal["auto", "even", "uneven"]

JUDGES, TRIES = 2000, 2  # the texts and the trees by which a level is judged
STEP = 1.07  # from one level that is judged to the next

# `-k auto` is drawn to about as many clusters as a person would use codes. A level e times coarser or finer than that
# must gain so much merit, which is the silhouette and a share of the modularity.
USUAL, COARSER, FINER, MODULARITY = 50, 0.035, 0.02, 0.25
# The silhouette that a level must gain over a k that is given: for each factor of e, and besides.
BELOW_K, MARGIN = 0.015, 0.02

EVEN, UNEVEN = 0.11, 0.22  # the unevenness up to which the rule is nearly Ward's, and from which sizes barely count


def count_clusters(features: Features) -> int:
    """`-k auto`: the level that stands apart best, or the usual one if none does. The run's seed plays no part."""
    rows = representatives(features, 1, CPU_SAMPLE)
    if len(rows) < 6:
        return 1
    with threadpool_limits(1):
        graph = link_sample(features, rows)
        trees = list(on_every_core(lambda rng: Pieces(graph, 3, rng), np.random.default_rng(0).spawn(TRIES)))
        most = min(len(rows) // 3, *(len(tree.sizes) * 3 // 4 for tree in trees))
        levels, silhouettes, modularities = judge_levels(trees, None, most)
    finer = np.log(levels / min(math.sqrt(len(rows)), USUAL))
    return int(levels[np.argmax(silhouettes + MODULARITY * modularities - np.maximum(FINER * finer, -COARSER * finer))])


def draft_clusters(graph: Graph, k: int, sizes: Sizes, seeds: Sequence[np.random.Generator]) -> list[Ints]:
    """For each seed, a partition into exactly `k`.

    If fewer clusters stand apart much better, those stay whole, and small groups on their fringes make up the number.
    """
    trees = list(on_every_core(lambda rng: Pieces(graph, k, rng), seeds))
    lean = float(sizes == "uneven")
    if sizes == "auto":
        measured = np.mean(list(on_every_core(lambda tree: unevenness(graph, tree.merged(None, k)), trees)))
        lean = float(np.clip((measured - EVEN) / (UNEVEN - EVEN), 0, 1))
    level = k
    if sizes != "even" and k > 2:
        levels, silhouettes, _ = judge_levels(trees[:TRIES], lean, k)
        level = int(levels[np.argmax(silhouettes + BELOW_K * np.log(levels) + MARGIN * (levels == k))])
    return list(on_every_core(lambda tree: tree.merged_with_fringes(lean, level, k), trees))


def unevenness(graph: Graph, clusters: Ints) -> float:
    """How much the sizes differ, times how well a typical cluster keeps its links to itself: from 0 to 1.

    Both are needed, since a few outliers also make a small cluster.
    """
    shares, members = np.bincount(clusters) / len(clusters), membership(clusters)
    links = members @ graph.links @ members.T  # (clusters, clusters)
    evenness = np.exp(-shares @ np.log(shares)) / len(shares)
    return float((1 - evenness) * np.median(links.diagonal() / links.sum(axis=1)))


def judge_levels(trees: Sequence[Pieces], lean: float | None, most: int) -> tuple[Ints, Floats, Floats]:
    """Numbers of clusters from 2 to `most`, with the mean silhouette and modularity of each."""
    levels = np.unique(np.geomspace(2, most, 2 + round(math.log(most / 2, STEP))).round().astype(int))

    def judge(tree: Pieces) -> list[tuple[float, float]]:
        vectors, judges = tree.graph.vectors, np.random.default_rng(0).permutation(len(tree.pieces))[:JUDGES]
        sums = (tree.members @ vectors) @ vectors[judges].T  # (pieces, judges)
        itself, own = np.square(vectors[judges]).sum(axis=1), tree.pieces[judges]
        return [
            (
                silhouette((membership(groups) @ sums).T, np.bincount(groups, tree.sizes), groups[own], itself),
                modularity(tree.links, groups),
            )
            for groups in (tree.groups(lean, level) for level in levels)
        ]

    silhouettes, modularities = np.mean(list(on_every_core(judge, trees)), axis=0).T
    return levels, silhouettes, modularities


def modularity(links: sparse.csr_array, groups: Ints) -> float:
    """The share of links inside groups, less what chance gives (Newman and Girvan 2004)."""
    starts, ends = np.repeat(groups, np.diff(links.indptr)), groups[links.indices]  # each link's two groups
    totals = np.bincount(starts, links.data)
    return float(links.data @ (starts == ends) / totals.sum() - np.square(totals / totals.sum()).sum())


def silhouette(sums: Floats, sizes: Ints, clusters: Ints, itself: Floats) -> float:
    """The mean cosine silhouette of some texts. A text alone in its cluster counts as 0.

    `sums` are of each text's cosines with each cluster's texts, (texts, clusters), and include that with `itself`.
    """
    own, others = (np.arange(len(clusters)), clusters), sizes[clusters] - 1
    inside = 1 - (sums[own] - itself) / np.maximum(others, 1)
    means = sums / sizes.astype(sums.dtype)
    means[own] = -1
    outside = 1 - means.max(axis=1)
    return float(np.mean((others > 0) * (outside - inside) / np.maximum(np.maximum(inside, outside), 1e-6)))
