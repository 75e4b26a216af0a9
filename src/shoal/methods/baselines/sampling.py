"""What the Gibbs samplers share."""

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from shoal.arrays import Floats, Ints
from shoal.methods.compiled import compiled
from shoal.methods.contract import Problem
from shoal.settings.section import Section


class GibbsSettings(Section):
    alpha: PositiveFloat | None = None  # None is 50 / k
    beta: PositiveFloat = 0.05
    iterations: PositiveInt = 300


def first_topics(problem: Problem, items: Ints, rng: np.random.Generator) -> Ints:
    """A topic for each item, given how many each text has: the text's cluster on a refresh, or else a random one."""
    topics = rng.integers(problem.k, size=items.sum())
    return topics if problem.start is None else np.where((start := problem.start.repeat(items)) >= 0, start, topics)


@compiled
def draw_topic(odds: Floats, left: float, last: int) -> int:
    """The topic at which the running sum passes `left`. The last topic is the likeliest, so the sum starts there."""
    topic = last
    for _ in range(len(odds)):
        left -= odds[topic]
        if left < 0:
            break
        topic = topic + 1 if topic + 1 < len(odds) else 0
    return topic
