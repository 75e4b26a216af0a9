"""ARL-Adv for the CPU: the gradients of `reference.py`, worked out by hand and compiled with numba.

Attention is nearly one-hot, so only the logits are dense products. The rest visits the few clusters within
a text's reach, and Adam visits the words of the batch, so a step costs the same for any vocabulary.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shoal.arrays import Floats, Ints
from shoal.methods.arl.rule import ADAM_DECAY_1, ADAM_DECAY_2, ADAM_EPSILON, AUTHORS, RANDOM, TINY, WORDS, Plan, Rule
from shoal.methods.compiled import compiled

f32 = np.float32


class Parameter(NamedTuple):
    """A matrix that is trained, with its gradient and Adam's moments in the same shape."""

    values: Floats
    gradient: Floats  # zero between steps
    mean: Floats  # Adam's first moment
    square: Floats  # Adam's second moment

    @classmethod
    def of(cls, values: Floats) -> "Parameter":
        return cls(np.array(values, f32, order="C"), *np.zeros((3, *values.shape), f32))


class Scratch(NamedTuple):
    """The working arrays of one step, allocated once. Their rows are the batch's texts, then its negatives."""

    texts: Floats  # (rows, dim)
    units: Floats  # the texts at unit length
    text_gradient: Floats
    unit_gradient: Floats
    norms: Floats  # (rows,)
    perturbed: Floats  # (clusters, dim): the clusters after the perturbation
    logits: Floats  # (batch, clusters)
    rivals: Floats  # (batch, negatives): each text's cosine with each negative
    rival_gradient: Floats

    @classmethod
    def of(cls, batch: int, negatives: int, k: int, dim: int) -> "Scratch":
        rows = batch + negatives
        return cls(
            texts=np.zeros((rows, dim), f32),
            units=np.zeros((rows, dim), f32),
            text_gradient=np.zeros((rows, dim), f32),
            unit_gradient=np.zeros((rows, dim), f32),
            norms=np.zeros(rows, f32),
            perturbed=np.zeros((k, dim), f32),
            logits=np.zeros((batch, k), f32),
            rivals=np.zeros((batch, negatives), f32),
            rival_gradient=np.zeros((batch, negatives), f32),
        )


class NumbaTrainer:
    """The `Trainer` for the CPU, which runs the compiled kernel for each seed in turn."""

    def __init__(self, ids: Ints, offsets: Ints, weights: Floats, words: Floats, clusters: Floats, rule: Rule) -> None:
        self.corpus = ids.astype(np.int32), offsets.astype(np.int64), weights.astype(f32)
        self.models = [(Parameter.of(words), Parameter.of(start)) for start in clusters]
        self.scratch = Scratch.of(rule.batch_size, rule.negatives, *clusters.shape[1:])
        self.rule, self.steps = rule, 0

    def run_epoch(self, plans: Sequence[Plan]) -> list[float]:
        losses = [
            _run_epoch(*self.corpus, *model, plan, self.steps, self.rule, self.scratch)
            for model, plan in zip(self.models, plans, strict=True)
        ]
        self.steps += len(plans[0].negatives)
        return losses

    def parameters(self, index: int) -> tuple[Floats, Floats]:
        words, clusters = self.models[index]
        return words.values.copy(), clusters.values.copy()


@compiled
def _run_epoch(
    ids: Ints,
    offsets: Ints,
    weights: Floats,
    words: Parameter,
    clusters: Parameter,
    plan: Plan,
    steps_before: int,
    rule: Rule,
    scratch: Scratch,
) -> float:
    """Take one seed's steps for an epoch, updating its parameters in place, and return their mean loss."""
    updated_at = np.full(len(words.values), -1)
    loss = 0.0
    for step in range(len(plan.negatives)):
        batch = plan.order[step * rule.batch_size : (step + 1) * rule.batch_size]
        rows = np.concatenate((batch, plan.negatives[step]))
        shares = weights[batch] / weights[batch].sum()
        loss += backpropagate(ids, offsets, words, clusters, rows, shares, plan.noise[step:], rule, scratch)

        count = steps_before + step + 1
        warm_up = 1 / (1 - ADAM_DECAY_1**count)
        correction = f32(1 / (1 - ADAM_DECAY_2**count))
        for row in rows:
            for word in ids[offsets[row] : offsets[row + 1]]:
                if updated_at[word] != step:
                    updated_at[word] = step
                    _adam(words, word, f32(warm_up * rule.word_rate), correction)
        for cluster in range(len(clusters.values)):
            _adam(clusters, cluster, f32(warm_up * rule.cluster_rate), correction)
    return loss / len(plan.negatives)


