"""Choose which labelled texts a method may learn from."""

import hashlib
from collections.abc import Iterable

import numpy as np

from shoal.arrays import Bools, Ints


def stratified_split(texts: Iterable[str], labels: Ints, fraction: float) -> Bools:
    """Which rows are for training: about `fraction` of each label's distinct texts.

    Duplicate texts, whatever their case and spacing, fall on the same side. Texts are ranked by a hash, so nearly all
    stay on their side as the corpus grows.
    """
    digests = (hashlib.blake2b(" ".join(text.casefold().split()).encode(), digest_size=8).digest() for text in texts)
    hashes = np.frombuffer(b"".join(digests), ">u8")
    labelled = np.flatnonzero(labels >= 0)
    distinct = labelled[np.unique(hashes[labelled], return_index=True)[1]]  # in the order of their hashes
    chosen = take_share(distinct, labels, fraction)
    return np.asarray(np.isin(hashes, hashes[chosen]) & (labels >= 0))


def take_share(rows: Ints, labels: Ints, fraction: float) -> Bools:
    """Choose the first `fraction` of each label's `rows`, and at least one. A larger share includes a smaller."""
    chosen = np.zeros(len(labels), bool)
    for label in np.unique(labels[rows]):
        members = rows[labels[rows] == label]
        chosen[members[: max(round(fraction * len(members)), 1)]] = True
    return chosen
