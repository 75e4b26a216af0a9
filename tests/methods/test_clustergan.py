"""ClusterGAN's latent, losses and inputs."""

import numpy as np
import pytest
import torch

from shoal.methods.baselines.neural.clustergan import CLUSTERGAN, ClusterGanSettings
from shoal.methods.baselines.neural.layers import Gan
from shoal.methods.contract import Features, Problem
from shoal.text.tokens import Tokens

LATENT = torch.tensor([[0.5, 1.0, 0.0]])  # one dimension of noise, and the first of two clusters


@pytest.fixture
def linear_gan():
    """It turns LATENT into (1, 2), which the critic scores 11 and the encoder reads as 1 and the logits (2, 0)."""
    gan = Gan(2, 1, 2, (), 0.2, torch.Generator())
    gan.generator.weights[0].data = torch.tensor([[2.0, 0.0], [0.0, 2.0], [0.0, 0.0]])
    gan.critic.weights[0].data = torch.tensor([[3.0], [4.0]])
    gan.encoder.weights[0].data = torch.tensor([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]])
    return gan


def test_the_critic_pays_for_the_gap_and_for_a_slope_other_than_one(linear_gan):
    loss = linear_gan.critic_loss(torch.tensor([[1.0, 0.0]]), LATENT, torch.tensor([[0.3]]), gradient_penalty=10)
    assert loss.item() == pytest.approx(11 - 3 + 10 * (5 - 1) ** 2)
    loss.backward()
    # fake - real, and then 2 * 10 * (5 - 1) along the weights' direction
    assert linear_gan.critic.weights[0].grad.ravel().tolist() == pytest.approx([0 + 80 * 0.6, 2 + 80 * 0.8])


def test_the_generator_pays_for_the_critics_score_and_both_recoveries(linear_gan):
    expected = -11 + 2 * (1 - 0.5) ** 2 + 10 * np.log(1 + np.exp(-2))
    assert linear_gan.generator_loss(LATENT, noise_recovery=2, cluster_recovery=10).item() == pytest.approx(expected)


def test_the_latent_is_narrow_noise_and_one_evenly_drawn_cluster():
    latent = Gan(2, 30, 4, (), 0.2, torch.Generator().manual_seed(0)).draw_latent(4000, 0.1).numpy()
    assert latent[:, :30].std() == pytest.approx(0.1, rel=0.02)
    assert np.all(np.sort(latent[:, 30:]) == [0, 0, 0, 1])
    assert latent[:, 30:].mean(axis=0) == pytest.approx(0.25, abs=0.03)


def test_inputs_are_centred_mean_vectors_of_one_length():
    features = Features(Tokens.from_lists([[0], [1], [0, 1]], 2))
    problem = Problem(features, np.ones(3, np.float32), 2, np.array([[13, 14], [7, 6]], np.float32))
    (fit,) = CLUSTERGAN.fit(problem, ClusterGanSettings(steps=1, input_length=10), [0])
    assert fit.model.inputs(features) == pytest.approx(np.array([[6, 8], [-6, -8], [0, 0]]))
    assert np.isfinite(fit.model.scores(features)).all()