@compiled
def backpropagate(
    ids: Ints,
    offsets: Ints,
    words: Parameter,
    clusters: Parameter,
    rows: Ints,
    shares: Floats,
    noise: Floats,
    rule: Rule,
    s: Scratch,
) -> float:
    """Add one step's gradients to the parameters', and return its loss. The rows past `shares` are the negatives."""
    _encode(ids, offsets, words, rows, len(shares), 0.0, s)
    loss = _objective(clusters.values, clusters.gradient, rows, shares, rule, s)
    if rule.alpha != 0:
        if rule.perturbation == WORDS:
            _pass_to_words(ids, offsets, words, rows, len(shares), s)
            _encode(ids, offsets, words, rows, len(shares), rule.epsilon, s)
        _perturb(clusters, noise, rule, s.perturbed)
        loss += _objective(s.perturbed, clusters.gradient, rows, shares * f32(rule.alpha), rule, s)
    _pass_to_words(ids, offsets, words, rows, len(shares), s)
    return loss


@compiled
def _encode(ids: Ints, offsets: Ints, words: Parameter, rows: Ints, size: int, epsilon: float, s: Scratch) -> None:
    """Fill the scratch with the rows' mean vectors, each word moved `epsilon` along its gradient."""
    for i, row in enumerate(rows):
        s.texts[i] = s.units[i] = s.text_gradient[i] = s.unit_gradient[i] = 0
        share = 1 / (offsets[row + 1] - offsets[row])
        for word in ids[offsets[row] : offsets[row + 1]]:
            _add(s.texts, i, share, words.values, word)
            if epsilon != 0:
                _add(s.texts, i, share * epsilon / _norm(words.gradient, word), words.gradient, word)
        s.norms[i] = _norm(s.texts, i)
        _add(s.units, i, 1 / s.norms[i], s.texts, i)
    np.dot(s.units[:size], s.units[size : len(rows)].T, s.rivals[:size])
    s.rival_gradient[:] = 0


@compiled
def _perturb(clusters: Parameter, noise: Floats, rule: Rule, perturbed: Floats) -> None:
    """Write the clusters into `perturbed`, moved as the rule's kind of perturbation says."""
    direction = noise if rule.perturbation == RANDOM else clusters.gradient
    epsilon = 0.0 if rule.perturbation == WORDS else rule.epsilon
    matrix_norm = _norm(direction.reshape(1, -1), 0) if rule.perturbation == AUTHORS else f32(1)
    for m in range(len(perturbed)):
        scale = f32(-epsilon / matrix_norm if rule.perturbation == AUTHORS else epsilon / _norm(direction, m))
        for x in range(perturbed.shape[1]):
            perturbed[m, x] = clusters.values[m, x] + scale * direction[m, x]


@compiled
def _pass_to_words(ids: Ints, offsets: Ints, words: Parameter, rows: Ints, size: int, s: Scratch) -> None:
    """Carry the scratch's gradients back to the words."""
    for i in range(size):
        for j in range(len(rows) - size):
            if s.rival_gradient[i, j] != 0:
                _add(s.unit_gradient, i, s.rival_gradient[i, j], s.units, size + j)
                _add(s.unit_gradient, size + j, s.rival_gradient[i, j], s.units, i)
    for i, row in enumerate(rows):
        # Through u = d / |d|, only the part of the gradient across u counts.
        _add(s.text_gradient, i, 1 / s.norms[i], s.unit_gradient, i)
        _add(s.text_gradient, i, -_dot(s.unit_gradient, i, s.units, i) / s.norms[i], s.units, i)
        for word in ids[offsets[row] : offsets[row + 1]]:
            _add(words.gradient, word, 1 / (offsets[row + 1] - offsets[row]), s.text_gradient, i)


