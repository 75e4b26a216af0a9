"""Formulae for 95% confidence intervals, which Shoal calls ranges."""

import numpy as np

from shoal.arrays import Floats

Z = 1.96  # standard errors on each side of a 95% range
# How far an upper limit allows for errors that the sample missed. At 1, it is the Poisson score limit.
UNSEEN_ERROR_ALLOWANCE = 0.7


def ratio(part: Floats, whole: Floats, otherwise: float = np.nan) -> Floats:
    """Divide element by element, giving `otherwise` where the divisor is not positive."""
    part, whole = np.broadcast_arrays(np.asarray(part, float), np.asarray(whole, float))
    return np.asarray(np.divide(part, whole, out=np.full(part.shape, otherwise, float), where=whole > 0))


def effective_size(weights: Floats, squares: Floats) -> Floats:
    """The effective sample size (Kish 1965), from the sum of people's weights and the sum of their squares."""
    return ratio(np.square(weights), squares, 0)


def wilson(share: Floats, size: Floats) -> tuple[Floats, Floats]:
    """The score interval of a share of `size` people (Wilson 1927)."""
    centre = share * size + Z**2 / 2
    margin = Z * np.sqrt(np.maximum(share * (1 - share), 0) * size + Z**2 / 4)
    return np.clip((centre - margin) / (size + Z**2), 0, share), np.clip((centre + margin) / (size + Z**2), share, 1)


def share_range(share: Floats, squares: Floats, all_weights: Floats, all_squares: Floats) -> tuple[Floats, Floats]:
    """The range of a weighted share: Wilson's interval at the effective sample size.

    `squares` sums the squared weights of those who say the thing. Kish's size is too large for a small share that rests
    on heavily weighted people, so it is cut to the size that the share's own variance implies.
    """
    variance = ratio(squares * (1 - share) ** 2 + (all_squares - squares) * share**2, np.square(all_weights))
    implied_size = ratio(share * (1 - share), variance - 1e-15, np.inf)
    return wilson(share, np.minimum(effective_size(all_weights, all_squares), implied_size))


def error_margins(sums: Floats, squares: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """How far below and above a sample's sum of rare errors their expected sum may be.

    `squares` sums their squares, and `weight` is the size of an error that the sample has yet to show.
    """
    seen = Z**2 * ratio(squares, sums, 0) / 2
    unseen = Z**2 * UNSEEN_ERROR_ALLOWANCE * weight / 2
    return np.sqrt(Z**2 * squares + seen**2) - seen, np.sqrt(Z**2 * squares + unseen**2) + unseen
