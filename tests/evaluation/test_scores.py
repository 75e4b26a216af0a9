import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from shoal.errors import ShoalError
from shoal.evaluation.scores import accuracy, score

pairings = st.lists(st.tuples(st.integers(0, 4), st.integers(-1, 5)), min_size=1, max_size=30)


def test_accuracy_ignores_how_clusters_are_numbered():
    assert accuracy(labels=[0, 0, 1, 1, 2], clusters=[7, 7, 3, 3, 3]) == pytest.approx(4 / 5)


def test_accuracy_finds_the_best_match_where_a_greedy_one_fails():
    assert accuracy(labels=[0, 0, 0, 0, 0, 1, 1], clusters=[0, 0, 0, 1, 1, 0, 0]) == pytest.approx(4 / 7)


def test_unclustered_texts_are_a_group_that_matches_no_label():
    assert score([0, 0, 1, 1], [5, 5, -1, -1]) == pytest.approx({"nmi": 1, "ari": 1, "acc": 0.5})
    assert score([0, 0, 1, 1], [-1, -1, -1, -1]) == {"nmi": 0, "ari": 0, "acc": 0}


def test_texts_without_a_label_are_left_out():
    assert score([0, -1, 1, -1, 1], [0, 0, 1, 2, 1]) == pytest.approx({"nmi": 1, "ari": 1, "acc": 1})


def test_nothing_to_score_is_an_error():
    with pytest.raises(ShoalError, match="No text has a label"):
        score([-1, -1], [0, 1])


def test_unequal_lengths_are_an_error_with_both_sizes():
    with pytest.raises(ShoalError, match="2 labels but 3 assignments"):
        score([0, 1], [0, 1, 2])


@given(pairings)
def test_scores_agree_with_scikit_learn(pairs):
    labels, clusters = np.array(pairs).T
    scores = score(labels, clusters)
    nmi = normalized_mutual_info_score(labels, clusters, average_method="geometric")
    assert scores["nmi"] == pytest.approx(nmi, abs=1e-9)
    assert scores["ari"] == pytest.approx(adjusted_rand_score(labels, clusters), abs=1e-9)


@given(pairings, st.permutations([0, 3, 4, 90, 1000, 10**12]))
def test_renumbering_changes_no_score(pairs, ids):
    labels, clusters = np.array(pairs).T
    new = np.array([*ids, -1])
    assert score(new[labels], new[clusters]) == pytest.approx(score(labels, clusters), abs=1e-9)
