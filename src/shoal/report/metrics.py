"""Results in the shapes that `dvc metrics` and `dvc plots` read."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from shoal.report.content import (
    CorpusSummary,
    Findings,
    RunResult,
    StudyResult,
    Variant,
    found_clusters,
    kept_epoch,
    mean_scores,
    variants,
)
from shoal.report.protocols.section import CONTROLS, MEASURES, ProtocolResult

DECIMALS = 4
CURVES = ["loss", "evidence", "nmi"]


def metrics(
    corpora: Sequence[CorpusSummary],
    runs: Sequence[RunResult],
    studies: Sequence[StudyResult] = (),
    protocols: Sequence[ProtocolResult] = (),
) -> dict[str, Any]:
    """Rounded numbers by corpus, run, study and protocol, ready for JSON. What was not measured has no key."""
    studied = {study.name: {variant.name: _score_metrics(variant) for variant in variants(study)} for study in studies}
    return {
        "corpora": {corpus.name: _corpus_metrics(corpus) for corpus in corpora},
        "runs": {run.name: _run_metrics(run) for run in runs},
        **({"studies": studied} if studied else {}),
        **({"protocols": {protocol.name: _protocol_metrics(protocol) for protocol in protocols}} if protocols else {}),
    }


def curve_files(runs: Sequence[RunResult]) -> dict[str, str]:
    """A CSV for each run that has epochs, by file name. Each row is the mean of the seeds that reached its epoch."""
    return {f"{run.name}.csv": _curves(run) for run in runs if not run.epochs.empty}


def _curves(run: RunResult) -> str:
    means = run.epochs.groupby("epoch")[CURVES].mean().astype(float).round(DECIMALS).reset_index()
    return str(means.assign(run=run.name)[["run", "epoch", *CURVES]].to_csv(index=False))


def _corpus_metrics(corpus: CorpusSummary) -> dict[str, float]:
    return {
        "texts": int(corpus.texts),
        "labels": int(corpus.labels),
        "vocabulary": int(corpus.vocabulary),
        **_rounded({"mean_length": corpus.mean_length}),
        "empty": int(corpus.empty),
        "skipped": int(sum(corpus.skipped.values())),
    }


def _run_metrics(run: RunResult) -> dict[str, Any]:
    values: dict[str, Any] = {"k": int(run.k), "clusters": len(found_clusters(run)), **_rounded(run.quality)}
    values |= _briefing_metrics(run.findings) | _score_metrics(run)
    if (kept := kept_epoch(run)) is not None:
        values |= {"kept_epoch": int(kept["epoch"]), **_rounded({"evidence": kept["evidence"]})}
    for row in run.retrieval.to_dict("records"):
        precisions = values.setdefault(f"precision_at_{int(row['depth'])}", {})
        precisions |= _rounded({row["system"]: row["precision"]})
    return values


def _briefing_metrics(findings: Findings) -> dict[str, int]:
    tested = findings.compared and "why_not" not in findings.compared
    return {
        "themes": int((findings.themes["size"] > 0).sum()),
        "base": int(findings.base),
        "people": int(findings.people),
        "only_coded": int(findings.only_coded),
        "non_answers": int(findings.non_answers),
        "set_aside": int(findings.set_aside),
        "unplaced": int(findings.unplaced),
        "candidates": len(findings.candidates),
        "unapplied_edits": len(findings.unapplied_edits),
        **({"flagged_shifts": int(findings.shifts["flagged"].sum())} if tested else {}),
    }


def _protocol_metrics(protocol: ProtocolResult) -> dict[str, Any]:
    """The scores of k-means and the controls, keyed by the percentage trained on.

    The keys have no dots, at which DVC would split them.
    """
    values: dict[str, Any] = {}
    for row in protocol.of("kmeans", *CONTROLS).to_dict("records"):
        sizes = {size: row[size] for size in ("trained", "clustered", "k")}
        split = values.setdefault(f"{100 * row['fraction']:g}%".replace(".", "_"), sizes)
        split[row["algorithm"]] = dict.fromkeys(MEASURES) | _rounded({name: row[name] for name in MEASURES})
    return values


def _score_metrics(run: RunResult | Variant) -> dict[str, float]:
    values: dict[str, float] = {}
    for name, score in mean_scores(run).items():
        values["seeds"] = len(run.scores)
        values |= _rounded({name: score.mean, f"{name}_sd": score.sd})
    return values


def _rounded(values: Mapping[str, float | None]) -> dict[str, float]:
    return {
        name: round(float(value), DECIMALS)
        for name, value in values.items()
        if value is not None and math.isfinite(value)
    }
