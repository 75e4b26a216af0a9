"""The cluster-based document model, CBDM (Liu and Croft, SIGIR 2004).

    P(w|text) = (count(w, text) + mu * background(w)) / (length + mu)
    background(w) = beta * P(w|the text's cluster) + (1 - beta) * P(w|collection)

A text's score is the sum of log P(w|text) over the query's words. That is the score of a text of its
cluster and length that has none of those words, plus a gain for each one that it has, so most texts are
never visited.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from shoal.arrays import Floats, Ints
from shoal.errors import ShoalError


class CBDM:
    """Ranks texts for a query. Empty texts are never returned; ties fall in an order drawn from `seed`.

    A text whose cluster is -1 is smoothed by the collection alone.
    """

    def __init__(self, counts: sparse.csr_array, clusters: Ints, seed: int = 0) -> None:
        if counts.shape[0] != len(clusters):
            raise ShoalError(
                f"There are {counts.shape[0]:,} texts but {len(clusters):,} assignments. Give one per text."
            )
        counts = sparse.csr_array(counts, dtype=np.float64)
        # Below, a text is known by its index in this shuffle, and the lower index wins a tie.
        self._rows = np.random.default_rng(seed).permutation(np.flatnonzero(counts.sum(axis=1)))
        self._counts = counts[self._rows].tocsc()
        self._lengths = self._counts.sum(axis=1)
        self._p_collection = self._counts.sum(axis=0) / max(self._lengths.sum(), 1)

        ids, self._clusters, self._sizes = np.unique(clusters[self._rows], return_inverse=True, return_counts=True)
        self._unclustered = ids < 0
        self._p_cluster = _cluster_models(self._counts, self._clusters, len(ids))
        self._shortest_first = np.lexsort((self._lengths, self._clusters))  # cluster after cluster
        self._starts = np.cumsum(self._sizes) - self._sizes

    def search(self, query_ids: ArrayLike, top: int, mu: float, beta: float) -> tuple[Ints, Floats]:
        """The rows of the `top` best texts and their scores, best first.

        Words that the collection lacks are ignored, and a query with no others finds nothing.
        """
        rows, scores = self.search_grid(query_ids, top, [(mu, beta)])
        return rows[0], scores[0]

    def search_grid(self, query_ids: ArrayLike, top: int, grid: Sequence[tuple[float, float]]) -> tuple[Ints, Floats]:
        """Search once for each (mu, beta) of the grid, sharing the work. The rows and scores are each (grid, top)."""
        _check(top, grid)
        words, repeats = self._known_words(query_ids)
        if not len(words):
            return np.empty((len(grid), 0), np.int64), np.empty((len(grid), 0))
        top = min(top, len(self._rows))
        mu, beta = np.array(grid, np.float64).T[:, :, None]  # each (grid, 1)

        prior = mu[:, :, None] * self._background(words, beta)  # (grid, words, clusters)
        base = (repeats[:, None] * np.log(prior)).sum(axis=1)  # (grid, clusters)
        word, text, count = _columns(self._counts, words)  # each (matches,)
        candidates = np.union1d(text, self._best_without_matches(base, repeats.sum(), mu, top))

        scores = _unmatched_scores(base[:, self._clusters[candidates]], repeats.sum(), self._lengths[candidates], mu)
        gains = repeats[word] * np.log1p(count / prior[:, word, self._clusters[text]])  # (grid, matches)
        candidate_index = np.searchsorted(candidates, text)
        scores += [np.bincount(candidate_index, gain, len(candidates)) for gain in gains]

        best = _best_columns(scores, top)
        return self._rows[candidates[best]], np.take_along_axis(scores, best, axis=1)

    def _known_words(self, query_ids: ArrayLike) -> tuple[Ints, Ints]:
        """The query's distinct words that occur in the collection, and how often the query has each."""
        ids = np.asarray(query_ids, np.int64)
        ids = ids[(ids >= 0) & (ids < len(self._p_collection))]
        return np.unique(ids[self._p_collection[ids] > 0], return_counts=True)

    def _background(self, words: Ints, beta: Floats) -> Floats:
        """Each cluster's model mixed with the collection's: (grid, words, clusters)."""
        p_collection = self._p_collection[words, None]
        p_cluster = np.zeros((len(words), len(self._sizes)))
        word, cluster, probability = _columns(self._p_cluster, words)
        p_cluster[word, cluster] = probability
        p_cluster[:, self._unclustered] = p_collection
        mixed: Floats = beta[:, :, None] * p_cluster + (1 - beta[:, :, None]) * p_collection
        return mixed

    def _best_without_matches(self, base: Floats, query_length: int, mu: Floats, top: int) -> Ints:
        """Every text that could reach the top with none of the query's words.

        Within a cluster those are the `top` shortest. A cluster is passed over if, all across the grid, its
        shortest text loses to `top` texts of another.
        """
        taken = np.minimum(self._sizes, top)
        shortest, longest_taken = (self._lengths[self._shortest_first[self._starts + i]] for i in (0, taken - 1))
        floor = _unmatched_scores(base, query_length, longest_taken, mu).max(
            axis=1, where=taken == top, initial=-np.inf
        )
        in_reach = (_unmatched_scores(base, query_length, shortest, mu) >= floor[:, None]).any(axis=0)
        return self._shortest_first[_ranges(self._starts[in_reach], taken[in_reach])]


def _check(top: int, grid: Sequence[tuple[float, float]]) -> None:
    if top < 1:
        raise ShoalError(f"The number of results must be at least 1, not {top}.")
    for mu, beta in grid:
        if not 0 < mu < np.inf:
            raise ShoalError(f"mu must be a number above 0, not {mu}. Around 10 suits short texts.")
        if not 0 <= beta < 1:
            raise ShoalError(f"beta must be at least 0 and below 1, not {beta}.")


def _cluster_models(counts: sparse.csc_array, clusters: Ints, n_clusters: int) -> sparse.csc_array:
    """Each cluster's word probabilities, P(word|cluster), by maximum likelihood: (clusters, words)."""
    cells = counts.tocoo()
    models = sparse.csc_array((cells.data, (clusters[cells.row], cells.col)), (n_clusters, counts.shape[1]))
    models.data /= models.sum(axis=1)[models.indices]
    return models


def _unmatched_scores(base: Floats, query_length: int, lengths: Floats, mu: Floats) -> Floats:
    """The scores of texts that have none of the query's words; `base` is the sum of log(mu * background)."""
    scores: Floats = base - query_length * np.log(lengths + mu)
    return scores


def _columns(matrix: sparse.csc_array, columns: Ints) -> tuple[Ints, Ints, Floats]:
    """The stored entries of some columns: for each entry, its column's index in `columns`, its row and its value."""
    starts = matrix.indptr[columns]
    sizes = matrix.indptr[columns + 1] - starts
    entries = _ranges(starts, sizes)
    return np.repeat(np.arange(len(columns)), sizes), matrix.indices[entries], matrix.data[entries]


def _ranges(starts: Ints, sizes: Ints) -> Ints:
    """Concatenate `range(start, start + size)` for each start and size."""
    joined: Ints = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())
    return joined


def _best_columns(scores: Floats, top: int) -> Ints:
    """The columns of each row's `top` highest scores, best first. The earlier column wins a tie."""
    cutoff = np.partition(scores, -top, axis=1)[:, -top, None]
    row, column = np.nonzero(scores >= cutoff)
    ranked = column[np.lexsort((-scores[row, column], row))]
    row_starts = np.searchsorted(row, np.arange(len(scores)))
    best: Ints = ranked[row_starts[:, None] + np.arange(top)]
    return best
