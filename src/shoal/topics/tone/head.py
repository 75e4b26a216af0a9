"""Read a tone from a sentence vector, with a linear head. training/tone_heads.py makes one for each default encoder."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from scipy.special import expit, logit

from shoal.arrays import Floats

HEADS = Path(__file__).with_name("tone_heads.safetensors")
USUAL = 1 / 3  # the share of neutral texts that a head assumes
FIRMNESS, ROUNDS = 10, 50  # texts that hold a corpus to that share; rounds of the estimate


@dataclass(frozen=True)
class ToneHead:
    weights: Floats  # (dimensions + 1, tones). The last row is the offsets.

    def odds(self, vectors: Floats) -> tuple[Floats, Floats]:
        """The log odds that each is neutral, and that it is positive if it is not."""
        negative, neutral, positive = (vectors @ self.weights[:-1].astype(np.float64) + self.weights[-1]).T
        return neutral - np.logaddexp(negative, positive), positive - negative

    def neutral_share(self, vectors: Floats) -> float:
        """Of a corpus, without labels (Saerens et al. 2002). Headlines are nearly all neutral, and surveys seldom."""
        odds, share = self.odds(vectors)[0], USUAL
        for _ in range(ROUNDS):
            share = (expit(odds + neutral_shift(share)).sum() + FIRMNESS * USUAL) / (len(odds) + FIRMNESS)
        return round(float(share), 2) or 0.005


def neutral_shift(share: float) -> float:
    """What to add to the log odds of neutral, in a corpus with this share of neutral texts."""
    return float(logit(min(share, 0.995)) - logit(USUAL))


@cache
def head_for(encoder: str) -> ToneHead | None:
    weights = load_file(HEADS).get(encoder)
    return None if weights is None else ToneHead(weights)
