from math import log

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shoal.errors import ShoalError
from shoal.evaluation.cbdm import CBDM
from shoal.text.tokens import Tokens

CAT, DOG, FISH, BIRD, UNUSED = range(5)
PETS = [[CAT, CAT], [DOG, DOG], [FISH, BIRD], [CAT, FISH, FISH, BIRD]]


def build(texts, clusters, seed=0):
    return CBDM(Tokens.from_lists(texts, n_words=8).counts, np.array(clusters, int), seed)


def by_the_formula(texts, clusters, query, mu, beta):
    collection = [word for text in texts for word in text]
    scores = {}
    for row, (text, cluster) in enumerate(zip(texts, clusters, strict=True)):
        peers = [w for other, c in zip(texts, clusters, strict=True) if c == cluster for w in other]
        peers = collection if cluster == -1 else peers
        weight = len(text) / (len(text) + mu)
        for word in query:
            if text and word in collection:
                own, near, far = (words.count(word) / len(words) for words in (text, peers, collection))
                p = weight * own + (1 - weight) * (beta * near + (1 - beta) * far)
                scores[row] = scores.get(row, 0) + log(p)
    return scores


def test_worked_example():
    # "cat" is 3/10 of the collection, 1/2 of the first cluster and 1/6 of the second.
    # With beta 1/2 the backgrounds are 2/5 and 7/30. With mu 2, lambda is 1/2, and 2/3 for the last text.
    rows, scores = build(PETS, [4, 4, 9, 9]).search([CAT], top=4, mu=2, beta=0.5)
    assert rows.tolist() == [0, 3, 1, 2]
    assert np.exp(scores) == pytest.approx([1 / 2 + 1 / 5, 1 / 6 + 7 / 90, 1 / 5, 7 / 60])


def test_unclustered_texts_are_smoothed_by_the_collection():
    rows, scores = build(PETS, [-1, -1, 9, 9]).search([CAT], top=4, mu=2, beta=0.5)
    assert np.exp(scores[rows == 1]) == pytest.approx([1 / 2 * 3 / 10])


def test_words_outside_the_collection_are_ignored():
    model = build(PETS, [4, 4, 9, 9])
    np.testing.assert_equal(model.search([UNUSED, CAT, 99, -1], 4, 2, 0.5), model.search([CAT], 4, 2, 0.5))
    assert model.search([UNUSED], 4, 2, 0.5)[0].tolist() == []


def test_empty_texts_are_never_found():
    assert build([[], [DOG], [CAT], []], [0, 1, 1, -1]).search([CAT], 4, 10, 0.5)[0].tolist() == [2, 1]
    assert build([[], []], [-1, -1]).search([CAT], 4, 10, 0.5)[0].tolist() == []


@pytest.mark.parametrize("word", [CAT, DOG], ids=["with the word", "without it"])
def test_file_order_does_not_decide_ties(word):
    rows, _ = build([[word]] * 1000 + [[CAT, FISH]], [0] * 1001).search([CAT], 200, 10, 0.5)
    assert 0.4 < np.mean(rows < 500) < 0.6


def test_the_seed_decides_ties():
    first, again, other = (
        build([[CAT]] * 50, [0] * 50, seed).search([CAT], 9, 10, 0.5)[0].tolist() for seed in (1, 1, 2)
    )
    assert first == again != other


@pytest.mark.parametrize(
    ("top", "mu", "beta", "cause"),
    [(0, 10, 0.5, "at least 1"), (5, 0, 0.5, "mu must"), (5, 10, 1, "beta must")],
)
def test_impossible_parameters_are_refused(top, mu, beta, cause):
    with pytest.raises(ShoalError, match=cause):
        build(PETS, [0, 0, 1, 1]).search([CAT], top, mu, beta)


@settings(max_examples=150)
@given(
    corpus=st.lists(
        st.tuples(st.lists(st.integers(0, 6), max_size=6), st.sampled_from([-1, 0, 3, 70])),
        min_size=6,
        max_size=25,
    ),
    query=st.lists(st.integers(0, 7), min_size=1, max_size=4),
    top=st.integers(1, 8),
    grid=st.lists(st.tuples(st.floats(0.1, 1000), st.floats(0, 0.99)), min_size=1, max_size=3),
)
def test_search_equals_a_loop_over_the_formula(corpus, query, top, grid):
    texts, clusters = zip(*corpus, strict=True)
    found = build(texts, clusters).search_grid(query, top, grid)
    for (mu, beta), rows, scores in zip(grid, *found, strict=True):
        expected = by_the_formula(texts, clusters, query, mu, beta)
        assert len(set(rows)) == len(rows)
        assert scores == pytest.approx([expected[row] for row in rows], abs=1e-9)
        assert scores == pytest.approx(sorted(expected.values(), reverse=True)[:top], abs=1e-9)
