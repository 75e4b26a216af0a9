"""The update rule that both back ends follow. It needs only numpy."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from shoal.arrays import Floats, Ints

ADAM_DECAY_1, ADAM_DECAY_2, ADAM_EPSILON = 0.9, 0.999, 1e-8
TINY = 1e-12  # the least norm that is divided by

# What is perturbed, and how. They are numbers for the compiled kernel's sake.
CLUSTERS, RANDOM, WORDS, AUTHORS = range(4)


class Rule(NamedTuple):
    alpha: float = 1.0
    epsilon: float = 1.0
    perturbation: int = CLUSTERS
    ranking: float = 1.0  # the weights of the two parts of J
    pointwise: float = 1.0
    word_rate: float = 0.015
    cluster_rate: float = 0.015
    batch_size: int = 64
    negatives: int = 16
    # A cluster whose logit trails a text's best by more than this gets no attention from it, in place of
    # under e^-12. It lets the CPU kernel skip nearly every cluster.
    reach: float = 12.0


class Plan(NamedTuple):
    """The random choices of one epoch."""

    order: Ints  # (texts,)
    negatives: Ints  # (steps, negatives): one set for each batch
    noise: Floats  # (steps + clusters, dim), or empty: at step s, the random perturbation of cluster m is row s + m


def plan_epoch(rng: np.random.Generator, n_texts: int, shape: tuple[int, ...], rule: Rule) -> Plan:
    """`shape` is that of the cluster vectors."""
    steps, (k, dim) = -(-n_texts // rule.batch_size), shape
    order, drawn = rng.permutation(n_texts), rng.integers(n_texts, size=(steps, rule.negatives))
    return Plan(order, drawn, rng.standard_normal((steps + k if rule.perturbation == RANDOM else 0, dim), np.float32))


class Trainer(Protocol):
    """A model for each of some seeds. It is made from words (words, dim) and clusters (seeds, clusters, dim)."""

    def run_epoch(self, plans: Sequence[Plan]) -> list[float]:
        """Take each seed's steps, and return their mean loss."""

    def parameters(self, place: int) -> tuple[Floats, Floats]:
        """Copies of the word vectors and the cluster vectors of the seed in that place."""
