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

LEAKY_RELU_SLOPE = 0.2
ADAM_BETAS = (0.5, 0.9)


class ClusterGanSettings(NetworkSettings):
    """The settings of `clustergan`."""

    noise_dimensions: PositiveInt = 30
    """How many dimensions of Gaussian noise the generator is given, beside a cluster."""
    noise_scale: PositiveFloat = 0.1
    """The standard deviation of the generator's noise."""
    hidden: tuple[PositiveInt, ...] = (256, 256)
    """The sizes of the hidden layers of the generator, the critic and the encoder."""
    noise_recovery: NonNegativeFloat = 10
    """The weight of the loss for the encoder's error in recovering the noise of a generated sample."""
    cluster_recovery: NonNegativeFloat = 10
    """The weight of the loss for the encoder's error in recovering the cluster of a generated sample."""
    gradient_penalty: NonNegativeFloat = 10
    """The weight of the penalty that keeps the critic's slope near 1."""
    critic_steps: PositiveInt = 5
    """How many steps the critic takes for each step of the generator."""
    input_length: PositiveFloat = 3
    """The length that every text's vector is scaled to. As the critic's slope is 1, this weighs the critic's loss
    against the two recovery losses.
    """
    learning_rate: PositiveFloat = 1e-3
    """The step size of the Adam optimiser, for all three networks."""
    batch_size: PositiveInt = 64
    """How many texts are in each training step."""
    steps: PositiveInt = 1500
    """The most steps of the generator. Training ends at this limit or at `epochs`, whichever comes first."""
    epochs: PositiveInt = 10
    """The most epochs, each of `critic_steps` passes over the texts. Training ends at this limit or at `steps`,
    whichever comes first.
    """


@dataclass(frozen=True)
class ClusterGanModel(NetworkModel):
    """A fitted ClusterGAN: its encoder, and k-means centres in the latent space."""

    def inputs(self, features: Features) -> Floats:
        """The mean of each text's centred word vectors, at one length for all texts: (texts, dimensions)."""
        means = word_shares(features.tokens.counts) @ self.arrays["words"]
        return np.asarray(unit(means) * self.arrays["input_length"])

    def text_vectors(self, features: Features) -> Floats:
        """The recovered latent: the noise, and then the probability of each cluster."""
        outputs = self.run_mlp("encoder", self.inputs(features), LEAKY_RELU_SLOPE)
        noise, logits = np.split(outputs, self.arrays["noise_dimensions"], axis=1)
        return np.hstack([noise, softmax(logits, axis=1)])


def fit(problem: Problem, settings: ClusterGanSettings, seeds: Sequence[int]) -> list[Fit]:
    import torch

    from shoal.methods.baselines.neural.layers import Gan, arrays_of, batches, descend

    assert problem.word_vectors is not None
    features = problem.features
    dimensions = problem.word_vectors.shape[1]
    device = resolve_device(settings.device)
    batch_size = min(settings.batch_size, len(features))
    steps = count_steps(settings.steps, settings.epochs, len(features), batch_size)
    width = dimensions + settings.noise_dimensions + problem.k
    require_memory(len(seeds) * 12 * len(features) * width, "ClusterGAN")

    mean = word_shares(features.tokens.counts).mean(axis=0) @ problem.word_vectors
    input_arrays = {
        "words": (problem.word_vectors - mean).astype(np.float32),
        "input_length": np.array([settings.input_length], np.float32),
        "noise_dimensions": np.array([settings.noise_dimensions]),
    }
    inputs = torch.as_tensor(ClusterGanModel(input_arrays).inputs(features), device=device)

    def fit_one(seed: int) -> Fit:
        random = torch.Generator().manual_seed(seed)
        gan = Gan(dimensions, settings.noise_dimensions, problem.k, settings.hidden, LEAKY_RELU_SLOPE, random).to(
            device
        )
        critic_adam, generator_adam = (
            torch.optim.Adam(parameters, settings.learning_rate, ADAM_BETAS, fused=True)
            for parameters in (gan.critic.parameters(), [*gan.generator.parameters(), *gan.encoder.parameters()])
        )
        critic_steps, started = steps * settings.critic_steps, time.thread_time()
        for step, rows in enumerate(batches(problem.weights, batch_size, critic_steps, np.random.default_rng(seed)), 1):
            shares = torch.rand(batch_size, 1, generator=random).to(device)
            latent = gan.draw_latent(batch_size, settings.noise_scale).to(device)
            descend(critic_adam, gan.critic_loss(inputs[rows], latent, shares, settings.gradient_penalty))
            if step % settings.critic_steps == 0:
                latent = gan.draw_latent(settings.batch_size, settings.noise_scale).to(device)
                descend(generator_adam, gan.generator_loss(latent, settings.noise_recovery, settings.cluster_recovery))
                advance(1)
        seconds_per_text = (time.thread_time() - started) / (critic_steps * batch_size)

        arrays = input_arrays | arrays_of(gan.encoder, "encoder")
        centres = kmeans(ClusterGanModel(arrays).text_vectors(features), problem.weights, problem.k, seed, restarts=3)
        return Fit(ClusterGanModel(arrays | {"centres": centres}), seconds_per_epoch=seconds_per_text * len(features))

    with progress("Training ClusterGAN", len(seeds) * steps) as advance:
        return each_torch_seed(fit_one, seeds, settings.device)


CLUSTERGAN = Method(ClusterGanSettings, ClusterGanModel, fit, needs_word_vectors=True)
