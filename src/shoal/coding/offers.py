"""Which text to ask a person about next."""

import numpy as np
import pandas as pd

from shoal.arrays import Bools, Floats, Ints


def draw(lots: Ints, is_open: Bools) -> int:
    """At random, to check the counts. Each text has its lot for good, so a hard one cannot be skipped."""
    return int(np.flatnonzero(is_open)[lots[is_open].argmin()])


def pick(chances: pd.DataFrame, clusters: Ints, remoteness: Floats, is_open: Bools, is_coded: Bools) -> int:
    """To teach: from the cluster with the most doubt for each text coded in it, one that is doubtful and typical.

    `chances` has the `row` and `probability` of each code that a text may have.
    """
    likeliest = np.zeros(len(clusters))
    np.maximum.at(likeliest, chances["row"].to_numpy(), chances["probability"].to_numpy())
    doubt, own = (1.001 - likeliest) * is_open, np.unique(clusters, return_inverse=True)[1]
    cluster = (np.bincount(own, doubt) / (1 + np.bincount(own, is_coded))).argmax()
    return int(np.argmax(doubt * (own == cluster) * (1.5 - remoteness)))
