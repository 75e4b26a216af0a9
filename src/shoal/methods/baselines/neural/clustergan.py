"""ClusterGAN: k-means on the latent that an encoder learns to recover from a GAN's samples (Mukherjee et al. 2019)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from scipy.special import softmax

from shoal.arrays import Floats
from shoal.methods.baselines.neural.network import NetworkModel, NetworkSettings, nearness
from shoal.methods.core.contract import Features, Fit, Method, Problem
from shoal.text.tfidf import word_shares
from shoal.vectors.geometry import unit

SLOPE = 0.2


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
    @property
    def k(self) -> int:
        return len(self.arrays["centres"])

    def scores(self, features: Features) -> Floats:
        return nearness(self.text_vectors(features), self.arrays["centres"])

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
    from shoal.methods.baselines.neural.clustergan_training import train

    return train(problem, settings, seeds)


CLUSTERGAN = Method(ClusterGanSettings, ClusterGanModel, fit, needs_word_vectors=True)
