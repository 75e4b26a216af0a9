"""Carry clusters from one fit to the next: which go on, which are new, and what ids they get."""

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
SIGNIFICANCE = 0.01
UNRELATED, SAME_TOPIC = 0.2, 0.7  # likenesses
K_DRIFT = 1.25
MAX_RENEWED = 0.05  # of the texts, in one refresh
CLOSE_ENOUGH = 0.85  # NMI with a fresh fit
WITHERED = 0.5  # of the mean size
SPLIT = 0.6  # of a fresh cluster, in one old one
MIN_OTHERS, OTHERS_A_CLUSTER, OTHERS_A_TEXT = 10_000, 60, 4


@dataclass(frozen=True)
class Previous:
    """What the last fit knew. Its texts are in today's vocabulary."""

    features: Features  # its texts
    clusters: Ints  # the ids that it gave them
    today: Ints  # the ids that its model gives today's texts
    next_id: int  # No id below this may be given out again.
    k: int | None  # the number of clusters that it was asked for, or None if it is not to be started from
    counted: int | None = None  # what `-k auto` found when that k was settled
    is_new: Bools | None = None  # of today's texts

    def distinct(self, today_rows: Ints) -> "Previous":
        rows = self.features.distinct()[0]
        earlier = self.features.take(rows)
        is_new = None if self.is_new is None else self.is_new[today_rows]
        return replace(
            self, features=earlier, clusters=self.clusters[rows], today=self.today[today_rows], is_new=is_new
        )

    def rows_to_search(self) -> Ints | None:
        """Where few texts are new, new topics are looked for among those and a sample of the others. None is all."""
        if self.is_new is None or self.k is None:
            return None
        others = max(MIN_OTHERS, OTHERS_A_CLUSTER * self.k, OTHERS_A_TEXT * int(self.is_new.sum()))
        if 2 * (others + self.is_new.sum()) > len(self.is_new):
            return None
        drawn = np.random.default_rng(0).permutation(np.flatnonzero(~self.is_new))[:others]
        return np.union1d(drawn, np.flatnonzero(self.is_new))

    @property
    def gone(self) -> int:
        """How many of its texts are not among today's."""
        return 0 if self.is_new is None else max(0, len(self.features) - int((~self.is_new).sum()))

    def is_a_good_start(self, k: int) -> bool:
        """Not if k has drifted, the corpus has more than doubled, or the model knows too few of today's texts."""
        is_similar = self.k is not None and 1 / K_DRIFT <= k / self.k <= K_DRIFT
        return is_similar and len(self.today) <= 2 * len(self.features) and bool(np.mean(self.today >= 0) > 0.5)


@dataclass(frozen=True)
class Comparison:
    """A new model's clusters against the previous ids."""

    clusters: Ints  # of today's texts
    shared: Ints  # (clusters, ids): texts that are in both
    is_new: Bools  # (clusters,)
    is_growing: Bools  # (clusters,): its share of the texts has risen by a tenth


def compare(model: Model, features: Features, previous: Previous) -> Comparison:
    today, earlier = model.assign(features)[0], model.assign(previous.features)[0]
    shape = model.k, previous.next_id
    # A model must put a topic that it never saw somewhere. Only overlap that both sets of texts show is real.
    shared = np.minimum(_table(today, previous.today, shape), _table(earlier, previous.clusters, shape))

    sizes, earlier_sizes = (np.bincount(found[found >= 0], minlength=model.k) for found in (today, earlier))
    expected = sizes * len(previous.features) / len(features)
    was_absent = (earlier_sizes < expected / 2) & (pdtr(earlier_sizes, expected) < SIGNIFICANCE / model.k)
    # A small cluster that has grown fast is not new.
    old_sizes = np.bincount(previous.clusters[previous.clusters >= 0], minlength=previous.next_id)
    goes_on = ((shared >= MIN_TOPIC_TEXTS) & (shared > old_sizes / 2) & (shared > earlier_sizes[:, None] / 2)).any(
        axis=1
    )
    return Comparison(
        today, shared, was_absent & (sizes >= MIN_TOPIC_TEXTS) & ~goes_on, expected >= 1.1 * earlier_sizes
    )


