"""Ranges that hold the truth about 95 times in 100."""

import numpy as np

from shoal.arrays import Floats

Z = 1.96
UNSEEN = 0.7  # How far an upper limit allows for errors that the sample missed. At 1, it is the Poisson score limit.


def ratio(part: Floats, whole: Floats, otherwise: float = np.nan) -> Floats:
    part, whole = np.broadcast_arrays(np.asarray(part, float), np.asarray(whole, float))
    return np.asarray(np.divide(part, whole, out=np.full(part.shape, otherwise, float), where=whole > 0))


def effective_size(weights: Floats, squares: Floats) -> Floats:
    """From the sums of some people's weights and of their squares: how many equal people tell as much (Kish 1965)."""
    return ratio(np.square(weights), squares, 0)


def wilson(share: Floats, size: Floats) -> tuple[Floats, Floats]:
    """The score interval of a share of so many people (Wilson 1927)."""
    centre, margin = share * size + Z**2 / 2, Z * np.sqrt(np.maximum(share * (1 - share), 0) * size + Z**2 / 4)
    return np.clip((centre - margin) / (size + Z**2), 0, share), np.clip((centre + margin) / (size + Z**2), share, 1)


def share_range(share: Floats, squares: Floats, all_weights: Floats, all_squares: Floats) -> tuple[Floats, Floats]:
    """Wilson's, at the effective sample size. `squares` sums the squared weights of those who say the thing.

    Kish's size flatters a small share that rests on heavy people, so it is cut to what the share's own variance gives.
    """
    variance = ratio(squares * (1 - share) ** 2 + (all_squares - squares) * share**2, np.square(all_weights))
    own_size = ratio(share * (1 - share), variance - 1e-15, np.inf)
    return wilson(share, np.minimum(effective_size(all_weights, all_squares), own_size))


def error_margins(sums: Floats, squares: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """How far below and above a sample's sum of rare errors their expected sum may be.

    `squares` sums their squares, and `weight` is the size of an error that the sample has yet to show.
    """
    seen, unseen = Z**2 * ratio(squares, sums, 0) / 2, Z**2 * UNSEEN * weight / 2
    return np.sqrt(Z**2 * squares + seen**2) - seen, np.sqrt(Z**2 * squares + unseen**2) + unseen
