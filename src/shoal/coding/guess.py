"""A first score for each code, from its name and examples, refined by self-training on a sample of the corpus."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import softmax

from shoal.arrays import Bools, Floats, Int8s
from shoal.coding.features import Space, TextFeatures
from shoal.methods.blend.evidence import damping
from shoal.vectors.geometry import quantise

GRAM_SHARE = 0.25  # the grams' share of a similarity. The vectors have the rest.
NEIGHBOURS = 7
ROUNDS = 6  # of self-training
INVERSE_TEMPERATURE = 12  # of the softmax that turns scores into soft labels
NAME_WEIGHT = 2  # A code's name counts as this many examples.
EXAMPLE_WEIGHT = 4  # An example counts as this many uncoded texts.
ANCHOR_WEIGHT = 0.8  # the weight that the name and examples keep beside the learnt centre
NEIGHBOURS_WEIGHT = 0.7  # the neighbours' share of a text's score, where no code has an example
BATCH_SIZE = 1024  # texts


@dataclass(frozen=True)
class Guess:
    """Scores a text for each code, by a linear function of its features and by its neighbours in the sample."""

    anchors: Floats  # (dimensions + grams, codes): coefficients for the similarity to a code's name and examples
    coefficients: Floats  # the same shape, after self-training
    offsets: Floats  # (codes,)
    remembered: Floats  # (sample, codes): what each text of the sample adds to a text that it is near

    def scores(self, features: TextFeatures, near: sparse.csr_array) -> Floats:
        return np.asarray(features.times(self.coefficients) + self.offsets + near @ self.remembered)


def nearest(features: TextFeatures, sample: Int8s) -> sparse.csr_array:
    """Link each text to its nearest neighbours in the sample: (texts, sample), with rows that sum to 1.

    Products of bytes are exact, so a text's neighbours do not depend on its batch.
    """
    count = min(NEIGHBOURS, max(len(sample) // 50, 1))
    others = sample.astype(np.float32).T
    lengths = np.maximum(np.linalg.norm(others, axis=0), 1)
    chosen = [np.zeros((0, count), np.int64)]
    for start in range(0, len(features), BATCH_SIZE):
        products = quantise(features.vectors[start : start + BATCH_SIZE]).astype(np.float32) @ others
        chosen.append(np.argpartition(products / -lengths, count - 1)[:, :count].copy())
    links = np.sort(np.concatenate(chosen)).ravel()
    weights = np.full(len(links), 1 / count, np.float32)
    starts = np.arange(len(features) + 1) * count
    return sparse.csr_array((weights, links, starts), (len(features), len(sample)))


def fit_guess(
    space: Space,
    sample: TextFeatures,
    near: sparse.csr_array,
    names: TextFeatures,
    examples: TextFeatures,
    codes: Floats,
    typical: Bools,
) -> Guess:
    """Fit the guess by self-training, starting from the codes' names and examples.

    `near` links the sample to itself, and `codes` is (examples, codes), with 0 or 1. The `typical` examples show how
    large the codes are.
    """
    counts = codes.sum(axis=0)
    supervision = float(np.mean(counts / (counts + 2)))
    named = names.sums(np.eye(len(names), dtype=np.float32))
    anchors = space.mixed(NAME_WEIGHT * named + examples.sums(codes), GRAM_SHARE)
    # Examples are more like texts than names are. That alone must not win texts from the codes that have none.
    gains = _peak(sample.times(anchors)) - _peak(sample.times(space.mixed(named, GRAM_SHARE)))
    offsets = -np.maximum(gains, 0) * np.mean(counts == 0)
    return _train(space, sample, near, anchors, offsets, examples, codes, codes[typical].sum(axis=0), supervision)


def self_train(space: Space, sample: TextFeatures, near: sparse.csr_array, anchors: Floats) -> Floats:
    """The sample's scores, (texts, anchors), after self-training from the anchors alone."""
    zeros, examples = np.zeros(anchors.shape[1]), sample.take(np.zeros(0, np.int64))
    guess = _train(space, sample, near, anchors, zeros, examples, np.zeros((0, len(zeros))), zeros, 0)
    return guess.scores(sample, near)


