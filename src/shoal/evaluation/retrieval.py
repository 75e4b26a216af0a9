"""Measure whether clusters help a search: CBDM's precision with them, without them, and with random ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np

from shoal.arrays import Bools, Floats, Ints
from shoal.errors import ShoalError
from shoal.evaluation.cbdm import CBDM
from shoal.evaluation.settings import RetrievalSettings
from shoal.progress import progress
from shoal.text.tokens import Tokens

# The largest share of a corpus that the queries and their duplicates may take out of the collection.
MAX_QUERY_SHARE = 0.1
System = Literal["clusters", "no_clusters", "random_clusters"]
Grid = Sequence[tuple[float, float]]  # pairs of (mu, beta)


@dataclass(frozen=True)
class Split:
    """The corpus's rows, divided into queries for tuning, queries for reporting, and the collection they search."""

    tuning: Ints
    reporting: Ints
    collection: Ints


def split_queries(tokens: Tokens, labels: Ints, settings: RetrievalSettings) -> Split:
    """Sample distinct queries from the large labels, and keep their duplicates out of the collection.

    Texts with no label cannot be judged and empty ones cannot be found, so both are left out altogether.
    """
    _, distinct = tokens.distinct()
    usable = np.flatnonzero((labels >= 0) & (distinct >= 0))
    label_ids, sizes = np.unique(labels[labels >= 0], return_counts=True)
    eligible = usable[np.isin(labels[usable], label_ids[sizes > settings.min_label_size])]

    occurrences = np.bincount(distinct[usable])
    rows_left = MAX_QUERY_SHARE * len(usable)
    chosen: dict[int, int] = {}  # distinct text -> row
    rng = np.random.default_rng(settings.seed)
    for row in rng.permutation(eligible).tolist():
        if len(chosen) == settings.queries:
            break
        text = int(distinct[row])
        if text not in chosen and occurrences[text] <= rows_left:
            chosen[text] = row
            rows_left -= occurrences[text]

    # Texts with many duplicates tend to be drawn early, and must not gather in one half.
    tuning, reporting = np.array_split(rng.permutation(np.fromiter(chosen.values(), np.int64)), 2)
    return Split(tuning, reporting, usable[~np.isin(distinct[usable], list(chosen))])


@dataclass(frozen=True)
class RetrievalResult:
    """One system's mean precision on the reporting queries, with the mu and beta that did best on the tuning ones."""

    system: System
    precision: float
    mu: float
    beta: float
    queries: int


def evaluate_retrieval(
    tokens: Tokens, labels: Ints, clusters: Ints, settings: RetrievalSettings
) -> list[RetrievalResult]:
    """Tune and measure each system. A text is relevant if it shares the query's label.

    There are no results if no label is large enough, or if the corpus cannot spare two queries.
    """
    if not len(tokens) == len(labels) == len(clusters):
        raise ShoalError(
            f"There are {len(tokens):,} texts, {len(labels):,} labels and {len(clusters):,} assignments. "
            "Give one label and one assignment per text."
        )
    split = split_queries(tokens, labels, settings)
    if not len(split.reporting):
        return []

    counts = tokens.take(split.collection).counts
    collection_labels = labels[split.collection]
    systems = _systems(clusters[split.collection], settings)
    results = []
    with progress("Retrieving", len(systems) * (len(split.tuning) + len(split.reporting))) as advance:

        def mean_precision(model: CBDM, queries: Ints, grid: Grid) -> Floats:
            total = np.zeros(len(grid))
            for query, label in zip(tokens.take(queries), labels[queries], strict=True):
                retrieved, _ = model.search_grid(query, settings.depth, grid)
                total += precision_at(collection_labels[retrieved] == label, settings.depth)
                advance(1)
            return total / len(queries)

        for system, (assignments, grid) in systems.items():
            model = CBDM(counts, assignments, settings.seed)
            mu, beta = grid[int(mean_precision(model, split.tuning, grid).argmax())]
            precision = mean_precision(model, split.reporting, [(mu, beta)]).item()
            results.append(RetrievalResult(system, precision, float(mu), float(beta), len(split.reporting)))
    return results


def precision_at(relevant: Bools, depth: int) -> Floats:
    """The precision at `depth` of rankings along the last axis. As in trec_eval, unfilled ranks count as misses."""
    precision: Floats = relevant[..., :depth].sum(axis=-1) / depth
    return precision


def _systems(clusters: Ints, settings: RetrievalSettings) -> dict[System, tuple[Ints, Grid]]:
    """Each system's assignments, and the (mu, beta) pairs that it may choose from."""
    grid = list(product(settings.mu, settings.beta))
    # A stream of its own, so that this shuffle is unrelated to the one that breaks ties.
    shuffled = np.random.default_rng([settings.seed, 1]).permutation(clusters)
    return {
        "clusters": (clusters, grid),
        "no_clusters": (np.full(len(clusters), -1), [(mu, 0.0) for mu in settings.mu]),
        "random_clusters": (shuffled, grid),
    }
