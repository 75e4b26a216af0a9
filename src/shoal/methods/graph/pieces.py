"""Cut a graph into many small, pure pieces, and merge them into a tree of clusters."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy import sparse

from shoal.arrays import Floats, Ints
from shoal.methods.centres import membership, renumber
from shoal.methods.graph.neighbours import Graph
from shoal.vectors.geometry import unit

KMEANS_ROUNDS = 3
KTH_EIGENVECTOR_DECAY = 0.45  # A random walk is long enough when the k-th eigenvector has decayed to this share.
WORD_WEIGHT = 0.2  # of shared words in the similarity of two pieces, where each other term has 1
NEVER_MERGE = -1e6  # a cosine so low that the two pieces are never joined

# The exponent of size in the cost of a merge: see `merges`.
EVEN_EXPONENT = 0.75  # at a skew of 0
NEUTRAL_EXPONENT = 0.5  # at a skew of None
UNEVEN_EXPONENT = 0.15  # at a skew of 1
FRINGE_EXPONENT = -0.3  # leaves small, distant groups to the last


class Pieces:
    """One cut of a graph into at least `k` pieces, and the trees that merge those pieces into clusters.

    A tree depends on its `skew`, the cluster sizes that it expects: from 0, for topics of similar size, to 1, for large
    topics among small ones. None expects neither.
    """

    def __init__(self, graph: Graph, k: int, rng: np.random.Generator) -> None:
        self.graph, self.k, self.pieces = graph, k, cut_into_pieces(graph, k, rng)
        self.sizes, self.members = np.bincount(self.pieces), membership(self.pieces)
        self.links: sparse.csr_array = self.members @ graph.links @ self.members.T
        # Where every text is a piece, its neighbours are mostly of other clusters, and averaging would blur them.
        self._are_single_texts = len(self.sizes) == len(self.pieces)
        self._near = cosines(self.members @ (graph.vectors if self._are_single_texts else graph.near))
        self._trees: dict[float | None, list[Ints]] = {}

    def groups(self, skew: float | None, k: int) -> Ints:
        """Each piece's cluster, when the pieces are merged into exactly `k`."""
        if skew not in self._trees:
            if skew is None:
                similarity, exponent = self._near, NEUTRAL_EXPONENT
            else:
                similarity = self._similarity(skew)
                exponent = EVEN_EXPONENT + skew * (UNEVEN_EXPONENT - EVEN_EXPONENT)
            self._trees[skew] = list(self._merges(similarity, exponent))
        return renumber(self._trees[skew][len(self.sizes) - k])

    def merged(self, skew: float | None, k: int) -> Ints:
        """Each text's cluster, when the pieces are merged into exactly `k`."""
        return self.groups(skew, k)[self.pieces]

    def merged_with_fringes(self, skew: float, level: int, k: int) -> Ints:
        """Each text's cluster: merge into `level` clusters, then split off small, distant groups to make `k`."""
        if level == k:
            return self.merged(skew, k)
        coarse = self.groups(skew, level)
        levels = self._merges(np.where(coarse[:, None] == coarse, self._near, NEVER_MERGE), FRINGE_EXPONENT)
        return renumber(next(islice(levels, len(self.sizes) - k, None)))[self.pieces]

    def _similarity(self, skew: float) -> Floats:
        """The similarity of every two pieces: (pieces, pieces).

        Topics of similar size tend to touch, so a low skew also uses links and words to tell them apart.
        """
        far = self._near if self._are_single_texts else cosines(self.members @ self.graph.far)
        if skew == 1:
            return far
        walks = cosines(diffusion_map(self.links.toarray(), self.k))
        words = cosines(self.members @ self.graph.words)
        return skew * far + (1 - skew) * (self._near + far + walks + WORD_WEIGHT * words) / (3 + WORD_WEIGHT)

    def _merges(self, similarity: Floats, exponent: float) -> Iterator[Ints]:
        return merges(similarity * np.outer(self.sizes, self.sizes), self.sizes, exponent)


def cosines(rows: Floats | sparse.csr_array) -> Floats:
    """The cosine of every two rows: (rows, rows)."""
    products = rows @ rows.T if isinstance(rows, np.ndarray) else (rows @ rows.T).toarray()
    lengths = np.sqrt(np.maximum(products.diagonal(), 1e-12))
    return np.asarray(products / np.outer(lengths, lengths))


