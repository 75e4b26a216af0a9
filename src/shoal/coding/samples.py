"""Tell whether the texts that people coded are like the rest of the corpus."""

import numpy as np

from shoal.arrays import Floats, Ints

SHUFFLES = 500  # of the permutation test
MAX_COMPARED = 1000  # coded texts in that test. Four times as many others are used.
MIN_STANDARD_ERRORS = 3  # for a difference of means to count
MAX_BLANK_SHARE = 0.05  # of a stretch of coded rows may be blank without having been skipped, as empty texts are


def resembles(coded: Floats, others: Floats) -> bool:
    """Whether the means of two sets of vectors are as near as chance makes them: a permutation test, at 1 in 500."""
    if not len(coded) or not len(others):
        return True
    random = np.random.default_rng(0)
    coded = random.permutation(coded)[:MAX_COMPARED]
    others = random.permutation(others)[: 4 * MAX_COMPARED]
    signs = np.repeat([1 / len(coded), -1 / len(others)], [len(coded), len(others)]).astype(np.float32)
    splits = np.stack([signs, *(random.permutation(signs) for _ in range(SHUFFLES))])
    gaps = np.linalg.norm(splits @ np.vstack([coded, others]), axis=1)
    return bool(gaps[0] <= gaps[1:].max() + 1e-6)


def fit_better(coded: Floats, others: Floats) -> bool:
    """Whether the coded texts suit the codebook better than the others do, as when those that fit no code are skipped.

    Each value is a text's similarity to its nearest code.
    """
    if not len(coded) or not len(others):
        return False
    error = np.concatenate([coded, others]).std() * np.sqrt(1 / len(coded) + 1 / len(others))
    return bool(coded.mean() - others.mean() > MIN_STANDARD_ERRORS * error + 1e-6)


def is_run_with_gaps(rows: Ints, texts: int) -> bool:
    """Whether somebody went down one stretch of the file, and left rows in it blank. `rows` ascend."""
    stretch = rows[-1] - rows[0] + 1
    by_chance = len(rows) * (stretch / texts) ** (len(rows) - 1)
    return bool(len(rows) < (1 - MAX_BLANK_SHARE) * stretch and by_chance < 1e-4)
