"""Find the drivers of a rating: how much lower or higher people rate when they say a thing, allowing for all else.

This is weighted least squares with forward selection. The model holds only the groups whose effect is beyond doubt,
so the people in the other groups are the reference. With every group in it, as nearly everybody is in some cluster,
one bad cluster would make all the others look good.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from shoal.arrays import Floats, Ints
from shoal.counting.ranges import Z, effective_size

MIN_RATERS = 5  # people in a group, for it to get an estimate
MIN_FOR_DRIVER = 10  # people in a group, for it to enter the model
FALSE_DRIVER_RATE = 0.01  # the probability that the model has any group, if what people say does not affect ratings
MAX_DRIVERS = 60  # groups in the model
MIN_TOLERANCE = 0.05  # A group has no estimate if the model's groups explain all but this share of who is in it.


@dataclass(frozen=True)
class Effects:
    """Each group's effect on the rating under one model, with NaN where there is no estimate."""

    effect: Floats
    error: Floats  # the standard error
    model: list[int]  # the groups that are in the regression


def find_drivers(
    says: sparse.csc_array, ratings: Floats, weights: Floats, others: dict[str, Floats] | None = None
) -> pd.DataFrame:
    """Estimate each group's effect on the rating, with a row for each column of `says`, which is (people, groups).

    Higher `ratings` are better. The effect on each of the `others`, which are also by person, is a further column.
    """
    from scipy.special import ndtri

    count = says.sum(axis=0)
    share = says.T @ weights / weights.sum()
    z_threshold = -ndtri(FALSE_DRIVER_RATE / 2 / max(np.sum(count >= MIN_FOR_DRIVER), 1))
    effects = _fit(says, ratings, weights, [])
    for _ in range(2 * MAX_DRIVERS):
        z_scores = np.nan_to_num(abs(effects.effect) / effects.error) * (count >= MIN_FOR_DRIVER)
        model = effects.model
        candidates = np.setdiff1d(np.flatnonzero(z_scores > z_threshold), effects.model)
        if model and z_scores[weakest := min(model, key=z_scores.__getitem__)] < Z:
            model = [group for group in model if group != weakest]
        elif len(candidates) and len(model) < MAX_DRIVERS:
            model = [*model, int(candidates[z_scores[candidates].argmax()])]
        else:
            break
        effects = _fit(says, ratings, weights, model)
    effect = np.where(count >= MIN_RATERS, effects.effect, np.nan)
    table = {"count": count, "share": share, "effect": effect, "impact": effect * share}
    table |= {"low": effect - Z * effects.error, "high": effect + Z * effects.error}
    table |= {name: _fit(says, values, weights, effects.model).effect for name, values in (others or {}).items()}
    is_sure = np.isin(np.arange(len(count)), effects.model) & (abs(effect) > z_threshold * effects.error)
    return pd.DataFrame(table).assign(is_sure=is_sure)


def _fit(says: sparse.csc_array, ratings: Floats, weights: Floats, model: list[int]) -> Effects:
    """Regress the ratings on the groups in `model`, and estimate every group's effect.

    A group outside the model gets the coefficient that it would have if it alone were added (Frisch and Waugh).
    """
    design = sparse.hstack([np.ones((len(ratings), 1)), says[:, model]], format="csc")
    weighted = sparse.diags_array(weights) @ design
    inverse = np.linalg.pinv((design.T @ weighted).toarray())
    coefficients = inverse @ (weighted.T @ ratings)
    residuals = ratings - design @ coefficients
    overlaps = (says.T @ weighted).toarray()
    sizes = says.T @ weights
    residual_ss = sizes - np.sum(overlaps @ inverse * overlaps, axis=1)  # of each group's column, given the model's
    is_estimable = residual_ss > MIN_TOLERANCE * sizes * (1 - sizes / weights.sum()) + 1e-9
    residual_ss = np.where(is_estimable, residual_ss, np.nan)
    sums = says.T @ (weights * residuals)
    effect = sums / residual_ss
    effect[model] = coefficients[1:]
    residual_ss[model] = 1 / inverse.diagonal()[1:]

    # A small group's own variance may be low by luck, and that of all people is too low for a divided group.
    sizes = np.maximum(sizes, 1e-12)
    group_variance = says.T @ (weights * residuals**2) / sizes - (sums / sizes) ** 2
    people = effective_size(weights.sum(), np.square(weights).sum())
    pooled = np.average(residuals**2, weights=weights) * people / max(people - len(model) - 1, 1)
    variance = np.maximum(group_variance, pooled) * (says.T @ weights**2) / sizes / residual_ss
    return Effects(effect, np.sqrt(variance) + 1e-9, model)


def membership(people: Ints, groups: Ints, shape: tuple[int, int]) -> sparse.csc_array:
    """A (people, groups) matrix, with 1 for each pair that is given at least once. A person of -1 is left out."""
    inside = people >= 0
    pairs = sparse.csc_array((np.ones(inside.sum()), (people[inside], groups[inside])), shape)
    return (pairs > 0).astype(float)
