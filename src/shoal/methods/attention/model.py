"""A trained network, as plain arrays, and the centres of its clusters."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from shoal.arrays import Floats
from shoal.methods.attention.inference import run_level
from shoal.methods.attention.texts import Texts
from shoal.methods.core.contract import Features, Model
from shoal.vectors.geometry import unit

TEXTS_AT_ONCE = 256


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
