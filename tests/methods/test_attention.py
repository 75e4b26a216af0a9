"""The hierarchical attention network, and the clustering of its vectors."""

from dataclasses import replace
from functools import cache
from itertools import chain

import numpy as np
import pytest
import torch

from planted import planted
from shoal.evaluation.scores import accuracy
from shoal.methods.attention.method import ATTENTION, cluster_vectors, find_centres
from shoal.methods.attention.model import MAX_SENTENCES, MAX_WORDS, AttentionModel, Texts, read
from shoal.methods.attention.network import Network, attend, validation_rows
from shoal.methods.attention.settings import ALGORITHMS, AttentionSettings
from shoal.methods.baselines.neural.layers import arrays_of
from shoal.methods.contract import Features, Problem
from shoal.text.settings import PreprocessSettings
from shoal.text.tokens import Tokens
from shoal.text.vocabulary import preprocess

WORDS = 9
TEXTS = [[[0, 1, 2], [3]], [[4]], [[5, 6], [7, 8, 0, 1, 2, 3, 4], [8, 8]], [[2, 1, 0], [3]]]

either_recipe = pytest.mark.parametrize("recipe", ["tuned", "paper"])


def features_of(texts):
    tokens = Tokens.from_lists([list(chain(*text)) for text in texts], WORDS)
    return Features(tokens, Tokens.from_lists([[len(sentence) for sentence in text] for text in texts], 0))


def random_network(recipe):
    """No weight is left at zero, so that every part has a say."""
    generator = torch.Generator().manual_seed(0)
    network = Network(np.zeros((WORDS, 6)), np.zeros(WORDS) if recipe == "tuned" else None, 3, generator)
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, generator=generator)
    return network


def torch_vectors(network, texts):
    return network(Texts.of(features_of(texts))).numpy(force=True)


@cache
def planted_problem():
    """Half of the texts are labelled. The word vectors are random, so only the labels can teach."""
    texts, names = planted(per_topic=40)
    vocabulary, tokens = preprocess(texts, PreprocessSettings(language="en"))
    labels = np.unique(names, return_inverse=True)[1]
    word_vectors = np.random.default_rng(0).normal(size=(len(vocabulary), 10)).astype(np.float32)
    features, known = ATTENTION.features(texts, vocabulary, tokens), np.where(np.arange(120) < 60, labels, -1)
    return Problem(features, np.ones(120, np.float32), 3, word_vectors, labels=known), labels


def fit(problem, **settings):
    small = {"hidden": 16, "batch_size": 16, "learning_rate": 0.01, "epochs": 8, "device": "cpu"}
    return ATTENTION.fit(problem, AttentionSettings(**small | settings), [0])[0].model


def blobs():
    labels = np.repeat(np.arange(3), 30)
    return (2 * np.eye(3)[labels] + np.random.default_rng(0).normal(0, 0.15, (90, 3))).astype(np.float32), labels


def blob_problem(labels):
    return Problem(features_of([[[0]]] * 90), np.ones(90, np.float32), 3, labels=labels)


def test_attention_pools_by_the_softmax_of_the_unmasked_scores():
    states = torch.tensor([[[4.0, 0.0], [0.0, 8.0], [100.0, 100.0]]])
    pooled, mass = attend(states, torch.tensor([[1.0, 3.0, 50.0]]).log(), torch.tensor([[True, True, False]]))
    assert pooled[0].tolist() == pytest.approx([4 * 1 / 4, 8 * 3 / 4])
    assert mass.item() == pytest.approx(np.log(4))


def test_the_tuned_network_starts_as_the_weighted_mean_of_the_word_vectors():
    network = Network(np.eye(WORDS, 4), np.log([1, 2, 2, 4, 1, 1, 1, 1, 1]), 2, torch.Generator())
    assert torch_vectors(network, [[[0, 1, 2], [3]]])[0] == pytest.approx(np.array([1, 2, 2, 4]) / 5)


@either_recipe
def test_padding_and_batch_order_do_not_change_a_vector(recipe):
    network = random_network(recipe)
    alone = np.concatenate([torch_vectors(network, [text]) for text in TEXTS])
    assert torch_vectors(network, TEXTS) == pytest.approx(alone, abs=1e-5)
    assert torch_vectors(network, TEXTS[::-1])[::-1] == pytest.approx(alone, abs=1e-5)
    assert alone[0] != pytest.approx(alone[3], abs=1e-4)  # Word order does.


