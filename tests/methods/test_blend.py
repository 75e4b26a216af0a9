"""Blend, its graph, and the count of clusters that serves every method."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cosine
from sklearn.metrics import silhouette_score

from planted import TOPICS, planted
from shoal import Clusterer
from shoal.evaluation.scores import accuracy
from shoal.methods.blend.evidence import Texts, Words
from shoal.methods.blend.method import BLEND, consensus
from shoal.methods.centres import BETA
from shoal.methods.contract import Features
from shoal.methods.fitting import fit_corpus
from shoal.methods.graph.levels import count_clusters, silhouette
from shoal.methods.graph.neighbours import build_graph, sample_graph_rows
from shoal.methods.graph.pieces import count_pieces, cut_into_pieces, merges
from shoal.methods.graph.products import Products, largest
from shoal.methods.stable_ids import Previous
from shoal.text.tokens import Tokens
from shoal.vectors.geometry import quantise, unit

quick = settings(max_examples=25, deadline=None, derandomize=True)


def blobs(sizes, noise=0.6, seed=0):
    """Texts whose vectors and words both show their cluster."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(range(len(sizes)), sizes))
    vectors = rng.normal(size=(len(sizes), 32))[labels] + noise * rng.normal(size=(len(labels), 32))
    words = np.column_stack([10 * labels + rng.integers(10, size=len(labels)), rng.integers(200, size=len(labels))])
    return Features(Tokens.from_lists(words.tolist(), max(400, 10 * len(sizes))), vectors=quantise(vectors)), labels


def fit(features, k, **changes):
    return fit_corpus(BLEND, BLEND.settings(**changes), features, k, [0])[0]


def test_a_large_cluster_stays_whole_beside_small_ones():
    features, labels = blobs([500, 200, *[15] * 8])
    assert accuracy(labels, fit(features, 10).clusters) > 0.98
    assert accuracy(labels, fit(features, 10, sizes="even").clusters) < 0.9


def test_too_large_a_k_takes_small_groups_from_the_fringes_and_leaves_clear_topics_whole():
    features, labels = blobs([400] * 4)
    found = fit(features, 16).clusters
    assert len(set(found)) == 16
    assert accuracy(labels, found) > 0.8
    assert accuracy(labels, fit(features, 16, sizes="even").clusters) < 0.5


def test_auto_finds_more_than_twice_the_root_of_the_texts():
    assert count_clusters(blobs([12] * 100, noise=0.3)[0]) > 90


def test_counting_and_fitting_compare_the_texts_once(monkeypatch):
    calls, real = [], Products.neighbours
    monkeypatch.setattr(Products, "neighbours", lambda *given: calls.append(1) or real(*given))
    fit(blobs([80] * 3)[0], "auto", device="cpu")
    assert len(calls) == 1


@pytest.mark.parametrize(("counted", "expected"), [(None, 3), (12, 3), (3, 12)])
def test_auto_keeps_the_last_k_unless_its_own_count_has_doubled(counted, expected):
    features, _ = blobs([40] * 12)
    before = fit(features, 3).clusters
    previous = Previous(features, before, before, 3, 3, counted)
    (found,) = fit_corpus(BLEND, BLEND.settings(), features, "auto", [0], previous=previous)
    assert (len(set(found.clusters)), found.counted) == (expected, 12)
    assert np.array_equal(found.clusters, before) == (expected == 3)


def slide(features, clusters, rows, step, k):
    """The clusters of `rows + step`, after a refresh from those of `rows`."""
    today = np.concatenate([clusters[step:], np.full(step, -1)])
    previous = Previous(features.take(rows), clusters, today, clusters.max() + 1, k, None, today < 0)
    return fit_corpus(BLEND, BLEND.settings(), features.take(rows + step), k, [0], previous=previous)[0].clusters


