"""The update rule that both back ends follow. It needs only numpy."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from shoal.arrays import Floats, Ints

ADAM_DECAY_1 = 0.9  # of the first moment
ADAM_DECAY_2 = 0.999  # of the second moment
ADAM_EPSILON = 1e-8
TINY = 1e-12  # the floor on a norm that is used as a divisor

# The values of the setting `perturbation`, as numbers for the compiled kernel's sake.
CLUSTERS, RANDOM, WORDS, AUTHORS = range(4)


class Rule(NamedTuple):
    """The hyperparameters of a training step, in a form that numba accepts. `ArlAdvSettings` explains most of them."""

    alpha: float = 1.0
    epsilon: float = 1.0
    perturbation: int = CLUSTERS
    ranking: float = 1.0  # the weight of the ranking loss in the objective J
    pointwise: float = 1.0  # the weight of the pointwise loss in J
    word_rate: float = 0.015  # the learning rate of the word vectors
    cluster_rate: float = 0.015  # the learning rate of the cluster vectors
    batch_size: int = 64
    negatives: int = 16
    # A cluster whose logit trails a text's best by more than this gets no attention from that text, where it would
    # get under e^-12. The CPU kernel can then skip nearly every cluster.
    reach: float = 12.0


class Plan(NamedTuple):
    """The random choices of one epoch."""

    order: Ints  # (texts,)
    negatives: Ints  # (steps, negatives): one set for each batch
    noise: Floats  # (steps + clusters, dim), or empty: at step s, the random perturbation of cluster m is row s + m


def plan_epoch(rng: np.random.Generator, n_texts: int, shape: tuple[int, ...], rule: Rule) -> Plan:
    """Draw one epoch's random choices. `shape` is that of the cluster vectors: (clusters, dim)."""
    steps, (k, dim) = -(-n_texts // rule.batch_size), shape
    order = rng.permutation(n_texts)
    negatives = rng.integers(n_texts, size=(steps, rule.negatives))
    return Plan(
        order, negatives, rng.standard_normal((steps + k if rule.perturbation == RANDOM else 0, dim), np.float32)
    )


class Trainer(Protocol):
    """A back end that trains one model for each of a group of seeds.

    It is made from the starting words, (words, dim), and clusters, (seeds, clusters, dim).
    """

    def run_epoch(self, plans: Sequence[Plan]) -> list[float]:
        """Take each seed's steps, and return their mean loss."""

    def parameters(self, index: int) -> tuple[Floats, Floats]:
        """Copies of the word vectors and the cluster vectors of the seed at this index."""
