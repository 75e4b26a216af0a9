"""The values that a report is made from, and the summaries of them that the page and the metrics share."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from shoal.arrays import Floats, Ints
from shoal.counting.counts import ESTIMATED, UNCHECKED
from shoal.counting.pack.tables import PackTables
from shoal.topics.naming.general import is_other

MIN_SHOWN_COUNT = 5  # A report without quotations withholds any smaller count, which becomes NaN.
ASIDE = -2  # the cluster id given to a text that is set aside

SCORES = ("nmi", "ari", "acc")


@dataclass(frozen=True)
class Sample:
    """The texts of a corpus that the page may embed, ordered so that any prefix is a usable sample."""

    rows: Ints
    texts: Sequence[str]
    times: NDArray[np.datetime64] | None = None
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the cells of each --by column
    people: Ints | None = None  # each text's author, as a number
    ids: Sequence[str] = ()  # empty if the ids are just the row numbers, counted from 1

    def in_order(self) -> "Sample":
        """The same sample, sorted by row."""
        order = np.argsort(self.rows)
        columns = {name: [cells[index] for index in order] for name, cells in self.columns.items()}
        times = None if self.times is None else self.times[order]
        people = None if self.people is None else self.people[order]
        texts, ids = ([values[index] for index in order if values] for values in (self.texts, self.ids))
        return Sample(self.rows[order], texts, times, columns, people, ids)


@dataclass(frozen=True)
class Tags:
    """What a run knows about the sample's texts, besides their clusters.

    `mentions`, `codes` and `points` each have three columns: `row`, an id and `tone`.
    """

    remoteness: Floats  # from 0 for the most typical text of a cluster to 1
    mentions: pd.DataFrame
    codes: pd.DataFrame
    points: pd.DataFrame
    people: pd.DataFrame  # for each text: its `person` and `weight`, null outside the base, and `only_coded`


@dataclass(frozen=True)
class Periods:
    """The time axis of a run."""

    unit: str | None  # hour, day, week, month, quarter or year; None without times
    axis: Sequence[str]  # the start of each period to draw


@dataclass(frozen=True)
class Removed:
    """Something that cleaning took out of the texts."""

    kind: str
    passage: str | None  # the removed words, if they were learnt from the corpus
    texts: int


@dataclass(frozen=True)
class CorpusSummary:
    """One corpus, after preprocessing."""

    name: str
    texts: int
    labels: int  # 0 if unlabelled
    vocabulary: int
    mean_length: float  # in words
    empty: int  # texts with no words left
    skipped: Mapping[str, int]  # reason -> rows
    remarks: Sequence[str]
    sample: Sample
    columns: Sequence[str] = ()  # the input columns that hold the texts
    removed: Sequence[Removed] = ()
    reader: str = "files"
    replaced: bool = False  # whether the settings give the reader other files than its own
    label_of: pd.Series = field(default_factory=lambda: pd.Series(dtype="category"))  # by row; empty if unlabelled


@dataclass(frozen=True)
class Count:
    """One row of the table `counts`: a count and a share, with their ranges. A withheld figure is NaN."""

    count: float
    low: float
    high: float
    listed: float
    base: float
    share: float
    share_low: float
    share_high: float
    standing: str  # how the count was obtained, such as counted, estimated or unchecked

    @property
    def is_estimate(self) -> bool:
        return self.standing == ESTIMATED

    @property
    def is_unchecked(self) -> bool:
        return self.standing == UNCHECKED


@dataclass(frozen=True)
class Group:
    """A theme, cluster, point or code, with the number of people who mention it."""

    kind: str  # theme, cluster, point or code
    id: int
    name: str
    mentions: Count
    theme: int

    @property
    def is_other(self) -> bool:
        """Whether this is a catch-all theme or cluster."""
        return self.kind in ("theme", "cluster") and is_other(self.name)


Groups = Mapping[tuple[str, int], Group]  # by kind and id


@dataclass(frozen=True)
class Findings:
    """What a run's briefing says.

    themes: theme, name, size, examples (most typical first).
    candidates: text, size. Texts that are repeated so often that they may be non-answers.
    counts, points, shifts, bursts: as their tables. A shift also says whether it `rose`.
    compared: unit, latest_span, baseline_span, latest_size and baseline_size; or why_not; or None without times.
    unusual: text, cluster. The most unusual first.
    tallies: kind, id, quotations (each with why, before, words, after).
    codes: id, code, theme, precision, recall. Empty without a codebook.
    coding: the metadata of `code_counts`.
    proposed: cluster, nearest (a code's id).
    """

    themes: pd.DataFrame
    base: float  # the texts that count in shares
    people: float  # the number of people who wrote those texts
    non_answers: float
    set_aside: float  # texts set aside by an edit
    unplaced: float  # texts with nothing to cluster them by
    candidates: pd.DataFrame
    unapplied_edits: Sequence[str]  # a sentence on each edit that no longer applies
    where: Sequence[str]  # the conditions that picked the rows
    counts: pd.DataFrame
    shifts: pd.DataFrame
    compared: Mapping[str, Any] | None
    unusual: pd.DataFrame
    tallies: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["kind", "id", "quotations"]))
    has_tone: bool = False
    points: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=["point", "cluster", "wording", "tone", "count"])
    )
    bursts: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=["count", "total", "expected", "usual_share"])
    )
    burst_unit: str | None = None
    summaries: Mapping[tuple[str, int], str] = field(default_factory=dict)  # LLM-written, by kind and id
    codes: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["id", "code"]))
    coding: Mapping[str, Any] = field(default_factory=dict)
    proposed: pd.DataFrame = field(default_factory=pd.DataFrame)
    naming: Sequence[str] = ()  # sentences on where the names came from
    only_coded: float = 0  # texts of the base that are in no cluster, and count because people gave them a code
    window_start: str | None = None  # the first day, if older texts are left out
    weight: str | None = None  # the name of the weight column
    effective: float = 0  # the effective sample size, given the weights
    missing: Sequence[str] = ()  # sentences on the values that were taken for no answer
    pack: PackTables | None = None

    @property
    def unit(self) -> tuple[str, str]:
        """The noun for what is counted, in the singular and the plural."""
        return ("person", "people") if self.people < self.base else ("text", "texts")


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
    since: the name of the previous result, if there was one. since_date: its date.
    came, went: how many texts were added and removed since then.
    changes: kind, cluster, name, before, after, other.
    overrides: the settings that this run overrides.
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
    timeline: Periods
    findings: Findings
    since: str | None = None
    since_date: str | None = None
    came: float = 0
    went: float = 0
    changes: pd.DataFrame = field(default_factory=pd.DataFrame)
    overrides: Mapping[str, Any] = field(default_factory=dict)
    cluster_of: Ints = field(default_factory=lambda: np.empty(0, np.int32))
    closest_words: pd.DataFrame = field(default_factory=pd.DataFrame)
    briefed: bool = True
    tags: Tags | None = None


@dataclass(frozen=True)
class StudyResult:
    """One method on one corpus, under each variant of its settings."""

    name: str
    corpus: str
    method: str
    k: int | None  # None if the method chooses it
    overrides: Mapping[str, Any]  # the settings that all the variants share
    scores: pd.DataFrame  # variant (its settings, as JSON), seed, nmi, ari, acc


@dataclass(frozen=True)
class Score:
    """The mean and standard deviation of a score over seeds."""

    mean: float
    sd: float | None  # None with a single seed


@dataclass(frozen=True)
class Variant:
    """One variant of a study: the settings that it changes, and its scores."""

    changes: dict[str, Any]
    scores: pd.DataFrame  # one row a seed

    @property
    def name(self) -> str:
        return spell_settings(self.changes) or "unchanged"


def largest_first(groups: Iterable[Group]) -> list[Group]:
    """Sort groups by falling share. Those whose share is withheld follow the rest, and catch-alls come last."""
    return sorted(groups, key=lambda group: (group.is_other, -np.nan_to_num(group.mentions.share), group.id))


def spell_settings(settings: dict[str, Any]) -> str:
    """Format settings as "key=value, key=value"."""
    return ", ".join(
        f"{key}={value if isinstance(value, str) else json.dumps(value)}" for key, value in settings.items()
    )


def variants(study: StudyResult) -> list[Variant]:
    """A study's scored variants, in the order of the settings. An unlabelled corpus has none."""
    scored = study.scores.dropna(subset=list(SCORES)).drop_duplicates(["variant", "seed"])
    return [Variant(json.loads(changes), scores) for changes, scores in scored.groupby("variant", sort=False)]


def swept_key(study: StudyResult) -> str | None:
    """The setting that a study sweeps.

    A study is a sweep if it has several variants, and all that each does is give this setting a number.
    """
    changes = [variant.changes for variant in variants(study)]
    keys = {key for change in changes for key in change}
    numeric = all(type(change.get(key)) in (int, float) for change in changes for key in keys)
    return keys.pop() if len(changes) > 1 and len(keys) == 1 and numeric else None


def mean_scores(run: RunResult | Variant) -> dict[str, Score]:
    """Mean and sample standard deviation over seeds, for each score that the run has."""
    scores = {}
    for name, column in run.scores.reindex(columns=list(SCORES)).items():
        values = column.dropna()
        if len(values):
            scores[str(name)] = Score(float(values.mean()), float(values.std()) if len(values) > 1 else None)
    return scores


def found_clusters(run: RunResult) -> pd.DataFrame:
    """The clusters that hold a text, largest first. Those whose size is withheld come last."""
    if run.clusters.empty:
        return run.clusters
    found = run.clusters[(run.clusters["cluster"] >= 0) & (run.clusters["size"] != 0)]
    return found.sort_values(["size", "cluster"], ascending=[False, True])


def published_epochs(run: RunResult) -> pd.DataFrame:
    """The epochs of the first seed, whose clusters are the published ones."""
    if run.epochs.empty:
        return run.epochs
    return run.epochs[run.epochs["seed"] == run.epochs["seed"].iloc[0]].sort_values("epoch")


def kept_epoch(run: RunResult) -> pd.Series | None:
    """The row of the epoch that the first seed's training kept."""
    return next((epoch for _, epoch in published_epochs(run).iterrows() if epoch["kept"]), None)
