from math import log

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import normalize

from shoal.topics.quality import coherence, silhouette

# Four texts, and the words a, b, c, d, e, f.
COUNTS = sparse.csr_array([[2, 1, 0, 1, 1, 1], [1, 1, 0, 0, 1, 1], [1, 0, 0, 1, 1, 1], [0, 0, 1, 0, 1, 1]])


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ([[0, 1]], log(4 / 3) / log(2)),  # p(a) = 3/4, p(b) = p(a, b) = 1/2
        ([[0, 2]], -1),  # never together
        ([[1, 3]], 0),  # together as often as by chance
        ([[4, 5]], 1),  # both in every text
        ([[0, 1, 2], [1, 3], [2]], ((log(4 / 3) / log(2) - 1 - 1) / 3 + 0) / 2),
        ([[0], [1]], None),
    ],
)
def test_coherence_is_the_mean_npmi_of_keyword_pairs(keywords, expected):
    assert coherence(COUNTS, map(np.array, keywords)) == pytest.approx(expected)


def test_silhouette_agrees_with_scikit_learn_and_ignores_texts_without_a_cluster():
    random = np.random.default_rng(0)
    clusters = np.append(random.choice([-1, 0, 3, 7], 900), 9)
    vectors = normalize((random.random((901, 12)) < 0.3) + np.eye(12)[clusters])
    expected = silhouette_score(vectors[clusters >= 0], clusters[clusters >= 0], metric="cosine")
    assert silhouette(sparse.csr_array(vectors), clusters) == pytest.approx(expected)


@pytest.mark.parametrize("clusters", [[0, 0, 0], [0, 1, 2], [-1, -1, -1]])
def test_silhouette_is_undefined_without_two_clusters_and_a_pair(clusters):
    assert silhouette(sparse.csr_array(np.eye(3)), np.array(clusters)) is None
