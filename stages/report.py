"""Gather every run into one page, metrics.json and the plots' data."""

import pandas as pd

from shoal.artefacts.files import read_json, write_json, write_text
from shoal.artefacts.layout import Layout
from shoal.artefacts.tables import read_table
from shoal.artefacts.tokens import read_tokens
from shoal.project.settings import Settings
from shoal.report.content import CorpusSummary, RunResult
from shoal.report.metrics import curves, metrics
from shoal.report.page import render_page


def main(settings: Settings, paths: Layout) -> None:
    corpora = [_summarise(paths, corpus) for corpus in settings.active]
    runs = [_gather(settings, paths, name) for name in settings.runs]
    write_text(render_page(f"Shoal: {settings.profile}", corpora, runs), paths.page)
    write_json(metrics(corpora, runs), paths.metrics)
    paths.plots.mkdir(exist_ok=True)
    for run, curve in curves(runs).groupby("run"):
        write_text(curve.to_csv(index=False), paths.plots / f"{run}.csv")


def _summarise(paths: Layout, corpus: str) -> CorpusSummary:
    tokens = read_tokens(paths("tokens", corpus))
    return CorpusSummary(
        name=corpus,
        texts=len(tokens),
        labels=read_json(paths("label_count", corpus))["labels"],
        vocabulary=tokens.n_words,
        mean_length=float(tokens.lengths.mean()),
        empty=int((tokens.lengths == 0).sum()),
        **read_json(paths("notes", corpus)),
    )


def _gather(settings: Settings, paths: Layout, name: str) -> RunResult:
    def table(artefact: str) -> pd.DataFrame:
        return read_table(paths(artefact, name)).to_pandas()

    run = settings.runs[name]
    return RunResult(
        name=name,
        corpus=run.corpus,
        method=run.method,
        k=read_json(paths("model", name) / "model.json")["k"],
        clusters=table("clusters"),
        scores=table("scores"),
        epochs=table("curves"),
        retrieval=table("retrieval"),
    )
