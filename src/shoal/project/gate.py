"""Decide whether a refresh is good enough to become a version."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from shoal.settings.models import Gate

if TYPE_CHECKING:
    from shoal.topics.turnover import Turnover

SCORES = ("nmi", "ari", "acc", "silhouette", "coherence")


def score_rows(runs: Mapping[str, Any]) -> list[dict[str, Any]]:
    """For each run of a metrics.json, its number of clusters and the scores that the gate watches."""
    return [
        {"run": run} | {key: metrics[key] for key in ("clusters", *SCORES) if key in metrics}
        for run, metrics in runs.items()
    ]


def lost_texts(corpus: str, was: int, turnover: "Turnover", gate: Gate) -> Iterator[str]:
    if gate.max_input_drop is not None and turnover.went > was * gate.max_input_drop:
        now = was - turnover.went + turnover.came
        what = f"shrank from {was:,} to {now:,} texts" if now < was else f"lost some of its {was:,} texts"
        yield f"{corpus} {what}: {turnover} (max_input_drop is {gate.max_input_drop})"


def fallen_scores(before: Mapping[str, Any], after: Mapping[str, Any], gate: Gate) -> Iterator[str]:
    """Compare two metrics.json, over the runs that both have."""
    for name, run in after["runs"].items():
        earlier = before["runs"].get(name, {})
        for score in (score for score in SCORES if score in run and score in earlier):
            if gate.max_score_drop is not None and run[score] < earlier[score] - gate.max_score_drop:
                yield (
                    f"{score} of {name} fell from {earlier[score]:.3f} to {run[score]:.3f} "
                    f"(max_score_drop is {gate.max_score_drop})"
                )
