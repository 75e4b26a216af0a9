"""The hierarchical attention network (Yang et al. 2016, section 2.2), with LSTMs as in Singh 2021, in torch.

The network is trained as a classifier of the labelled texts. Each recipe, `paper` or `tuned`, is a classifier with its
own starting weights and its own last layer.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence

from shoal.arrays import Floats, Ints
from shoal.device import resolve_device
from shoal.methods.attention.model import Texts
from shoal.methods.attention.settings import AttentionSettings
from shoal.methods.baselines.neural.layers import arrays_of, descend, drop
from shoal.methods.centres import mean_vectors
from shoal.methods.contract import Features, Problem
from shoal.progress import Advance
from shoal.text.tfidf import inverse_frequencies, tfidf
from shoal.vectors.geometry import unit

LOGIT_SCALE = 10.0  # turns a cosine into a logit
# The root mean square of a starting word vector's entries. Adam's steps have one size, so shorter vectors learn faster.
WORD_SCALE = 0.1
WORD_NOISE = 0.02  # relative to WORD_SCALE; it tells apart the words that came without a vector
SORTED_BATCHES = 8  # Texts are sorted by length within so many batches, so that each epoch's batches differ.
MIN_GAIN = 0.02  # An epoch counts as better only if the validation loss falls by more than this.


def attend(states: Tensor, scores: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Each sequence's mean state under the softmax of its scores (eq. 6-7), and the log of the softmax's divisor."""
    scores = scores.masked_fill(~mask, -torch.inf)  # (sequences, places)
    return (scores.softmax(dim=1)[:, None] @ states)[:, 0], scores.logsumexp(dim=1)


class Level(nn.Module):
    """One level of the network: a BiLSTM and attention, which pool words into sentences or sentences into texts."""

    def __init__(self, inputs: int, hidden: int, residual: bool, generator: torch.Generator) -> None:
        super().__init__()
        # Layers made on the meta device draw nothing from the global generator, which the seeds' threads share.
        self.lstm = nn.LSTM(inputs, hidden, bidirectional=True, device="meta")
        self.key = nn.Linear(2 * hidden, hidden, device="meta")
        self.query = nn.Parameter(torch.empty(hidden))
        self.residual = residual
        for parameter in self.to_empty(device="cpu").parameters():
            nn.init.uniform_(parameter, -(hidden**-0.5), hidden**-0.5, generator)
        if residual:  # With a closed gate and no query, a level starts as the mean of its inputs under their priors.
            self.gate = nn.Parameter(torch.zeros(2 * hidden))
            nn.init.zeros_(self.query)

    def forward(self, inputs: Tensor, priors: Tensor, lengths: Ints) -> tuple[Tensor, Tensor]:
        """Pool each sequence, and return what `attend` does.

        `inputs` (items, dimensions) and `priors` (items,) hold the sequences end to end.
        """
        mask = torch.arange(lengths.max()) < torch.as_tensor(lengths)[:, None]  # (sequences, places)
        items = (mask.flatten().cumsum(0) - 1).view_as(mask)
        # Packing the items' indices spares the LSTM the padding, and avoids a padded copy of its inputs.
        packed = pack_padded_sequence(items, torch.as_tensor(lengths), batch_first=True, enforce_sorted=False)
        places = packed.data.argsort()[items].to(inputs.device)  # (sequences, places): where each was packed
        packed = packed.to(inputs.device)  # type: ignore[arg-type]
        inputs = inputs.index_select(0, packed.data)
        priors = priors.index_select(0, packed.data)

        states = self.lstm(packed._replace(data=inputs))[0].data  # (items, 2 * hidden), in packed order
        if self.residual:
            states = inputs + self.gate * states
        scores = torch.tanh(self.key(states)) @ self.query  # (items,), eq. 5
        if self.residual:
            scores = scores + priors
        return attend(nn.functional.embedding(places, states), scores[places], mask.to(inputs.device))


class Network(nn.Module):
    """The two levels that turn a text's words into its document vector.

    With `priors`, a log weight for each word, the levels are residual and the document vectors have unit length.
    """

    def __init__(self, word_vectors: Floats, priors: Floats | None, hidden: int, generator: torch.Generator) -> None:
        super().__init__()
        self.residual = priors is not None
        self.vectors = nn.Parameter(torch.tensor(word_vectors, dtype=torch.float32))  # (words, dimensions)
        self.priors = nn.Parameter(torch.tensor(np.zeros(len(word_vectors)) if priors is None else priors).float())
        self.words = Level(word_vectors.shape[1], hidden, self.residual, generator)
        self.sentences = Level(2 * hidden, hidden, self.residual, generator)

    def forward(self, texts: Texts, corrupt: Callable[[Tensor], Tensor] = lambda values: values) -> Tensor:
        """The document vectors: (texts, 2 * hidden)."""
        ids = torch.as_tensor(texts.words, device=self.vectors.device)
        words = corrupt(nn.functional.embedding(ids, self.vectors))
        priors = self.priors.index_select(0, ids)
        # A sentence's prior is the weight of all its words, so that "Thanks." does not count as a full sentence.
        sentences, priors = self.words(words, priors, texts.sentence_lengths)  # (sentences, 2 * hidden)
        vectors: Tensor = self.sentences(sentences, priors, texts.text_lengths)[0]
        return nn.functional.normalize(vectors) if self.residual else vectors


