"""Decide whether a refresh is good enough to become a version."""

from collections.abc import Iterator, Mapping
from typing import Any

from shoal.settings.models import Gate

SCORES = ("nmi", "ari", "acc", "silhouette", "coherence")


def score_rows(runs: Mapping[str, Any]) -> list[dict[str, Any]]:
    """For each run of a metrics.json, its number of clusters and the scores that the gate watches."""
    return [
        {"run": run} | {key: metrics[key] for key in ("clusters", *SCORES) if key in metrics}
        for run, metrics in runs.items()
    ]


def objections(before: Mapping[str, Any], after: Mapping[str, Any], gate: Gate) -> Iterator[str]:
    """Compare two metrics.json, over the corpora and runs that both have."""
    for name, corpus in after["corpora"].items():
        was, now = before["corpora"].get(name, corpus)["texts"], corpus["texts"]
        if gate.max_input_drop is not None and now < was * (1 - gate.max_input_drop):
            yield f"{name} shrank from {was:,} to {now:,} texts (max_input_drop is {gate.max_input_drop})"
    for name, run in after["runs"].items():
        earlier = before["runs"].get(name, {})
        for score in (score for score in SCORES if score in run and score in earlier):
            if gate.max_score_drop is not None and run[score] < earlier[score] - gate.max_score_drop:
                yield (
                    f"{score} of {name} fell from {earlier[score]:.3f} to {run[score]:.3f} "
                    f"(max_score_drop is {gate.max_score_drop})"
                )
