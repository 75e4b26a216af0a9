"""Carry clusters from one fit to the next: which continue, which are new, and what ids they get.

A refresh starts from the previous clusters. It first makes a fresh fit, from scratch, to find new topics.
"""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.special import entr, pdtr

from shoal.arrays import Bools, Ints
from shoal.methods.centres import evidence
from shoal.methods.contract import Features, Model
from shoal.text.tfidf import inverse_frequencies, tfidf

MIN_TOPIC_TEXTS = 5  # Fewer distinct texts than this are no topic.
SIGNIFICANCE = 0.01  # of the test that a cluster was absent from the previous texts, shared among all clusters
MAX_K_RATIO = 1.25  # If k changes by more than this factor, the previous clusters are not started from.

# Thresholds on the `group_similarity` of two groups of texts.
MAX_UNRELATED_SIMILARITY = 0.2
MIN_SAME_TOPIC_SIMILARITY = 0.7

# Limits on `_move_towards_fresh`.
MAX_MOVED_SHARE = 0.05  # of the texts, in one refresh
SUFFICIENT_NMI = 0.85  # No text moves if the clusters agree this well with the fresh fit.
SHRUNKEN_SIZE_RATIO = 0.5  # A cluster below this share of the mean size may be replaced.
MIN_SPLIT_SHARE = 0.6  # A fresh cluster is a split of an old one that holds this share of its texts.

# The search for new topics samples as many old texts as the largest of these three gives.
MIN_OLD_TEXTS = 10_000
OLD_TEXTS_PER_CLUSTER = 60
OLD_TEXTS_PER_NEW_TEXT = 4


@dataclass(frozen=True)
class Previous:
    """What a refresh needs to know of the previous fit. Its texts are encoded in today's vocabulary."""

    features: Features  # its texts
    clusters: Ints  # the ids that it gave them
    today: Ints  # the ids that its model gives today's texts
    next_id: int  # No id below this may be given out again.
    k: int | None  # the number of clusters that it was asked for, or None if it is not to be started from
    counted: int | None = None  # what `-k auto` found when that k was settled
    is_new: Bools | None = None  # which of today's texts it did not have; None if that is not known

    def distinct(self, today_rows: Ints) -> "Previous":
        """This record without duplicates, given the rows of today's distinct texts."""
        rows = self.features.distinct()[0]
        earlier = self.features.take(rows)
        is_new = None if self.is_new is None else self.is_new[today_rows]
        return replace(
            self, features=earlier, clusters=self.clusters[rows], today=self.today[today_rows], is_new=is_new
        )

    def rows_to_search(self) -> Ints | None:
        """The rows in which to look for new topics, or None for all of them.

        Where few texts are new, the rows are those texts and a sample of the old ones.
        """
        if self.is_new is None or self.k is None:
            return None
        old_count = max(MIN_OLD_TEXTS, OLD_TEXTS_PER_CLUSTER * self.k, OLD_TEXTS_PER_NEW_TEXT * int(self.is_new.sum()))
        if 2 * (old_count + self.is_new.sum()) > len(self.is_new):
            return None
        drawn = np.random.default_rng(0).permutation(np.flatnonzero(~self.is_new))[:old_count]
        return np.union1d(drawn, np.flatnonzero(self.is_new))

    @property
    def removed_count(self) -> int:
        """How many of the previous texts are not among today's."""
        return 0 if self.is_new is None else max(0, len(self.features) - int((~self.is_new).sum()))

    def is_a_good_start(self, k: int) -> bool:
        """Whether a refresh should start from the previous clusters.

        It should not if k has drifted, the corpus has more than doubled, or the model knows too few of today's texts.
        """
        is_similar = self.k is not None and 1 / MAX_K_RATIO <= k / self.k <= MAX_K_RATIO
        return is_similar and len(self.today) <= 2 * len(self.features) and bool(np.mean(self.today >= 0) > 0.5)


@dataclass(frozen=True)
class Comparison:
    """How a new model's clusters overlap with the previous ones, and which of them are new or growing."""

    clusters: Ints  # the new model's cluster for each of today's texts
    shared: Ints  # (clusters, ids): texts that are in both
    is_new: Bools  # (clusters,): its topic was absent from the previous texts
    is_growing: Bools  # (clusters,): its share of the texts has risen by a tenth


