"""Which text to ask a person about next."""

import numpy as np
import pandas as pd

from shoal.arrays import Bools, Ints


def draw(order: Ints, people: Ints, is_open: Bools) -> int:
    """Draw at random a row that is still to be coded, to check the counts. `order` has a random number for each text.

    All of a person's texts get the number of their first, so they are offered together and a hard one is not skipped.
    """
    _, first, person_indices = np.unique(people, return_index=True, return_inverse=True)
    return int(np.flatnonzero(is_open)[order[first[person_indices]][is_open].argmin()])


def pick(chances: pd.DataFrame, clusters: Ints, is_open: Bools, is_coded: Bools) -> int:
    """Pick an open row to train the model on.

    Clusters get turns in proportion to the model's uncertainty about them (Sainte-Laguë), and so do their texts. The
    picks thus stay much like the corpus, which the model needs in order to learn how common each code is. `chances` has
    the `row` and `probability` of each code that a text may have.
    """
    probability = chances["probability"].to_numpy()
    cluster_indices = np.unique(clusters, return_inverse=True)[1]
    uncertainty = (np.bincount(chances["row"], probability * (1 - probability), len(clusters)) + 1e-3) * is_open
    cluster = (np.bincount(cluster_indices, uncertainty) / (0.5 + np.bincount(cluster_indices, is_coded))).argmax()
    noise = np.random.default_rng(0).exponential(size=len(cluster_indices))
    return int(np.argmax(uncertainty * (cluster_indices == cluster) / noise))
