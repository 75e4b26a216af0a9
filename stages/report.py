"""Gather every run into one page, metrics.json, the plots' data and the tables."""

from shoal.artefacts.files import write_json, write_text
from shoal.artefacts.layout import Layout
from shoal.project.gathering import gather
from shoal.project.settings import Settings
from shoal.report.metrics import curve_files, metrics
from shoal.report.page import render_page
from shoal.report.paper.export import table_files
from shoal.report.paper.tables import build_tables
from shoal.report.protocols.tables import protocol_tables


def main(settings: Settings, paths: Layout) -> None:
    corpora, runs, studies, protocols = gather(settings, paths)
    title = settings.profile if len(runs) == 1 else f"Shoal: {settings.profile}"
    page = render_page(title, corpora, runs, studies, protocols, settings.report.mask, settings.report.quotes)
    write_text(page, paths.page)
    write_json(metrics(corpora, runs, studies, protocols), paths.metrics)
    if paths.plots:
        tables = build_tables(corpora, runs, studies) | protocol_tables(protocols)
        for folder, files in ((paths.plots, curve_files(runs)), (paths.tables, table_files(tables))):
            folder.mkdir(exist_ok=True)
            for file, text in files.items():
                write_text(text, folder / file)