def compare(model: Model, features: Features, previous: Previous) -> Comparison:
    """Compare a new model with the previous fit, on both today's texts and the previous ones."""
    today, earlier = model.assign(features)[0], model.assign(previous.features)[0]
    shape = model.k, previous.next_id
    # A model must put a topic that it never saw somewhere. Only overlap that both sets of texts show is real.
    shared = np.minimum(_contingency(today, previous.today, shape), _contingency(earlier, previous.clusters, shape))

    sizes, earlier_sizes = (np.bincount(clusters[clusters >= 0], minlength=model.k) for clusters in (today, earlier))
    expected = sizes * len(previous.features) / len(features)
    was_absent = (earlier_sizes < expected / 2) & (pdtr(earlier_sizes, expected) < SIGNIFICANCE / model.k)
    # A small cluster that has grown fast is not new.
    old_sizes = np.bincount(previous.clusters[previous.clusters >= 0], minlength=previous.next_id)
    continues = (shared >= MIN_TOPIC_TEXTS) & (shared > old_sizes / 2) & (shared > earlier_sizes[:, None] / 2)
    is_new = was_absent & (sizes >= MIN_TOPIC_TEXTS) & ~continues.any(axis=1)
    is_growing = expected >= 1.1 * earlier_sizes
    return Comparison(today, shared, is_new, is_growing)


def starting_clusters(fresh: Comparison, features: Features, previous: Previous) -> Ints:
    """Each text's cluster at the start of a refresh: the previous model's clusters, plus a fresh fit's new topics.

    The clusters are numbered from 0, and an undecided text has -1.
    """
    vectors = tfidf(features.tokens.counts, inverse_frequencies(features.tokens.counts))
    ids, is_new = previous.today.copy(), fresh.is_new.copy()
    # A spare cluster is cut to suit today's texts, so a mere piece of an old topic can seem to have been absent.
    for cluster in np.flatnonzero(is_new):
        inside, outside = _divide_host(fresh.clusters == cluster, ids)
        is_old_topic = _word_similarity(vectors, inside, outside) > MIN_SAME_TOPIC_SIMILARITY
        is_new[cluster] = not is_old_topic
    new = np.flatnonzero(is_new[fresh.clusters])
    ids[new] = previous.next_id + _join_pieces(features.tokens.counts[new], fresh.clusters[new])
    for cluster in np.flatnonzero(fresh.is_growing & ~fresh.is_new):
        rows = _emerging_topic(fresh.clusters == cluster, ids, vectors)
        if len(rows):
            ids[rows] = previous.next_id + cluster
    if previous.removed_count:
        ids = _move_towards_fresh(
            _renumber_from_zero(ids), fresh.clusters, min(previous.removed_count, MAX_MOVED_SHARE * len(ids))
        )
    return _renumber_from_zero(ids)


def _renumber_from_zero(ids: Ints) -> Ints:
    """Renumber the ids from 0 with no gaps, and keep -1 as it is."""
    return np.where(ids >= 0, np.searchsorted(np.unique(ids[ids >= 0]), ids), -1)


def _move_towards_fresh(ids: Ints, fresh: Ints, allowance: float) -> Ints:
    """Move about `allowance` texts to where a fresh fit has them. A cluster that splits replaces a shrunken one.

    Without this, the clusters of a rolling window keep the shape of texts that left long ago.
    """
    shared = _contingency(fresh, ids, (fresh.max() + 1, ids.max() + 1))
    if _nmi(shared) >= SUFFICIENT_NMI:
        return ids
    targets = _match_rows(shared)
    sizes = shared.sum(axis=0)
    fresh_sizes = shared.sum(axis=1)
    smallest = np.argsort(sizes, kind="stable")
    shrunken = smallest[(sizes[smallest] < SHRUNKEN_SIZE_RATIO * sizes.mean()) & ~np.isin(smallest, targets)]
    is_matched = targets >= 0
    # A cluster that is gathered from many would be announced as a new topic.
    is_split = ~is_matched & (shared.max(axis=1) >= MIN_SPLIT_SHARE * fresh_sizes)
    move_sizes = fresh_sizes - np.where(is_matched, shared[np.arange(len(targets)), targets], 0)
    gains = np.array([_gain(row, sizes, target) for row, target in zip(shared, targets, strict=True)])

    moves = np.argsort(-gains / np.maximum(move_sizes, 1), kind="stable")
    moves = moves[((is_matched | is_split) & (gains > 0))[moves]]
    moves = moves[is_matched[moves] | (np.cumsum(is_split[moves]) <= len(shrunken))]
    # A move that overshoots the allowance is made at random, with the share of it that fits as its probability.
    # Otherwise one refresh's allowance would never be enough to move a whole cluster.
    draw = np.random.default_rng(int(ids.sum()) + len(ids)).random()
    moves = moves[np.cumsum(move_sizes[moves]) - draw * move_sizes[moves] <= allowance]

    ids = np.where(np.isin(fresh, moves), np.where(is_matched[fresh], targets[fresh], len(sizes) + fresh), ids)
    return np.where(np.isin(ids, shrunken[: is_split[moves].sum()]), -1, ids)


