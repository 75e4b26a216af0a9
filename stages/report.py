"""Gather every run into one page, metrics.json, the plots' data and the tables."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shoal.artefacts.cleaned import read_cleaned, read_removed
from shoal.artefacts.files import read_json, write_json, write_text
from shoal.artefacts.layout import Layout
from shoal.artefacts.tables import read_about, read_names, read_table
from shoal.artefacts.tokens import read_tokens
from shoal.report.content import ASIDE, CorpusSummary, Findings, Removed, RunResult, SizesOverTime, StudyResult
from shoal.report.explorer import sample_texts
from shoal.report.metrics import curve_files, metrics
from shoal.report.page import render_page
from shoal.report.paper.tables import build_tables
from shoal.report.protocols.section import ProtocolResult, protocol_tables
from shoal.report.tables.export import table_files
from shoal.results.written_names import read_notice, read_written
from shoal.settings.models import Protocol, Run, Settings
from shoal.vectors.settings import CUT

WRITTEN = "A language model wrote names and summaries here, from a few texts of each cluster."


def main(settings: Settings, paths: Layout) -> None:
    corpora, runs, studies, protocols = gather(settings, paths)
    title = settings.profile if len(runs) == 1 else f"Shoal: {settings.profile}"
    mask, quotes, heading = settings.report.mask, settings.report.quotes, settings.report.title
    page = render_page(title, corpora, runs, studies, protocols, mask, quotes, heading)
    write_text(page, paths.page)
    write_json(metrics(corpora, runs, studies, protocols), paths.metrics)
    if paths.plots:
        tables = build_tables(corpora, runs, studies) | protocol_tables(protocols)
        for folder, files in ((paths.plots, curve_files(runs)), (paths.tables, table_files(tables))):
            folder.mkdir(exist_ok=True)
            for file, text in files.items():
                write_text(text, folder / file)


def gather(
    settings: Settings, paths: Layout
) -> tuple[list[CorpusSummary], list[RunResult], list[StudyResult], list[ProtocolResult]]:
    corpora = {corpus: _corpus(settings, paths, corpus) for corpus in settings.active}
    return (
        list(corpora.values()),
        [_run(paths, name, run, corpora[run.corpus]) for name, run in settings.runs.items()],
        [_study(paths, name, study, corpora[study.corpus]) for name, study in settings.studies.items()],
        [_protocol(paths, name, protocol, corpora[protocol.corpus]) for name, protocol in settings.protocols.items()],
    )


def _corpus(settings: Settings, paths: Layout, corpus: str) -> CorpusSummary:
    tokens, notes = read_tokens(paths("tokens", corpus)), read_json(paths("notes", corpus))
    maps = [read_table(paths("map", name)) for name, run in settings.runs.items() if run.corpus == corpus]
    mapped = [row for points in maps for row in points["row"].to_pylist()]
    source, labels = settings.corpora[corpus].source, read_json(paths("label_count", corpus))["labels"]
    label_of = read_table(paths("labels", corpus), ["label"])["label"].dictionary_encode().to_pandas()
    texts = read_table(paths("texts", corpus), ["row", "text"])
    cleaned = read_cleaned(paths, corpus, texts["text"])
    return CorpusSummary(
        name=corpus,
        texts=len(tokens),
        labels=labels,
        vocabulary=tokens.n_words,
        mean_length=float(tokens.lengths.mean()),
        empty=int((tokens.lengths == 0).sum()),
        skipped=notes["skipped"],
        remarks=[*notes["remarks"], *_cuts(settings, paths, corpus, cleaned)],
        sample=sample_texts(texts.set_column(1, "text", cleaned), first=mapped),
        removed=[Removed(**row) for row in read_removed(paths, corpus)],
        columns=notes["text_columns"],
        reader=source.reader,
        replaced=bool(source.files),
        label_of=label_of if labels else label_of[:0],
    )


def _cuts(settings: Settings, paths: Layout, corpus: str, cleaned: pa.ChunkedArray) -> list[str]:
    models = (paths("model", name) / "model.json" for name, run in settings.runs.items() if run.corpus == corpus)
    limits = {limit for model in models if (limit := (read_json(model)["encoder"] or {}).get("reads"))}
    cuts = {limit: pc.sum(pc.greater(pc.utf8_length(cleaned), limit)).as_py() for limit in sorted(limits)}
    return [CUT.format(limit=limit, count=count) for limit, count in cuts.items() if count]


def _run(paths: Layout, name: str, run: Run, corpus: CorpusSummary) -> RunResult:
    def table(artefact: str) -> pd.DataFrame:
        return read_table(paths(artefact, name)).to_pandas()

    clusters, assignments = table("clusters"), read_table(paths("assignments", name), ["cluster", "aside"])
    sampled = assignments.take(corpus.sample.rows).to_pandas()
    # A cluster that is set aside whole keeps its texts, so that they can still be read there.
    aside = sampled["aside"].notna() & ~sampled["cluster"].isin(clusters["cluster"][clusters["aside"]])
    return RunResult(
        name=name,
        corpus=corpus.name,
        method=run.method,
        k=read_json(paths("model", name) / "model.json")["k"],
        clusters=clusters,
        scores=table("scores"),
        epochs=table("curves"),
        retrieval=table("retrieval"),
        quality=read_table(paths("quality", name)).to_pylist()[0],
        assigned=np.where(aside, ASIDE, sampled["cluster"]),
        points=table("map"),
        timeline=SizesOverTime(table("timeline").query("cluster >= 0"), **read_about(paths("timeline", name))),
        findings=_findings(paths, name),
        **read_about(paths("changes", name)),
        changes=table("changes"),
        overrides=run.set,
        cluster_of=assignments["cluster"].to_numpy(),
        closest_words=table("closest_words"),
        briefed=run.briefing,
    )


def _findings(paths: Layout, name: str) -> Findings:
    artefacts = ("themes", "slices", "shifts", "unusual", "tallies", "bursts")
    tables = {artefact: read_table(paths(artefact, name)).to_pandas() for artefact in artefacts}
    about, compared, shifts = read_about(paths("themes", name)), read_about(paths("shifts", name)), tables["shifts"]
    latest, baseline = ((compared or {}).get(size, 0) for size in ("latest_size", "baseline_size"))
    shifts["rose"] = shifts["latest"] * baseline > shifts["baseline"] * latest
    about["candidates"] = pd.DataFrame(about["candidates"], columns=["text", "size"])
    about |= {
        "has_tone": read_about(paths("tallies", name))["tone"],
        "burst_unit": read_about(paths("bursts", name))["unit"],
    }
    names = {"theme": read_names(paths("themes", name)), "cluster": read_names(paths("clusters", name))}
    written = [row for row in read_written(paths, name) if names[row["kind"]].get(row["id"]) == row["name"]]
    about["summaries"] = {(row["kind"], row["id"]): row["summary"] for row in written}
    about["naming"] = [*[WRITTEN] * bool(written), *filter(None, [read_notice(paths, name)])]
    codes = {"codes": "code_counts", "code_timeline": "code_timeline", "proposed": "proposed_codes"}
    tables |= {field: read_table(paths(table, name)).to_pandas() for field, table in codes.items()}
    about["coding"] = read_about(paths("code_counts", name)) or {}
    return Findings(**tables, **about, compared=compared)


def _study(paths: Layout, name: str, study: Run, corpus: CorpusSummary) -> StudyResult:
    k = corpus.labels if study.k == "labels" else None if study.k == "auto" else study.k
    scores = read_table(paths("variant_scores", name)).to_pandas()
    return StudyResult(name, corpus.name, study.method, k, study.set, scores)


def _protocol(paths: Layout, name: str, protocol: Protocol, corpus: CorpusSummary) -> ProtocolResult:
    path = paths("protocol_scores", name)
    scores = read_table(path).to_pandas()
    return ProtocolResult(name, corpus.name, corpus.reader, protocol.kind, scores, **read_about(path))