def starting_clusters(fresh: Comparison, features: Features, previous: Previous) -> Ints:
    """The previous model's clusters, plus a fresh fit's new topics, numbered from 0. -1 is undecided."""
    vectors = tfidf(features.tokens.counts, inverse_frequencies(features.tokens.counts))
    ids, is_new = previous.today.copy(), fresh.is_new.copy()
    # A spare cluster is cut to suit today's texts, so a mere piece of an old topic can seem to have been absent.
    for cluster in np.flatnonzero(is_new):
        is_new[cluster] = not _word_likeness(vectors, *_lodging(fresh.clusters == cluster, ids)) > SAME_TOPIC
    new = np.flatnonzero(is_new[fresh.clusters])
    ids[new] = previous.next_id + _join_pieces(features.tokens.counts[new], fresh.clusters[new])
    for cluster in np.flatnonzero(fresh.is_growing & ~fresh.is_new):
        if len(rows := _outgrown(fresh.clusters == cluster, ids, vectors)):
            ids[rows] = previous.next_id + cluster
    if previous.gone:
        ids = _renewed(_from_zero(ids), fresh.clusters, min(previous.gone, MAX_RENEWED * len(ids)))
    return _from_zero(ids)


def _from_zero(ids: Ints) -> Ints:
    return np.where(ids >= 0, np.searchsorted(np.unique(ids[ids >= 0]), ids), -1)


def _renewed(ids: Ints, fresh: Ints, allowance: float) -> Ints:
    """Move about `allowance` texts to where a fresh fit has them. A cluster that splits replaces a withered one.

    Without this, the clusters of a rolling window keep the shape of texts that left long ago.
    """
    shared = _table(fresh, ids, (fresh.max() + 1, ids.max() + 1))
    if _agreement(shared) >= CLOSE_ENOUGH:
        return ids
    goals, sizes, fresh_sizes = _partners(shared), shared.sum(axis=0), shared.sum(axis=1)
    smallest = np.argsort(sizes, kind="stable")
    withered = smallest[(sizes[smallest] < WITHERED * sizes.mean()) & ~np.isin(smallest, goals)]
    is_matched = goals >= 0
    # A cluster that is gathered from many would be announced as a new topic.
    is_split = ~is_matched & (shared.max(axis=1) >= SPLIT * fresh_sizes)
    strays = fresh_sizes - np.where(is_matched, shared[np.arange(len(goals)), goals], 0)
    gains = np.array([_gain(row, sizes, goal) for row, goal in zip(shared, goals, strict=True)])

    best = np.argsort(-gains / np.maximum(strays, 1), kind="stable")
    best = best[((is_matched | is_split) & (gains > 0))[best]]
    best = best[is_matched[best] | (np.cumsum(is_split[best]) <= len(withered))]
    # A move that overshoots is made by chance, in proportion, or a night's allowance would never buy a whole cluster.
    chance = np.random.default_rng(int(ids.sum()) + len(ids)).random()
    best = best[np.cumsum(strays[best]) - chance * strays[best] <= allowance]

    ids = np.where(np.isin(fresh, best), np.where(is_matched[fresh], goals[fresh], len(sizes) + fresh), ids)
    return np.where(np.isin(ids, withered[: is_split[best].sum()]), -1, ids)


def _agreement(shared: Ints) -> float:
    """NMI, from a table of counts."""
    joint = shared / shared.sum()
    apart = entr(joint.sum(axis=0)).sum() + entr(joint.sum(axis=1)).sum()
    return float(2 * (1 - entr(joint).sum() / apart)) if apart > 0 else 1.0