@compiled
def _objective(clusters: Floats, gradient: Floats, rows: Ints, shares: Floats, rule: Rule, s: Scratch) -> float:
    """Compute the objective J at these clusters, and add its gradients to `gradient` and to the scratch's."""
    size, (k, dim) = len(shares), clusters.shape
    np.dot(s.texts[:size], clusters.T, s.logits[:size])
    near = np.empty(k, np.int64)
    attention = np.empty(k, f32)
    mix = np.empty((2, dim), f32)
    loss = 0.0
    for i in range(size):
        count = _attend(s.logits[i], rule.reach, near, attention)
        mix[:] = 0  # row 0 is the reconstruction r, row 1 is dJ/dr
        for n in range(count):
            _add(mix, 0, attention[n], clusters, near[n])
        norm = _norm(mix, 0)
        cosine = _dot(s.units, i, mix, 0) / norm

        cosine_gradient = -rule.pointwise * shares[i]
        loss += cosine_gradient * cosine
        share = rule.ranking * shares[i] / (len(rows) - size)
        for j in range(len(rows) - size):
            hinge = 1 - cosine + s.rivals[i, j]
            if hinge > 0 and rows[size + j] != rows[i]:
                loss += share * hinge
                cosine_gradient -= share
                s.rival_gradient[i, j] += share

        _add(s.unit_gradient, i, cosine_gradient / norm, mix, 0)
        _add(mix, 1, cosine_gradient / norm, s.units, i)
        _add(mix, 1, -cosine_gradient * cosine / norm**2, mix, 0)
        for n in range(count):
            # The softmax's usual second term is dJ/dr . r, which is zero for a cosine.
            logit_gradient = attention[n] * _dot(mix, 1, clusters, near[n])
            m, a, b = near[n], attention[n], f32(logit_gradient)
            for x in range(dim):
                gradient[m, x] += a * mix[1, x] + b * s.texts[i, x]
            _add(s.text_gradient, i, logit_gradient, clusters, m)
    return loss


@compiled
def _attend(logits: Floats, reach: float, near: Ints, attention: Floats) -> int:
    """Write the clusters within reach and their softmax weights, and return how many there are."""
    best = logits[0]
    for logit in logits:
        best = max(best, logit)
    count, total = 0, f32(0)
    for m, logit in enumerate(logits):
        if logit >= best - reach:
            near[count], attention[count] = m, np.exp(logit - best)
            total += attention[count]
            count += 1
    for n in range(count):
        attention[n] /= total
    return count


@compiled
def _adam(parameter: Parameter, row: int, rate: f32, correction: f32) -> None:
    """Take an Adam step on one row, and clear that row's gradient."""
    values, gradient = parameter.values[row], parameter.gradient[row]
    means, squares = parameter.mean[row], parameter.square[row]
    for x in range(len(values)):
        mean = means[x] + f32(1 - ADAM_DECAY_1) * (gradient[x] - means[x])
        square = squares[x] + f32(1 - ADAM_DECAY_2) * (gradient[x] * gradient[x] - squares[x])
        values[x] -= rate * mean / (np.sqrt(square * correction) + f32(ADAM_EPSILON))
        # An idle cluster's moments decay into denormal numbers, which are a hundred times slower.
        means[x] = mean if abs(mean) > f32(1e-30) else f32(0)
        squares[x] = square if square > f32(1e-30) else f32(0)
        gradient[x] = 0


@compiled
def _add(target: Floats, i: int, scale: float | f32, source: Floats, j: int) -> None:
    """`target[i] += scale * source[j]`, without a temporary array."""
    factor = f32(scale)
    for x in range(target.shape[1]):
        target[i, x] += factor * source[j, x]


@compiled
def _dot(a: Floats, i: int, b: Floats, j: int) -> f32:
    total = f32(0)
    for x in range(a.shape[1]):
        total += a[i, x] * b[j, x]
    return total


@compiled
def _norm(a: Floats, i: int) -> f32:
    return f32(max(np.sqrt(_dot(a, i, a, i)), TINY))
