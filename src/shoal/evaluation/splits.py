"""Draw a protocol's sample, and split it at each fraction."""

from dataclasses import dataclass

import numpy as np

from shoal.arrays import Bools, Ints
from shoal.corpora.split import take_share
from shoal.errors import ShoalError
from shoal.evaluation.settings import Design
from shoal.text.tokens import Tokens


@dataclass(frozen=True)
class Split:
    """All that training may know. Of the clustered texts' labels, that is only their number."""

    fraction: float
    k: int
    trained: Ints  # rows of the corpus
    labels: Ints  # of `trained`, numbered in their own order
    clustered: Ints


def make_splits(tokens: Tokens, labels: Ints, design: Design) -> list[Split]:
    splits = []
    for fraction, trained, clustered in choose_rows(tokens, labels, design):
        numbers: dict[int, int] = {}
        taught = np.array([numbers.setdefault(label, len(numbers)) for label in labels[trained].tolist()], np.int32)
        k = len(np.unique(labels[clustered]))
        if min(k, len(numbers)) < 2:
            raise ShoalError(
                f"At fraction {fraction:g}, the texts to train on have {len(numbers)} labels and those to cluster "
                f"have {k}, but each side needs 2. Label more texts, or change fractions, held_out or min_per_label."
            )
        splits.append(Split(fraction, k, trained, taught, clustered))
    return splits


def choose_rows(tokens: Tokens, labels: Ints, design: Design) -> list[tuple[float, Ints, Ints]]:
    """Each fraction, its rows to train on and its rows to cluster. A larger one trains on all that a smaller does."""
    sample, chosen = draw_sample(tokens, labels, design), []
    held = _hold_out(labels[sample], design)
    for fraction in sorted(set(design.fractions)):
        trained = sample[~held][_share(labels[sample[~held]], fraction, design.seed)]
        chosen.append((fraction, trained, np.setdiff1d(sample, trained) if design.kind == "paper" else sample[held]))
    return chosen


def draw_sample(tokens: Tokens, labels: Ints, design: Design) -> Ints:
    """Rows that have a label and words. No two have the same words, so no text can be on both sides of a split."""
    labelled = np.flatnonzero(labels >= 0)
    rows = np.random.default_rng(design.seed).permutation(labelled[tokens.take(labelled).distinct()[0]])
    groups = (rows[labels[rows] == label] for label in np.unique(labels[rows]))
    kept = [group[: design.max_per_label] for group in groups if len(group) >= design.min_per_label]
    if not kept:
        raise ShoalError(
            f"No label has {design.min_per_label} different texts. Use a labelled corpus, or lower min_per_label."
        )
    return np.sort(np.concatenate(kept))


def _hold_out(labels: Ints, design: Design) -> Bools:
    if design.kind == "fixed":
        return _share(labels, design.held_out, design.seed)
    if design.kind == "unseen":
        known = np.random.default_rng(design.seed).permutation(np.unique(labels))
        return np.isin(labels, known[: round(design.held_out * len(known))])
    return np.zeros(len(labels), bool)


def _share(labels: Ints, fraction: float, seed: int) -> Bools:
    return take_share(np.random.default_rng(seed).permutation(len(labels)), labels, fraction)
