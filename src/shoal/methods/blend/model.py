"""A fitted blend: one linear layer over a text's vector and its words."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np
from scipy import sparse
from threadpoolctl import ThreadpoolController

from shoal.arrays import Floats, Ints
from shoal.methods.contract import Features, Model
from shoal.vectors.geometry import centred, unit

BIDS = 20  # for each cluster


@dataclass(frozen=True)
class BlendModel(Model):
    mean: Floats  # (dimensions,)
    by_meaning: Floats  # (dimensions, clusters)
    words: Ints  # the ids of the words that it knows
    by_word: Floats  # (words, clusters)
    bias: Floats  # (clusters,)

    @property
    def k(self) -> int:
        return len(self.bias)

    def scores(self, features: Features) -> Floats:
        with _blas().limit(limits=1):  # One product for each text, on one thread, always rounds alike.
            by_meaning = (self.text_vectors(features)[:, None] @ self.by_meaning)[:, 0]
        return np.asarray(by_meaning + presence(features, self.words) @ self.by_word + self.bias)

    def text_vectors(self, features: Features) -> Floats:
        return centred(directions(features), self.mean)

    def with_no_empty_cluster(self, features: Features) -> Self:
        """An auction: an empty cluster raises its bias just enough to win one text, until none is empty.

        Texts that the model cannot tell apart move together. If they are too few, the fullest state is kept.
        """
        scores, bids = self.scores(features).astype(np.float64), np.zeros(self.k)
        winners, best = scores.argmax(axis=1), scores.max(axis=1)
        most, kept = 0, bids.copy()
        for _ in range(BIDS * self.k):
            sizes = np.bincount(winners, minlength=self.k)
            if (filled := int(np.count_nonzero(sizes))) > most:
                most, kept = filled, bids.copy()
            if filled == self.k:
                break
            cluster = sizes.argmin()
            gaps = np.unique(best - scores[:, cluster])
            bids[cluster] = gaps[0] + 0.99 * (gaps[1] - gaps[0] if len(gaps) > 1 else 1)
            won = scores[:, cluster] + bids[cluster] > best
            winners[won], best[won] = cluster, scores[won, cluster] + bids[cluster]
        return replace(self, bias=(self.bias + kept).astype(np.float32))


@cache
def _blas() -> ThreadpoolController:
    """Finding the libraries takes longer than scoring a text."""
    return ThreadpoolController().select(user_api="blas")


def directions(features: Features) -> Floats:
    assert features.vectors is not None
    return unit(features.vectors.astype(np.float32))


def presence(features: Features, words: Ints) -> sparse.csr_array:
    """1 where a text has one of these words: (texts, words)."""
    return features.tokens.counts[:, words].sign()
