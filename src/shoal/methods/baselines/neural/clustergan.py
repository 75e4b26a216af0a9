"""ClusterGAN: k-means on the latent that an encoder learns to recover from a GAN's samples (Mukherjee et al. 2019)."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from scipy.special import softmax

from shoal.arrays import Floats
from shoal.device import resolve_device
from shoal.methods.baselines.neural.network import NetworkModel, NetworkSettings, count_steps
from shoal.methods.centres import kmeans
from shoal.methods.contract import Features, Fit, Method, Problem
from shoal.methods.resources import each_torch_seed, require_memory
from shoal.progress import progress
from shoal.text.tfidf import word_shares
from shoal.vectors.geometry import unit

SLOPE, BETAS = 0.2, (0.5, 0.9)


class ClusterGanSettings(NetworkSettings):
    noise_dimensions: PositiveInt = 30
    noise_scale: PositiveFloat = 0.1
    hidden: tuple[PositiveInt, ...] = (256, 256)
    noise_recovery: NonNegativeFloat = 10
    cluster_recovery: NonNegativeFloat = 10
    gradient_penalty: NonNegativeFloat = 10
    critic_steps: PositiveInt = 5
    input_length: PositiveFloat = 3  # The critic's slope is 1, so this weighs its loss against the recovery.
    learning_rate: PositiveFloat = 1e-3
    batch_size: PositiveInt = 64
    steps: PositiveInt = 1500  # of the generator
    epochs: PositiveInt = 10  # of `critic_steps` passes each. Training ends at whichever limit comes first.


@dataclass(frozen=True)
class ClusterGanModel(NetworkModel):
    def inputs(self, features: Features) -> Floats:
        """The mean of each text's centred word vectors, at one length for all texts: (texts, dimensions)."""
        means = word_shares(features.tokens.counts) @ self.arrays["words"]
        return np.asarray(unit(means) * self.arrays["input_length"])

    def text_vectors(self, features: Features) -> Floats:
        """The recovered latent: the noise, and then the probability of each cluster."""
        outputs = self.run_mlp("encoder", self.inputs(features), SLOPE)
        noise, logits = np.split(outputs, self.arrays["noise_dimensions"], axis=1)
        return np.hstack([noise, softmax(logits, axis=1)])


def fit(problem: Problem, settings: ClusterGanSettings, seeds: Sequence[int]) -> list[Fit]:
    import torch

    from shoal.methods.baselines.neural.layers import Gan, arrays_of, batches, descend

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
        random = torch.Generator().manual_seed(seed)
        gan = Gan(dimensions, settings.noise_dimensions, problem.k, settings.hidden, SLOPE, random).to(device)
        critic_adam, generator_adam = (
            torch.optim.Adam(parameters, settings.learning_rate, BETAS, fused=True)
            for parameters in (gan.critic.parameters(), [*gan.generator.parameters(), *gan.encoder.parameters()])
        )
        critic_steps, started = steps * settings.critic_steps, time.thread_time()
        for step, rows in enumerate(batches(problem.weights, size, critic_steps, np.random.default_rng(seed)), 1):
            shares = torch.rand(size, 1, generator=random).to(device)
            latent = gan.draw_latent(size, settings.noise_scale).to(device)
            descend(critic_adam, gan.critic_loss(inputs[rows], latent, shares, settings.gradient_penalty))
            if step % settings.critic_steps == 0:
                latent = gan.draw_latent(settings.batch_size, settings.noise_scale).to(device)
                descend(generator_adam, gan.generator_loss(latent, settings.noise_recovery, settings.cluster_recovery))
                advance(1)
        seconds_per_text = (time.thread_time() - started) / (critic_steps * size)

        arrays = shared | arrays_of(gan.encoder, "encoder")
        centres = kmeans(ClusterGanModel(arrays).text_vectors(features), problem.weights, problem.k, seed, restarts=3)
        return Fit(ClusterGanModel(arrays | {"centres": centres}), seconds_per_epoch=seconds_per_text * len(features))

    with progress("Training ClusterGAN", len(seeds) * steps) as advance:
        return each_torch_seed(fit_one, seeds, settings.device)


CLUSTERGAN = Method(ClusterGanSettings, ClusterGanModel, fit, needs_word_vectors=True)
