"""The rows of the page's tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from shoal.report.content import RunResult
from shoal.report.summaries import Score, found_clusters, mean_scores

DECIMALS = 3


@dataclass(frozen=True)
class ScoreRow:
    run: RunResult
    found: int
    scores: Mapping[str, Score]
    best: set[str]  # the scores in which no run on this corpus is higher


@dataclass(frozen=True)
class QualityRow:
    run: RunResult
    found: int


@dataclass(frozen=True)
class RetrievalRow:
    run: RunResult
    depth: int
    queries: int
    systems: Mapping[str, Mapping[Any, Any]]  # system -> its row of the retrieval table
    best: set[str]  # the systems with the highest precision


def score_rows(runs: Sequence[RunResult]) -> list[ScoreRow]:
    scored = [(run, scores) for run in runs if (scores := mean_scores(run))]
    means: dict[tuple[str, str], dict[str, float]] = {}
    for run, scores in scored:
        for name, score in scores.items():
            means.setdefault((run.corpus, name), {})[run.name] = score.mean
    return [
        ScoreRow(
            run=run,
            found=len(found_clusters(run)),
            scores=scores,
            best={name for name in scores if run.name in _highest(means[run.corpus, name])},
        )
        for run, scores in scored
    ]


def quality_rows(runs: Sequence[RunResult]) -> list[QualityRow]:
    """The runs that no labels can score."""
    measured = [run for run in runs if any(value is not None for value in run.quality.values())]
    return [QualityRow(run, len(found_clusters(run))) for run in measured if not mean_scores(run)]


def retrieval_rows(runs: Sequence[RunResult]) -> list[RetrievalRow]:
    return [_retrieval_row(run) for run in runs if not run.retrieval.empty]


def _retrieval_row(run: RunResult) -> RetrievalRow:
    rows = run.retrieval.to_dict("records")
    return RetrievalRow(
        run=run,
        depth=int(rows[0]["depth"]),
        queries=int(rows[0]["queries"]),
        systems={row["system"]: row for row in rows},
        best=_highest({row["system"]: row["precision"] for row in rows}),
    )


def _highest(values: Mapping[str, float]) -> set[str]:
    """The names with the highest value as printed, so that a visible tie is a tie. None without a rival."""
    printed = {name: round(value, DECIMALS) for name, value in values.items()}
    top = max(printed.values())
    return {name for name, value in printed.items() if value == top and len(printed) > 1}