class PaperClassifier(nn.Module):
    """The `paper` recipe: the word vectors as given, random weights, and a linear last layer."""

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
    """The `tuned` recipe, which starts as a nearest-centroid classifier of IDF-weighted mean word vectors.

    A few labels are enough to improve on that start.
    """

    def __init__(self, problem: Problem, labels: Ints, settings: AttentionSettings, seed: int) -> None:
        super().__init__()
        assert problem.word_vectors is not None
        self.generator = torch.Generator().manual_seed(seed)
        self.dropout = settings.dropout
        counts = problem.features.tokens.counts
        idf = inverse_frequencies(counts)
        shares = tfidf(counts, idf)  # (texts, words)
        words = _first_word_vectors(problem.word_vectors, shares, 2 * settings.hidden, seed)
        self.network = Network(words, np.log(idf), settings.hidden, self.generator)
        centroids = mean_vectors(unit(shares @ words), problem.weights, labels, int(labels.max()) + 1)
        self.centroids = nn.Parameter(torch.tensor(unit(centroids), dtype=torch.float32))  # (labels, 2 * hidden)

    def forward(self, texts: Texts) -> Tensor:
        corrupt = partial(drop, share=self.dropout, generator=self.generator)
        vectors: Tensor = self.network(texts, corrupt) if self.training else self.network(texts)
        return LOGIT_SCALE * vectors @ nn.functional.normalize(self.centroids).T  # (texts, labels)


Classifier = PaperClassifier | TunedClassifier


def _first_word_vectors(given: Floats, shares: sparse.csr_array, size: int, seed: int) -> Floats:
    """The word vectors that the tuned recipe starts from: (words, size).

    They are centred, of equal length, and reduced to the directions in which the texts differ most.
    """
    words, usage = unit(given), shares.sum(axis=0) * given.any(axis=1)
    words = unit(words - usage @ words / (usage.sum() or 1)) * given.any(axis=1, keepdims=True)
    texts = unit(shares @ words)
    axes = np.linalg.eigh(texts.T @ texts)[1][:, ::-1][:, :size]  # (given dimensions, at most size)
    words = np.pad(words @ axes, [(0, 0), (0, size - axes.shape[1])]) * np.sqrt(size)
    return np.asarray(WORD_SCALE * (words + np.random.default_rng(seed).normal(0, WORD_NOISE, words.shape)), np.float32)


def train(problem: Problem, settings: AttentionSettings, seed: int, advance: Advance) -> dict[str, Floats]:
    """Train the network with early stopping, and return its arrays. Progress advances by twice `settings.epochs`."""
    assert problem.labels is not None
    held_out = validation_rows(problem.labels, settings.validation, seed)
    epochs, done, arrays = settings.epochs, 0, None
    if len(held_out):
        training_labels, best_loss = problem.labels.copy(), np.inf
        training_labels[held_out] = -1
        for done, classifier in enumerate(
            islice(_epochs(problem, training_labels, settings, seed), settings.epochs), 1
        ):
            advance(1)
            loss = _mean_loss(
                classifier, problem.features.take(held_out), problem.labels[held_out], settings.batch_size
            )
            if done == 1 or loss < best_loss - MIN_GAIN:
                epochs, best_loss, arrays = done, loss, arrays_of(classifier.network)
            elif done - epochs >= settings.patience:
                break
    # Labels are scarce, so the tuned recipe starts again with all of them, for as many epochs as proved best.
    if arrays is None or settings.recipe == "tuned":
        for classifier in islice(_epochs(problem, problem.labels, settings, seed), epochs):
            advance(1)
            done, arrays = done + 1, arrays_of(classifier.network)
    advance(2 * settings.epochs - done)
    assert arrays is not None
    return arrays


def validation_rows(labels: Ints, share: float, seed: int) -> Ints:
    """Choose about `share` of the labelled texts for validation, leaving every label a text to train on."""
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(labels >= 0))
    spare = np.delete(rows, np.unique(labels[rows], return_index=True)[1])
    return spare[len(spare) - min(round(share * len(rows)), len(spare)) :]


def _epochs(problem: Problem, labels: Ints, settings: AttentionSettings, seed: int) -> Iterator[Classifier]:
    """Train a new classifier on the texts that have one of these labels, and yield it after each pass, without end."""
    recipe = TunedClassifier if settings.recipe == "tuned" else PaperClassifier
    classifier = recipe(problem, labels, settings, seed).to(resolve_device(settings.device))
    optimiser = torch.optim.Adam(classifier.parameters(), settings.learning_rate, fused=True)
    rng, features = np.random.default_rng(seed), problem.features
    while True:
        classifier.train()
        for rows in _batches(np.flatnonzero(labels >= 0), features.tokens.lengths, settings.batch_size, rng):
            descend(optimiser, _losses(classifier, features.take(rows), labels[rows]).mean())
        yield classifier.eval()


def _batches(rows: Ints, lengths: Ints, size: int, rng: np.random.Generator) -> list[Ints]:
    """Batches of at most `size` texts of similar length, in a random order."""
    pools = _split(rng.permutation(rows), SORTED_BATCHES * size)
    batches = [batch for pool in pools for batch in _split(pool[np.argsort(lengths[pool], kind="stable")], size)]
    return [batches[index] for index in rng.permutation(len(batches))]


def _split(rows: Ints, max_size: int) -> list[Ints]:
    return np.array_split(rows, -(-len(rows) // max_size))


def _losses(classifier: Classifier, features: Features, labels: Ints) -> Tensor:
    logits = classifier(Texts.of(features))  # (texts, labels)
    return nn.functional.cross_entropy(logits, torch.as_tensor(labels, device=logits.device).long(), reduction="none")


@torch.no_grad()
def _mean_loss(classifier: Classifier, features: Features, labels: Ints, size: int) -> float:
    batches = _split(np.argsort(features.tokens.lengths, kind="stable"), size)
    return float(torch.cat([_losses(classifier, features.take(rows), labels[rows]) for rows in batches]).mean())
