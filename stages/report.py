"""Gather every run into one page, metrics.json and the plots' data."""

import pandas as pd

from shoal.artefacts.files import read_json, write_json, write_text
from shoal.artefacts.layout import Layout
from shoal.artefacts.tables import read_about, read_table
from shoal.artefacts.tokens import read_tokens
from shoal.project.settings import Settings
from shoal.report.content import CorpusSummary, RunResult, SizesOverTime
from shoal.report.metrics import curves, metrics
from shoal.report.page import render_page
from shoal.report.sample import sample_texts


def main(settings: Settings, paths: Layout) -> None:
    corpora = {corpus: _summarise(settings, paths, corpus) for corpus in settings.active}
    runs = [_gather(paths, name, run.method, corpora[run.corpus]) for name, run in settings.runs.items()]
    title = settings.profile if len(runs) == 1 else f"Shoal: {settings.profile}"
    write_text(render_page(title, list(corpora.values()), runs), paths.page)
    write_json(metrics(list(corpora.values()), runs), paths.metrics)
    if paths.plots:
        paths.plots.mkdir(exist_ok=True)
        paths.tables.mkdir(exist_ok=True)
        for run, curve in curves(runs).groupby("run"):
            write_text(curve.to_csv(index=False), paths.plots / f"{run}.csv")


def _summarise(settings: Settings, paths: Layout, corpus: str) -> CorpusSummary:
    tokens, notes = read_tokens(paths("tokens", corpus)), read_json(paths("notes", corpus))
    maps = [read_table(paths("map", name)) for name, run in settings.runs.items() if run.corpus == corpus]
    mapped = [row for points in maps for row in points["row"].to_pylist()]
    return CorpusSummary(
        name=corpus,
        texts=len(tokens),
        labels=read_json(paths("label_count", corpus))["labels"],
        vocabulary=tokens.n_words,
        mean_length=float(tokens.lengths.mean()),
        empty=int((tokens.lengths == 0).sum()),
        skipped=notes["skipped"],
        remarks=notes["remarks"],
        sample=sample_texts(read_table(paths("texts", corpus), ["row", "text"]), first=mapped),
    )


def _gather(paths: Layout, name: str, method: str, corpus: CorpusSummary) -> RunResult:
    def table(artefact: str) -> pd.DataFrame:
        return read_table(paths(artefact, name)).to_pandas()

    return RunResult(
        name=name,
        corpus=corpus.name,
        method=method,
        k=read_json(paths("model", name) / "model.json")["k"],
        clusters=table("clusters"),
        scores=table("scores"),
        epochs=table("curves"),
        retrieval=table("retrieval"),
        quality=read_table(paths("quality", name)).to_pylist()[0],
        assigned=read_table(paths("assignments", name), ["cluster"])["cluster"].to_numpy()[corpus.sample.rows],
        points=table("map"),
        timeline=SizesOverTime(table("timeline"), **read_about(paths("timeline", name))),
        since=read_about(paths("changes", name)),
        changes=table("changes"),
    )
