"""What a report is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from shoal.arrays import Ints

FEWEST = 5  # A report without quotations withholds a smaller count, which is then NaN.
ASIDE = -2  # in place of the cluster of a text that is set aside


@dataclass(frozen=True)
class Sample:
    """Distinct texts of a corpus, ordered so that the page may stop anywhere."""

    rows: Ints  # where each first occurs
    texts: Sequence[str]
    copies: Ints
    distinct: int  # in the whole corpus


@dataclass(frozen=True)
class SizesOverTime:
    sizes: pd.DataFrame  # period, cluster, size; of the texts that count in shares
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
    columns: Sequence[str] = ()  # that hold the texts
    reader: str = "files"
    replaced: bool = False  # whether the settings give the reader other files than its own
    label_of: pd.Series = field(default_factory=lambda: pd.Series(dtype="category"))  # by row; empty if unlabelled


@dataclass(frozen=True)
class Findings:
    """What a run's briefing says.

    themes: theme, name, size, examples (most typical first).
    candidates: text, size. Texts that are repeated so often that they may be non-answers.
    slices: column, value (missing for a number), kind (all, theme or cluster), id, size, mean.
    shifts: kind, id, latest, baseline, p, flagged, rose.
    compared: unit, latest_span, baseline_span, latest_size and baseline_size; or why_not; or None without times.
    unusual: text, cluster. The most unusual first.
    """

    themes: pd.DataFrame
    base: float  # the texts that count in shares
    non_answers: float
    set_aside: float  # by an edit
    unplaced: float
    candidates: pd.DataFrame
    unapplied_edits: Sequence[str]  # a sentence on each edit that no longer applies
    where: Sequence[str]  # the conditions that picked the rows
    slices: pd.DataFrame
    shifts: pd.DataFrame
    compared: Mapping[str, Any] | None
    unusual: pd.DataFrame


@dataclass(frozen=True)
class RunResult:
    """One method on one corpus. A cell that holds a list may be a numpy array.

    clusters: cluster, name, size, keywords, examples (most typical first), borderline (least certain first),
        theme, aside, and perhaps shading: the attention over each of those texts.
    scores: seed, nmi, ari, acc, seconds_per_epoch (NaN unless timed). One row a seed; empty without labels.
    epochs: seed, epoch, loss (NaN at epoch 0, the start, or where the method has none), evidence
        (Dirichlet-multinomial, nats a text), kept (true for the epoch that training kept), and nmi, ari,
        acc (NaN if unlabelled). Empty for a method without epochs.
    retrieval: system (clusters, no_clusters or random_clusters), precision (at `depth`), depth, mu, beta,
        queries. Empty where retrieval cannot be scored.
    quality: silhouette and coherence, each None where it is undefined.
    assigned: the cluster of each text in the corpus's sample, or ASIDE.
    points: row, x, y. Empty without a map.
    since: the name of the previous result, if there was one.
    changes: kind, cluster, name, before, after, other.
    overrides: the settings that the run has of its own.
    cluster_of: the cluster of every row.
    closest_words: cluster, words. Empty for a model that ranks no words.
    briefed: whether the page has a briefing of this run.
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
    findings: Findings
    since: str | None = None
    changes: pd.DataFrame = field(default_factory=pd.DataFrame)
    overrides: Mapping[str, Any] = field(default_factory=dict)
    cluster_of: Ints = field(default_factory=lambda: np.empty(0, np.int32))
    closest_words: pd.DataFrame = field(default_factory=pd.DataFrame)
    briefed: bool = True


@dataclass(frozen=True)
class StudyResult:
    """One method on one corpus, under each variant of its settings."""

    name: str
    corpus: str
    method: str
    k: int | None  # None if the method chooses it
    overrides: Mapping[str, Any]  # the settings that all the variants share
    scores: pd.DataFrame  # variant (its settings, as JSON), seed, nmi, ari, acc