def _train(
    space: Space,
    sample: TextFeatures,
    near: sparse.csr_array,
    anchors: Floats,
    offsets: Floats,
    examples: TextFeatures,
    codes: Floats,
    sizes: Floats,
    supervision: float,
) -> Guess:
    """Run the self-training: label the sample softly, move each code to the centre of its texts, and repeat.

    `supervision` is 0 where no code has an example, and nears 1 as all the codes get many.
    """
    walk = near + near.T
    walk = sparse.csr_array(walk / walk.sum(axis=1)[:, None])
    both = sample.joined(examples)
    anchor_weight = ANCHOR_WEIGHT * (1 - supervision / 2)
    scores = sample.times(anchors) + offsets
    weights = np.concatenate([np.ones(len(sample)), EXAMPLE_WEIGHT * codes.sum(axis=1)]).astype(np.float32)
    scatter = (both.vectors.T * weights) @ both.vectors
    for _ in range(ROUNDS):
        soft = _balanced(softmax(INVERSE_TEMPERATURE * (1 + supervision) * scores, axis=1), sizes)
        soft = _smoothed(soft, walk, 0.2 + 0.4 * supervision, 4)
        soft = np.vstack([soft, EXAMPLE_WEIGHT * codes]).astype(np.float32)
        coefficients = anchor_weight * anchors + _centres(space, both.sums(soft), soft.sum(axis=0), scatter)
        scores = sample.times(coefficients) + anchor_weight * offsets
    neighbours_weight = NEIGHBOURS_WEIGHT * (1 - supervision)
    remembered = neighbours_weight * _smoothed(scores, walk, 1 - neighbours_weight, 2)
    own_weight = 1 - neighbours_weight
    return Guess(
        anchors, own_weight * coefficients, own_weight * anchor_weight * offsets, remembered.astype(np.float32)
    )


def _balanced(soft: Floats, sizes: Floats) -> Floats:
    """Rescale soft labels towards the codes' `sizes` in a sample, by Sinkhorn's steps.

    The larger that sample is, the further they move.
    """
    logs, balanced = np.zeros(len(sizes)), soft
    trust = min(sizes.mean() / (sizes.mean() + 1), 0.9)
    shares = soft.mean(axis=0) + 1e-9
    # A code that the sample lacks may be new, so it keeps its share.
    wanted = np.where(sizes > 0, (sizes + 0.5) / (sizes + 0.5).sum(), shares)
    for _ in range(6 if trust else 0):
        logs = trust * (logs + np.log(wanted / (balanced.mean(axis=0) + 1e-9)))
        balanced = soft * np.exp(logs - logs.max())
        balanced /= balanced.sum(axis=1, keepdims=True)
    return balanced


def _peak(scores: Floats) -> Floats:
    """Each code's mean score over its best texts."""
    return np.asarray(np.sort(scores, axis=0)[-max(len(scores) // (2 * scores.shape[1]), 3) :].mean(axis=0))


def _smoothed(values: Floats, walk: sparse.csr_array, own_weight: float, steps: int) -> Floats:
    """Average each text's values with its neighbours', by label spreading (Zhou et al. 2004)."""
    spread = values
    for _ in range(steps):
        spread = own_weight * values + (1 - own_weight) * (walk @ spread)
    return spread


def _centres(space: Space, sums: Floats, sizes: Floats, scatter: Floats) -> Floats:
    """Coefficients for the cosine with each code's centre, with the directions that vary within codes damped.

    The damping is that of `blend`.
    """
    coefficients, vector_sums = space.mixed(sums, GRAM_SHARE), sums[: len(scatter)]
    metric = damping((scatter - (vector_sums / np.maximum(sizes, 1e-6)) @ vector_sums.T) / sizes.sum())
    damped = metric @ vector_sums / max(np.sum(metric * scatter) / sizes.sum(), 1e-12)
    coefficients[: len(vector_sums)] = (
        (1 - GRAM_SHARE) * damped / np.sqrt(np.maximum((damped * vector_sums).sum(axis=0), 1e-12))
    )
    return coefficients
