"""Run a trained attention network from plain arrays, on the CPU and without torch.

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

MAX_WORDS = 100  # The network reads no further into a sentence.
MAX_SENTENCES = 50  # The network reads no further into a text.
TEXTS_AT_ONCE = 256


@dataclass(frozen=True)
class Texts:
    """A batch of texts as the network reads them, cut to `MAX_SENTENCES` sentences of `MAX_WORDS` words."""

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
        kept_sentences = _positions(counts) < MAX_SENTENCES
        kept_words = (_positions(lengths) < MAX_WORDS) & np.repeat(kept_sentences, lengths)
        sentence_lengths = np.minimum(lengths[kept_sentences], MAX_WORDS, dtype=np.int64)
        text_lengths = np.minimum(counts, MAX_SENTENCES)
        return cls(features.tokens.ids[kept_words], sentence_lengths, text_lengths, kept_words, kept_sentences)


def _positions(lengths: Ints) -> Ints:
    """Each item's position in its own sequence: lengths 2 and 3 give 0, 1, 0, 1, 2."""
    return np.asarray(np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths))


@dataclass(frozen=True)
class AttentionModel(ArraysModel):
    """A trained attention network, and the `centres` of its clusters.

    The other arrays have the names of `network.Network`'s parameters.
    """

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
        """The attention weights of all tokens and of all sentences, end to end. Whatever lies past a cap gets 0."""
        return read(self.arrays, features)[1:]


def read(network: Mapping[str, Floats], features: Features) -> tuple[Floats, Floats, Floats]:
    """Run the network. Return the document vectors, and the attention paid to each token and to each sentence."""
    blocks = np.array_split(np.arange(len(features)), 1 + len(features) // TEXTS_AT_ONCE)
    parts = [_read_block(network, Texts.of(features.take(rows))) for rows in blocks]
    vectors, words, sentences = map(np.concatenate, zip(*parts, strict=True))
    return vectors, words, sentences


def _read_block(network: Mapping[str, Floats], texts: Texts) -> tuple[Floats, Floats, Floats]:
    word_attention, sentence_attention = (
        np.zeros(len(kept), np.float32) for kept in (texts.kept_words, texts.kept_sentences)
    )
    words = network["vectors"][texts.words], network["priors"][texts.words]
    sentences, priors, word_attention[texts.kept_words] = run_level(network, "words", *words, texts.sentence_lengths)
    vectors, _, sentence_attention[texts.kept_sentences] = run_level(
        network, "sentences", sentences, priors, texts.text_lengths
    )
    return unit(vectors) if "sentences.gate" in network else vectors, word_attention, sentence_attention


def run_level(
    arrays: Mapping[str, Floats], level: str, inputs: Floats, priors: Floats, lengths: Ints
) -> tuple[Floats, Floats, Floats]:
    """Run one `network.Level` from its arrays.

    Return each sequence's pooled vector and the log of its softmax's divisor, and each item's attention weight.
    """
    parameters = {name.removeprefix(f"{level}."): values for name, values in arrays.items()}

    def direction(suffix: str, backwards: bool) -> Floats:
        weights = np.hstack([parameters[f"lstm.weight_ih_{suffix}"], parameters[f"lstm.weight_hh_{suffix}"]])
        return _lstm(
            inputs,
            lengths,
            weights,
            parameters[f"lstm.bias_ih_{suffix}"] + parameters[f"lstm.bias_hh_{suffix}"],
            backwards,
        )

    states = np.hstack([direction("l0", False), direction("l0_reverse", True)])  # (items, 2 * hidden)
    if "gate" in parameters:
        states = inputs + parameters["gate"] * states
    else:
        priors = np.zeros_like(priors)
    return _attend(states, priors, lengths, parameters["key.weight"], parameters["key.bias"], parameters["query"])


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
    """Compute tanh by way of exp, which is several times as fast."""
    return 2 * _sigmoid(2 * value) - 1


@compiled
def _lstm(inputs: Floats, lengths: Ints, weights: Floats, biases: Floats, backwards: bool) -> Floats:
    """Run an LSTM in one direction over each sequence, and return its states: (items, hidden).

    The gates are in torch's order: input, forget, cell, output.
    """
    size, hidden = inputs.shape[1], len(biases) // 4
    states = np.empty((len(inputs), hidden), np.float32)
    gates = np.empty(4 * hidden, np.float32)
    end = 0
    for length in lengths:
        start, end = end, end + length
        joined = np.zeros(size + hidden, np.float32)  # the input, then the last state
        cell = np.zeros(hidden, np.float32)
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
    """Pool each sequence's states by attention. The results are those of `run_level`."""
    pooled = np.zeros((len(lengths), states.shape[1]), np.float32)
    log_totals = np.empty(len(lengths), np.float32)
    scores = priors.copy()
    weights = np.empty(len(states), np.float32)
    key = np.empty(len(query), np.float32)
    end = 0
    for sequence, length in enumerate(lengths):
        start, end, log_total = end, end + length, -np.inf
        for item in range(start, end):
            _affine(key_weights, key_biases, states[item], key)
            for node in range(len(query)):
                scores[item] += query[node] * _tanh(key[node])
            log_total = np.logaddexp(log_total, scores[item])
        log_totals[sequence] = log_total
        for item in range(start, end):
            weights[item] = np.exp(scores[item] - log_total)
            for column in range(states.shape[1]):
                pooled[sequence, column] += weights[item] * states[item, column]
    return pooled, log_totals, weights
