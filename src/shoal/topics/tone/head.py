"""Read a tone from a sentence vector, with a linear head. training/tone_heads.py makes one for each default encoder."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from scipy.special import expit, logit

from shoal.arrays import Floats

HEADS = Path(__file__).with_name("tone_heads.safetensors")
PRIOR_NEUTRAL_SHARE = 1 / 3  # the share of neutral texts that a head assumes
PRIOR_STRENGTH = 10  # in texts: how strongly a corpus's estimated share is pulled towards the prior
EM_ROUNDS = 50


@dataclass(frozen=True)
class ToneHead:
    """A linear classifier from one encoder's vectors to the three tones."""

    weights: Floats  # (dimensions + 1, tones). The last row is the biases.

    def odds(self, vectors: Floats) -> tuple[Floats, Floats]:
        """Two log odds for each vector: that it is neutral, and that it is positive given that it is not neutral."""
        negative, neutral, positive = (vectors @ self.weights[:-1].astype(np.float64) + self.weights[-1]).T
        return neutral - np.logaddexp(negative, positive), positive - negative

    def neutral_share(self, vectors: Floats) -> float:
        """Estimate a corpus's share of neutral texts, without labels (Saerens et al. 2002).

        Headlines are nearly all neutral, and survey answers seldom are.
        """
        odds, share = self.odds(vectors)[0], PRIOR_NEUTRAL_SHARE
        for _ in range(EM_ROUNDS):
            share = (expit(odds + neutral_shift(share)).sum() + PRIOR_STRENGTH * PRIOR_NEUTRAL_SHARE) / (
                len(odds) + PRIOR_STRENGTH
            )
        return round(float(share), 2) or 0.005


def neutral_shift(share: float) -> float:
    """What to add to the log odds of neutral, in a corpus with this share of neutral texts."""
    return float(logit(min(share, 0.995)) - logit(PRIOR_NEUTRAL_SHARE))


@cache
def head_for(encoder: str) -> ToneHead | None:
    """The head that comes with Shoal for this encoder, or None if there is none."""
    weights = load_file(HEADS).get(encoder)
    return None if weights is None else ToneHead(weights)
