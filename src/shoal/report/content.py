"""What a report is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class CorpusSummary:
    """One corpus, after preprocessing."""

    name: str
    texts: int
    labels: int  # 0 if unlabelled
    vocabulary: int
    mean_length: float  # words a text
    empty: int  # texts with no words left
    skipped: Mapping[str, int]  # reason -> rows
    remarks: Sequence[str]


@dataclass(frozen=True)
class RunResult:
    """One method on one corpus. A cell that holds a list may be a numpy array.

    clusters: cluster, name, size, keywords, examples (most typical first).
    scores: seed, nmi, ari, acc. One row a seed; empty if the corpus is unlabelled.
    epochs: seed, epoch, loss (NaN at epoch 0, the start, or where the method has none), evidence
        (Dirichlet-multinomial, nats a text), kept (true for the epoch that training kept), and nmi, ari,
        acc (NaN if unlabelled). Empty for a method without epochs.
    retrieval: system (clusters, no_clusters or random_clusters), precision (at `depth`), depth, mu, beta,
        queries. Empty where retrieval cannot be scored.
    """

    name: str
    corpus: str
    method: str
    k: int
    clusters: pd.DataFrame
    scores: pd.DataFrame
    epochs: pd.DataFrame
    retrieval: pd.DataFrame
