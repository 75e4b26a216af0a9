"""A trained network, as plain arrays, and the centres of its clusters. It runs on the CPU, without torch.

Each sequence is read on its own, by plain loops, so its result is the same to the last bit alone or in a batch.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from shoal.arrays import Bools, Floats, Ints
from shoal.methods.compiled import compiled
from shoal.methods.contract import ArraysModel, Features
from shoal.vectors.geometry import unit

MAX_WORDS = 100  # of a sentence
MAX_SENTENCES = 50  # of a text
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
        sentences = _places(counts) < MAX_SENTENCES
        words = (_places(lengths) < MAX_WORDS) & np.repeat(sentences, lengths)
        capped = np.minimum(lengths[sentences], MAX_WORDS, dtype=np.int64), np.minimum(counts, MAX_SENTENCES)
        return cls(features.tokens.ids[words], *capped, words, sentences)


def _places(lengths: Ints) -> Ints:
    """Each item's place in its own sequence: lengths 2 and 3 give 0, 1, 0, 1, 2."""
    return np.asarray(np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths))


@dataclass(frozen=True)
class AttentionModel(ArraysModel):
    """Beside the `centres`, its arrays have the names of `network.Network`'s parameters."""

    def scores(self, features: Features) -> Floats:
        """Minus the squared distance to each centre, in units of the centres' mean squared length."""
        centres = self.arrays["centres"]
        distances = [np.square(centres - vector).sum(axis=1) for vector in self.text_vectors(features)]
        scale = float(np.square(centres).sum(axis=1).mean()) or 1.0
        return -np.array(distances, np.float32).reshape(-1, self.k) / scale

    def text_vectors(self, features: Features) -> Floats:
        """The document vectors. An empty text gets zeros."""
        return read(self.arrays, features)[0]

    def attention(self, features: Features) -> tuple[Floats, Floats]:
        """Flat, in the order of the tokens and of the sentences. Whatever lies past a cap gets 0."""
        return read(self.arrays, features)[1:]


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


def run_level(
    arrays: Mapping[str, Floats], level: str, inputs: Floats, priors: Floats, lengths: Ints
) -> tuple[Floats, Floats, Floats]:
    """What `network.Level` gives for each sequence, and then the attention weight of each item."""
    own = {name.removeprefix(f"{level}."): values for name, values in arrays.items()}

    def direction(suffix: str, backwards: bool) -> Floats:
        weights = np.hstack([own[f"lstm.weight_ih_{suffix}"], own[f"lstm.weight_hh_{suffix}"]])
        return _lstm(inputs, lengths, weights, own[f"lstm.bias_ih_{suffix}"] + own[f"lstm.bias_hh_{suffix}"], backwards)

    states = np.hstack([direction("l0", False), direction("l0_reverse", True)])  # (items, 2 * hidden)
    if "gate" in own:
        states = inputs + own["gate"] * states
    else:
        priors = np.zeros_like(priors)
    return _attend(states, priors, lengths, own["key.weight"], own["key.bias"], own["query"])


@compiled
def _affine(weights: Floats, biases: Floats, vector: Floats, out: Floats) -> None:
    for row in range(len(out)):
        total = biases[row]
        for column in range(len(vector)):
            total += weights[row, column] * vector[column]
        out[row] = total


@compiled
def _sigmoid(value: float) -> float:
    return float(1 / (1 + np.exp(np.float32(-value))))


@compiled
def _tanh(value: float) -> float:
    """By way of exp, which is several times as fast."""
    return 2 * _sigmoid(2 * value) - 1


@compiled
def _lstm(inputs: Floats, lengths: Ints, weights: Floats, biases: Floats, backwards: bool) -> Floats:
    """One direction's states: (items, hidden). The gates are in torch's order: input, forget, cell, output."""
    size, hidden = inputs.shape[1], len(biases) // 4
    states, gates = np.empty((len(inputs), hidden), np.float32), np.empty(4 * hidden, np.float32)
    end = 0
    for length in lengths:
        start, end = end, end + length
        joined, cell = np.zeros(size + hidden, np.float32), np.zeros(hidden, np.float32)  # joined: input, last state
        for step in range(length):
            item = end - 1 - step if backwards else start + step
            for column in range(size):
                joined[column] = inputs[item, column]
            _affine(weights, biases, joined, gates)
            for node in range(hidden):
                new = _sigmoid(gates[node]) * _tanh(gates[2 * hidden + node])
                cell[node] = _sigmoid(gates[hidden + node]) * cell[node] + new
                states[item, node] = joined[size + node] = _sigmoid(gates[3 * hidden + node]) * _tanh(cell[node])
    return states


@compiled
def _attend(
    states: Floats, priors: Floats, lengths: Ints, key_weights: Floats, key_biases: Floats, query: Floats
) -> tuple[Floats, Floats, Floats]:
    pooled, masses = np.zeros((len(lengths), states.shape[1]), np.float32), np.empty(len(lengths), np.float32)
    scores, weights, key = priors.copy(), np.empty(len(states), np.float32), np.empty(len(query), np.float32)
    end = 0
    for sequence, length in enumerate(lengths):
        start, end, mass = end, end + length, -np.inf
        for item in range(start, end):
            _affine(key_weights, key_biases, states[item], key)
            for node in range(len(query)):
                scores[item] += query[node] * _tanh(key[node])
            mass = np.logaddexp(mass, scores[item])
        masses[sequence] = mass
        for item in range(start, end):
            weights[item] = np.exp(scores[item] - mass)
            for column in range(states.shape[1]):
                pooled[sequence, column] += weights[item] * states[item, column]
    return pooled, masses, weights
