"""First partitions of the graph, and the one that they agree on."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from scipy import sparse

from shoal.arrays import Ints
from shoal.methods.centres import membership, renumber
from shoal.methods.graph.neighbours import Graph
from shoal.methods.graph.pieces import merge_by_meaning, merges
from shoal.vectors.geometry import unit

LEFT_OF_KTH = 0.45  # A walk is long enough when the k-th eigenvector has faded to this.
WORDS = 0.5  # the weight of shared words beside shared walks
VOTING_ROUNDS = 4


def draft(graph: Graph, pieces: Ints, k: int, sizes: str) -> Ints:
    """Each text's cluster, of exactly `k`."""
    levels = _merge_by_links(graph, pieces, k) if sizes == "even" else merge_by_meaning(graph, pieces)
    return renumber(next(islice(levels, pieces.max() + 1 - k, None)))[pieces]


def _merge_by_links(graph: Graph, pieces: Ints, k: int) -> Iterator[Ints]:
    """Ward's rule on where random walks end, and on words. This suits topics of like size that touch."""
    members, sizes = membership(pieces), np.bincount(pieces)
    links = (members @ graph.links @ members.T).toarray().astype(np.float64)
    scale = 1 / np.sqrt(links.sum(axis=1))
    values, vectors = np.linalg.eigh(links * np.outer(scale, scale))
    steps = np.log(LEFT_OF_KTH) / np.log(np.clip(values[max(len(values) - 1 - k, 0)], 0.01, 0.999))
    walks = unit(vectors * np.clip(values, 0, 1) ** steps)  # a diffusion map (Coifman and Lafon 2006)

    words = members @ graph.words
    shared = (words @ words.T).toarray()
    lengths = np.sqrt(np.maximum(shared.diagonal(), 1e-12))
    likeness = walks @ walks.T + WORDS * shared / np.outer(lengths, lengths)
    return merges(likeness * np.outer(sizes, sizes), sizes, 1.0)


def consensus(drafts: Sequence[Ints]) -> Ints:
    """k-means on which cluster each draft gave a text, started from each draft in turn. The tightest result wins."""
    ballots = sparse.csr_array(sparse.vstack([membership(clusters) for clusters in drafts]).T)

    def settle(clusters: Ints) -> tuple[float, Ints]:
        for _ in range(VOTING_ROUNDS):
            centres = (membership(clusters) @ ballots).toarray() / np.bincount(clusters)[:, None].astype(np.float32)
            scores = 2 * (ballots @ centres.T) - np.square(centres).sum(axis=1)
            clusters = keep_every_cluster(clusters, scores.argmax(axis=1))
        return float(scores.max(axis=1).sum()), clusters

    return max(map(settle, drafts), key=lambda result: result[0])[1]


def keep_every_cluster(before: Ints, after: Ints) -> Ints:
    """`after`, except that the texts of a cluster that would be left empty stay in it."""
    while (is_empty := np.bincount(after, minlength=before.max() + 1) == 0).any():
        after = np.where(is_empty[before], before, after)
    return after
