"""One draw of a Gibbs sampler."""

from shoal.arrays import Floats
from shoal.methods.compiled import compiled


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
