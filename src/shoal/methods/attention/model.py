"""A trained network, as plain arrays, and the centres of its clusters."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from shoal.arrays import Bools, Floats, Ints
from shoal.methods.attention.inference import run_level
from shoal.methods.contract import Features, Model
from shoal.vectors.geometry import unit

MOST_WORDS = 100  # of a sentence
MOST_SENTENCES = 50  # of a text
TEXTS_AT_ONCE = 256


@dataclass(frozen=True)
class Texts:
    words: Ints  # (tokens,), end to end
    sentence_lengths: Ints  # (sentences,), in words
    text_lengths: Ints  # (texts,), in sentences
    # Which of the features' tokens and sentences are within the caps.
    kept_words: Bools
    kept_sentences: Bools

    @classmethod
    def of(cls, features: Features) -> Self:
        if features.sentences is None:
            raise ValueError("The attention network needs the sentences of each text: use Method.features.")
        lengths, counts = features.sentences.ids, features.sentences.lengths
        sentences = _places(counts) < MOST_SENTENCES
        words = (_places(lengths) < MOST_WORDS) & np.repeat(sentences, lengths)
        capped = np.minimum(lengths[sentences], MOST_WORDS, dtype=np.int64), np.minimum(counts, MOST_SENTENCES)
        return cls(features.tokens.ids[words], *capped, words, sentences)


def _places(lengths: Ints) -> Ints:
    """Each item's place in its own sequence: lengths 2 and 3 give 0, 1, 0, 1, 2."""
    return np.asarray(np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths))


@dataclass(frozen=True)
class AttentionModel(Model):
    network: dict[str, Floats]  # by the names of `network.Network`'s parameters
    centres: Floats  # (clusters, dimensions)

    @property
    def k(self) -> int:
        return len(self.centres)

    def scores(self, features: Features) -> Floats:
        """Minus the squared distance to each centre, in units of the centres' mean squared length."""
        distances = [np.square(self.centres - vector).sum(axis=1) for vector in self.text_vectors(features)]
        unit = float(np.square(self.centres).sum(axis=1).mean()) or 1.0
        return -np.array(distances, np.float32).reshape(-1, self.k) / unit

    def text_vectors(self, features: Features) -> Floats:
        """The document vectors. An empty text gets zeros."""
        return read(self.network, features)[0]

    def attention(self, features: Features) -> tuple[Floats, Floats]:
        """Flat, in the order of the tokens and of the sentences. Whatever lies past a cap gets 0."""
        return read(self.network, features)[1:]

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {**self.network, "centres": self.centres}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        network = dict(arrays)
        centres = network.pop("centres")
        return cls(network, centres)


def read(network: Mapping[str, Floats], features: Features) -> tuple[Floats, Floats, Floats]:
    """The texts' vectors (texts, dimensions), and the attention paid to each token and to each sentence."""
    blocks = np.array_split(np.arange(len(features)), 1 + len(features) // TEXTS_AT_ONCE)
    parts = [_read_block(network, Texts.of(features.take(rows))) for rows in blocks]
    vectors, words, sentences = map(np.concatenate, zip(*parts, strict=True))
    return vectors, words, sentences


def _read_block(network: Mapping[str, Floats], texts: Texts) -> tuple[Floats, Floats, Floats]:
    on_words, on_sentences = (np.zeros(len(kept), np.float32) for kept in (texts.kept_words, texts.kept_sentences))
    words = network["vectors"][texts.words], network["priors"][texts.words]
    sentences, priors, on_words[texts.kept_words] = run_level(network, "words", *words, texts.sentence_lengths)
    vectors, _, on_sentences[texts.kept_sentences] = run_level(
        network, "sentences", sentences, priors, texts.text_lengths
    )
    return unit(vectors) if "sentences.gate" in network else vectors, on_words, on_sentences
