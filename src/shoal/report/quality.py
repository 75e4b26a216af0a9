"""The runs that no labels can score."""

from collections.abc import Sequence
from dataclasses import dataclass

from shoal.report.content import RunResult
from shoal.report.summaries import found_clusters, mean_scores


@dataclass(frozen=True)
class QualityRow:
    run: RunResult
    found: int


def quality_rows(runs: Sequence[RunResult]) -> list[QualityRow]:
    measured = [run for run in runs if any(value is not None for value in run.quality.values())]
    return [QualityRow(run, len(found_clusters(run))) for run in measured if not mean_scores(run)]
