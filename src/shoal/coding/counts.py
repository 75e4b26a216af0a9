"""How many texts have each code, with a margin of error from the texts that were coded at random."""

from dataclasses import dataclass

import numpy as np

from shoal.arrays import Bools, Floats

Z = 1.96
FEWEST = 30  # texts drawn at random, for any interval
DOUBT = 0.5  # errors that a sample which shows none is taken to have
SHUFFLES, MOST_COMPARED = 500, 1000


@dataclass(frozen=True)
class Estimate:
    """For each code. All but the count are NaN where nothing checks it."""

    count: Floats
    low: Floats
    high: Floats
    precision: Floats
    recall: Floats


@dataclass(frozen=True)
class Uncoded:
    """Sums over the texts that nobody has coded."""

    texts: int
    given: Floats  # (codes,): how many get each code
    chances: Floats  # the sum of p
    doubts: Floats  # the sum of p (1 - p)


def estimate_counts(
    known: Floats, rest: Uncoded, truth: Bools, chances: Floats, given: Bools, unused: Bools
) -> Estimate:
    """Prediction-powered inference (Angelopoulos et al. 2023): the model's total, plus its mean error on a sample.

    `known` counts people's codes. The next three are (texts drawn at random, codes), from a model that had not seen
    the text. A rare code shows few errors by luck, so the interval leans with their skew (Johnson 1978).
    """
    drawn, unchecked = len(truth), np.full(len(known), np.nan)
    if drawn < FEWEST:
        exact = unchecked if rest.texts else known
        return Estimate(known + rest.given, exact, exact, unchecked, unchecked)
    errors, weight = truth - chances, rest.texts / drawn  # A drawn text stands for so many.
    more = np.clip(rest.chances + rest.texts * errors.mean(axis=0), 0, rest.texts)
    seen = errors.var(axis=0, ddof=1)
    variance = np.maximum(seen, (seen + rest.doubts / max(rest.texts, 1)) / 2) + DOUBT / drawn
    margin = Z * np.sqrt(variance * weight * (rest.texts + drawn))
    skew = weight * (2 * Z**2 + 1) / 6 * ((errors - errors.mean(axis=0)) ** 3).mean(axis=0) / variance
    ends = np.minimum(more + skew - margin, more), np.maximum(more + skew + margin, more)
    low, high = (known + np.clip(end, 0, rest.texts) for end in ends)
    with np.errstate(invalid="ignore"):
        precision, recall = ((truth & given).sum(axis=0) / each.sum(axis=0) for each in (given, truth))
    checked = np.floor(low), np.ceil(high), precision, recall
    return Estimate(np.rint(known + np.where(unused, rest.given, more)), *np.where(unused, np.nan, checked))


def resembles(coded: Floats, others: Floats) -> bool:
    """Whether the means of two sets of vectors are as near as chance makes them: a permutation test, at 1 in 500."""
    if not len(coded) or not len(others):
        return True
    random = np.random.default_rng(0)
    coded, others = (
        random.permutation(each)[:most] for each, most in ((coded, MOST_COMPARED), (others, 4 * MOST_COMPARED))
    )
    signs = np.repeat([1 / len(coded), -1 / len(others)], [len(coded), len(others)]).astype(np.float32)
    splits = np.stack([signs, *(random.permutation(signs) for _ in range(SHUFFLES))])
    gaps = np.linalg.norm(splits @ np.vstack([coded, others]), axis=1)
    return bool(gaps[0] <= gaps[1:].max() + 1e-6)
