"""The interface of every method: the `Problem` that it is given, and the `Fit` and `Model` that it returns."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from shoal.arrays import Bools, Floats, Int8s, Ints
from shoal.device import on_device
from shoal.settings.section import Section
from shoal.text.tokens import Tokens
from shoal.text.vocabulary import Vocabulary

S = TypeVar("S", bound=Section)

# Texts are assigned in blocks, within both limits.
SCORES_AT_ONCE = 2**22  # texts times clusters
TEXTS_AT_ONCE = 2**15


@dataclass(frozen=True)
class Features:
    """The texts as a model sees them: tokens and, if the method asks, sentence lengths and vectors."""

    tokens: Tokens
    sentences: Tokens | None = None  # the length of each sentence of each text, for a method that asks
    # (texts, dimensions), for a method that asks: each text's direction, with 127 as its largest magnitude.
    # Zeros if the encoder makes nothing of the text. A text may have a vector and no tokens, or the reverse.
    vectors: Int8s | None = None
    # The cache of nearest neighbours that `build_graph` fills.
    neighbours: dict[object, Ints] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.tokens)

    @property
    def has_content(self) -> Bools:
        """Which texts have tokens or a non-zero vector. The others are in cluster -1, and no model sees them."""
        has_tokens = self.tokens.lengths > 0
        return has_tokens if self.vectors is None else has_tokens | self.vectors.any(axis=1)

    def take(self, rows: Ints) -> "Features":
        return Features(
            self.tokens.take(rows),
            None if self.sentences is None else self.sentences.take(rows),
            None if self.vectors is None else self.vectors[rows],
        )

    def joined(self, other: "Features") -> "Features":
        """These texts, followed by the other's."""
        if not len(other):
            return self
        return Features(
            self.tokens.joined(other.tokens),
            None if self.sentences is None or other.sentences is None else self.sentences.joined(other.sentences),
            None if self.vectors is None or other.vectors is None else np.vstack([self.vectors, other.vectors]),
        )

    def distinct(self) -> tuple[Ints, Ints]:
        """The first row of each distinct text, and each row's index among those (-1 if it has no content).

        Two texts are duplicates only if their tokens, sentence lengths and vectors are all equal.
        """
        first, distinct_index = self.tokens.distinct()
        keys = [distinct_index]
        if self.sentences is not None:
            keys.append(self.sentences.distinct()[1])
        if self.vectors is not None:
            keys.append(_first_equal_rows(self.vectors))
        if len(keys) == 1:
            return first, distinct_index
        rows = np.flatnonzero(self.has_content)
        _, first, inverse = np.unique(np.stack(keys)[:, rows], axis=1, return_index=True, return_inverse=True)
        distinct_index[rows] = np.argsort(np.argsort(first))[inverse]
        return rows[np.sort(first)], distinct_index


def _first_equal_rows(vectors: Int8s) -> Ints:
    """For each row, the first row that equals it. Comparing 64-bit hashes needs no copy of the vectors."""
    hashes = np.fromiter((hash(row.tobytes()) for row in vectors), np.int64, len(vectors))
    _, first, inverse = np.unique(hashes, return_index=True, return_inverse=True)
    return first[inverse]


@dataclass(frozen=True)
class Problem:
    """The input of a fit: distinct texts, all with content, to put in `k` clusters. There are at least `k` texts."""

    features: Features
    weights: Floats  # (texts,): 1 + ln c, for a text that occurs c times
    k: int
    word_vectors: Floats | None = None  # (words, dimensions), for a method that asks for them
    # The clusters to start from, on a refresh: each text's, or -1. None of the k is empty. A method may ignore them.
    start: Ints | None = None
    labels: Ints | None = None  # for a method that learns from labels: each text's, or -1. These are never scored.


