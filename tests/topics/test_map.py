import numpy as np
import pytest
from scipy import sparse
from scipy.spatial import KDTree

from shoal.topics.map import map_texts


@pytest.mark.parametrize("own_vectors", [True, False])
def test_neighbours_on_the_map_share_a_topic_and_the_map_repeats(own_vectors):
    topics = np.arange(150) % 5
    counts = np.eye(5)[topics].repeat(8, axis=1) * (np.random.default_rng(0).random((150, 40)) + 0.2)
    inputs = (counts, sparse.csr_array(np.ones((150, 1)))) if own_vectors else (None, sparse.csr_array(counts))
    points = map_texts(*inputs)
    assert (topics[KDTree(points).query(points, [2])[1][:, 0]] == topics).all()
    assert (map_texts(*inputs) == points).all()


@pytest.mark.parametrize("count", [0, 1, 2, 3, 20])
@pytest.mark.parametrize("value", [None, 0.0, 1.0])
def test_few_or_identical_texts_each_get_their_own_point(count, value):
    vectors = None if value is None else np.full((count, 1), value)
    points = map_texts(vectors, sparse.csr_array(np.ones((count, 1))))
    assert np.isfinite(points).all()
    assert np.unique(points, axis=0).shape == (count, 2)
