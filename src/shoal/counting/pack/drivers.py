"""How much lower or higher people rate when they say a thing, allowing for the other things that they say.

This is weighted least squares with forward selection. The model holds only the groups whose effect is beyond doubt,
so the people in the other groups are the yardstick. With every group in it, as nearly everybody is in some cluster,
one bad cluster would make all the others look good.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from shoal.arrays import Floats, Ints
from shoal.counting.ranges import Z, effective_size

MIN_RATERS, MIN_FOR_DRIVER = 5, 10  # people: for any estimate; to enter the model
FALSE_DRIVERS = 0.01  # the chance that a model has any group, if what people say has nothing to do with their rating
MAX_DRIVERS = 60
DISTINCT = 0.05  # A group has no estimate if the model's groups explain all but this share of who is in it.


@dataclass(frozen=True)
class Effects:
    """Each is by group. NaN where there is no estimate."""

    effect: Floats
    error: Floats
    model: list[int]  # the groups that are allowed for


def find_drivers(
    says: sparse.csc_array, ratings: Floats, weights: Floats, others: dict[str, Floats] | None = None
) -> pd.DataFrame:
    """A row for each column of `says`, which is (people, groups). Higher `ratings` are better.

    The effect on each of the `others`, which are also by person, is a further column.
    """
    from scipy.special import ndtri

    count, share = says.sum(axis=0), says.T @ weights / weights.sum()
    bar = -ndtri(FALSE_DRIVERS / 2 / max(np.sum(count >= MIN_FOR_DRIVER), 1))
    effects = _fit(says, ratings, weights, [])
    for _ in range(2 * MAX_DRIVERS):
        surety = np.nan_to_num(abs(effects.effect) / effects.error) * (count >= MIN_FOR_DRIVER)
        model, waiting = effects.model, np.setdiff1d(np.flatnonzero(surety > bar), effects.model)
        if model and surety[weakest := min(model, key=surety.__getitem__)] < Z:
            model = [group for group in model if group != weakest]
        elif len(waiting) and len(model) < MAX_DRIVERS:
            model = [*model, int(waiting[surety[waiting].argmax()])]
        else:
            break
        effects = _fit(says, ratings, weights, model)
    effect = np.where(count >= MIN_RATERS, effects.effect, np.nan)
    table = {"count": count, "share": share, "effect": effect, "impact": effect * share}
    table |= {"low": effect - Z * effects.error, "high": effect + Z * effects.error}
    table |= {name: _fit(says, values, weights, effects.model).effect for name, values in (others or {}).items()}
    is_sure = np.isin(np.arange(len(count)), effects.model) & (abs(effect) > bar * effects.error)
    return pd.DataFrame(table).assign(is_sure=is_sure)


def _fit(says: sparse.csc_array, ratings: Floats, weights: Floats, model: list[int]) -> Effects:
    """A group's effect is its coefficient when it is in the model, or when it alone is added (Frisch and Waugh)."""
    design = sparse.hstack([np.ones((len(ratings), 1)), says[:, model]], format="csc")
    weighted = sparse.diags_array(weights) @ design
    inverse = np.linalg.pinv((design.T @ weighted).toarray())
    coefficients = inverse @ (weighted.T @ ratings)
    residuals, overlaps, sizes = ratings - design @ coefficients, (says.T @ weighted).toarray(), says.T @ weights
    spread = sizes - np.sum(overlaps @ inverse * overlaps, axis=1)  # what the model leaves of each group's column
    spread = np.where(spread > DISTINCT * sizes * (1 - sizes / weights.sum()) + 1e-9, spread, np.nan)
    sums = says.T @ (weights * residuals)
    effect = sums / spread
    effect[model], spread[model] = coefficients[1:], 1 / inverse.diagonal()[1:]

    # A small group's own variance may be low by luck, and that of all people is too low for a divided group.
    sizes = np.maximum(sizes, 1e-12)
    own = says.T @ (weights * residuals**2) / sizes - (sums / sizes) ** 2
    people = effective_size(weights.sum(), np.square(weights).sum())
    pooled = np.average(residuals**2, weights=weights) * people / max(people - len(model) - 1, 1)
    variance = np.maximum(own, pooled) * (says.T @ weights**2) / sizes / spread
    return Effects(effect, np.sqrt(variance) + 1e-9, model)


def membership(people: Ints, groups: Ints, shape: tuple[int, int]) -> sparse.csc_array:
    """(people, groups), with 1 for each pair that is given at least once. A person of -1 is left out."""
    inside = people >= 0
    pairs = sparse.csc_array((np.ones(inside.sum()), (people[inside], groups[inside])), shape)
    return (pairs > 0).astype(float)
