"""The chance that a text has each code: a guess, corrected by kernel ridge regression, and then calibrated."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logit, softmax

from shoal.arrays import Bools, Floats, Int8s
from shoal.coding.guess import Guess, fit_guess, nearest
from shoal.coding.points import Points, Space
from shoal.vectors.geometry import quantise

FOLDS = 4
GRAM_SHARE, CONSTANT, RIDGE = 0.5, 0.05, 0.4  # of the kernel
SHARPNESS = 15  # from the guess's scores to chances, with one code a text
# With several, the weights of: 1, a name's cosine, its lag behind the best name's, its spelling, that chance, and how
# far the plain cosine falls short of what related phrases have.
SEVERAL, RELATED = (-1.5, 3.0, 1.0, 3.0, 0.45, 15.0), 0.2
SLOPES = np.array([1.0, 0, 0, 0])  # of the signals, until coded texts say otherwise
WEIGHTS = np.array([1.0, 3, 0, 0, 0, 0])  # of the evidence, likewise
FIRMNESS = 2.0  # of both
GUESSED = 0.3  # the threshold of a code that goes by the guess alone
UNUSED = 5  # A code that no coded text has, though the guess gives it to so many, was not on the coders' list.


@dataclass(frozen=True)
class CodeModel:
    space: Space
    guess: Guess
    sample: Int8s  # (sample, dimensions)
    names: Floats  # (dimensions + grams, codes): each name's vector, and the share of it that each gram makes up
    is_one: bool  # one code a text
    slopes: Floats
    corrections: Floats  # (dimensions + grams, codes)
    constants: Floats  # (codes,)
    commonness: Floats  # (codes,): the logarithm of a code's size, against the others'
    weights: Floats
    unused: Bools  # (codes,). These go by the guess alone.
    thresholds: Floats  # (codes,)

    def chances(self, points: Points) -> Floats:
        """(texts, codes)"""
        signals = self.signals(points, self.guess.scores(points, nearest(points, self.sample)))
        fitted = signals @ self.slopes + points.times(self.corrections) + self.constants
        return self.calibrated(_evidence(signals, fitted, self.commonness))

    def signals(self, points: Points, scores: Floats) -> Floats:
        """(texts, codes, 4): the guess as a chance; a name's cosine, its excess, and how much is spelt out."""
        width = points.vectors.shape[1]
        cosines = points.vectors @ self.names[:width].astype(np.float64)
        spelt = ((points.grams > 0).astype(np.float32) @ self.names[width:]) ** 3
        chance = softmax(SHARPNESS * scores, axis=1)
        if not self.is_one:
            lags = cosines - cosines.max(axis=1, keepdims=True)
            # Seen from the corpus's mean, a name that has nothing to do with it is still like its outlying texts.
            plain = self.space.uncentred(points.vectors) @ self.space.uncentred(self.names[:width].T).T
            columns = 1, cosines, lags, spelt, np.log(chance + 1e-4), np.minimum(plain - RELATED, 0)
            chance = expit(np.stack(np.broadcast_arrays(*columns), axis=-1) @ SEVERAL)
        return np.stack([chance, cosines, np.maximum(cosines - 0.2, 0), spelt], axis=-1)

    def calibrated(self, evidence: Floats) -> Floats:
        if self.is_one:
            logits = np.where(self.unused, evidence[..., 0] * self.weights[0], evidence @ self.weights)
            return np.asarray(softmax(logits, axis=1))
        return np.asarray(expit(np.where(self.unused, evidence[..., 0], evidence @ self.weights)))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        own = {name: value for name, value in vars(self).items() if name not in ("space", "guess")}
        return {name: np.asarray(value) for name, value in (own | vars(self.space) | vars(self.guess)).items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        rest: dict[str, Any] = {name: array if array.ndim else array.item() for name, array in arrays.items()}
        space, guess = ({name: rest.pop(name) for name in part.__annotations__} for part in (Space, Guess))
        return cls(Space(**space), Guess(**guess), **rest)


def fit_model(
    space: Space, sample: Points, names: Points, taught: Points, codes: Floats, typical: Bools, is_one: bool
) -> tuple[CodeModel, Floats]:
    """The model, and the chances that it gives each `taught` text without having seen its `codes`.

    Only the `typical` ones, which together resemble the corpus, say how common a code is and what evidence to trust.
    """
    remembered, count = quantise(sample.vectors), len(names)
    near, near_taught = nearest(sample, remembered), nearest(taught, remembered)
    guess, scores = fit_guess(space, sample, near, names, taught, codes, typical), np.zeros(codes.shape)
    folds = _folds(codes)
    for held in (folds == fold for fold in np.unique(folds)):
        without = fit_guess(space, sample, near, names, taught.take(~held), codes[~held], typical[~held])
        scores[held] = without.scores(taught.take(held), near_taught[held])

    spelling = Points(names.vectors, sparse.csr_array(names.grams.power(2))).sums(np.eye(count, dtype=np.float32))
    zeros = np.zeros(count)
    model = CodeModel(
        space, guess, remembered, spelling, is_one, SLOPES, 0 * spelling, zeros, zeros, WEIGHTS, zeros > 0, zeros
    )
    held_out: Floats = scores
    if len(taught):
        model, held_out = _corrected(model, taught, model.signals(taught, scores), codes, typical)
    threshold = _best_threshold(model.chances(sample))
    return replace(model, thresholds=np.where(model.unused, GUESSED, threshold)), held_out


def _folds(codes: Floats) -> NDArray[np.int64]:
    """Each code's texts are dealt round the folds."""
    return np.argsort(np.argsort(codes.argmax(axis=1), kind="stable")) % FOLDS


def _corrected(
    model: CodeModel, taught: Points, signals: Floats, codes: Floats, typical: Bools
) -> tuple[CodeModel, Floats]:
    """Ridge regression fits what the signals leave over. Leaving one text out has a closed form (Allen 1974)."""
    kernel = (1 - GRAM_SHARE) * taught.vectors @ taught.vectors.T
    kernel += GRAM_SHARE * (taught.grams @ taught.grams.T).toarray()
    constant = CONSTANT * typical.mean()
    inverse = np.linalg.inv(kernel + np.float32(constant) + RIDGE * np.eye(len(kernel), dtype=np.float32))

    def missed(targets: Floats) -> Floats:
        """What the regression on all other texts misses of each."""
        return np.asarray(inverse @ targets.astype(np.float32) / inverse.diagonal()[:, None])

    unused = (codes[typical].sum(axis=0) == 0) & ((signals[typical, :, 0] > 0.5).sum(axis=0) >= UNUSED)
    used = typical[:, None] & ~unused
    left = np.stack([missed(signal)[used] for signal in signals.transpose(2, 0, 1)], axis=1)
    pull = FIRMNESS * np.eye(len(SLOPES))
    slopes = np.linalg.solve(left.T @ left + pull, left.T @ missed(codes)[used] + pull @ SLOPES)
    residuals = codes - signals @ slopes
    duals = inverse @ residuals.astype(np.float32)
    corrections, width = taught.sums(duals), taught.vectors.shape[1]
    corrections *= np.where(np.arange(len(corrections)) < width, 1 - GRAM_SHARE, GRAM_SHARE)[:, None].astype("f4")

    sizes = codes[typical].sum(axis=0) + 1
    others = np.log((sizes - codes * typical[:, None]) / sizes.mean())
    evidence = _evidence(signals, codes - missed(residuals), others)
    model = replace(
        model,
        slopes=slopes,
        corrections=corrections,
        constants=constant * duals.sum(axis=0),
        commonness=np.log(sizes / sizes.mean()),
        weights=_fit_weights(evidence[typical][:, ~unused], codes[typical][:, ~unused], model.is_one),
        unused=unused,
    )
    return model, model.calibrated(evidence)


def _evidence(signals: Floats, fitted: Floats, commonness: Floats) -> Floats:
    """(texts, codes, 6). The first is the guess, which is all that counts where no text is coded."""
    chance, lags = signals[..., 0], fitted - fitted.max(axis=1, keepdims=True)
    columns = logit(chance.clip(1e-5, 0.98)), fitted - chance, chance, lags, commonness, 1
    return np.stack(np.broadcast_arrays(*columns), axis=-1)


def _fit_weights(evidence: Floats, codes: Floats, is_one: bool) -> Floats:
    """Logistic regression, with weights that all the codes share."""

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits, moved = evidence @ weights, weights - WEIGHTS
        if is_one:
            cost = -(codes * (logs := log_softmax(logits, axis=1))).sum()
            errors = np.exp(logs) * codes.sum(axis=1, keepdims=True) - codes
        else:
            cost, errors = (np.logaddexp(0, logits) - codes * logits).sum(), expit(logits) - codes
        return cost + FIRMNESS * moved @ moved / 8, np.einsum("tc,tcw->w", errors, evidence) + FIRMNESS * moved / 4

    return np.asarray(minimize(loss, WEIGHTS, jac=True).x) if codes.size else WEIGHTS


def _best_threshold(chances: Floats) -> float:
    """The one that would give the best F1, if the chances were true."""
    thresholds = np.arange(0.2, 0.51, 0.02)
    scores = [chances[chances > one].sum() / (np.sum(chances > one) + chances.sum()) for one in thresholds]
    return float(thresholds[np.argmax(scores)])
