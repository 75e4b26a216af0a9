"""What is new since the previous result, as the page lists it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from shoal.report.budget import shorten
from shoal.report.content import RunResult

MOST_ROWS = 1000  # over all runs
LONGEST_NAME, LONGEST_EXAMPLE = 80, 200


@dataclass(frozen=True)
class News:
    run: RunResult
    rows: list[dict[Any, Any]]
    unlisted: int


def news(runs: Sequence[RunResult]) -> list[News]:
    """For each run that had a previous result. A new cluster comes with its most typical text."""
    refreshed = [run for run in runs if run.since is not None]
    return [_news(run, MOST_ROWS // len(refreshed)) for run in refreshed]


def _news(run: RunResult, most: int) -> News:
    examples = dict(zip(run.clusters["cluster"], run.clusters["examples"], strict=True))
    rows = run.changes.head(most).to_dict("records")
    for row in rows:
        row["name"] = shorten(row["name"], LONGEST_NAME) or f"Cluster {row['cluster']}"
        typical = examples.get(row["cluster"], [])[:1] if row["before"] == 0 else []
        row["example"] = shorten("".join(typical), LONGEST_EXAMPLE)
    return News(run, rows, len(run.changes) - len(rows))
