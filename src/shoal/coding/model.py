"""The probability that a text has each code: a guess, corrected by kernel ridge regression, and then calibrated."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logit, softmax

from shoal.arrays import Bools, Floats, Int8s
from shoal.coding.features import Space, TextFeatures
from shoal.coding.guess import Guess, fit_guess, nearest
from shoal.coding.praise import Praise
from shoal.coding.rivals import Rivals, find_rivals
from shoal.vectors.geometry import quantise

FOLDS = 4
KERNEL_GRAM_SHARE = 0.5  # the grams' share of the kernel. The vectors have the rest.
KERNEL_CONSTANT = 0.05  # added to the kernel, to give each code an intercept
RIDGE = 0.4
INVERSE_TEMPERATURE = 15  # of the softmax that turns the guess's scores into probabilities
# With several codes a text, the guess's log odds are a weighted sum of these.
MULTI_CODE_WEIGHTS = (
    -1.5,  # a constant
    3.0,  # the text's cosine with the code's name
    1.0,  # that cosine, less the best name's
    3.0,  # how much of the name is spelt out in the text
    0.45,  # the logarithm of the softmax's probability
    15.0,  # how far the uncentred cosine falls short of RELATED_COSINE
)
RELATED_COSINE = 0.2  # the uncentred cosine that related phrases reach
PRIOR_SLOPES = np.array([1.0, 0, 0, 0])  # of the signals, before any coded text is seen
PRIOR_WEIGHTS = np.array([1.0, 3, 0, 0, 0, 0])  # of the evidence, likewise
PRIOR_STRENGTH = 2.0  # how strongly the fitted slopes and weights are pulled towards those priors
GUESS_THRESHOLD = 0.3  # the probability above which a text gets a code that goes by the guess alone
PARTS = {"space": Space, "guess": Guess, "rivals": Rivals, "praise": Praise}


@dataclass(frozen=True)
class TrainingSet:
    """What the model is trained on: the coded texts, and the codebook's examples."""

    features: TextFeatures
    codes: Floats  # (texts, codes), with 0 or 1
    offered: Bools  # the same shape: False where a code was added after the text was coded
    drawn: Bools  # (texts,): drawn at random. The model must not see these before it is judged on them.
    typical: Bools  # (texts,): together, these resemble the corpus
    perhaps_new: Bools  # (codes,): no person gave the code, and it may not have been on offer


