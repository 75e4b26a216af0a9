"""A first score for each code, from its name and examples, sharpened on the texts that nobody has coded."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import softmax

from shoal.arrays import Bools, Floats, Int8s
from shoal.coding.features import Points, Space
from shoal.methods.blend.evidence import damping
from shoal.vectors.geometry import quantise

GRAM_SHARE = 0.25
NEIGHBOURS, ROUNDS = 7, 6
SHARPNESS = 12  # from scores to soft codes
NAME, EXAMPLE = 2, 4  # A name counts as so many examples, and an example as so many uncoded texts.
ANCHOR = 0.8  # the weight that the name and examples keep beside the learnt centre
NEIGHBOURS_SAY = 0.7  # in the score of a text, where no code has an example
TEXTS_AT_ONCE = 1024


@dataclass(frozen=True)
class Guess:
    anchors: Floats  # (dimensions + grams, codes): the likeness to a code's name and examples
    coefficients: Floats  # the same shape
    offsets: Floats  # (codes,)
    remembered: Floats  # (sample, codes): what each text of the sample adds to a text that it is near

    def scores(self, points: Points, near: sparse.csr_array) -> Floats:
        return np.asarray(points.times(self.coefficients) + self.offsets + near @ self.remembered)


def nearest(points: Points, sample: Int8s) -> sparse.csr_array:
    """(texts, sample), with rows that sum to 1. Products of bytes are exact, so no batch changes a neighbour."""
    count, others = min(NEIGHBOURS, max(len(sample) // 50, 1)), sample.astype(np.float32).T
    lengths, chosen = np.maximum(np.linalg.norm(others, axis=0), 1), [np.zeros((0, count), np.int64)]
    for start in range(0, len(points), TEXTS_AT_ONCE):
        products = quantise(points.vectors[start : start + TEXTS_AT_ONCE]).astype(np.float32) @ others
        chosen.append(np.argpartition(products / -lengths, count - 1)[:, :count].copy())
    links = np.sort(np.concatenate(chosen)).ravel()
    weights, starts = np.full(len(links), 1 / count, np.float32), np.arange(len(points) + 1) * count
    return sparse.csr_array((weights, links, starts), (len(points), len(sample)))


def fit_guess(
    space: Space, sample: Points, near: sparse.csr_array, names: Points, examples: Points, codes: Floats, typical: Bools
) -> Guess:
    """Self-training. `near` links the sample to itself, and `codes` is (examples, codes), with 0 or 1.

    The `typical` examples show how large the codes are.
    """
    counts = codes.sum(axis=0)
    taught, named = float(np.mean(counts / (counts + 2))), names.sums(np.eye(len(names), dtype=np.float32))
    anchors = space.mixed(NAME * named + examples.sums(codes), GRAM_SHARE)
    # Examples are more like texts than names are. That alone must not win texts from the codes that have none.
    gains = _peak(sample.times(anchors)) - _peak(sample.times(space.mixed(named, GRAM_SHARE)))
    offsets = -np.maximum(gains, 0) * np.mean(counts == 0)
    return _train(space, sample, near, anchors, offsets, examples, codes, codes[typical].sum(axis=0), taught)


def self_train(space: Space, sample: Points, near: sparse.csr_array, anchors: Floats) -> Floats:
    """The sample's scores, (texts, anchors), after self-training from the anchors alone."""
    zeros, examples = np.zeros(anchors.shape[1]), sample.take(np.zeros(0, np.int64))
    return _train(space, sample, near, anchors, zeros, examples, np.zeros((0, len(zeros))), zeros, 0).scores(
        sample, near
    )


def _train(
    space: Space,
    sample: Points,
    near: sparse.csr_array,
    anchors: Floats,
    offsets: Floats,
    examples: Points,
    codes: Floats,
    sizes: Floats,
    taught: float,
) -> Guess:
    """`taught` runs from 0, where no code has an example, towards 1."""
    walk = near + near.T
    walk = sparse.csr_array(walk / walk.sum(axis=1)[:, None])
    both, anchor, scores = sample.joined(examples), ANCHOR * (1 - taught / 2), sample.times(anchors) + offsets
    weights = np.concatenate([np.ones(len(sample)), EXAMPLE * codes.sum(axis=1)]).astype(np.float32)
    scatter = (both.vectors.T * weights) @ both.vectors
    for _ in range(ROUNDS):
        soft = _balanced(softmax(SHARPNESS * (1 + taught) * scores, axis=1), sizes)
        soft = _smoothed(soft, walk, 0.2 + 0.4 * taught, 4)
        soft = np.vstack([soft, EXAMPLE * codes]).astype(np.float32)
        coefficients = anchor * anchors + _centres(space, both.sums(soft), soft.sum(axis=0), scatter)
        scores = sample.times(coefficients) + anchor * offsets
    say = NEIGHBOURS_SAY * (1 - taught)
    remembered = say * _smoothed(scores, walk, 1 - say, 2)
    return Guess(anchors, (1 - say) * coefficients, (1 - say) * anchor * offsets, remembered.astype(np.float32))


def _balanced(soft: Floats, sizes: Floats) -> Floats:
    """Sinkhorn's steps towards the `sizes` that a sample shows, taken the further the larger that is."""
    logs, balanced, trust = np.zeros(len(sizes)), soft, min(sizes.mean() / (sizes.mean() + 1), 0.9)
    shares = soft.mean(axis=0) + 1e-9
    wanted = np.where(sizes > 0, (sizes + 0.5) / (sizes + 0.5).sum(), shares)  # A code that it lacks may be new.
    for _ in range(6 if trust else 0):
        logs = trust * (logs + np.log(wanted / (balanced.mean(axis=0) + 1e-9)))
        balanced = soft * np.exp(logs - logs.max())
        balanced /= balanced.sum(axis=1, keepdims=True)
    return balanced


def _peak(scores: Floats) -> Floats:
    """Each code's mean score over its best texts."""
    return np.asarray(np.sort(scores, axis=0)[-max(len(scores) // (2 * scores.shape[1]), 3) :].mean(axis=0))


def _smoothed(values: Floats, walk: sparse.csr_array, own: float, steps: int) -> Floats:
    """Label spreading (Zhou et al. 2004)."""
    spread = values
    for _ in range(steps):
        spread = own * values + (1 - own) * (walk @ spread)
    return spread


def _centres(space: Space, sums: Floats, sizes: Floats, scatter: Floats) -> Floats:
    """The cosine with each code's centre, once the directions that vary within codes are damped, as in blend."""
    coefficients, own = space.mixed(sums, GRAM_SHARE), sums[: len(scatter)]
    metric = damping((scatter - (own / np.maximum(sizes, 1e-6)) @ own.T) / sizes.sum())
    turned = metric @ own / max(np.sum(metric * scatter) / sizes.sum(), 1e-12)
    coefficients[: len(own)] = (1 - GRAM_SHARE) * turned / np.sqrt(np.maximum((turned * own).sum(axis=0), 1e-12))
    return coefficients
