"""Test whether two methods' scores differ by more than their seeds would explain."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import stdtr

from shoal.arrays import Floats


@dataclass(frozen=True)
class Difference:
    """The difference between two mean scores, with the test that was made of it and its p-value."""

    value: float
    test: Literal["welch", "prediction", "undefined"]
    p: float | None  # two-sided


def compare(scores: Floats, reference: Floats) -> Difference:
    """Test the difference between two methods' mean scores over their seeds, by Welch's t-test.

    Where one side has a single seed, the test is whether that could be one more draw from the other side. There is no
    test if neither side varies.
    """
    difference = float(scores.mean() - reference.mean())
    if np.ptp(scores) == np.ptp(reference) == 0:
        return Difference(difference, "undefined", None)
    if min(len(scores), len(reference)) == 1:
        return Difference(difference, "prediction", _two_sided(difference, *_prediction(scores, reference)))
    return Difference(difference, "welch", _two_sided(difference, *_welch(scores, reference)))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Adjust p-values for the number of tests (Holm 1979). An undefined one stays None, and is not counted."""
    ranked = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    adjusted, highest = list(p_values), 0.0
    for rank, (p, index) in enumerate(ranked):
        adjusted[index] = highest = max(highest, min(1.0, (len(ranked) - rank) * p))
    return adjusted


def _welch(first: Floats, second: Floats) -> tuple[float, float]:
    """The variance of the difference, and its degrees of freedom (Welch 1947)."""
    first_variance, second_variance = (float(side.var(ddof=1)) / len(side) for side in (first, second))
    return first_variance + second_variance, (first_variance + second_variance) ** 2 / (
        first_variance**2 / (len(first) - 1) + second_variance**2 / (len(second) - 1)
    )


def _prediction(first: Floats, second: Floats) -> tuple[float, float]:
    """The variance and degrees of freedom for one value against a sample, if both have the sample's variance."""
    sample = max(first, second, key=len)
    return float(sample.var(ddof=1)) * (1 + 1 / len(sample)), len(sample) - 1


def _two_sided(difference: float, variance: float, freedom: float) -> float:
    return float(2 * stdtr(freedom, -abs(difference) / variance**0.5))
