"""Choose which labelled texts a method may learn from."""

import hashlib
from collections.abc import Iterable

import numpy as np

from shoal.arrays import Bools, Ints


def stratified_split(texts: Iterable[str], labels: Ints, fraction: float) -> Bools:
    """Which rows are for training. Copies of a text, whatever their case and spacing, fall on one side.

    Texts are ranked by a hash, so nearly all stay on their side as the corpus grows.
    """
    digests = (hashlib.blake2b(" ".join(text.casefold().split()).encode(), digest_size=8).digest() for text in texts)
    hashes, rows = np.frombuffer(b"".join(digests), ">u8"), np.flatnonzero(labels >= 0)
    chosen = take_share(rows[np.unique(hashes[rows], return_index=True)[1]], labels, fraction)
    return np.asarray(np.isin(hashes, hashes[chosen]) & (labels >= 0))


def take_share(rows: Ints, labels: Ints, fraction: float) -> Bools:
    """The first `fraction` of each label's `rows`, and at least one. A larger share holds every smaller one."""
    chosen = np.zeros(len(labels), bool)
    for label in np.unique(labels[rows]):
        members = rows[labels[rows] == label]
        chosen[members[: max(round(fraction * len(members)), 1)]] = True
    return chosen
