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

ROUNDS = 3
LEFT_OF_KTH = 0.45  # A walk is long enough when the k-th eigenvector has faded to this.
WORDS = 0.2  # the weight of shared words, beside that of meaning or of shared walks
STRONG, NEUTRAL, FAINT, FRINGE = 0.75, 0.5, 0.15, -0.3  # exponents of size: see `merges`
APART = -1e6  # a cosine so low that the two are never joined


class Pieces:
    """One way to cut a graph into at least `k`, and the trees that merge those.

    `lean` runs from 0, for topics of like size, to 1, for large ones among small ones. None expects neither.
    """

    def __init__(self, graph: Graph, k: int, rng: np.random.Generator) -> None:
        self.graph, self.k, self.pieces = graph, k, cut_into_pieces(graph, k, rng)
        self.sizes, self.members = np.bincount(self.pieces), membership(self.pieces)
        self.links: sparse.csr_array = self.members @ graph.links @ self.members.T
        # Where every text is a piece, its neighbours are mostly of other clusters, and averaging would blur them.
        self._are_texts = len(self.sizes) == len(self.pieces)
        self._near = cosines(self.members @ (graph.vectors if self._are_texts else graph.near))
        self._trees: dict[float | None, list[Ints]] = {}

    def groups(self, lean: float | None, k: int) -> Ints:
        """Each piece's cluster, of exactly `k`."""
        if lean not in self._trees:
            rule = (self._near, NEUTRAL) if lean is None else (self._likeness(lean), STRONG + lean * (FAINT - STRONG))
            self._trees[lean] = list(self._merges(*rule))
        return renumber(self._trees[lean][len(self.sizes) - k])

    def merged(self, lean: float | None, k: int) -> Ints:
        """Each text's cluster."""
        return self.groups(lean, k)[self.pieces]

    def merged_with_fringes(self, lean: float, level: int, k: int) -> Ints:
        """The clusters of `level`, less the small and distant groups that bring their number to `k`."""
        if level == k:
            return self.merged(lean, k)
        within = self.groups(lean, level)
        levels = self._merges(np.where(within[:, None] == within, self._near, APART), FRINGE)
        return renumber(next(islice(levels, len(self.sizes) - k, None)))[self.pieces]

    def _likeness(self, lean: float) -> Floats:
        """Topics of like size tend to touch, and it takes links and words to tell them apart."""
        far = self._near if self._are_texts else cosines(self.members @ self.graph.far)
        if lean == 1:
            return far
        walks, words = cosines(diffusion_map(self.links.toarray(), self.k)), cosines(self.members @ self.graph.words)
        return lean * far + (1 - lean) * (self._near + far + walks + WORDS * words) / (3 + WORDS)

    def _merges(self, likeness: Floats, exponent: float) -> Iterator[Ints]:
        return merges(likeness * np.outer(self.sizes, self.sizes), self.sizes, exponent)


def cosines(rows: Floats | sparse.csr_array) -> Floats:
    products = rows @ rows.T if isinstance(rows, np.ndarray) else (rows @ rows.T).toarray()
    lengths = np.sqrt(np.maximum(products.diagonal(), 1e-12))
    return np.asarray(products / np.outer(lengths, lengths))


def diffusion_map(links: Floats, k: int) -> Floats:
    """Where random walks from each piece end (Coifman and Lafon 2006): (pieces, pieces)."""
    scale = 1 / np.sqrt(links.sum(axis=1, dtype=np.float64))
    values, vectors = np.linalg.eigh(links * np.outer(scale, scale))
    steps = np.log(LEFT_OF_KTH) / np.log(np.clip(values[max(len(values) - 1 - k, 0)], 0.01, 0.999))
    return np.asarray(vectors * np.clip(values, 0, 1) ** steps)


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


def merges(products: Floats, sizes: Ints, exponent: float) -> Iterator[Ints]:
    """Each piece's group, from one group for each piece down to one for all.

    `products` are those of the pieces' summed vectors. Joining groups of a and b texts costs
    (1 - cosine) (ab / (a + b))^exponent, so an exponent of 1 is Ward's rule, 0 ignores size, and below
    that small groups are left to the last.
    """
    products, counts = products.astype(np.float64), sizes.astype(np.float64)
    groups, is_gone = np.arange(len(sizes), dtype=np.int16), np.zeros(len(sizes), bool)

    def costs_of(i: int | Ints) -> Floats:
        squares, count = products.diagonal(), counts[i, None]
        distances = 1 - products[i] / np.sqrt(np.maximum(squares[i, None] * squares, 1e-24))
        return np.where(is_gone, np.inf, distances * (count * counts / (count + counts)) ** exponent)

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
        groups, is_gone[j] = np.where(groups == j, i, groups), True
        costs[j] = costs[:, j] = np.inf
        costs[i] = costs[:, i] = costs_of(i)
        costs[i, i] = np.inf
        # Only these rows can have lost their best pair, or gained one that row i does not also hold.
        stale = np.flatnonzero(~is_gone & ((partners == i) | (partners == j)))
        partners[stale] = costs[stale].argmin(axis=1)
    yield groups
