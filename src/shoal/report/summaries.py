"""A run's tables, reduced to the numbers that the page and the metrics share."""

import json
from dataclasses import dataclass
from typing import Any

import pandas as pd

from shoal.report.content import RunResult, StudyResult

SCORES = ("nmi", "ari", "acc")


@dataclass(frozen=True)
class Score:
    mean: float
    sd: float | None  # None with a single seed


@dataclass(frozen=True)
class Variant:
    changes: dict[str, Any]
    scores: pd.DataFrame  # one row a seed

    @property
    def name(self) -> str:
        return spell_settings(self.changes) or "unchanged"


def spell_settings(settings: dict[str, Any]) -> str:
    return ", ".join(
        f"{key}={value if isinstance(value, str) else json.dumps(value)}" for key, value in settings.items()
    )


def variants(study: StudyResult) -> list[Variant]:
    """In the order of the settings. None if the corpus is unlabelled."""
    scored = study.scores.dropna(subset=list(SCORES)).drop_duplicates(["variant", "seed"])
    return [Variant(json.loads(changes), scores) for changes, scores in scored.groupby("variant", sort=False)]


def swept_key(study: StudyResult) -> str | None:
    """The one setting that all of several variants give a number, if that is all they do."""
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
