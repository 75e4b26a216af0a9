"""The two recipes: each is the network, a way to start it, and a last layer that scores the labels."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from shoal.arrays import Floats, Ints
from shoal.methods.attention.network import Network
from shoal.methods.attention.settings import AttentionSettings
from shoal.methods.attention.texts import Texts
from shoal.methods.core.centres import mean_vectors
from shoal.methods.core.contract import Problem
from shoal.text.tfidf import inverse_frequencies, tfidf
from shoal.vectors.geometry import unit

SHARPNESS = 10.0  # turns a cosine into a logit
# Adam's steps have one size, so shorter vectors learn faster.
WORD_SCALE = 0.1  # the root mean square of a word vector's entries
NOISE = 0.02  # relative to that; it tells apart the words that came without a vector


class PaperClassifier(nn.Module):
    """The word vectors as given, random weights, and a linear last layer."""

    def __init__(self, problem: Problem, labels: Ints, settings: AttentionSettings, seed: int) -> None:
        super().__init__()
        assert problem.word_vectors is not None
        generator, size = torch.Generator().manual_seed(seed), 2 * settings.hidden
        self.network = Network(problem.word_vectors, None, settings.hidden, generator)
        self.weights = nn.Parameter(torch.randn(size, labels.max() + 1, generator=generator) * size**-0.5)
        self.biases = nn.Parameter(torch.zeros(labels.max() + 1))

    def forward(self, texts: Texts) -> Tensor:
        logits: Tensor = self.network(texts) @ self.weights + self.biases  # (texts, labels)
        return logits


class TunedClassifier(nn.Module):
    """Starts as a nearest-centroid classifier of IDF-weighted mean word vectors, which a few labels can improve."""

    def __init__(self, problem: Problem, labels: Ints, settings: AttentionSettings, seed: int) -> None:
        super().__init__()
        assert problem.word_vectors is not None
        self.generator, self.dropout = torch.Generator().manual_seed(seed), settings.dropout
        counts = problem.features.tokens.counts
        idf = inverse_frequencies(counts)
        shares = tfidf(counts, idf)  # (texts, words)
        words = _first_word_vectors(problem.word_vectors, shares, 2 * settings.hidden, seed)
        self.network = Network(words, np.log(idf), settings.hidden, self.generator)
        centroids = mean_vectors(unit(shares @ words), problem.weights, labels, int(labels.max()) + 1)
        self.centroids = nn.Parameter(torch.tensor(unit(centroids), dtype=torch.float32))  # (labels, 2 * hidden)

    def forward(self, texts: Texts) -> Tensor:
        vectors: Tensor = self.network(texts, self._drop)
        return SHARPNESS * vectors @ nn.functional.normalize(self.centroids).T  # (texts, labels)

    def _drop(self, values: Tensor) -> Tensor:
        """Dropout from this seed's own generator: torch's draws from one that all threads share."""
        if not self.training:
            return values
        kept = torch.rand(values.shape, generator=self.generator) >= self.dropout
        return values * kept.to(values.device) / (1 - self.dropout)


Classifier = PaperClassifier | TunedClassifier


def _first_word_vectors(given: Floats, shares: sparse.csr_array, size: int, seed: int) -> Floats:
    """Centred, of equal length, and cut down to the directions in which the texts differ most: (words, size)."""
    words, usage = unit(given), shares.sum(axis=0) * given.any(axis=1)
    words = unit(words - usage @ words / (usage.sum() or 1)) * given.any(axis=1, keepdims=True)
    texts = unit(shares @ words)
    axes = np.linalg.eigh(texts.T @ texts)[1][:, ::-1][:, :size]  # (given dimensions, at most size)
    words = np.pad(words @ axes, [(0, 0), (0, size - axes.shape[1])]) * np.sqrt(size)
    return np.asarray(WORD_SCALE * (words + np.random.default_rng(seed).normal(0, NOISE, words.shape)), np.float32)
