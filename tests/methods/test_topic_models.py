import numpy as np
import pytest

from shoal import ShoalError
from shoal.methods.baselines import btm, lda
from shoal.methods.contract import Features, Problem
from shoal.text.tokens import Tokens

ALPHA, BETA = np.float32(0.5), np.float32(0.25)
BOTH = pytest.mark.parametrize("method", [lda.LDA, btm.BTM], ids=["lda", "btm"])


def features(texts, n_words):
    return Features(Tokens.from_lists(texts, n_words))


@pytest.mark.parametrize(("nudge", "topic"), [(-1e-4, 0), (1e-4, 1)])
def test_lda_resamples_a_token_as_worked_by_hand(nudge, topic):
    # The text 0 1 has weight 2 and topics 0 1. Without its first token, the counts are [[3, 1], [0, 4]].
    stay, move = (0 + 0.5) * (3 + 0.25) / (3 + 0.5), (1 + 0.5) * (1 + 0.25) / (5 + 0.5)
    topics, words, totals = np.array([0, 1]), np.float32([[5, 1], [0, 4]]), np.array([5.0, 5.0])
    draws = np.array([stay / (stay + move) + nudge, 0])
    lda.sweep(np.array([0, 2]), np.int32([0, 1]), np.float32([2]), topics, words, totals, ALPHA, BETA, draws)
    assert topics.tolist() == [topic, 1]
    assert words.tolist() == [[5 - 2 * topic, 1 + 2 * topic], [0, 4]]
    assert np.array_equal(totals, words.sum(axis=0))


def test_lda_gives_a_new_text_the_mix_that_solves_its_fixed_point():
    # Word 0 is topic 0's alone. For the text 0 1, mix = (1 + 1 + r) / 4, where r = mix / (mix + 2 * (1 - mix)).
    model = lda.LdaModel(np.float32([1, 1]), np.float32([[0.5, 0], [0.5, 1]]))
    mix = (9 - np.sqrt(17)) / 8  # the root of 4 x^2 - 9 x + 4
    assert model.text_vectors(features([[0, 1]], 2))[0] == pytest.approx([mix, 1 - mix], rel=1e-5)


@pytest.mark.parametrize(("nudge", "topic"), [(-1e-4, 0), (1e-4, 1)])
def test_btm_resamples_a_biterm_as_worked_by_hand(nudge, topic):
    # The biterm has weight 2 and topic 0. Without it, the sizes are [2, 3] and the counts [[3, 1], [1, 5]].
    stay, move = 2.5 * 3.25 * 1.25 / (4.5 * 5.5), 3.5 * 1.25 * 5.25 / (6.5 * 7.5)
    topics, sizes, words = np.array([0]), np.array([4.0, 3.0]), np.float32([[5, 1], [3, 5]])
    draws = np.array([stay / (stay + move) + nudge])
    btm.sweep(np.int32([[0, 1]]), np.float32([2]), topics, sizes, words, ALPHA, BETA, draws)
    assert topics.tolist() == [topic]
    assert sizes.tolist() == [4 - 2 * topic, 3 + 2 * topic]
    assert np.array_equal(words.sum(axis=0), 2 * sizes)


def test_btm_gives_a_text_the_mean_of_its_biterms_topics():
    model = btm.BtmModel(np.array([0.25, 0.75]), np.float32([[0.8, 0.4], [0.2, 0.6]]), np.array([15]))
    mixed, same = 0.04 / (0.04 + 0.18), 0.16 / (0.16 + 0.12)  # P(topic 0 | 0 1) and P(topic 0 | 0 0)
    found = model.text_vectors(features([[0, 1, 0], [0]], 2))
    assert found[:, 0] == pytest.approx([(2 * mixed + same) / 3, same])


def test_biterms_stay_within_their_text_and_window():
    offsets, pairs = btm.biterms(Tokens.from_lists([[0, 1, 2, 3], [], [4], [5, 6]], 7), window=3)
    assert offsets.tolist() == [0, 5, 5, 6, 7]
    assert pairs.tolist() == [[0, 1], [0, 2], [1, 2], [1, 3], [2, 3], [4, 4], [5, 6]]


@BOTH
def test_one_topic_is_the_weighted_share_of_each_word(method):
    problem = Problem(features([[0, 1], [1, 2]], 3), np.float32([3, 1]), 1)
    (fit,) = method.fit(problem, method.settings(beta=1, iterations=3), [0])
    assert fit.model.word_scores()[0] == pytest.approx(np.array([4, 5, 2]) / 11)


@BOTH
def test_very_long_and_one_word_texts_keep_the_clusters_they_start_in(method):
    texts = features([np.arange(20_000) % 5, 5 + np.arange(20_000) % 5, [0], [9]], 10)
    problem = Problem(texts, np.ones(4, np.float32), 2, start=np.array([1, 0, -1, -1]))
    (fit,) = method.fit(problem, method.settings(iterations=3), [0])
    assert fit.model.assign(texts)[0].tolist() == [1, 0, 1, 0]
    assert np.isfinite(fit.model.scores(texts)).all()


@BOTH
def test_a_table_too_large_for_memory_is_refused(method):
    with pytest.raises(ShoalError, match="GiB of memory"):
        method.fit(Problem(features([[0]], 10**14), np.ones(1, np.float32), 1), method.settings(), [0])
