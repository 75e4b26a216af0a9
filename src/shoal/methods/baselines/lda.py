"""LDA (Blei et al. 2003) by collapsed Gibbs sampling (Griffiths and Steyvers 2004). A text's cluster is its top topic.

scikit-learn's takes no weights, refuses an alpha above 1, and loops over the texts in Python at every pass.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from shoal.arrays import Floats, Ints
from shoal.methods.baselines.sampling import GibbsSettings, draw_topic, first_topics
from shoal.methods.compiled import compiled
from shoal.methods.contract import Features, Fit, Method, Model, Problem
from shoal.methods.resources import each_seed, require_memory
from shoal.progress import progress

FOLDING_ROUNDS = 20  # of EM, to infer a text's topics in `_fold_in`


class LdaSettings(GibbsSettings):
    """The settings of `lda`."""

    beta: PositiveFloat = 0.1
    """The Dirichlet prior on each topic's words. A larger value spreads a topic over more words."""
    iterations: PositiveInt = 200
    """How many sweeps the Gibbs sampler makes over the corpus."""


@dataclass(frozen=True)
class LdaModel(Model):
    """A fitted LDA, which scores a text by its inferred mix of topics."""

    alpha: Floats  # (topics,)
    words: Floats  # (words, topics): P(word | topic)

    @property
    def k(self) -> int:
        return len(self.alpha)

    def scores(self, features: Features) -> Floats:
        return np.log(self.text_vectors(features))

    def text_vectors(self, features: Features) -> Floats:
        """Each text's topic probabilities, P(topic | text)."""
        return _fold_in(features.tokens.offsets, features.tokens.ids, self.alpha, self.words)

    def word_scores(self) -> Floats:
        return self.words.T


def fit(problem: Problem, settings: LdaSettings, seeds: Sequence[int]) -> list[Fit]:
    tokens, k = problem.features.tokens, problem.k
    require_memory(4 * k * (len(tokens) + 3 * tokens.n_words * len(seeds)), "LDA")
    alpha, beta = np.float32(settings.alpha or 50 / k), np.float32(settings.beta)
    weights = np.round(problem.weights * 16) / 16  # Sixteenths add and subtract exactly, so the counts do not drift.

    def fit_one(seed: int) -> Fit:
        rng = np.random.default_rng(seed)
        topics = first_topics(problem, tokens.lengths, rng)
        words = np.zeros((tokens.n_words, k), np.float32)
        np.add.at(words, (tokens.ids, topics), np.repeat(weights, tokens.lengths))
        totals = words.sum(axis=0, dtype=np.float64)
        for _ in range(settings.iterations):
            sweep(tokens.offsets, tokens.ids, weights, topics, words, totals, alpha, beta, rng.random(len(topics)))
            advance(1)
        probabilities = (words + beta) / (totals + len(words) * beta)
        return Fit(LdaModel(np.full(k, alpha), probabilities.astype(np.float32)))

    with progress("Sampling LDA", len(seeds) * settings.iterations) as advance:
        return each_seed(fit_one, seeds)


@compiled
def sweep(
    offsets: Ints,
    ids: Ints,
    weights: Floats,
    topics: Ints,
    words: Floats,
    totals: Floats,
    alpha: np.float32,
    beta: np.float32,
    draws: Floats,
) -> None:
    """Resample every token's topic once (Griffiths and Steyvers 2004, eq. 5)."""
    prior = len(words) * beta
    inverses = (1 / (totals + prior)).astype(np.float32)
    in_text, odds = np.empty_like(inverses), np.empty_like(inverses)
    for text, weight in enumerate(weights):
        in_text[:] = 0
        for token in range(offsets[text], offsets[text + 1]):
            in_text[topics[token]] += 1
        for token in range(offsets[text], offsets[text + 1]):
            word, topic = ids[token], topics[token]
            in_text[topic] -= 1
            words[word, topic] -= weight
            totals[topic] -= weight
            inverses[topic] = 1 / (totals[topic] + prior)
            total = np.float32(0)
            for k in range(len(odds)):
                odds[k] = (in_text[k] + alpha) * (words[word, k] + beta) * inverses[k]
                total += odds[k]
            topics[token] = topic = draw_topic(odds, draws[token] * total, topic)
            in_text[topic] += 1
            words[word, topic] += weight
            totals[topic] += weight
            inverses[topic] = 1 / (totals[topic] + prior)


@compiled
def _fold_in(offsets: Ints, ids: Ints, alpha: Floats, words: Floats) -> Floats:
    """Each text's mix of the fixed topics, by EM rather than by sampling, so that it never varies: (texts, topics)."""
    mixes = np.ones((len(offsets) - 1, len(alpha)), np.float32)
    ratios = np.empty_like(alpha)
    for text, mix in enumerate(mixes):
        for _ in range(FOLDING_ROUNDS):
            ratios[:] = 0
            for word in ids[offsets[text] : offsets[text + 1]]:
                probability = np.float32(0)
                for k in range(len(mix)):
                    probability += mix[k] * words[word, k]
                for k in range(len(mix)):
                    ratios[k] += words[word, k] / probability
            for k in range(len(mix)):
                mix[k] = alpha[k] + mix[k] * ratios[k]
        mix /= mix.sum()
    return mixes


LDA = Method(LdaSettings, LdaModel, fit)
