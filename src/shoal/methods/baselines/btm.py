"""BTM: collapsed Gibbs sampling of a topic for each biterm, a pair of words in one text (Yan et al., WWW 2013).

The bitermplus library is not used: it takes no weights, and is many times slower with hundreds of topics.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from shoal.arrays import Floats, Ints
from shoal.methods.baselines.sampling import GibbsSettings, draw_topic, first_topics
from shoal.methods.compiled import compiled
from shoal.methods.contract import Features, Fit, Method, Model, Problem
from shoal.methods.resources import each_seed, require_memory
from shoal.progress import progress
from shoal.text.tokens import Tokens


class BtmSettings(GibbsSettings):
    """The settings of `btm`, the biterm topic model."""

    window: Annotated[int, Field(ge=2)] = 15
    """Two words of a text form a pair only if they lie within a span of this many words."""


@dataclass(frozen=True)
class BtmModel(Model):
    """A fitted BTM, which scores a text by the topics of its biterms."""

    shares: Floats  # (topics,): P(topic)
    words: Floats  # (words, topics): P(word | topic)
    window: Ints  # (1,)

    @property
    def k(self) -> int:
        return len(self.shares)

    def scores(self, features: Features) -> Floats:
        return np.log(self.text_vectors(features))

    def text_vectors(self, features: Features) -> Floats:
        """Each text's topic probabilities, P(topic | text)."""
        return _mix(*biterms(features.tokens, int(self.window[0])), self.shares, self.words)

    def word_scores(self) -> Floats:
        return self.words.T


def fit(problem: Problem, settings: BtmSettings, seeds: Sequence[int]) -> list[Fit]:
    tokens, k = problem.features.tokens, problem.k
    max_biterms = int(tokens.lengths @ np.minimum(tokens.lengths, settings.window))
    require_memory(24 * max_biterms + len(seeds) * (16 * max_biterms + 12 * k * tokens.n_words), "BTM")
    alpha, beta = np.float32(settings.alpha or 50 / k), np.float32(settings.beta)
    offsets, pairs = biterms(tokens, settings.window)
    # Sixteenths add and subtract exactly, so the counts do not drift.
    weights = np.repeat(np.round(problem.weights * 16) / 16, np.diff(offsets))

    def fit_one(seed: int) -> Fit:
        rng = np.random.default_rng(seed)
        topics = first_topics(problem, np.diff(offsets), rng)
        sizes, words = np.zeros(k), np.zeros((tokens.n_words, k), np.float32)
        np.add.at(sizes, topics, weights)
        np.add.at(words, (pairs, topics[:, None]), weights[:, None])
        for _ in range(settings.iterations):
            sweep(pairs, weights, topics, sizes, words, alpha, beta, rng.random(len(pairs)))
            advance(1)
        shares = (sizes + alpha) / (sizes + alpha).sum()
        probabilities = (words + beta) / (2 * sizes + len(words) * beta)
        return Fit(BtmModel(shares, probabilities.astype(np.float32), np.array([settings.window])))

    with progress("Sampling BTM", len(seeds) * settings.iterations) as advance:
        return each_seed(fit_one, seeds)


def biterms(tokens: Tokens, window: int) -> tuple[Ints, Ints]:
    """List the texts' biterms: each text's offset among them, (texts + 1,), and their words, (biterms, 2).

    The word of a one-word text pairs with itself.
    """
    ends = np.repeat(tokens.offsets[1:], tokens.lengths)
    is_only_word = np.repeat(tokens.lengths == 1, tokens.lengths)
    partners = np.minimum(ends - np.arange(len(ends)), window) - 1 + is_only_word  # (tokens,)
    starts = np.concatenate([[0], np.cumsum(partners)])
    first = np.repeat(np.arange(len(ends)), partners)  # (biterms,)
    second = first + 1 - is_only_word[first] + np.arange(len(first)) - starts[first]
    return starts[tokens.offsets], np.stack([tokens.ids[first], tokens.ids[second]], axis=1)


@compiled
def sweep(
    pairs: Ints,
    weights: Floats,
    topics: Ints,
    sizes: Floats,
    words: Floats,
    alpha: np.float32,
    beta: np.float32,
    draws: Floats,
) -> None:
    """Resample every biterm's topic once."""
    prior = len(words) * beta
    factors = np.array([_topic_factor(size, alpha, prior) for size in sizes], np.float32)
    odds = np.empty_like(factors)
    for n, weight in enumerate(weights):
        first, second, topic = pairs[n, 0], pairs[n, 1], topics[n]
        words[first, topic] -= weight
        words[second, topic] -= weight
        sizes[topic] -= weight
        factors[topic] = _topic_factor(sizes[topic], alpha, prior)
        total = np.float32(0)
        for k in range(len(odds)):
            odds[k] = factors[k] * (words[first, k] + beta) * (words[second, k] + beta)
            total += odds[k]
        topics[n] = topic = draw_topic(odds, draws[n] * total, topic)
        words[first, topic] += weight
        words[second, topic] += weight
        sizes[topic] += weight
        factors[topic] = _topic_factor(sizes[topic], alpha, prior)


@compiled
def _topic_factor(size: float, alpha: np.float32, prior: np.float32) -> float:
    """The part of a topic's weight that is the same for every biterm. Each biterm adds two words to its topic."""
    return float((size + alpha) / ((2 * size + prior) * (2 * size + prior + 1)))


@compiled
def _mix(offsets: Ints, pairs: Ints, shares: Floats, words: Floats) -> Floats:
    """The mean of P(topic | biterm) over each text's biterms: (texts, topics)."""
    mixes = np.zeros((len(offsets) - 1, len(shares)), np.float32)
    odds = np.empty_like(shares)
    for text, mix in enumerate(mixes):
        for n in range(offsets[text], offsets[text + 1]):
            first, second, total = pairs[n, 0], pairs[n, 1], 0.0
            for k in range(len(mix)):
                odds[k] = shares[k] * words[first, k] * words[second, k]
                total += odds[k]
            scale = 1 / (total * (offsets[text + 1] - offsets[text]))
            for k in range(len(mix)):
                mix[k] += odds[k] * scale
    return mixes


BTM = Method(BtmSettings, BtmModel, fit)