def _gain(row: Ints, sizes: Ints, goal: int) -> float:
    """The fall in variation of information (Meilă 2007), times the texts, if a fresh cluster's all go to `goal`.

    A `goal` of -1 is a new cluster.
    """
    after = np.append(sizes - row, 0)
    after[goal] += row.sum()
    return float(2 * (entr(row).sum() - entr(row.sum())) - entr(sizes).sum() + entr(after).sum())


def _outgrown(in_fresh: Bools, ids: Ints, vectors: sparse.csr_array) -> Ints:
    """The texts of a fresh cluster that lodge in an old one, and have next to nothing in common with the rest of it.

    A topic that arrives a few texts at a time is never new against the last fit, so this is how it is found.
    """
    lodgers, others = _lodging(in_fresh, ids)
    is_candidate = max(2 * MIN_TOPIC_TEXTS, in_fresh.sum() / 2) <= len(lodgers) <= len(others)
    return lodgers if is_candidate and _word_likeness(vectors, lodgers, others) < UNRELATED else lodgers[:0]


def _lodging(in_fresh: Bools, ids: Ints) -> tuple[Ints, Ints]:
    """Of the old cluster that holds most of a fresh one, the texts that are in the fresh one, and the others."""
    in_host = ids == np.bincount(ids[in_fresh & (ids >= 0)], minlength=1).argmax()
    return np.flatnonzero(in_fresh & in_host), np.flatnonzero(~in_fresh & in_host)


def _word_likeness(vectors: sparse.csr_array, these: Ints, those: Ints) -> float:
    """NaN, which is neither high nor low, if either group has too few texts with words."""
    a, b = (vectors[rows[np.diff(vectors.indptr)[rows] > 0]] for rows in (these, those))
    return likeness(a, b) if min(a.shape[0], b.shape[0]) >= MIN_TOPIC_TEXTS else np.nan


def likeness(a: sparse.csr_array, b: sparse.csr_array) -> float:
    """The mean cosine between two groups of unit rows, over the geometric mean of that within each."""
    sums = a.sum(axis=0), b.sum(axis=0)
    sizes = a.shape[0], b.shape[0]
    within = [max(total @ total - n, 1e-9) / (n * (n - 1)) for total, n in zip(sums, sizes, strict=True)]
    return float(sums[0] @ sums[1] / np.prod(sizes) / np.sqrt(np.prod(within)))


def _join_pieces(counts: sparse.csr_array, clusters: Ints) -> Ints:
    """A fresh fit may cut one new topic into several clusters. Join any two whose words are likelier together."""
    for a, b in combinations(np.unique(clusters), 2):
        rows = np.flatnonzero((clusters == a) | (clusters == b))
        if len(set(clusters[rows[np.diff(counts.indptr)[rows] > 0]])) == 2:  # Both are left, and both have words.
            pair = counts[rows]
            if evidence(pair, np.zeros_like(rows)) > evidence(pair, (clusters[rows] == a).astype(int)):
                clusters = np.where(clusters == b, a, clusters)
    return clusters


def inherit_ids(comparison: Comparison) -> Ints:
    """The previous id of each cluster that goes on, and -1 for the others."""
    return _partners(np.where(comparison.is_new[:, None], 0, comparison.shared))


def _partners(shared: Ints) -> Ints:
    """For each row, one to one, the column with which it shares most of the smaller of the two; -1 if none."""
    from scipy.optimize import linear_sum_assignment

    ids = np.full(len(shared), -1, np.int32)
    for cluster, old in zip(*linear_sum_assignment(shared, maximize=True), strict=True):
        if shared[cluster, old] > min(shared[cluster].sum(), shared[:, old].sum()) / 2:
            ids[cluster] = old
    return ids


def _table(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Ints:
    table, both = np.zeros(shape, np.int32), (rows >= 0) & (columns >= 0)
    np.add.at(table, (rows[both], columns[both]), 1)
    return table
