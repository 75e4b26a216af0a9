"""How good a partition of a graph is, judged without labels."""

import numpy as np

from shoal.arrays import Floats, Ints
from shoal.methods.centres import membership
from shoal.methods.graph.neighbours import Graph

MODULARITY = 0.25  # its weight beside the silhouette


def merit(silhouette: float, graph: Graph, clusters: Ints) -> float:
    """The silhouette alone would favour cutting a large topic into groups of near-copies, which cuts many links."""
    return silhouette + MODULARITY * modularity(graph, clusters)


def silhouette(vectors: Floats, clusters: Ints, rows: Ints) -> float:
    """The mean cosine silhouette of some rows of unit vectors. A text alone in its cluster counts as 0."""
    sizes, own = np.bincount(clusters), (np.arange(len(rows)), clusters[rows])
    sums = vectors[rows] @ (membership(clusters) @ vectors).T  # (rows, clusters): of cosines with a cluster's texts
    others = sizes[own[1]] - 1
    inside = 1 - (sums[own] - np.square(vectors[rows]).sum(axis=1)) / np.maximum(others, 1)
    sums[own] = -sizes[own[1]]
    outside = 1 - (sums / sizes).max(axis=1)
    return float(np.mean((others > 0) * (outside - inside) / np.maximum(np.maximum(inside, outside), 1e-6)))


def modularity(graph: Graph, clusters: Ints) -> float:
    """The share of links inside clusters, less what chance gives (Newman and Girvan 2004)."""
    links = graph.links
    starts, ends = np.repeat(clusters, np.diff(links.indptr)), clusters[links.indices]  # each link's two clusters
    totals = np.bincount(starts, links.data)
    return float(links.data @ (starts == ends) / totals.sum() - np.square(totals / totals.sum()).sum())
