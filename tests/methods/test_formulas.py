import numpy as np
import pytest
from sklearn.cluster import KMeans

from shoal.methods.baselines.gsdmm import GsdmmModel, cluster_weights
from shoal.methods.baselines.kmeans import kmeans_plus_plus, lloyd
from shoal.methods.centres import evidence
from shoal.methods.contract import Features
from shoal.text.tfidf import tfidf
from shoal.text.tokens import Tokens


def test_gsdmm_weighs_a_text_with_a_repeated_word_as_worked_by_hand():
    sizes, words = np.array([3.0, 2.0]), np.array([[2.0, 1.0], [1.0, 4.0]])
    expected = [3 * (2 * 3 * 1) / (3 * 4 * 5), 2 * (1 * 2 * 4) / (5 * 6 * 7)]  # for the text 0 0 1
    odds = np.empty(2)
    cluster_weights(np.array([0, 1]), np.array([2.0, 1.0]), sizes, words, words.sum(axis=0), odds)
    assert odds == pytest.approx(expected)
    scores = GsdmmModel(sizes, words).scores(Features(Tokens.from_lists([[0, 1, 0]], 2)))
    assert scores[0] == pytest.approx(np.log(expected) / 3)


def test_gsdmm_tells_clusters_apart_for_a_very_long_text():
    words, odds = np.ones((5000, 2)), np.empty(2)
    words[:2000, 1] = 1.001
    cluster_weights(np.arange(2000), np.ones(2000), np.ones(2), words, words.sum(axis=0), odds)
    assert odds[1] > odds[0] > 0


def test_evidence_is_the_chance_of_drawing_the_words_one_by_one():
    counts = Tokens.from_lists([[0, 0], [1], [1]], 2).counts
    together, alone = (0.05 / 0.1) * (1.05 / 1.1) * (0.05 / 2.1), 0.05 / 0.1
    assert evidence(counts, np.array([0, 0, 1])) == pytest.approx(np.log(together * alone) / 3)


def test_sparse_kmeans_ends_where_scikit_learns_does():
    rng = np.random.default_rng(0)
    counts = Tokens.from_lists(rng.integers(30, size=(200, 12)), 30).counts
    vectors, weights = tfidf(counts, rng.uniform(1, 3, 30).astype("f4")), rng.uniform(1, 3, 200).astype("f4")
    start = kmeans_plus_plus(vectors, weights, 6, rng)
    theirs = KMeans(6, init=start.T, n_init=1, tol=0).fit(vectors, sample_weight=weights)
    inertia, centres = lloyd(vectors, weights, start)
    assert inertia == pytest.approx(theirs.inertia_, rel=1e-4)
    assert pytest.approx(theirs.cluster_centers_, abs=1e-4) == centres.T