def diffusion_map(links: Floats, k: int) -> Floats:
    """Embed each piece by where the random walks from it end (Coifman and Lafon 2006): (pieces, pieces)."""
    scale = 1 / np.sqrt(links.sum(axis=1, dtype=np.float64))
    values, vectors = np.linalg.eigh(links * np.outer(scale, scale))
    steps = np.log(KTH_EIGENVECTOR_DECAY) / np.log(np.clip(values[max(len(values) - 1 - k, 0)], 0.01, 0.999))
    return np.asarray(vectors * np.clip(values, 0, 1) ** steps)


def count_pieces(texts: int, k: int) -> int:
    """How many pieces to cut a graph into: five times the root of its texts, or more if k is large."""
    return min(max(round(5 * math.sqrt(texts)), min(3 * k, k + 1000)), texts)


def cut_into_pieces(graph: Graph, k: int, rng: np.random.Generator) -> Ints:
    """Each text's piece, by spherical k-means. There are at least `k` pieces."""
    vectors = graph.near
    wanted = count_pieces(len(vectors), k)
    if wanted == len(vectors):
        return np.arange(wanted)
    centres = _first_centres(graph, wanted, rng)
    for _ in range(KMEANS_ROUNDS):
        pieces = renumber(graph.products.nearest(vectors, centres))
        centres = unit(membership(pieces) @ vectors)
    lacking = k - len(centres)
    if lacking > 0:  # Too few vectors differ, so single texts make up the number.
        spare = np.setdiff1d(np.arange(len(pieces)), np.unique(pieces, return_index=True)[1])
        pieces[rng.permutation(spare)[:lacking]] = np.arange(len(centres), k)
    return pieces


def _first_centres(graph: Graph, count: int, rng: np.random.Generator) -> Floats:
    """Choose the first centres by k-means++.

    Their number grows by a fifth at a time, which takes a few matrix products and not one for each centre.
    """
    vectors = graph.near
    chosen = new = rng.integers(len(vectors), size=1)
    nearest = np.full(len(vectors), -1.0)
    while len(chosen) < count:
        nearest = np.maximum(nearest, graph.products.times(vectors, vectors[new].T).max(axis=1))
        weights = np.maximum(1 - nearest, 1e-6) ** 2
        size = min(1 + len(chosen) // 5, count - len(chosen))
        new = rng.choice(len(vectors), size, replace=False, p=weights / weights.sum())
        chosen = np.concatenate([chosen, new])
    return vectors[chosen]


def merges(products: Floats, sizes: Ints, exponent: float) -> Iterator[Ints]:
    """Merge the cheapest pair of groups until one is left, and yield each piece's group at every level.

    `products` are the dot products of the pieces' summed vectors. Joining groups of a and b texts costs
    (1 - cosine) (ab / (a + b))^exponent. An exponent of 1 is thus Ward's rule, 0 ignores size, and a negative one
    leaves small groups to the last.
    """
    products, counts = products.astype(np.float64), sizes.astype(np.float64)
    groups = np.arange(len(sizes), dtype=np.int16)
    is_absorbed = np.zeros(len(sizes), bool)

    def costs_of(i: int | Ints) -> Floats:
        squares, count = products.diagonal(), counts[i, None]
        distances = 1 - products[i] / np.sqrt(np.maximum(squares[i, None] * squares, 1e-24))
        return np.where(is_absorbed, np.inf, distances * (count * counts / (count + counts)) ** exponent)

    costs = costs_of(np.arange(len(sizes)))
    np.fill_diagonal(costs, np.inf)
    partners = costs.argmin(axis=1)
    for _ in range(len(sizes) - 1):
        yield groups
        i = int(costs[np.arange(len(sizes)), partners].argmin())
        j = int(partners[i])
        products[i] += products[j]
        products[:, i] += products[:, j]
        counts[i] += counts[j]
        groups = np.where(groups == j, i, groups)
        is_absorbed[j] = True
        costs[j] = costs[:, j] = np.inf
        costs[i] = costs[:, i] = costs_of(i)
        costs[i, i] = np.inf
        # Only these rows can have lost their best pair, or gained one that row i does not also hold.
        stale = np.flatnonzero(~is_absorbed & ((partners == i) | (partners == j)))
        partners[stale] = costs[stale].argmin(axis=1)
    yield groups
