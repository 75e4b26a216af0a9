"""DEC and STC, which cluster an autoencoder's codes by self-training.

DEC reads TF-IDF (Xie, Girshick and Farhadi, ICML 2016), and STC reads SIF vectors (Hadifar et al., RepL4NLP 2019).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt
from scipy import sparse

from shoal.arrays import Floats
from shoal.methods.baselines.neural.network import (
    CommonWordsModel,
    EmbeddingModel,
    SelfTrainingSettings,
    Share,
    common_words,
)
from shoal.methods.contract import Features, Fit, Method, Problem
from shoal.methods.resources import require_memory
from shoal.text.tfidf import word_shares
from shoal.vectors.geometry import unit


class DecSettings(SelfTrainingSettings):
    """The settings of `dec`."""

    vocabulary: PositiveInt = 2000
    """How many of the commonest words the network reads."""


def fit_dec(problem: Problem, settings: DecSettings, seeds: Sequence[int]) -> list[Fit]:
    from shoal.methods.baselines.neural.autoencoder import SelfTraining, fit_embedding

    reader = CommonWordsModel(common_words(problem.features.tokens.counts, settings.vocabulary))
    return fit_embedding("DEC", reader, SelfTraining, problem, settings, seeds)


class StcSettings(SelfTrainingSettings):
    """The settings of `stc`."""

    smoothing: PositiveFloat = 0.1
    """The constant a of SIF, which weighs a word of frequency p by a / (a + p). A smaller value makes common words
    count less.
    """
    hidden: tuple[PositiveInt, ...] = (256, 256, 512)
    """The sizes of the encoder's hidden layers, which the decoder mirrors."""
    dropout: Share = 0.0
    """The share of the input that is dropped at random in pretraining. 0 drops nothing."""
    batch_size: PositiveInt = 64
    """How many texts are in each training step."""
    pretrain_steps: NonNegativeInt = 2500
    """The most steps of the first phase, which trains the autoencoder alone. 0 skips it."""
    steps: NonNegativeInt = 1500
    """The most steps of the second phase, which trains the encoder and the clusters together. 0 skips it."""
    epochs: PositiveInt = 15
    """The most passes over the texts in each phase. On a small corpus, this ends a phase before its limit of steps."""
    target_interval: PositiveInt = 30
    """How many steps of self-training pass between updates of its target assignments."""


@dataclass(frozen=True)
class StcModel(EmbeddingModel):
    """A fitted STC, whose encoder reads SIF vectors: means of word vectors in which common words count less."""

    def inputs(self, features: Features) -> Floats:
        """The texts' SIF vectors, with a mean square of 1. The authors' scaling to [0, 1] collapses the clusters."""
        words = self.arrays["word_vectors"]
        return unit(word_shares(features.tokens.counts) @ words) * np.float32(words.shape[1] ** 0.5)


def sif_word_vectors(counts: sparse.csr_array, weights: Floats, word_vectors: Floats, smoothing: float) -> Floats:
    """Word vectors whose mean over a text is its SIF vector (Arora, Liang and Ma 2017, algorithm 1)."""
    frequencies = weights @ counts
    weighted = word_vectors * (smoothing / (smoothing + frequencies / frequencies.sum()))[:, None]
    texts = word_shares(counts) @ weighted  # (texts, dimensions)
    common = np.linalg.eigh((texts.T * weights) @ texts)[1][:, -1]  # their first singular vector
    return np.asarray(weighted - np.outer(weighted @ common, common), np.float32)


def fit_stc(problem: Problem, settings: StcSettings, seeds: Sequence[int]) -> list[Fit]:
    from shoal.methods.baselines.neural.autoencoder import SelfTraining, fit_embedding

    assert problem.word_vectors is not None
    require_memory(8 * len(problem.features) * problem.word_vectors.shape[1], "STC")
    words = sif_word_vectors(problem.features.tokens.counts, problem.weights, problem.word_vectors, settings.smoothing)
    return fit_embedding("STC", StcModel({"word_vectors": words}), SelfTraining, problem, settings, seeds)


DEC = Method(DecSettings, CommonWordsModel, fit_dec)
STC = Method(StcSettings, StcModel, fit_stc, needs_word_vectors=True)
