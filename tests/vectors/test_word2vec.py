import numpy as np
import pytest
from gensim.models import Word2Vec

from shoal.text.tokens import Tokens
from shoal.vectors import word2vec
from shoal.vectors.geometry import unit
from shoal.vectors.settings import Word2VecSettings

SETTINGS = Word2VecSettings(dimensions=16)


def two_topics(n):
    """Words 0 to 199 are one topic's and 200 to 399 the other's. Each of the 40 words after them occurs once."""
    rng = np.random.default_rng(0)
    texts = [(200 * (row >= n // 2) + rng.integers(200, size=6)).tolist() for row in range(n)]
    for rare, text in enumerate(texts[:20] + texts[-20:], 400):
        text.append(rare)
    return texts


def test_a_small_corpus_gets_gensims_own_vectors(monkeypatch):
    monkeypatch.setattr(word2vec, "TEXTS_AT_ONCE", 7)
    texts = two_topics(60)
    found = word2vec.train_word2vec(Tokens.from_lists(texts, 440), Word2VecSettings(dimensions=16, epochs=3))
    sentences = [list(map(str, text)) for text in texts]
    expected = Word2Vec(sentences, vector_size=16, sg=1, epochs=3, min_count=1, seed=0, workers=1).wv
    assert np.array_equal(found[list(map(int, expected.index_to_key))], expected.vectors)


@pytest.mark.parametrize("n", [3000, 20_000])
def test_a_large_corpus_is_read_for_the_budget_and_its_rare_words_join_their_topics(monkeypatch, n):
    read, train = [], word2vec._train
    monkeypatch.setattr(word2vec, "LARGE_CORPUS_TOKENS", 1000)
    monkeypatch.setattr(word2vec, "TOKEN_BUDGET", 60_000)
    monkeypatch.setattr(word2vec, "_train", lambda *given: read.append(len(given[0].ids) * given[2]) or train(*given))
    tokens = Tokens.from_lists([*two_topics(n), [440]], 441)
    vectors = word2vec.train_word2vec(tokens, SETTINGS)
    assert read == [pytest.approx(60_000, abs=7)]
    assert np.array_equal(vectors, word2vec.train_word2vec(tokens, SETTINGS))

    centred = vectors - vectors[:400].mean(axis=0)
    cosines = unit(centred[400:440]) @ unit(centred[:200].mean(axis=0))
    assert cosines[:20].min() > 0.8
    assert cosines[20:].max() < -0.8
    assert np.linalg.norm(centred[440]) < 0.3 * np.linalg.norm(centred[:400], axis=1).mean()  # It has no company.