@either_recipe
def test_inference_gives_what_the_torch_network_gives(recipe):
    network = random_network(recipe)
    assert read(arrays_of(network), features_of(TEXTS))[0] == pytest.approx(torch_vectors(network, TEXTS), abs=1e-5)


@either_recipe
def test_scores_are_the_same_to_the_last_bit_alone_or_in_a_batch(recipe):
    model = AttentionModel(
        arrays_of(random_network(recipe)) | {"centres": np.random.default_rng(0).random((5, 6), np.float32)}
    )
    alone = np.concatenate([model.scores(features_of([text])) for text in TEXTS])
    assert np.array_equal(model.scores(features_of(TEXTS * 70)), np.tile(alone, (70, 1)))


def test_attention_sums_to_one_and_is_zero_past_the_caps():
    model = AttentionModel(arrays_of(random_network("tuned")) | {"centres": np.zeros((1, 6), np.float32)})
    features = features_of([[[1] * (MAX_WORDS + 2), [2, 3]], [], [[4]] * (MAX_SENTENCES + 1), [[5, 6]]])
    words, sentences = model.attention(features)
    by_sentence = np.split(words, np.cumsum(features.sentences.ids)[:-1])
    assert [part.sum() for part in by_sentence] == pytest.approx([1] * (2 + MAX_SENTENCES) + [0, 1], abs=1e-5)
    assert by_sentence[0][MAX_WORDS:].tolist() == [0, 0]
    by_text = np.split(sentences, features.sentences.offsets[1:-1])
    assert [part.sum() for part in by_text] == pytest.approx([1, 0, 1, 1], abs=1e-5)
    assert by_text[2][-1] == 0
    assert not model.text_vectors(features)[1].any()


@either_recipe
def test_the_network_keeps_to_its_device(recipe):
    network = random_network(recipe).to("meta")
    network(Texts.of(features_of(TEXTS))).sum().backward()
    assert network.vectors.grad.device.type == "meta"


@either_recipe
def test_it_learns_the_labels_without_the_global_generator(recipe):
    (problem, labels), state = planted_problem(), torch.get_rng_state()
    clusters = fit(problem, recipe=recipe).assign(problem.features)[0]
    assert accuracy(labels[60:], clusters[60:]) > 0.9
    assert torch.equal(torch.get_rng_state(), state)


def test_words_without_a_vector_are_learnt_from_the_labels():
    problem, labels = planted_problem()
    model = fit(replace(problem, word_vectors=np.zeros_like(problem.word_vectors)))
    assert accuracy(labels[60:], model.assign(problem.features)[0][60:]) > 0.9


@pytest.mark.parametrize(("recipe", "best"), [("paper", {"epochs": 2}), ("tuned", {"epochs": 2, "validation": 0})])
def test_training_stops_early_and_keeps_or_refits_the_best_epoch(recipe, best, monkeypatch):
    def trained(**settings):
        losses = iter([3.0, 2.0, 2.5, 2.5])  # A fifth epoch would find none.
        monkeypatch.setattr("shoal.methods.attention.network._mean_loss", lambda *_: next(losses))
        return fit(planted_problem()[0], recipe=recipe, **settings).arrays["vectors"]

    assert np.array_equal(trained(), trained(**best))


def test_the_validation_slice_leaves_every_label_a_text():
    labels = np.array([0, 1, 1, 2, 2, 2, -1, -1])
    assert sorted(labels[validation_rows(labels, 0.9, 0)]) == [1, 2, 2]
    assert len(validation_rows(labels, 0.3, 0)) == 2
    assert len(validation_rows(labels, 0, 0)) == 0


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_each_algorithm_finds_well_separated_blobs(algorithm):
    vectors, labels = blobs()
    assert accuracy(labels, cluster_vectors(algorithm, vectors, 3, 0)) == 1


@pytest.mark.filterwarnings("ignore:Number of", "ignore:All samples")  # pytest undoes the module's own filters
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_each_algorithm_copes_with_equal_vectors(algorithm):
    assert len(cluster_vectors(algorithm, np.ones((4, 3), np.float32), 5, 0)) == 4


def test_nothing_but_noise_makes_one_cluster():
    vectors, labels = blobs()
    assert set(cluster_vectors("dbscan", 1000 * vectors, 3, 0)) == {-1}
    assert len(find_centres(1000 * vectors, blob_problem(labels), AttentionSettings(algorithm="dbscan"), 0)) == 1


def test_kmeans_starts_from_the_labels():
    vectors, labels = blobs()
    centres = find_centres(vectors, blob_problem(labels), AttentionSettings(), 0)
    assert centres.argmax(axis=1).tolist() == [0, 1, 2]
