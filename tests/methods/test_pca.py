from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.cluster import AgglomerativeClustering
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import adjusted_rand_score

from shoal import ShoalError
from shoal.methods.baselines.pca import HIECLU, KMEANS_PCA, hash_texts, principal_components, ward
from shoal.methods.contract import Features, Problem
from shoal.text.tokens import Tokens

RNG = np.random.default_rng(0)
FEATURES = Features(Tokens.from_lists(RNG.integers(30, size=(80, 8)), 30))
PROBLEM = Problem(FEATURES, RNG.uniform(1, 3, 80).astype("f4"), 4)


def reference_vectors(dimensions):
    rows = TfidfTransformer().fit_transform(FEATURES.tokens.counts.toarray().astype(float)).toarray()
    return PCA(dimensions, svd_solver="full").fit_transform(rows)


@pytest.mark.parametrize("dimensions", [5, 29, 30, 200])
def test_texts_lie_as_far_apart_as_in_scikit_learns_dense_pca(dimensions):
    *_, vectors = principal_components(FEATURES.tokens.counts, dimensions)
    assert pdist(vectors) == pytest.approx(pdist(reference_vectors(min(dimensions, 30))), abs=1e-4)


def test_scores_are_minus_the_squared_distances_to_the_weighted_means():
    model = KMEANS_PCA.fit(PROBLEM, KMEANS_PCA.settings(dimensions=5), [0])[0].model
    vectors, clusters = reference_vectors(5), model.assign(FEATURES)[0]
    means = [np.average(vectors[clusters == c], axis=0, weights=PROBLEM.weights[clusters == c]) for c in range(4)]
    expected = np.square(vectors).sum(axis=1, keepdims=True) - cdist(vectors, means, "sqeuclidean")
    assert model.scores(FEATURES) == pytest.approx(expected, abs=1e-4)


def test_kmeans_stays_in_a_start_that_it_had_settled_in():
    settings = KMEANS_PCA.settings(dimensions=5)
    start = KMEANS_PCA.fit(PROBLEM, settings, [0])[0].model.assign(FEATURES)[0]
    (again,) = KMEANS_PCA.fit(Problem(FEATURES, PROBLEM.weights, 4, start=start), settings, [1])
    assert np.array_equal(again.model.assign(FEATURES)[0], start)


@pytest.mark.parametrize("k", [1, 2, 7, 80])
def test_hieclu_finds_scikit_learns_clusters(k):
    (fit,) = HIECLU.fit(Problem(FEATURES, PROBLEM.weights, k), HIECLU.settings(dimensions=5), [0])
    theirs = AgglomerativeClustering(k).fit_predict(reference_vectors(5))
    assert adjusted_rand_score(theirs, fit.model.assign(FEATURES)[0]) == 1
    assert fit.model.k == k


def test_ward_gives_k_clusters_even_when_all_distances_tie():
    assert set(ward(np.eye(10, dtype=np.float32), 4)) == {0, 1, 2, 3}


def test_hieclu_knows_only_its_own_texts():
    model = HIECLU.fit(PROBLEM, HIECLU.settings(), [0])[0].model
    texts = Features(Tokens.from_lists([next(iter(FEATURES.tokens)), [], *([word] for word in range(30))], 30))
    clusters, confidence = model.assign(texts)
    assert clusters.tolist() == [model.assign(FEATURES)[0][0]] + [-1] * 31
    assert not confidence[1:].any()
    assert model.scores(texts).sum() == model.scores(texts)[0, clusters[0]] == 1
    assert model.assign(texts, allowed=np.arange(4) != clusters[0])[0][0] == -1


def test_a_texts_hash_never_changes():
    # printf '\1\0\0\0\2\0\0\0' | b2sum -l 64
    assert hash_texts(Tokens.from_lists([[1, 2]], 3)).tobytes().hex() == "2be61d6b44e007e6"


def test_hieclu_refuses_more_pairs_than_fit_in_memory(monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=50_000))
    with pytest.raises(ShoalError, match="80 distinct texts would need"):
        HIECLU.fit(PROBLEM, HIECLU.settings(), [0])
