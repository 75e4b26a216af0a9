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
from shoal.coding.features import Points, Space
from shoal.coding.guess import Guess, fit_guess, nearest
from shoal.coding.praise import Praise
from shoal.coding.rivals import Rivals, find_rivals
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
PARTS = {"space": Space, "guess": Guess, "rivals": Rivals, "praise": Praise}


@dataclass(frozen=True)
class Lessons:
    """The coded texts and the codebook's examples."""

    points: Points
    codes: Floats  # (texts, codes), with 0 or 1
    offered: Bools  # the same shape: False where a code was added after the text was coded
    drawn: Bools  # (texts,): at random. The model must not see these before it is judged on them.
    typical: Bools  # (texts,): together, these resemble the corpus
    perhaps_new: Bools  # (codes,): no person gave it, and it is not known that they could have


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
    rivals: Rivals | None = None
    praise: Praise | None = None

    def chances(self, points: Points) -> Floats:
        """(texts, codes)"""
        near = nearest(points, self.sample)
        signals = self.signals(points, near, self.guess.scores(points, near))
        fitted = signals @ self.slopes + points.times(self.corrections) + self.constants
        return self.calibrated(_evidence(signals, fitted, self.commonness))

    def signals(self, points: Points, near: sparse.csr_array, scores: Floats) -> Floats:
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
            odds = np.stack(np.broadcast_arrays(*columns), axis=-1) @ SEVERAL
            odds -= self.rivals.penalty(near) if self.rivals else 0
            odds -= self.praise.penalty(points) if self.praise else 0
            chance = expit(odds)
        return np.stack([chance, cosines, np.maximum(cosines - 0.2, 0), spelt], axis=-1)

    def calibrated(self, evidence: Floats) -> Floats:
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
    space: Space, sample: Points, names: Points, lessons: Lessons, is_one: bool, praise: Praise | None
) -> tuple[CodeModel, Floats]:
    """The model, and the chances that it gives each text of the lessons without having seen its codes.

    Only the typical texts say how common a code is, and what evidence to trust.
    """
    taught, codes, typical = lessons.points, lessons.codes, lessons.typical
    remembered, count = quantise(sample.vectors), len(names)
    near, near_taught = nearest(sample, remembered), nearest(taught, remembered)
    guess, scores = fit_guess(space, sample, near, names, taught, codes, typical), np.zeros(codes.shape)
    folds = _folds(codes)
    for held in (folds == fold for fold in np.unique(folds)):
        without = fit_guess(space, sample, near, names, taught.take(~held), codes[~held], typical[~held])
        scores[held] = without.scores(taught.take(held), near_taught[held])

    spelling = Points(names.vectors, sparse.csr_array(names.grams.power(2))).sums(np.eye(count, dtype=np.float32))
    zeros, picked = np.zeros(count), ~lessons.drawn
    rivals = None if is_one else find_rivals(space, sample, near, names, taught.take(picked), codes[picked])
    model = CodeModel(
        space, guess, remembered, spelling, is_one, SLOPES, 0 * spelling, zeros, zeros, WEIGHTS, zeros > 0, zeros
    )
    model, held_out = replace(model, rivals=rivals, praise=praise), scores.astype(np.float32)
    if len(taught):
        model, held_out = _corrected(model, lessons, model.signals(taught, near_taught, scores))
    threshold = _best_threshold(model.chances(sample))
    return replace(model, thresholds=np.where(model.unused, GUESSED, threshold)), held_out


def _folds(codes: Floats) -> NDArray[np.int64]:
    """Each code's texts are dealt round the folds."""
    return np.argsort(np.argsort(codes.argmax(axis=1), kind="stable")) % FOLDS


def _corrected(model: CodeModel, lessons: Lessons, signals: Floats) -> tuple[CodeModel, Floats]:
    """Ridge regression fits what the signals leave over. Leaving one text out has a closed form (Allen 1974)."""
    taught, typical, offered = lessons.points, lessons.typical, lessons.offered
    codes = np.where(offered, lessons.codes, signals[..., 0])  # Where nobody was asked, there is nothing to correct.
    kernel = (1 - GRAM_SHARE) * taught.vectors @ taught.vectors.T
    kernel += GRAM_SHARE * (taught.grams @ taught.grams.T).toarray()
    constant = CONSTANT * typical.mean()
    inverse = np.linalg.inv(kernel + np.float32(constant) + RIDGE * np.eye(len(kernel), dtype=np.float32))

    def missed(targets: Floats) -> Floats:
        """What the regression on all other texts misses of each."""
        return np.asarray(inverse @ targets.astype(np.float32) / inverse.diagonal()[:, None])

    unused = ~offered.any(axis=0) | (lessons.perhaps_new & (signals[typical, :, 0] > GUESSED).any(axis=0))
    used = typical[:, None] & offered & ~unused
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
        weights=_fit_weights(evidence[typical], codes[typical], used[typical], model.is_one),
        unused=unused,
    )
    return model, model.calibrated(evidence)


def _evidence(signals: Floats, fitted: Floats, commonness: Floats) -> Floats:
    """(texts, codes, 6). The first is the guess, which is all that counts where no text is coded."""
    chance, lags = signals[..., 0], fitted - fitted.max(axis=1, keepdims=True)
    columns = logit(chance.clip(1e-5, 0.98)), fitted - chance, chance, lags, commonness, 1
    return np.stack(np.broadcast_arrays(*columns), axis=-1)


def _fit_weights(evidence: Floats, codes: Floats, used: Bools, is_one: bool) -> Floats:
    """Logistic regression on the `used` pairs of a text and a code, with weights that all the codes share."""
    codes = codes * used

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits, moved = np.where(used, evidence @ weights, -50), weights - WEIGHTS
        if is_one:
            cost = -(codes * (logs := log_softmax(logits, axis=1))).sum()
            errors = np.exp(logs) * codes.sum(axis=1, keepdims=True) - codes
        else:
            cost, errors = (np.logaddexp(0, logits) - codes * logits).sum(), expit(logits) - codes
        return cost + FIRMNESS * moved @ moved / 8, np.einsum("tc,tcw->w", errors, evidence) + FIRMNESS * moved / 4

    return np.asarray(minimize(loss, WEIGHTS, jac=True).x) if used.any() else WEIGHTS


def _best_threshold(chances: Floats) -> float:
    """The one that would give the best F1, if the chances were true."""
    thresholds = np.arange(0.2, 0.51, 0.02)
    scores = [chances[chances > one].sum() / (np.sum(chances > one) + chances.sum()) for one in thresholds]
    return float(thresholds[np.argmax(scores)])
