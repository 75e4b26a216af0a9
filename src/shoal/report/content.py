"""What a report is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from shoal.arrays import Ints


@dataclass(frozen=True)
class Sample:
    """Distinct texts of a corpus, ordered so that the page may stop anywhere."""

    rows: Ints  # where each first occurs
    texts: Sequence[str]
    copies: Ints
    distinct: int  # in the whole corpus


@dataclass(frozen=True)
class SizesOverTime:
    sizes: pd.DataFrame  # period, cluster, size
    unit: str | None  # hour, day, week, month or year; None without times
    axis: Sequence[str]  # the start of each period to draw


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
    sample: Sample


@dataclass(frozen=True)
class RunResult:
    """One method on one corpus. A cell that holds a list may be a numpy array.

    clusters: cluster, name, size, keywords, examples (most typical first), borderline (least certain first).
    scores: seed, nmi, ari, acc. One row a seed; empty if the corpus is unlabelled.
    epochs: seed, epoch, loss (NaN at epoch 0, the start, or where the method has none), evidence
        (Dirichlet-multinomial, nats a text), kept (true for the epoch that training kept), and nmi, ari,
        acc (NaN if unlabelled). Empty for a method without epochs.
    retrieval: system (clusters, no_clusters or random_clusters), precision (at `depth`), depth, mu, beta,
        queries. Empty where retrieval cannot be scored.
    quality: silhouette and coherence, each None where it is undefined.
    assigned: the cluster of each text in the corpus's sample.
    points: row, x, y. Empty without a map.
    since: the name of the previous result, if there was one.
    changes: kind, cluster, name, before, after, other.
    """

    name: str
    corpus: str
    method: str
    k: int
    clusters: pd.DataFrame
    scores: pd.DataFrame
    epochs: pd.DataFrame
    retrieval: pd.DataFrame
    quality: Mapping[str, float | None]
    assigned: Ints
    points: pd.DataFrame
    timeline: SizesOverTime
    since: str | None = None
    changes: pd.DataFrame = field(default_factory=pd.DataFrame)
