"""DEC, STC and VaDE, and the parts that the neural baselines share."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import sparse, special, stats

from shoal.methods.baselines.neural import dec
from shoal.methods.baselines.neural.autoencoder import (
    Autoencoder,
    Mixture,
    SelfTraining,
    VariationalTraining,
    log_assignments,
    sharpen,
)
from shoal.methods.baselines.neural.dec import sif_word_vectors
from shoal.methods.baselines.neural.layers import Mlp, arrays_of, batches, to_device
from shoal.methods.baselines.neural.network import CommonWordsModel, SelfTrainingSettings, common_words
from shoal.methods.baselines.neural.vade import VadeModel
from shoal.methods.contract import Features, Problem
from shoal.text.tfidf import word_shares
from shoal.text.tokens import Tokens

SMALL = SelfTrainingSettings(hidden=(8,), dimensions=2)
CENTRES = np.array([[0, 1], [2, -1]], np.float32)
VARIANCES = np.array([[1, 4], [0.5, 2]], np.float32)
SHARES = np.array([0.25, 0.75], np.float32)


def features(*texts):
    return Features(Tokens.from_lists(texts, 4))


def test_soft_assignments_follow_students_t():
    # Squared distances of 1 and 4 give kernels of 1/2 and 1/5.
    found = log_assignments(torch.tensor([[1.0, 1.0]]), torch.tensor([[1.0, 2.0], [3.0, 1.0]])).exp()
    assert found[0].tolist() == pytest.approx([5 / 7, 2 / 7])


def test_targets_are_squared_assignments_over_soft_sizes():
    # The sizes are 0.8 + 2 * 0.5 = 1.8 and 0.2 + 2 * 0.5 = 1.2.
    targets = sharpen(torch.tensor([[0.8, 0.2], [0.5, 0.5]]), torch.tensor([1.0, 2.0]))
    assert targets.numpy() == pytest.approx(np.array([[32 / 35, 3 / 35], [2 / 5, 3 / 5]]))


def test_vades_divergence_matches_numerical_integration():
    mixture = Mixture(CENTRES)
    mixture.log_variances.data, mixture.logits.data = torch.tensor(VARIANCES).log(), torch.tensor(SHARES).log()
    mean, variance, code = np.array([1.0, 0.5]), np.array([0.3, 1.5]), np.array([1.2, -0.1])
    posterior = SHARES * stats.norm.pdf(code, CENTRES, np.sqrt(VARIANCES)).prod(axis=1)
    posterior /= posterior.sum()
    grid = np.linspace(-12, 12, 2401)[:, None, None]
    own, priors = stats.norm.pdf(grid, mean, np.sqrt(variance)), stats.norm.pdf(grid, CENTRES, np.sqrt(VARIANCES))
    expected = posterior @ special.rel_entr(own, priors).sum(axis=(0, 2)) * 0.01 + stats.entropy(posterior, SHARES)

    found = mixture.divergence(*(torch.tensor(row[None]).float() for row in (mean, np.log(variance), code)))
    assert found.item() == pytest.approx(expected, rel=1e-5)


def test_vades_scores_are_the_mixtures_log_odds_by_the_dimension():
    encoder = {"encoder.weights.0": np.array([[1, 0.5, 9, 9]]), "encoder.biases.0": np.zeros(4)}
    mixture = {"centres": CENTRES, "log_variances": np.log(VARIANCES), "logits": np.log(SHARES)}
    model = VadeModel({"words": np.array([0]), "idf": np.ones(1, np.float32), **encoder, **mixture})
    expected = np.log(SHARES) + stats.norm.logpdf([1, 0.5], CENTRES, np.sqrt(VARIANCES)).sum(axis=1)
    assert np.diff(model.scores(features([0]))[0]) == pytest.approx(np.diff(expected) / 2, rel=1e-5)


def test_sif_vectors_match_the_papers_algorithm_with_weights_as_copies():
    texts, vectors = [[0, 1], [0, 2, 2], [3], [3]], np.random.default_rng(0).normal(size=(4, 3))
    odds = 0.1 / (0.1 + np.array([2, 1, 2, 2]) / 7)
    means = np.array([np.mean([odds[word] * vectors[word] for word in text], axis=0) for text in texts])
    first = np.linalg.svd(means)[2][0]

    counts = features(*texts[:3]).tokens.counts
    found = word_shares(counts) @ sif_word_vectors(counts, np.array([1.0, 1.0, 2.0]), vectors, 0.1)
    assert found == pytest.approx((means - np.outer(means @ first, first))[:3], abs=1e-6)


def test_only_the_commonest_words_are_read():
    texts = features([1, 3], [1, 3, 0], [2])
    inputs = CommonWordsModel(common_words(texts.tokens.counts, 2)).inputs(texts)
    assert inputs.toarray() == pytest.approx(np.array([[1, 1], [1, 1], [0, 0]]))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_saved_network_agrees_with_torch_and_to_the_bit_with_itself_on_one_row(form):
    inputs = form(sparse.random_array((300, 50), density=0.1, dtype=np.float32, random_state=0).toarray())
    network = Mlp([50, 500, 77, 5], torch.Generator().manual_seed(0), slope=0.2)
    for bias in network.biases:
        bias.data += 0.1
    model = CommonWordsModel(arrays_of(network, "net"))
    together = model.run_mlp("net", inputs, slope=0.2)
    assert together == pytest.approx(network(to_device(inputs, "cpu")).numpy(force=True), abs=1e-5)
    for row in (1, 63, 127, 299):
        assert np.array_equal(model.run_mlp("net", inputs[row : row + 1], slope=0.2)[0], together[row])


def test_texts_come_as_often_as_their_weights_say():
    rows = np.array(list(batches(np.array([1.0, 1.0, 2.0, 4.0]), 3, 2000, np.random.default_rng(0))))
    assert rows.shape == (2000, 3)
    assert np.bincount(rows.ravel()) / rows.size == pytest.approx([1 / 8, 1 / 8, 1 / 4, 1 / 2], abs=0.01)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_every_loss_and_its_gradient_stay_on_the_device(form):
    inputs, autoencoder = form(np.eye(4, dtype=np.float32)), Autoencoder(4, SMALL, 0, "meta")
    training = SelfTraining(autoencoder, CENTRES, SMALL)
    (autoencoder.denoising_loss(inputs) + training.loss(inputs, training.targets(inputs, np.arange(4)))).backward()
    VariationalTraining(autoencoder, CENTRES, SMALL).loss(inputs).backward()
    assert all(parameter.grad.is_meta for parameter in autoencoder.parameters())


def test_a_fit_keeps_its_last_epoch_and_a_refresh_starts_from_the_given_clusters():
    problem = Problem(features([0], [0, 1], [2], [2, 3]), np.ones(4, np.float32), 2)
    settings = dec.DecSettings(hidden=(16,), epochs=8)
    for start in ([0, 0, 1, 1], [1, 1, 0, 0]):
        (fit,) = dec.fit_dec(replace(problem, start=np.array(start)), settings, [0])
        assert [epoch.number for epoch in fit.epochs] == [0, 2, 4, 6, 8]
        assert fit.kept_epoch == 8
        assert fit.epochs[0].clusters.tolist() == start
        assert np.array_equal(fit.epochs[-1].clusters, fit.model.assign(problem.features)[0])
        assert fit.seconds_per_epoch is not None
