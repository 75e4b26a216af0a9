"""Gather every run into one page, metrics.json, the plots' data and the tables."""

from shoal.briefing.reported import read_run, read_summary
from shoal.formats import write_json, write_text
from shoal.report.content import CorpusSummary, RunResult, StudyResult
from shoal.report.counts import counts_csv
from shoal.report.metrics import curve_files, metrics
from shoal.report.page import render_page
from shoal.report.paper.tables import build_tables
from shoal.report.protocols.section import ProtocolResult, protocol_tables
from shoal.report.tables.export import table_files
from shoal.settings.models import Protocol, Run, Settings
from shoal.store.layout import Layout
from shoal.store.tables import read_about, read_table


def main(settings: Settings, paths: Layout) -> None:
    corpora, runs, studies, protocols = gather(settings, paths)
    title = settings.profile if len(runs) == 1 else f"Shoal: {settings.profile}"
    mask, quotes, heading = settings.report.mask, settings.report.quotes, settings.report.title
    page = render_page(title, corpora, runs, studies, protocols, mask, quotes, heading)
    write_text(page, paths.page)
    write_json(metrics(corpora, runs, studies, protocols), paths.metrics)
    tables = build_tables(corpora, runs, studies) | protocol_tables(protocols)
    for folder, files in ((paths.plots, curve_files(runs)), (paths.tables, table_files(tables))):
        folder.mkdir(exist_ok=True)
        for file, text in files.items():
            write_text(text, folder / file)
    for run in runs:
        write_text(counts_csv(run), paths.counts_csv(run.name))


def gather(
    settings: Settings, paths: Layout
) -> tuple[list[CorpusSummary], list[RunResult], list[StudyResult], list[ProtocolResult]]:
    """Read all that the report shows: the corpora, the runs, the studies and the protocols."""
    corpora = {corpus: read_summary(settings, paths, corpus) for corpus in settings.active}
    return (
        list(corpora.values()),
        [read_run(paths, name, run, corpora[run.corpus]) for name, run in settings.runs.items()],
        [_study(paths, name, study, corpora[study.corpus]) for name, study in settings.studies.items()],
        [_protocol(paths, name, protocol, corpora[protocol.corpus]) for name, protocol in settings.protocols.items()],
    )


def _study(paths: Layout, name: str, study: Run, corpus: CorpusSummary) -> StudyResult:
    k = corpus.labels if study.k == "labels" else None if study.k == "auto" else study.k
    scores = read_table(paths("variant_scores", name)).to_pandas()
    return StudyResult(name, corpus.name, study.method, k, study.set, scores)


def _protocol(paths: Layout, name: str, protocol: Protocol, corpus: CorpusSummary) -> ProtocolResult:
    path = paths("protocol_scores", name)
    scores = read_table(path).to_pandas()
    return ProtocolResult(name, corpus.name, corpus.reader, protocol.kind, scores, **read_about(path))
