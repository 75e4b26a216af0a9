"""What every registered method promises."""

from functools import cache

import numpy as np
import pytest

from planted import planted
from shoal import ShoalError, ShoalWarning
from shoal.evaluation.scores import accuracy
from shoal.methods.fitting import fit_corpus
from shoal.methods.registry import METHODS, get_method
from shoal.store.model import SavedModel, read_model, write_model
from shoal.text.settings import PreprocessSettings
from shoal.text.vocabulary import preprocess
from shoal.vectors.choice import choose_encoder
from shoal.vectors.settings import EncoderSettings, Word2VecSettings
from shoal.vectors.word2vec import train_word2vec

pytestmark = pytest.mark.parametrize("name", METHODS)

PLANTED, LABELS = planted()
TEXTS = (*PLANTED, "", "?!", PLANTED[0])
CODES = np.unique(LABELS, return_inverse=True)[1]
KNOWN = {**dict(zip(PLANTED[:90], CODES, strict=False)), "red apple": 0, "blue sky": 1}  # for a method that learns
BRIEF = {"steps": 8, "pretrain_steps": 8, "epochs": 4, "iterations": 30}  # where the quality of a fit is not at stake


@cache
def prepare(texts):
    vocabulary, tokens = preprocess(texts, PreprocessSettings())
    return vocabulary, tokens, train_word2vec(tokens, Word2VecSettings())


def encoder(name, texts):
    if not get_method(name).needs_text_vectors:
        return None
    vocabulary, tokens, words = prepare(texts)
    return choose_encoder(EncoderSettings(), lambda: words, vocabulary, tokens)[0]


@cache
def fit(name, texts=TEXTS, k=11, seeds=(0, 1), brief=True):
    """Eleven clusters leave BLAS a remainder to round differently, and give the seeds something to differ on."""
    vocabulary, tokens, word_vectors = prepare(texts)
    method = get_method(name)
    labels = np.array([KNOWN.get(text, -1) for text in texts]) if method.needs_labels else None
    vectors = encoder(name, texts).encode(texts)[1] if method.needs_text_vectors else None
    features = method.features(texts, vocabulary, tokens, vectors)
    settings = method.settings(
        **{key: most for key, most in BRIEF.items() if brief and key in method.settings.model_fields}
    )
    return fit_corpus(method, settings, features, k, seeds, word_vectors, labels)


def test_it_recovers_planted_clusters_and_keeps_every_row(name):
    (outcome,) = fit(name, k=3, seeds=(0,), brief=False)
    assert accuracy(CODES, outcome.clusters[:-3]) > 0.95
    assert outcome.clusters[-3:].tolist() == [-1, -1, outcome.clusters[0]]
    assert np.all((outcome.confidence >= 0) & (outcome.confidence <= 1))


def test_a_seed_gives_the_same_result_alone_as_beside_others(name):
    (alone,), (_, beside) = fit(name, seeds=(1,)), fit(name)
    assert np.array_equal(alone.clusters, beside.clusters)
    assert np.array_equal(alone.confidence, beside.confidence)


def test_a_saved_model_gives_a_text_its_cluster_alone_or_in_a_batch(name, tmp_path):
    outcome = fit(name)[0]
    write_model(SavedModel(name, {}, 3, 0, prepare(TEXTS)[0], outcome.clustering, encoder(name, TEXTS)), tmp_path)
    model = read_model(tmp_path)
    if not get_method(name).assigns:
        with pytest.raises(ShoalError, match="no model for new texts"):
            model.assign(TEXTS)
        return
    one_by_one = np.concatenate([model.assign([text]) for text in TEXTS], axis=1)
    assert np.array_equal(one_by_one, [outcome.clusters, outcome.confidence])
    assert np.array_equal(model.assign(TEXTS), one_by_one)
    assert (model.assign(["zeppelin", "of the"])[0] >= 0).tolist() == [get_method(name).needs_text_vectors] * 2


@pytest.mark.parametrize("texts", [("red apple",), ("red apple", "blue sky", "red  apple")])
def test_too_few_texts_give_fewer_clusters_and_a_warning(name, texts):
    if get_method(name).needs_labels and len(texts) == 1:
        with pytest.raises(ShoalError, match="at least two labels"):
            fit(name, texts, k=5)
        return
    with pytest.warns(ShoalWarning, match="5 clusters were asked for"):
        outcome = fit(name, texts, k=5)[0]
    assert set(outcome.clusters) <= {0, 1}
    assert outcome.clusters[0] == outcome.clusters[-1]
    assert np.isfinite(outcome.confidence).all()


def test_texts_without_words_are_a_clear_error(name):
    with pytest.raises(ShoalError, match="nothing to cluster"):
        fit(name, ("", "?!"))
