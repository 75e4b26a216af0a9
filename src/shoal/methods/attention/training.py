"""Train the network to tell the labelled texts' labels, by either recipe: a way to start it, and a last layer."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from shoal.arrays import Floats, Ints
from shoal.device import resolve_device
from shoal.methods.attention.model import Texts
from shoal.methods.attention.network import Network
from shoal.methods.attention.settings import AttentionSettings
from shoal.methods.centres import mean_vectors
from shoal.methods.contract import Features, Problem
from shoal.progress import Advance
from shoal.text.tfidf import inverse_frequencies, tfidf
from shoal.vectors.geometry import unit

SHARPNESS = 10.0  # turns a cosine into a logit
# Adam's steps have one size, so shorter vectors learn faster.
WORD_SCALE = 0.1  # the root mean square of a word vector's entries
NOISE = 0.02  # relative to that; it tells apart the words that came without a vector
SORTED_BATCHES = 8  # Texts are sorted by length within so many batches, so that each epoch's batches differ.
LEAST_GAIN = 0.02  # in the validation loss, for an epoch to count as better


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


def train(problem: Problem, settings: AttentionSettings, seed: int, advance: Advance) -> dict[str, Floats]:
    """The trained network's arrays. `advance` is given twice `settings.epochs` in all."""
    assert problem.labels is not None
    held = validation_rows(problem.labels, settings.validation, seed)
    epochs, done, arrays = settings.epochs, 0, None
    if len(held):
        rest, least = problem.labels.copy(), np.inf
        rest[held] = -1
        for done, classifier in enumerate(islice(_epochs(problem, rest, settings, seed), settings.epochs), 1):
            advance(1)
            loss = _mean_loss(classifier, problem.features.take(held), problem.labels[held], settings.batch_size)
            if done == 1 or loss < least - LEAST_GAIN:
                epochs, least, arrays = done, loss, classifier.network.arrays()
            elif done - epochs >= settings.patience:
                break
    # Labels are scarce, so the tuned recipe starts again with all of them, for as many epochs as proved best.
    if arrays is None or settings.recipe == "tuned":
        for classifier in islice(_epochs(problem, problem.labels, settings, seed), epochs):
            advance(1)
            done, arrays = done + 1, classifier.network.arrays()
    advance(2 * settings.epochs - done)
    assert arrays is not None
    return arrays


def validation_rows(labels: Ints, share: float, seed: int) -> Ints:
    """About `share` of the labelled texts, such that every label keeps a text to train on."""
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(labels >= 0))
    spare = np.delete(rows, np.unique(labels[rows], return_index=True)[1])
    return spare[len(spare) - min(round(share * len(rows)), len(spare)) :]


def _epochs(problem: Problem, labels: Ints, settings: AttentionSettings, seed: int) -> Iterator[Classifier]:
    """A new classifier, after each pass over the texts that have one of these `labels`."""
    recipe = TunedClassifier if settings.recipe == "tuned" else PaperClassifier
    classifier = recipe(problem, labels, settings, seed).to(resolve_device(settings.device))
    optimiser = torch.optim.Adam(classifier.parameters(), settings.learning_rate, fused=True)
    rng, features = np.random.default_rng(seed), problem.features
    while True:
        classifier.train()
        for rows in _batches(np.flatnonzero(labels >= 0), features.tokens.lengths, settings.batch_size, rng):
            optimiser.zero_grad()
            _losses(classifier, features.take(rows), labels[rows]).mean().backward()
            optimiser.step()
        yield classifier.eval()


def _batches(rows: Ints, lengths: Ints, size: int, rng: np.random.Generator) -> list[Ints]:
    """Batches of at most `size` texts of like length, in a random order."""
    pools = _split(rng.permutation(rows), SORTED_BATCHES * size)
    batches = [batch for pool in pools for batch in _split(pool[np.argsort(lengths[pool], kind="stable")], size)]
    return [batches[place] for place in rng.permutation(len(batches))]


def _split(rows: Ints, most: int) -> list[Ints]:
    return np.array_split(rows, -(-len(rows) // most))


def _losses(classifier: Classifier, features: Features, labels: Ints) -> Tensor:
    logits = classifier(Texts.of(features))  # (texts, labels)
    return nn.functional.cross_entropy(logits, torch.as_tensor(labels, device=logits.device).long(), reduction="none")


@torch.no_grad()
def _mean_loss(classifier: Classifier, features: Features, labels: Ints, size: int) -> float:
    batches = _split(np.argsort(features.tokens.lengths, kind="stable"), size)
    return float(torch.cat([_losses(classifier, features.take(rows), labels[rows]) for rows in batches]).mean())