def _nmi(shared: Ints) -> float:
    """The normalised mutual information of a contingency table."""
    joint = shared / shared.sum()
    marginal_entropies = entr(joint.sum(axis=0)).sum() + entr(joint.sum(axis=1)).sum()
    return float(2 * (1 - entr(joint).sum() / marginal_entropies)) if marginal_entropies > 0 else 1.0


def _gain(row: Ints, sizes: Ints, target: int) -> float:
    """How much nearer the clusters come to the fresh fit if all the texts of one fresh cluster move to `target`.

    The gain is the fall in variation of information (Meilă 2007), times the number of texts. A `target` of -1 is a new
    cluster.
    """
    after = np.append(sizes - row, 0)
    after[target] += row.sum()
    return float(2 * (entr(row).sum() - entr(row.sum())) - entr(sizes).sum() + entr(after).sum())


def _emerging_topic(in_fresh: Bools, ids: Ints, vectors: sparse.csr_array) -> Ints:
    """The texts of a fresh cluster that lie in one old cluster, if they are unrelated to the rest of it; else none.

    A topic that arrives a few texts at a time is never new against the last fit, so this is how it is found.
    """
    inside, outside = _divide_host(in_fresh, ids)
    is_candidate = max(2 * MIN_TOPIC_TEXTS, in_fresh.sum() / 2) <= len(inside) <= len(outside)
    return (
        inside if is_candidate and _word_similarity(vectors, inside, outside) < MAX_UNRELATED_SIMILARITY else inside[:0]
    )


def _divide_host(in_fresh: Bools, ids: Ints) -> tuple[Ints, Ints]:
    """Divide the old cluster that holds most of a fresh one into its rows inside the fresh one, and those outside."""
    in_host = ids == np.bincount(ids[in_fresh & (ids >= 0)], minlength=1).argmax()
    return np.flatnonzero(in_fresh & in_host), np.flatnonzero(~in_fresh & in_host)


def _word_similarity(vectors: sparse.csr_array, these: Ints, those: Ints) -> float:
    """The `group_similarity` of two sets of rows, leaving out texts without words.

    If either set has too few texts with words, the result is NaN, which passes no threshold in either direction.
    """
    a, b = (vectors[rows[np.diff(vectors.indptr)[rows] > 0]] for rows in (these, those))
    return group_similarity(a, b) if min(a.shape[0], b.shape[0]) >= MIN_TOPIC_TEXTS else np.nan


def group_similarity(a: sparse.csr_array, b: sparse.csr_array) -> float:
    """The mean cosine between two groups of unit rows, divided by the geometric mean of that within each."""
    sums = a.sum(axis=0), b.sum(axis=0)
    sizes = a.shape[0], b.shape[0]
    within = [max(total @ total - n, 1e-9) / (n * (n - 1)) for total, n in zip(sums, sizes, strict=True)]
    return float(sums[0] @ sums[1] / np.prod(sizes) / np.sqrt(np.prod(within)))


def _join_pieces(counts: sparse.csr_array, clusters: Ints) -> Ints:
    """Join any two clusters whose words are likelier together, as a fresh fit may cut one new topic into several."""
    for a, b in combinations(np.unique(clusters), 2):
        rows = np.flatnonzero((clusters == a) | (clusters == b))
        if len(set(clusters[rows[np.diff(counts.indptr)[rows] > 0]])) == 2:  # Both still exist, and have words.
            pair = counts[rows]
            if evidence(pair, np.zeros_like(rows)) > evidence(pair, (clusters[rows] == a).astype(int)):
                clusters = np.where(clusters == b, a, clusters)
    return clusters


def inherit_ids(comparison: Comparison) -> Ints:
    """The previous id of each cluster that continues a previous one, and -1 for the others."""
    return _match_rows(np.where(comparison.is_new[:, None], 0, comparison.shared))


def _match_rows(shared: Ints) -> Ints:
    """Match a contingency table's rows one to one with its columns, and return each row's column, or -1.

    A match counts only if the two share more than half of the smaller one's texts.
    """
    from scipy.optimize import linear_sum_assignment

    ids = np.full(len(shared), -1, np.int32)
    for cluster, old in zip(*linear_sum_assignment(shared, maximize=True), strict=True):
        if shared[cluster, old] > min(shared[cluster].sum(), shared[:, old].sum()) / 2:
            ids[cluster] = old
    return ids


def _contingency(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Ints:
    """The contingency table of two partitions, leaving out texts that have -1 in either."""
    table, both = np.zeros(shape, np.int32), (rows >= 0) & (columns >= 0)
    np.add.at(table, (rows[both], columns[both]), 1)
    return table
