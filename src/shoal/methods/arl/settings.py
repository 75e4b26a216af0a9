"""The settings of ARL and ARL-Adv. docs/methods.md says where they differ from the paper's, and why."""

from typing import Literal

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from shoal.device import Device
from shoal.methods.arl.rule import AUTHORS, CLUSTERS, RANDOM, WORDS, Rule
from shoal.section import Section


class ArlSettings(Section):
    sample: PositiveInt = 100_000
    epochs: NonNegativeInt = 15
    tolerance: NonNegativeFloat | None = 0.01
    learning_rate: PositiveFloat = 0.015
    batch_size: PositiveInt = 64
    negatives: PositiveInt = 16
    scale: PositiveFloat = 6.0
    device: Device = "auto"
    backend: Literal["auto", "torch"] = "auto"

    def rule(self) -> Rule:
        return Rule(
            alpha=0.0,
            word_rate=self.learning_rate,
            cluster_rate=self.learning_rate,
            batch_size=self.batch_size,
            negatives=self.negatives,
        )


class ArlAdvSettings(ArlSettings):
    alpha: NonNegativeFloat = 1.0
    epsilon: NonNegativeFloat = 1.0
    # The ablations (section 5.2.2), and the perturbation as the authors' code has it.
    train_words: bool = True
    train_clusters: bool = True
    ranking_loss: bool = True
    pointwise_loss: bool = True
    perturbation: Literal["clusters", "random", "words", "authors"] = "clusters"

    def rule(self) -> Rule:
        kinds = {"clusters": CLUSTERS, "random": RANDOM, "words": WORDS, "authors": AUTHORS}
        return Rule(
            alpha=self.alpha,
            epsilon=self.epsilon,
            perturbation=kinds[self.perturbation],
            ranking=float(self.ranking_loss),
            pointwise=float(self.pointwise_loss),
            word_rate=self.learning_rate * self.train_words,
            cluster_rate=self.learning_rate * self.train_clusters,
            batch_size=self.batch_size,
            negatives=self.negatives,
        )