@pytest.mark.parametrize("step", [0, 30])
def test_clusters_that_no_longer_suit_their_texts_are_renewed_bit_by_bit_but_only_as_texts_leave(step):
    features, labels = blobs([120] * 12)
    rows = np.arange(720)
    clusters = (labels[rows] // 2).astype(np.int32)  # Each has two topics, and six more have all but died out.
    clusters[-6:] = range(6, 12)
    kept = []
    for _ in range(12 if step else 3):
        before, clusters, rows = clusters, slide(features, clusters, rows, step, 12), rows + step
        kept.append(np.mean(before[step:] == clusters[: len(rows) - step]))
    assert min(kept[1:]) > 0.8  # The first refresh also puts right the six texts above.
    assert (accuracy(labels[rows], clusters) > 0.8) == bool(step)


def test_clusters_that_suit_their_texts_stay_as_texts_leave():
    features, labels = blobs([80] * 12)
    rows = np.arange(600)
    assert np.array_equal(slide(features, labels[rows].astype(np.int32), rows, 30, 12), labels[rows + 30])


def test_texts_beyond_the_sample_are_assigned():
    features, labels = blobs([300] * 4)
    assert accuracy(labels, fit(features, 4, sample=100).clusters) > 0.98


def test_the_confident_half_is_the_more_accurate():
    features, labels = blobs([150] * 6, noise=2.6)
    found = fit(features, 6, word_weight=0)
    unsure, sure = np.array_split(np.argsort(found.confidence), 2)
    assert accuracy(labels[sure], found.clusters[sure]) > accuracy(labels[unsure], found.clusters[unsure]) + 0.1


def test_a_text_without_a_vector_goes_by_its_words():
    features, labels = blobs([60] * 3)
    found = fit(features, 3)
    words_only = Features(Tokens.from_lists([[0, 1], [10, 11], [20, 21]], 400), vectors=np.zeros((3, 32), np.int8))
    assert found.clustering.assign(words_only)[0].tolist() == [found.clusters[labels == each][0] for each in range(3)]


@quick
@given(st.integers(1, 60), st.floats(0, 1), st.sampled_from([0.05, 0.6]), st.integers(0, 99))
def test_exactly_k_clusters_come_back(texts, share, noise, seed):
    features, _ = blobs([texts, 1 + texts // 4], noise, seed)
    k = max(1, round(share * len(features.distinct()[0])))
    assert len(set(fit(features, k, drafts=2, rounds=2).clusters)) == k


@pytest.mark.parametrize("sizes", [[80] * 3, [40] * 12, [300, 100, 30, 30, 30]])
def test_auto_counts_clusters_that_stand_apart(sizes):
    assert count_clusters(blobs(sizes)[0]) == len(sizes)


@pytest.mark.parametrize("method", ["blend", "kmeans_tfidf"])
def test_auto_serves_methods_with_and_without_vectors(method):
    texts, labels = planted(topics=list(TOPICS))
    found = Clusterer(method=method).fit_predict(texts)
    assert accuracy(np.unique(labels, return_inverse=True)[1], found) == 1


def test_a_flood_of_one_template_gets_three_places_in_the_sample():
    features, _ = blobs([2000], noise=0.3)
    flooded = Features(Tokens.from_lists([[0]] * 1990 + [[i] for i in range(1, 11)], 11), vectors=features.vectors)
    assert np.sum(sample_graph_rows(flooded, 5, 100) < 1990) == 3
    assert len(sample_graph_rows(flooded, 50, 100)) == 50


def test_texts_with_the_same_words_are_told_apart_by_their_vectors():
    features, labels = blobs([50] * 8)
    found = fit(Features(Tokens.from_lists([[0]] * 400, 1), vectors=features.vectors), "auto")
    assert accuracy(labels, found.clusters) == 1


def test_equal_vectors_do_not_make_every_text_a_piece():
    graph = build_graph(blobs([300] * 2, noise=0)[0], np.arange(600))
    assert 40 <= len(set(cut_into_pieces(graph, 40, np.random.default_rng(0)))) <= count_pieces(600, 40)


@pytest.mark.parametrize(("k", "neighbours"), [(None, 4), (100, 4), (10, 10), (2, 50)])
def test_a_small_corpus_of_broad_topics_gets_more_neighbours(k, neighbours):
    features, _ = blobs([200] * 2)
    graph = build_graph(features, np.arange(400), k=k)
    assert graph.links.sum() == 2 * 400 * neighbours


@pytest.mark.parametrize("k", [4, 5, 6])
def test_texts_that_score_alike_cost_no_other_text_its_cluster(k):
    tokens = Tokens.from_lists([[0, 1], [1, 0], [2, 3], [3, 2], [4], [5]], 6)
    assert len(set(fit(Features(tokens, vectors=quantise(np.eye(4)[[0, 0, 1, 1, 2, 3]])), k).clusters)) == 4


@quick
@given(st.integers(5, 1500), st.integers(1, 5), st.integers(0, 99))
def test_largest_agrees_with_a_sort(length, count, seed):
    values = np.random.default_rng(seed).normal(size=(7, length))
    assert np.array_equal(np.sort(largest(values, count)), np.sort(np.argsort(values)[:, -count:]))


@quick
@given(st.sampled_from([0, 0.1, 1]), st.integers(0, 99))
def test_each_merge_joins_the_cheapest_pair(exponent, seed):
    rng = np.random.default_rng(seed)
    sums, sizes = rng.normal(size=(9, 3)), rng.integers(1, 50, 9)
    levels = list(merges(sums @ sums.T, sizes, exponent))

    def cost(a, b):
        harmonic = 1 / (1 / sizes[a].sum() + 1 / sizes[b].sum())
        return cosine(sums[a].sum(axis=0), sums[b].sum(axis=0)) * harmonic**exponent

    assert [len(set(groups)) for groups in levels] == list(range(9, 0, -1))
    for before, after in pairwise(levels):
        pairs = [(before == a, before == b) for a in set(before) for b in set(before) if a < b]
        a, b = min(pairs, key=lambda pair: cost(*pair))
        assert len(set(after[a | b])) == 1


def test_the_silhouette_is_scikit_learns():
    vectors, clusters = unit(np.random.default_rng(0).normal(size=(40, 5))), np.array([*np.arange(39) % 4, 4])
    expected = silhouette_score(vectors, clusters, metric="cosine")
    sums = vectors @ vectors.T @ np.eye(5)[clusters]
    assert silhouette(sums, np.bincount(clusters), clusters, np.ones(40)) == pytest.approx(expected)


def test_drafts_that_each_err_elsewhere_agree_on_the_truth():
    truth = np.repeat(range(3), 10)
    drafts = [(np.where(np.arange(30) % 5 == shift, truth + 1, truth) + shift) % 3 for shift in range(5)]
    assert accuracy(truth, consensus(drafts)) == 1


def test_a_text_gets_no_credit_for_its_own_words():
    present = sparse.csr_array(np.array([[1, 1, 0], [1, 0, 0], [0, 0, 1]], np.float32))
    words = Words(Texts(np.zeros((3, 2)), present, np.ones(3, np.float32)), np.array([0, 0, 1]))
    # Without the first text, its cluster holds one word: word 0, once.
    expected = words.telling[:2] @ np.log(np.array([1 + BETA, BETA]) / (1 + 3 * BETA))
    assert words.held_out()[0, 0] == pytest.approx(expected, rel=1e-4)
