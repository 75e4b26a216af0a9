"""Choose which labelled texts a method may learn from."""

from collections.abc import Iterable

import numpy as np

from shoal.arrays import Bools, Ints


def stratified_split(texts: Iterable[str], labels: Ints, fraction: float, seed: int = 0) -> Bools:
    """Which rows are for training: about `fraction` of each label's distinct texts, and at least one.

    Copies of a text, whatever their case and spacing, fall on one side. With one seed, a larger fraction takes
    all that a smaller one does.
    """
    places: dict[str, int] = {}
    groups = np.array([places.setdefault(" ".join(text.casefold().split()), len(places)) for text in texts])
    rows = np.flatnonzero(labels >= 0)
    rows = np.random.default_rng(seed).permutation(rows[np.unique(groups[rows], return_index=True)[1]])
    chosen = np.zeros(len(places), bool)
    for label in np.unique(labels[rows]):
        members = rows[labels[rows] == label]
        chosen[groups[members[: max(round(fraction * len(members)), 1)]]] = True
    return np.asarray(chosen[groups] & (labels >= 0))
