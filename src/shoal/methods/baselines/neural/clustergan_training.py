"""ClusterGAN's generator, critic and encoder, and their losses."""

import time
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from shoal.device import resolve_device
from shoal.methods.baselines.neural.clustergan import SLOPE, ClusterGanModel, ClusterGanSettings
from shoal.methods.baselines.neural.layers import Mlp, arrays_of, batches
from shoal.methods.baselines.neural.network import count_steps
from shoal.methods.core.centres import kmeans
from shoal.methods.core.contract import Fit, Problem
from shoal.methods.core.memory import require_memory
from shoal.methods.core.seeds import each_torch_seed
from shoal.progress import progress
from shoal.text.tfidf import word_shares

BETAS = 0.5, 0.9


class Gan(nn.Module):
    def __init__(self, dimensions: int, k: int, settings: ClusterGanSettings, random: torch.Generator) -> None:
        super().__init__()
        self.k, self.settings, self.random = k, settings, random
        latent = settings.noise_dimensions + k
        self.generator = Mlp([latent, *settings.hidden, dimensions], random, SLOPE)
        self.critic = Mlp([dimensions, *settings.hidden, 1], random, SLOPE)
        self.encoder = Mlp([dimensions, *settings.hidden, latent], random, SLOPE)

    def draw_latent(self, size: int) -> Tensor:
        """Gaussian noise, and then a one-hot cluster: (size, noise + k)."""
        noise = self.settings.noise_scale * torch.randn(size, self.settings.noise_dimensions, generator=self.random)
        return torch.hstack([noise, functional.one_hot(torch.randint(self.k, (size,), generator=self.random), self.k)])

    def critic_loss(self, real: Tensor, latent: Tensor, shares: Tensor) -> Tensor:
        """WGAN-GP (Gulrajani et al. 2017, eq. 3), with the slope taken `shares` of the way from real to fake."""
        with torch.no_grad():
            fake = self.generator(latent)  # (batch, dimensions)
        real_scores, fake_scores = self.critic(torch.vstack([real, fake])).chunk(2)
        between = torch.lerp(real, fake, shares).requires_grad_()
        (slopes,) = torch.autograd.grad(self.critic(between).sum(), between, create_graph=True)
        penalty = (torch.linalg.vector_norm(slopes, dim=1) - 1).square().mean()
        loss: Tensor = fake_scores.mean() - real_scores.mean() + self.settings.gradient_penalty * penalty
        return loss

    def generator_loss(self, latent: Tensor) -> Tensor:
        """Fool the critic, and let the encoder recover both parts of the latent (Mukherjee et al. 2019)."""
        fake, parts = self.generator(latent), [self.settings.noise_dimensions, self.k]
        noise, clusters = torch.split(latent, parts, dim=1)
        found_noise, logits = torch.split(self.encoder(fake), parts, dim=1)
        loss: Tensor = (
            -self.critic(fake).mean()
            + self.settings.noise_recovery * functional.mse_loss(found_noise, noise)
            + self.settings.cluster_recovery * functional.cross_entropy(logits, clusters)
        )
        return loss


def descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    """One step, without working out the gradients of the other networks' weights."""
    optimiser.zero_grad()
    torch.autograd.backward(loss, inputs=optimiser.param_groups[0]["params"])
    optimiser.step()


def train(problem: Problem, settings: ClusterGanSettings, seeds: Sequence[int]) -> list[Fit]:
    assert problem.word_vectors is not None
    features, dimensions, device = problem.features, problem.word_vectors.shape[1], resolve_device(settings.device)
    size = min(settings.batch_size, len(features))
    steps = count_steps(settings.steps, settings.epochs, len(features), size)
    width = dimensions + settings.noise_dimensions + problem.k
    require_memory(len(seeds) * 12 * len(features) * width, "ClusterGAN")

    mean = word_shares(features.tokens.counts).mean(axis=0) @ problem.word_vectors
    shared = {
        "words": (problem.word_vectors - mean).astype(np.float32),
        "input_length": np.array([settings.input_length], np.float32),
        "noise_dimensions": np.array([settings.noise_dimensions]),
    }
    inputs = torch.as_tensor(ClusterGanModel(shared).inputs(features), device=device)

    def fit_one(seed: int) -> Fit:
        gan = Gan(dimensions, problem.k, settings, torch.Generator().manual_seed(seed)).to(device)
        critic_adam, generator_adam = (
            torch.optim.Adam(parameters, settings.learning_rate, BETAS, fused=True)
            for parameters in (gan.critic.parameters(), [*gan.generator.parameters(), *gan.encoder.parameters()])
        )
        critic_steps, started = steps * settings.critic_steps, time.thread_time()
        for step, rows in enumerate(batches(problem.weights, size, critic_steps, np.random.default_rng(seed)), 1):
            shares = torch.rand(size, 1, generator=gan.random).to(device)
            descend(critic_adam, gan.critic_loss(inputs[rows], gan.draw_latent(size).to(device), shares))
            if step % settings.critic_steps == 0:
                descend(generator_adam, gan.generator_loss(gan.draw_latent(settings.batch_size).to(device)))
                advance(1)
        seconds_per_text = (time.thread_time() - started) / (critic_steps * size)

        arrays = shared | arrays_of(gan.encoder, "encoder")
        centres = kmeans(ClusterGanModel(arrays).text_vectors(features), problem.weights, problem.k, seed, restarts=3)
        return Fit(ClusterGanModel(arrays | {"centres": centres}), seconds_per_epoch=seconds_per_text * len(features))

    with progress("Training ClusterGAN", len(seeds) * steps) as advance:
        return each_torch_seed(fit_one, seeds)
