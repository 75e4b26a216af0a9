"""Write the files that people send: a page, a workbook or slides, for everybody or for one slice."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from shoal.arrays import Bools
from shoal.atomic import replacing
from shoal.briefing.columns import read_slice
from shoal.briefing.pack import Packer
from shoal.briefing.reported import read_run, read_summary
from shoal.briefing.tables import write_briefing
from shoal.errors import ShoalError
from shoal.formats import write_text
from shoal.report.pack.content import Pack
from shoal.report.page import render_page, safe_content
from shoal.report.safe.masking import mask
from shoal.report.sentences import contents_notice, question
from shoal.settings.models import Settings
from shoal.store.layout import Layout
from shoal.store.spreadsheet import read_spreadsheet

ENDINGS = (".html", ".xlsx", ".pptx")
LONGEST_STEM = 60  # characters of a slice's values that go into a file's name


def check_destination(out: Path, template: Path | None) -> None:
    """Refuse an --out or a --template that cannot work, before anything is counted."""
    if out.suffix.lower() not in ENDINGS or out.is_dir():
        raise ShoalError(f"--out must name a .html, .xlsx or .pptx file, not {out}.")
    if template and out.suffix.lower() != ".pptx":
        raise ShoalError("--template is for slides. Give --out a .pptx file too.")
    if template and template.resolve() == out.resolve():
        raise ShoalError(f"{out} is the template, which would be lost. Choose another file.")


def file_stem(where: Sequence[str]) -> str:
    """The stem of a slice's files, such as "report-north". Its values are masked, and cannot name a folder."""
    values = " ".join(condition.partition("=")[2] for condition in where).lower()
    words = re.findall(r"\w+", mask(values)[:LONGEST_STEM])
    if " ".join(words) != values:  # "North/East" must not take the file of "North East".
        words.append(f"{zlib.crc32(values.encode(errors='replace')) % 0x10000:04x}")
    return "-".join(["report", *words])


def recount_and_send(packer: Packer, where: Sequence[str], outs: Sequence[Path]) -> None:
    """Count one slice again, in the packer's draft, and write its files."""
    settings, paths, name = packer.settings, packer.paths, packer.name
    write_briefing(packer, where)
    chosen = read_slice(settings, paths, settings.runs[name].corpus, where)[0] if where else None
    send(settings, paths, name, outs, chosen)


def send(settings: Settings, paths: Layout, name: str, outs: Sequence[Path], chosen: Bools | None = None) -> None:
    """Write a run's page, workbook, slides or CSV, by file ending. Its briefing must be of the `chosen` texts."""
    report, run = settings.report, settings.runs[name]
    corpus = read_summary(settings, paths, run.corpus, chosen=chosen)
    result = read_run(paths, name, run, corpus)
    title, (safe_corpus,), (safe_run,) = safe_content(settings.profile, [corpus], [result], report.mask, report.quotes)
    title = (mask(report.title) if report.mask else report.title) or question(safe_corpus) or title
    for out in outs:
        sheet = read_spreadsheet(paths, name, run.corpus, settings.corpora[run.corpus].source.time)
        sheet = replace(sheet, is_masked=report.mask, has_input=report.quotes, chosen=chosen)
        if (ending := out.suffix.lower()) == ".csv":
            sheet.write_csv(out)
        elif ending == ".html":
            page = render_page(settings.profile, [corpus], [result], (), (), report.mask, report.quotes, report.title)
            write_text(page, out)
        elif ending == ".xlsx":
            from shoal.report.pack.workbook import write_workbook

            contents_note = contents_notice(corpus.texts, corpus.texts, report.mask, report.quotes)
            texts = sheet.typed() if report.quotes else None
            with replacing(out) as draft:
                write_workbook(Pack(safe_run.findings), title, contents_note, texts, draft)
        else:
            from shoal.report.pack.slides import write_slides

            contents_note = contents_notice(0, corpus.texts, report.mask, report.quotes)
            template = paths.own_file(report.template) if report.template else None
            with replacing(out) as draft:
                write_slides(Pack(safe_run.findings), title, contents_note, report.quotes, template, draft)
