"""Cut a graph into many small, pure pieces, merge them into clusters, and judge how many there should be."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from shoal.arrays import Floats, Ints
from shoal.cores import on_every_core
from shoal.methods.centres import membership, renumber
from shoal.methods.contract import Features
from shoal.methods.graph.neighbours import Graph, link_texts, representatives
from shoal.text.tfidf import inverse_frequencies, tfidf
from shoal.vectors.geometry import centred, unit

ROUNDS = 3
FAINT = 0.1  # an exponent that only breaks near-ties, in favour of the smaller pair

MODULARITY = 0.25  # its weight beside the silhouette

SAMPLE, JUDGES, TRIES = 12_000, 2000, 4
PROJECTED = 256  # dimensions
AS_GOOD, FEW, CLEARLY_APART = 0.005, 16, 0.15


def count_pieces(texts: int, k: int) -> int:
    return min(max(round(5 * math.sqrt(texts)), min(3 * k, k + 1000)), texts)


def cut_into_pieces(graph: Graph, k: int, rng: np.random.Generator) -> Ints:
    """Each text's piece, by spherical k-means. There are at least `k` pieces."""
    vectors = graph.near
    if (wanted := count_pieces(len(vectors), k)) == len(vectors):
        return np.arange(wanted)
    centres = _spread(graph, wanted, rng)
    for _ in range(ROUNDS):
        pieces = renumber(graph.products.nearest(vectors, centres))
        centres = unit(membership(pieces) @ vectors)
    if (lacking := k - len(centres)) > 0:  # Too few vectors differ, so single texts make up the number.
        spare = np.setdiff1d(np.arange(len(pieces)), np.unique(pieces, return_index=True)[1])
        pieces[rng.permutation(spare)[:lacking]] = np.arange(len(centres), k)
    return pieces


def _spread(graph: Graph, count: int, rng: np.random.Generator) -> Floats:
    """k-means++ that grows by a fifth at a time, which takes a few matrix products and not one for each centre."""
    vectors = graph.near
    chosen = new = rng.integers(len(vectors), size=1)
    nearest = np.full(len(vectors), -1.0)
    while len(chosen) < count:
        nearest = np.maximum(nearest, graph.products.times(vectors, vectors[new].T).max(axis=1))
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


def count_clusters(features: Features) -> int:
    """`-k auto`: the level at which merged pieces stand apart best, over a few tries. The run's seed plays no part."""
    sample = features.take(representatives(features, 1, SAMPLE))
    most = min(round(2 * math.sqrt(len(sample))), len(sample) // 3)
    if most < 2:
        return 1
    levels = np.unique(np.geomspace(2, most, 40).round().astype(int))
    with threadpool_limits(1):
        vectors = _vectors(sample)
        graph = link_texts(centred(vectors, vectors.mean(axis=0)), sample.tokens.counts)
        rng = np.random.default_rng(0)
        tries = on_every_core(partial(_measure, graph, vectors, levels), rng.spawn(TRIES))
        silhouettes, merits = np.mean(list(tries), axis=0).T
    level = int(merits.argmax())
    # Where the texts form a continuum, the finest of the good levels says most, and a few broad clusters say little.
    while level + 1 < len(levels) and merits[level + 1] > merits.max() - AS_GOOD:
        level += 1
    return max(int(levels[level]), min(FEW, most // 4) if silhouettes[level] < CLEARLY_APART else 1)


def _vectors(features: Features) -> Floats:
    """A method without an encoder makes do with a random projection of TF-IDF."""
    if features.vectors is not None:
        return unit(features.vectors.astype(np.float32))
    counts = features.tokens.counts[:, np.unique(features.tokens.ids)]
    directions = np.random.default_rng(0).standard_normal((counts.shape[1], PROJECTED), np.float32)
    return unit(tfidf(counts, inverse_frequencies(counts)) @ directions)


def _measure(graph: Graph, vectors: Floats, levels: Ints, rng: np.random.Generator) -> Floats:
    """Each level's silhouette and merit: (levels, 2).

    `vectors` are not centred, which would make a topic that holds most of the texts look loose.
    """
    pieces = cut_into_pieces(graph, int(levels[-1]), rng)
    judges, measures = rng.permutation(len(pieces))[:JUDGES], {}
    for done, groups in enumerate(merge_by_meaning(graph, pieces)):
        if (k := len(groups) - done) in levels:
            clusters = renumber(groups)[pieces]
            apart = silhouette(vectors, clusters, judges)
            measures[k] = apart, merit(apart, graph, clusters)
    return np.array([measures[k] for k in levels])
