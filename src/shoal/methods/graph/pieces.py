"""Cut a graph into many small, pure pieces, merge them into clusters, and judge the result without labels."""

import math
from collections.abc import Iterator

import numpy as np

from shoal.arrays import Floats, Ints
from shoal.methods.centres import membership, nearest_centres, renumber
from shoal.methods.graph.neighbours import Graph
from shoal.vectors.geometry import unit

ROUNDS = 3
FAINT = 0.1  # an exponent that only breaks near-ties, in favour of the smaller pair

MODULARITY = 0.25  # its weight beside the silhouette


def count_pieces(texts: int, k: int) -> int:
    return min(max(round(5 * math.sqrt(texts)), min(3 * k, k + 1000)), texts)


def cut_into_pieces(graph: Graph, k: int, rng: np.random.Generator) -> Ints:
    """Each text's piece, by spherical k-means. There are at least `k` pieces."""
    vectors = graph.near
    if (wanted := count_pieces(len(vectors), k)) == len(vectors):
        return np.arange(wanted)
    centres = _spread(vectors, wanted, rng)
    for _ in range(ROUNDS):
        pieces = renumber(nearest_centres(vectors, centres))
        centres = unit(membership(pieces) @ vectors)
    if (lacking := k - len(centres)) > 0:  # Too few vectors differ, so single texts make up the number.
        spare = np.setdiff1d(np.arange(len(pieces)), np.unique(pieces, return_index=True)[1])
        pieces[rng.permutation(spare)[:lacking]] = np.arange(len(centres), k)
    return pieces


def _spread(vectors: Floats, count: int, rng: np.random.Generator) -> Floats:
    """k-means++ that grows by a fifth at a time, which takes a few matrix products and not one for each centre."""
    chosen = new = rng.integers(len(vectors), size=1)
    nearest = np.full(len(vectors), -1.0)
    while len(chosen) < count:
        nearest = np.maximum(nearest, (vectors @ vectors[new].T).max(axis=1))
        odds = np.maximum(1 - nearest, 1e-6) ** 2
        size = min(1 + len(chosen) // 5, count - len(chosen))
        new = rng.choice(len(vectors), size, replace=False, p=odds / odds.sum())
        chosen = np.concatenate([chosen, new])
    return vectors[chosen]


def merge_by_meaning(graph: Graph, pieces: Ints) -> Iterator[Ints]:
    """Join the two most alike, whatever their sizes. This suits a few large topics among many small ones."""
    sums = membership(pieces) @ graph.far
    return merges(sums @ sums.T, np.bincount(pieces), FAINT)


def merges(products: Floats, sizes: Ints, exponent: float) -> Iterator[Ints]:
    """Each piece's group, from one group for each piece down to one for all.

    `products` are those of the pieces' summed vectors. Joining groups of a and b texts costs
    (1 - cosine) (ab / (a + b))^exponent, so an exponent of 1 is Ward's rule and 0 ignores size.
    """
    products, counts = products.astype(np.float64), sizes.astype(np.float64)
    groups, is_gone = np.arange(len(sizes)), np.zeros(len(sizes), bool)

    def costs_of(i: int) -> Floats:
        cosines = products[i] / np.sqrt(np.maximum(products[i, i] * products.diagonal(), 1e-24))
        costs = (1 - cosines) * (counts[i] * counts / (counts[i] + counts)) ** exponent
        costs[is_gone], costs[i] = np.inf, np.inf
        return np.asarray(costs)

    costs = np.stack([costs_of(i) for i in range(len(sizes))])
    partners = costs.argmin(axis=1)
    for _ in range(len(sizes) - 1):
        yield groups
        i = int(costs[np.arange(len(sizes)), partners].argmin())
        j = int(partners[i])
        products[i] += products[j]
        products[:, i] += products[:, j]
        counts[i] += counts[j]
        groups, is_gone[j] = np.where(groups == j, i, groups), True
        costs[j] = costs[:, j] = np.inf
        costs[i] = costs[:, i] = costs_of(i)
        # Only these rows can have lost their best pair, or gained one that row i does not also hold.
        stale = np.flatnonzero(~is_gone & ((partners == i) | (partners == j)))
        partners[stale] = costs[stale].argmin(axis=1)
    yield groups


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