@dataclass(frozen=True)
class CodeModel:
    """The fitted model of all codes. Its fields, and those of its parts, are stored under their names."""

    space: Space
    guess: Guess
    sample: Int8s  # (sample, dimensions): the vectors among which a text's neighbours are found
    names: Floats  # (dimensions + grams, codes): each name's vector, and the share of it that each gram makes up
    is_one: bool  # whether each text gets exactly one code
    slopes: Floats  # of the signals
    corrections: Floats  # (dimensions + grams, codes): the ridge regression's coefficients
    constants: Floats  # (codes,): its intercepts
    commonness: Floats  # (codes,): the logarithm of a code's size over the mean size
    weights: Floats  # of the evidence, in the calibration
    unused: Bools  # (codes,): the codes that people seem not to have had. These go by the guess alone.
    thresholds: Floats  # (codes,)
    rivals: Rivals | None = None
    praise: Praise | None = None

    def chances(self, features: TextFeatures) -> Floats:
        """The probability that each text has each code: (texts, codes)."""
        near = nearest(features, self.sample)
        signals = self.signals(features, near, self.guess.scores(features, near))
        fitted = signals @ self.slopes + features.times(self.corrections) + self.constants
        return self.calibrated(_evidence(signals, fitted, self.commonness))

    def signals(self, features: TextFeatures, near: sparse.csr_array, scores: Floats) -> Floats:
        """What is known of each text and code before the correction: (texts, codes, 4).

        The four are the guess as a probability, the cosine with the code's name, that cosine's excess over 0.2, and how
        much of the name is spelt out in the text.
        """
        width = features.vectors.shape[1]
        cosines = features.vectors @ self.names[:width].astype(np.float64)
        spelt = ((features.grams > 0).astype(np.float32) @ self.names[width:]) ** 3
        probability = softmax(INVERSE_TEMPERATURE * scores, axis=1)
        if not self.is_one:
            lags = cosines - cosines.max(axis=1, keepdims=True)
            # After centring, a name that is unrelated to the corpus is still similar to its outlying texts.
            uncentred = self.space.uncentred(features.vectors) @ self.space.uncentred(self.names[:width].T).T
            columns = 1, cosines, lags, spelt, np.log(probability + 1e-4), np.minimum(uncentred - RELATED_COSINE, 0)
            odds = np.stack(np.broadcast_arrays(*columns), axis=-1) @ MULTI_CODE_WEIGHTS
            odds -= self.rivals.penalty(near) if self.rivals else 0
            odds -= self.praise.penalty(features) if self.praise else 0
            probability = expit(odds)
        return np.stack([probability, cosines, np.maximum(cosines - 0.2, 0), spelt], axis=-1)

    def calibrated(self, evidence: Floats) -> Floats:
        """Turn the evidence for each text and code into a probability."""
        if self.is_one:
            logits = np.where(self.unused, evidence[..., 0] * self.weights[0], evidence @ self.weights)
            return np.asarray(softmax(logits, axis=1))
        return np.asarray(expit(np.where(self.unused, evidence[..., 0], evidence @ self.weights)))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        values = {name: value for name, value in vars(self).items() if name not in PARTS}
        for part in filter(None, (getattr(self, name) for name in PARTS)):
            values |= vars(part)
        return {name: np.asarray(value) for name, value in values.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        values: dict[str, Any] = {name: array if array.ndim else array.item() for name, array in arrays.items()}
        for name, part in PARTS.items():
            if part.__annotations__.keys() <= values.keys():
                values[name] = part(**{field: values.pop(field) for field in part.__annotations__})
        return cls(**values)


def fit_model(
    space: Space, sample: TextFeatures, names: TextFeatures, training: TrainingSet, is_one: bool, praise: Praise | None
) -> tuple[CodeModel, Floats]:
    """Fit the model, and return it with each training text's held-out probabilities.

    Only the typical texts say how common a code is, and what evidence to trust.
    """
    examples, codes, typical = training.features, training.codes, training.typical
    sample_vectors, code_count = quantise(sample.vectors), len(names)
    near, near_examples = nearest(sample, sample_vectors), nearest(examples, sample_vectors)
    guess = fit_guess(space, sample, near, names, examples, codes, typical)
    scores = np.zeros(codes.shape)  # Each training text is scored by a guess that was fitted without its fold.
    folds = _folds(codes)
    for in_fold in (folds == fold for fold in np.unique(folds)):
        fold_guess = fit_guess(space, sample, near, names, examples.take(~in_fold), codes[~in_fold], typical[~in_fold])
        scores[in_fold] = fold_guess.scores(examples.take(in_fold), near_examples[in_fold])

    spelling = TextFeatures(names.vectors, sparse.csr_array(names.grams.power(2))).sums(
        np.eye(code_count, dtype=np.float32)
    )
    zeros, picked = np.zeros(code_count), ~training.drawn
    rivals = None if is_one else find_rivals(space, sample, near, names, examples.take(picked), codes[picked])
    model = CodeModel(
        space,
        guess,
        sample_vectors,
        spelling,
        is_one,
        PRIOR_SLOPES,
        0 * spelling,
        zeros,
        zeros,
        PRIOR_WEIGHTS,
        zeros > 0,
        zeros,
    )
    model = replace(model, rivals=rivals, praise=praise)
    held_out = scores.astype(np.float32)
    if len(examples):
        model, held_out = _corrected(model, training, model.signals(examples, near_examples, scores))
    threshold = _best_threshold(model.chances(sample))
    return replace(model, thresholds=np.where(model.unused, GUESS_THRESHOLD, threshold)), held_out


def _folds(codes: Floats) -> NDArray[np.int64]:
    """Each text's fold for cross-validation, with every code's texts spread evenly over the folds."""
    return np.argsort(np.argsort(codes.argmax(axis=1), kind="stable")) % FOLDS


def _corrected(model: CodeModel, training: TrainingSet, signals: Floats) -> tuple[CodeModel, Floats]:
    """Correct the model by the training set, and return it with the held-out probabilities.

    Ridge regression fits what the signals leave over. Leaving one text out has a closed form (Allen 1974).
    """
    examples, typical, offered = training.features, training.typical, training.offered
    codes = np.where(offered, training.codes, signals[..., 0])  # Where nobody was asked, there is nothing to correct.
    kernel = (1 - KERNEL_GRAM_SHARE) * examples.vectors @ examples.vectors.T
    kernel += KERNEL_GRAM_SHARE * (examples.grams @ examples.grams.T).toarray()
    constant = KERNEL_CONSTANT * typical.mean()
    inverse = np.linalg.inv(kernel + np.float32(constant) + RIDGE * np.eye(len(kernel), dtype=np.float32))

    def held_out_residuals(targets: Floats) -> Floats:
        """Each text's leave-one-out residual: what the regression on all the other texts misses of it."""
        return np.asarray(inverse @ targets.astype(np.float32) / inverse.diagonal()[:, None])

    unused = ~offered.any(axis=0) | (training.perhaps_new & (signals[typical, :, 0] > GUESS_THRESHOLD).any(axis=0))
    used = typical[:, None] & offered & ~unused
    signal_residuals = np.stack([held_out_residuals(signal)[used] for signal in signals.transpose(2, 0, 1)], axis=1)
    prior = PRIOR_STRENGTH * np.eye(len(PRIOR_SLOPES))
    slopes = np.linalg.solve(
        signal_residuals.T @ signal_residuals + prior,
        signal_residuals.T @ held_out_residuals(codes)[used] + prior @ PRIOR_SLOPES,
    )
    residuals = codes - signals @ slopes
    duals = inverse @ residuals.astype(np.float32)
    corrections = examples.sums(duals)
    width = examples.vectors.shape[1]
    corrections *= np.where(np.arange(len(corrections)) < width, 1 - KERNEL_GRAM_SHARE, KERNEL_GRAM_SHARE)[
        :, None
    ].astype("f4")

    sizes = codes[typical].sum(axis=0) + 1
    held_out_commonness = np.log((sizes - codes * typical[:, None]) / sizes.mean())
    evidence = _evidence(signals, codes - held_out_residuals(residuals), held_out_commonness)
    model = replace(
        model,
        slopes=slopes,
        corrections=corrections,
        constants=constant * duals.sum(axis=0),
        commonness=np.log(sizes / sizes.mean()),
        weights=_fit_weights(evidence[typical], codes[typical], used[typical], model.is_one),
        unused=unused,
    )
    return model, model.calibrated(evidence)


def _evidence(signals: Floats, fitted: Floats, commonness: Floats) -> Floats:
    """The inputs of the calibration: (texts, codes, 6). The first is the guess's log odds."""
    probability, lags = signals[..., 0], fitted - fitted.max(axis=1, keepdims=True)
    columns = logit(probability.clip(1e-5, 0.98)), fitted - probability, probability, lags, commonness, 1
    return np.stack(np.broadcast_arrays(*columns), axis=-1)


def _fit_weights(evidence: Floats, codes: Floats, used: Bools, is_one: bool) -> Floats:
    """Logistic regression on the `used` pairs of a text and a code, with weights that all the codes share."""
    codes = codes * used

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits, moved = np.where(used, evidence @ weights, -50), weights - PRIOR_WEIGHTS
        if is_one:
            logs = log_softmax(logits, axis=1)
            cost = -(codes * logs).sum()
            errors = np.exp(logs) * codes.sum(axis=1, keepdims=True) - codes
        else:
            cost = (np.logaddexp(0, logits) - codes * logits).sum()
            errors = expit(logits) - codes
        return cost + PRIOR_STRENGTH * moved @ moved / 8, np.einsum(
            "tc,tcw->w", errors, evidence
        ) + PRIOR_STRENGTH * moved / 4

    return np.asarray(minimize(loss, PRIOR_WEIGHTS, jac=True).x) if used.any() else PRIOR_WEIGHTS


def _best_threshold(probabilities: Floats) -> float:
    """The threshold with the best expected F1, if the probabilities are taken as true."""
    thresholds = np.arange(0.2, 0.51, 0.02)
    scores = []
    for threshold in thresholds:
        is_given = probabilities > threshold
        scores.append(probabilities[is_given].sum() / (np.sum(is_given) + probabilities.sum()))
    return float(thresholds[np.argmax(scores)])
