"""STCC's codes and CNN."""

import numpy as np
import pytest
import torch

from shoal.methods.baselines.neural.layers import Cnn, arrays_of, masked_k_max
from shoal.methods.baselines.neural.stcc import (
    STCC,
    StccModel,
    StccSettings,
    binary_codes,
    convolve,
    k_max,
    leading_words,
)
from shoal.methods.contract import Features, Problem
from shoal.text.tokens import Tokens

WORDS = np.random.default_rng(0).normal(size=(40, 8)).astype(np.float32)


def problem_of(texts, word_vectors=WORDS, k=2):
    features = Features(Tokens.from_lists(texts, len(word_vectors)))
    return Problem(features, np.ones(len(texts), np.float32), k, word_vectors)


def test_a_bit_says_whether_the_average_is_above_its_median():
    # The averages are (0, 9), (1, 2), (8, 0) and, with words of equal IDF, (4, 4.5). The medians are 2.5 and 3.25.
    problem = problem_of([[0], [1], [2], [0, 2]], np.array([[0, 9], [1, 2], [8, 0]], np.float32))
    assert binary_codes(problem, StccSettings()).tolist() == [[0, 1], [0, 0], [1, 0], [1, 1]]


def test_the_first_lsa_bit_parts_texts_with_no_word_in_common():
    problem = problem_of([[0, 1], [0, 1, 1], [2, 3], [4]], k=1)
    bit = binary_codes(problem, StccSettings(reduction="lsa"))[:, 0]
    assert bit[0] == bit[1] != bit[2] == bit[3]


def test_the_convolution_is_wide():
    values, kernel = np.array([1.0, 2.0]).reshape(1, 2, 1), np.array([100.0, 10.0, 1.0]).reshape(1, 1, 3)
    assert convolve(values, kernel).ravel().tolist() == [1, 12, 120, 200]


def test_pooling_keeps_the_largest_values_in_their_order():
    assert k_max(np.array([3, 9, 1, 7, 3, 8]).reshape(1, 6, 1), 4).ravel().tolist() == [3, 9, 7, 8]


def test_pooling_ignores_padding_however_large():
    values = torch.tensor([[[-3, -1, -4, -2, 99]], [[-5, 99, 99, 99, 99]]], dtype=torch.float32)
    pooled = masked_k_max(values, lengths=torch.tensor([4, 1]), keep=torch.tensor([3, 3]))
    assert pooled[:, 0].tolist() == [[-3, -1, -2], [-5, 0, 0]]


@pytest.mark.parametrize("width", [1, 2, 3])
def test_a_padded_batch_gives_what_the_saved_model_gives_without_padding(width):
    rng, generator = np.random.default_rng(0), torch.Generator().manual_seed(0)
    features = problem_of([rng.permutation(40)[:length] for length in (1, 2, 5, 11, 12, 37)]).features
    cnn = Cnn(WORDS, (32, 16), width, 5, generator)
    for bias in cnn.biases:  # Padding that is not masked shows through the biases.
        torch.nn.init.normal_(bias, generator=generator)
    model = StccModel(arrays_of(cnn, "cnn") | {"k_max": np.array([5]), "max_words": np.array([100])})
    padded = cnn(*map(torch.as_tensor, leading_words(features.tokens, 100)))
    padded = torch.nn.functional.normalize(padded).detach().numpy()
    assert padded == pytest.approx(model.text_vectors(features), abs=1e-5)


def test_a_very_long_text_is_read_up_to_max_words():
    text = np.random.default_rng(0).integers(12, size=200_000).tolist()
    (fit,) = STCC.fit(problem_of([text, [0], [1, 2]]), StccSettings(steps=2), [0])
    whole, cut, shorter = fit.model.text_vectors(problem_of([text, text[:100], text[:20]]).features)
    assert np.array_equal(whole, cut)
    assert not np.allclose(whole, shorter)


def test_scores_are_the_same_alone_as_in_a_batch_with_many_clusters():
    rng = np.random.default_rng(0)
    problem = problem_of([rng.integers(40, size=rng.integers(1, 15)) for _ in range(150)], k=40)
    (fit,) = STCC.fit(problem, StccSettings(steps=2), [0])
    alone = [fit.model.scores(problem.features.take(np.array([row])))[0] for row in range(150)]
    assert np.array_equal(alone, fit.model.scores(problem.features))
