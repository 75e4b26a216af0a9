"""Which text to ask a person about next."""

import numpy as np
import pandas as pd

from shoal.arrays import Bools, Ints


def draw(order: Ints, people: Ints, is_open: Bools) -> int:
    """At random, to check the counts. A person's texts come together, as it is people who are counted.

    `order` has a random number for each text. Each person keeps that of their first, so a hard one cannot be skipped.
    """
    _, first, own = np.unique(people, return_index=True, return_inverse=True)
    return int(np.flatnonzero(is_open)[order[first[own]][is_open].argmin()])


def pick(chances: pd.DataFrame, clusters: Ints, is_open: Bools, is_coded: Bools) -> int:
    """To teach. Clusters get turns in proportion to the model's doubt in them (Sainte-Laguë), and so do their texts.

    The picks thus stay much like the corpus, which the model needs in order to learn how common each code is.
    `chances` has the `row` and `probability` of each code that a text may have.
    """
    chance, own = chances["probability"].to_numpy(), np.unique(clusters, return_inverse=True)[1]
    doubt = (np.bincount(chances["row"], chance * (1 - chance), len(clusters)) + 1e-3) * is_open
    cluster = (np.bincount(own, doubt) / (0.5 + np.bincount(own, is_coded))).argmax()
    return int(np.argmax(doubt * (own == cluster) / np.random.default_rng(0).exponential(size=len(own))))
