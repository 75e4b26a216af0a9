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
    """The texts to train on and the texts to cluster, at one fraction.

    This is all that training may know, so of the clustered texts' labels it holds only their number.
    """

    fraction: float
    k: int  # the number of labels among the `clustered` rows
    trained: Ints  # rows of the corpus
    labels: Ints  # of the `trained` rows, numbered from 0 in order of first appearance
    clustered: Ints  # rows of the corpus


def make_splits(tokens: Tokens, labels: Ints, design: Design) -> list[Split]:
    """Make a split for each of the design's fractions. Each side of a split must have at least two labels."""
    splits = []
    for fraction, trained, clustered in choose_rows(tokens, labels, design):
        numbers: dict[int, int] = {}
        training_labels = np.array(
            [numbers.setdefault(label, len(numbers)) for label in labels[trained].tolist()], np.int32
        )
        k = len(np.unique(labels[clustered]))
        if min(k, len(numbers)) < 2:
            raise ShoalError(
                f"At fraction {fraction:g}, the texts to train on have {len(numbers)} labels and those to cluster "
                f"have {k}, but each side needs 2. Label more texts, or change fractions, held_out or min_per_label."
            )
        splits.append(Split(fraction, k, trained, training_labels, clustered))
    return splits


def choose_rows(tokens: Tokens, labels: Ints, design: Design) -> list[tuple[float, Ints, Ints]]:
    """List each fraction with its rows to train on and its rows to cluster.

    A larger fraction trains on every row that a smaller one does.
    """
    sample, chosen = draw_sample(tokens, labels, design), []
    is_held_out = _hold_out(labels[sample], design)
    for fraction in sorted(set(design.fractions)):
        trained = sample[~is_held_out][_random_share(labels[sample[~is_held_out]], fraction, design.seed)]
        clustered = np.setdiff1d(sample, trained) if design.kind == "paper" else sample[is_held_out]
        chosen.append((fraction, trained, clustered))
    return chosen


def draw_sample(tokens: Tokens, labels: Ints, design: Design) -> Ints:
    """Sample rows that have a label and words. No two have the same words, so no text is on both sides of a split."""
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
    """Which of the sampled texts are never trained on, at any fraction."""
    if design.kind == "fixed":
        return _random_share(labels, design.held_out, design.seed)
    if design.kind == "unseen":
        shuffled_labels = np.random.default_rng(design.seed).permutation(np.unique(labels))
        return np.isin(labels, shuffled_labels[: round(design.held_out * len(shuffled_labels))])
    return np.zeros(len(labels), bool)


def _random_share(labels: Ints, fraction: float, seed: int) -> Bools:
    """A mask of a random `fraction` of each label's texts."""
    return take_share(np.random.default_rng(seed).permutation(len(labels)), labels, fraction)