@dataclass(frozen=True)
class Model(ABC):
    """A fitted method, which scores texts against its clusters.

    A subclass is a dataclass of arrays. Only those arrays are saved, under the names of their fields.
    """

    @property
    @abstractmethod
    def k(self) -> int:
        """The number of clusters, empty ones included."""

    @abstractmethod
    def scores(self, features: Features) -> Floats:
        """How well each text suits each cluster: (texts, clusters), where a lead of 1 is a wide one.

        On the CPU, a row must not depend on the others, to the last bit. A sparse matrix times a dense one meets
        that; a product of two dense matrices does not, as BLAS picks its kernel by their shapes.
        """

    def text_vectors(self, features: Features) -> Floats | None:
        """The method's own embedding of the texts, if it has one: (texts, dimensions)."""
        return None

    def word_scores(self) -> Floats | None:
        """How well each word stands for each cluster, if the method knows: (clusters, words)."""
        return None

    def attention(self, features: Features) -> tuple[Floats, Floats] | None:
        """The weight of each token in its sentence, and of each sentence in its text, if the method has them."""
        return None

    def assign(self, features: Features, allowed: Bools | None = None) -> tuple[Ints, Floats]:
        """Each text's best cluster, and a confidence in [0, 1] that grows with its lead over the second."""
        clusters = np.full(len(features), -1, np.int32)
        confidence = np.zeros(len(features), np.float32)
        rows = np.flatnonzero(features.has_content)
        block_size = min(SCORES_AT_ONCE // self.k, TEXTS_AT_ONCE)
        for block in (rows[start : start + block_size] for start in range(0, len(rows), block_size)):
            scores = self.scores(features.take(block))
            if allowed is not None:
                scores[:, ~allowed] = -np.inf
            winners = scores.argmax(axis=1)
            best_cells = np.arange(len(block)), winners
            best_scores = scores[best_cells]
            scores[best_cells] = -np.inf  # What is left shows the runner-up.
            clusters[block] = winners
            confidence[block] = np.tanh(best_scores - scores.max(axis=1))
        return clusters, confidence

    def on(self, device: str) -> Self:
        """This model, set to assign on the given device. Most assign on the CPU, wherever they were trained."""
        return self

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """The arrays to save, by name. `from_arrays` rebuilds the model from them."""
        return {
            attribute.name: getattr(self, attribute.name) for attribute in fields(self) if attribute.name != "device"
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        return cls(**arrays)


@dataclass(frozen=True)
class ArraysModel(Model):
    """A model that keeps its arrays in a dictionary, as their number depends on the network's shape.

    One of them is always `centres`: (clusters, dimensions).
    """

    arrays: dict[str, NDArray[Any]]

    @property
    def k(self) -> int:
        return len(self.arrays["centres"])

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return dict(self.arrays)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        return cls(dict(arrays))


@dataclass(frozen=True)
class Epoch:
    """The state of training after one pass over the texts. Epoch 0 is the start."""

    number: int
    clusters: Ints
    evidence: float  # see `centres.evidence`
    loss: float | None = None


@dataclass(frozen=True)
class Fit:
    """The result of fitting one seed: the model, and the history of its training if the method records one."""

    model: Model
    epochs: Sequence[Epoch] = ()
    kept_epoch: int | None = None  # the number of the epoch that `model` is from
    seconds_per_epoch: float | None = None  # of the training thread's CPU time, for one pass over the texts


@dataclass(frozen=True)
class Method(Generic[S]):
    """A clustering method: its settings class, its model class, its `fit` function, and the inputs that it needs."""

    settings: type[S]
    model: type[Model]
    fit: Callable[[Problem, S, Sequence[int]], list[Fit]]
    needs_word_vectors: bool = False
    needs_text_vectors: bool = False
    needs_sentences: bool = False
    needs_labels: bool = False
    assigns: bool = True  # False if its model knows only the texts that it was fitted on

    def fit_with_fallback(self, problem: Problem, settings: S, seeds: Sequence[int]) -> list[Fit]:
        """Run `fit`, and start it again on the CPU if `device` is auto and the GPU fails."""
        asked = getattr(settings, "device", None)
        if not asked:
            return self.fit(problem, settings, seeds)
        fits = on_device(asked, lambda device: self.fit(problem, settings.model_copy(update={"device": device}), seeds))
        return [replace(fit, model=fit.model.on(asked)) for fit in fits]

    def features(
        self, texts: Sequence[str], vocabulary: Vocabulary, tokens: Tokens | None = None, vectors: Int8s | None = None
    ) -> Features:
        """Turn raw texts into the `Features` that this method takes. Tokens that are at hand are not made again."""
        if tokens is None or self.needs_sentences:
            texts = list(map(vocabulary.cleaner, texts))
        tokens = vocabulary.encode(texts) if tokens is None else tokens
        return Features(tokens, vocabulary.sentence_lengths(texts, tokens) if self.needs_sentences else None, vectors)
