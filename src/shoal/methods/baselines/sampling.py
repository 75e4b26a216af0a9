"""The settings and functions that the Gibbs samplers share: GSDMM, LDA and BTM."""

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from shoal.arrays import Floats, Ints
from shoal.methods.compiled import compiled
from shoal.methods.contract import Problem
from shoal.settings.section import Section


class GibbsSettings(Section):
    """The settings of `gsdmm`, which `lda` and `btm` extend."""

    alpha: PositiveFloat | None = None
    """The Dirichlet prior on the topics' proportions; a larger value makes them more even. `null` is 50 / k."""
    beta: PositiveFloat = 0.05
    """The Dirichlet prior on each topic's words. A larger value spreads a topic over more words."""
    iterations: PositiveInt = 300
    """How many sweeps the Gibbs sampler makes over the corpus."""


def first_topics(problem: Problem, items_per_text: Ints, rng: np.random.Generator) -> Ints:
    """The starting topic of each item that is sampled: a text, a token or a biterm.

    On a refresh an item takes its text's cluster, if it has one. Otherwise its topic is random.
    """
    topics: Ints = rng.integers(problem.k, size=items_per_text.sum())
    if problem.start is None:
        return topics
    start = problem.start.repeat(items_per_text)
    return np.where(start >= 0, start, topics)


@compiled
def draw_topic(odds: Floats, remaining: float, current: int) -> int:
    """Draw a topic in proportion to `odds`, given a uniform draw between 0 and their sum as `remaining`.

    The item's current topic is the likeliest, so the search starts there.
    """
    topic = current
    for _ in range(len(odds)):
        remaining -= odds[topic]
        if remaining < 0:
            break
        topic = topic + 1 if topic + 1 < len(odds) else 0
    return topic
