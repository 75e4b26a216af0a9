"""One level of a trained network, on the CPU and without torch.

Each sequence is read on its own, by plain loops, so its result is the same to the last bit alone or in a batch.
"""

from collections.abc import Mapping

import numpy as np

from shoal.arrays import Floats, Ints
from shoal.methods.compiled import compiled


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
            for unit in range(hidden):
                new = _sigmoid(gates[unit]) * _tanh(gates[2 * hidden + unit])
                cell[unit] = _sigmoid(gates[hidden + unit]) * cell[unit] + new
                states[item, unit] = joined[size + unit] = _sigmoid(gates[3 * hidden + unit]) * _tanh(cell[unit])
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
            for unit in range(len(query)):
                scores[item] += query[unit] * _tanh(key[unit])
            mass = np.logaddexp(mass, scores[item])
        masses[sequence] = mass
        for item in range(start, end):
            weights[item] = np.exp(scores[item] - mass)
            for column in range(states.shape[1]):
                pooled[sequence, column] += weights[item] * states[item, column]
    return pooled, masses, weights
