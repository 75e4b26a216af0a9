"""The report as one HTML page that needs no other file and no network."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined

from shoal.counting.columns import OTHER, SEVERAL
from shoal.counting.counts import MIN_FOR_SHARE
from shoal.formats import INNER_FORMULA
from shoal.report.briefing import build_briefing, news
from shoal.report.budget import embed, shorten
from shoal.report.content import (
    ASIDE,
    MIN_SHOWN_COUNT,
    CorpusSummary,
    RunResult,
    StudyResult,
    found_clusters,
    mean_scores,
)
from shoal.report.explorer import explorer_data, whole_data
from shoal.report.figures import MEASURES, PALETTE, draw_trainings, within
from shoal.report.inlining import SCRIPTS, inline_modules
from shoal.report.pack import words
from shoal.report.pack.charts import driver_chart, trend_lines
from shoal.report.pack.content import Pack
from shoal.report.paper.charts import draw_embeddings, draw_scores_by_epoch, draw_sweeps
from shoal.report.paper.tables import build_tables
from shoal.report.protocols.section import ProtocolResult, protocol_parts
from shoal.report.safe.masking import mask as mask_text
from shoal.report.safe.masking import masked
from shoal.report.safe.unquoted import unquoted
from shoal.report.sentences import (
    amount,
    base_sentence,
    contents_notice,
    counted,
    marked,
    mean,
    mix_sentence,
    question,
    reading_notes,
    scale,
    share,
    share_range,
    thousands,
)
from shoal.report.tables.table import DECIMALS, Table, group_by, lay_out
from shoal.topics.naming.general import TONED_NAMES
from shoal.topics.settings import TONES

# Size budgets. The clusters and texts get whatever the rest of the page leaves.
MAX_PAGE_BYTES = 9_900_000
MAX_CURVE_BYTES = 1_500_000
MAX_FIGURE_BYTES = 1_500_000  # for each section of figures
MAX_BRIEFING_BYTES = 1_000_000
MAX_NOTE_BYTES = 100_000

MAX_ROWS = 300  # of a table
MAX_RUNS = MAX_ROWS  # The limit for corpora too. Their names are folder names, so they need no shortening.
MAX_CLEANED_CORPORA = 10  # shown in the section on cleaning
LONGEST_TITLE = 200  # characters
PARTS = 6  # categories that get a colour in a theme's bar


@dataclass(frozen=True)
class Rendered:
    """A run's briefing as HTML."""

    run: RunResult
    html: str


@dataclass(frozen=True)
class App:
    """What `shoal review` adds to the page of one run."""

    html: str  # for the top of the page
    script: str  # replaces the page's own script, so it must start the explorer itself
    extras: Mapping[str, Any] = field(default_factory=dict)  # added to the run's embedded data


def render_page(
    title: str,
    corpora: Sequence[CorpusSummary],
    runs: Sequence[RunResult],
    studies: Sequence[StudyResult] = (),
    protocols: Sequence[ProtocolResult] = (),
    mask: bool = False,
    quotes: bool = True,
    heading: str = "",
    app: App | None = None,
) -> str:
    """Render the whole report as HTML, leaving out empty sections.

    The same input gives the same bytes. The page takes at most `MAX_PAGE_BYTES`, unless it is the review app's.
    """
    title, corpora, runs = safe_content(title, corpora, runs, mask, quotes)
    tables = build_tables(corpora, runs, studies)
    abridged = max(len(corpora), len(runs)) > MAX_RUNS
    corpora = corpora[:MAX_RUNS]
    by_name = {corpus.name: corpus for corpus in corpora}
    runs = [run for run in runs if run.corpus in by_name][:MAX_RUNS]
    is_single_run = len(runs) == len(corpora) == 1 and not studies and not protocols
    briefed = [run for run in runs if run.briefed]
    briefings = list(_briefings(briefed, MAX_BRIEFING_BYTES, is_single_run, quotes))
    notes = {corpus.name: reading_notes(corpus, MAX_NOTE_BYTES // len(corpora)) for corpus in corpora}
    sections = _sections(corpora, runs, studies, protocols, tables, briefings, is_single_run)
    sections["reading"] = notes[corpora[0].name] if is_single_run else None
    sections["cleaning"] = [corpus for corpus in corpora if corpus.removed][:MAX_CLEANED_CORPORA]
    pack = _pack(briefed[0]) if is_single_run and briefed else None
    values = {
        **sections,
        "title": shorten(title, LONGEST_TITLE),
        "summaries": corpora,
        "runs": runs,
        "abridged": abridged,
        "shown": [name for name, content in sections.items() if content],
        "alone": is_single_run,
        "app": app,
        "script": app.script if app else inline_modules(SCRIPTS / "main.js"),
        "subject": words.subject(pack) if pack and (pack.about["days"] or pack.findings.where) else "",
        "covers": pack.period.words
        if pack and pack.period
        else words.span(pack)
        if pack and pack.about["days"]
        else "",
        "quotes": quotes,
        "heading": shorten(mask_text(heading) if mask else heading, LONGEST_TITLE),
        "question": question(corpora[0]) if is_single_run else "",
        "briefing": briefings[0] if is_single_run and briefings else None,
        "unbriefed": len(briefed) - len(briefings),
        "notes": notes,
        "by_epoch": None if is_single_run else draw_scores_by_epoch(corpora, runs),
        "undrawn": sum(not run.epochs.empty for run in runs) - sum(map(len, sections["training"].values())),
    }
    template = _templates().get_template("page.html")
    if app:
        data = whole_data(corpora[0], runs[0])
        data["runs"][0] |= app.extras
    else:
        room = MAX_PAGE_BYTES - len(
            template.render(values, data="", holds=" " * LONGEST_TITLE).encode(errors="replace")
        )
        data = explorer_data(corpora, sections["clusters"], room, quotes)
    embedded = sum(len(entry["texts"]) for entry in data["corpora"])
    total = sum(corpus.texts for corpus in corpora)
    page = template.render(values, data=embed(data), holds=contents_notice(embedded, total, mask, quotes))
    # A file name that is not UTF-8 holds surrogates, which could not be written.
    return page.encode(errors="replace").decode()


def render_briefing(run: RunResult) -> dict[str, str]:
    """Render the parts of the review app's page that an edit can change: the briefing and the list of changes."""
    (briefing,) = _briefings([run], MAX_BRIEFING_BYTES, alone=True, quotes=True)
    changes = _templates().get_template("changes.html").render(changes=list(news([run])), alone=True)
    return {"briefing": briefing.html, "changes": changes}


def safe_content(
    title: str, corpora: Sequence[CorpusSummary], runs: Sequence[RunResult], mask: bool, quotes: bool
) -> tuple[str, list[CorpusSummary], list[RunResult]]:
    """Mask contact details and remove quotations, as asked. This is the only place where those options take effect."""
    safe_corpora, safe_runs = [], dict[str, RunResult]()
    for corpus in corpora:
        corpus_runs = [run for run in runs if run.corpus == corpus.name]
        if mask:
            corpus, corpus_runs = masked(corpus, corpus_runs)
        if not quotes:
            corpus, corpus_runs = unquoted(corpus, corpus_runs)
        safe_corpora.append(corpus)
        safe_runs |= {run.name: run for run in corpus_runs}
    in_order = [safe_runs[run.name] for run in runs if run.name in safe_runs]
    return mask_text(title) if mask else title, safe_corpora, in_order


def _sections(
    corpora: Sequence[CorpusSummary],
    runs: Sequence[RunResult],
    studies: Sequence[StudyResult],
    protocols: Sequence[ProtocolResult],
    tables: Mapping[str, Table],
    briefings: Sequence[Rendered],
    alone: bool,
) -> dict[str, Any]:
    """The content of each section, by name, in page order.

    Changes come first. The clusters precede the comparison of methods on a single run's page, and otherwise follow it.
    """
    comparison = {
        "scores": tables.get("scores"),
        "ablations": tables.get("ablations"),
        "sweeps": within(draw_sweeps(studies), MAX_FIGURE_BYTES),
        "protocols": protocol_parts(protocols),
        "briefings": None if alone else group_by(briefings, lambda row: row.run.corpus),
    }
    clusters = {"clusters": [run for run in runs if not found_clusters(run).empty]}
    measured = [run for run in runs if any(value is not None for value in run.quality.values())]
    technical = not alone or "scores" in tables
    trainings = draw_trainings((run for run in runs if technical and not run.epochs.empty), MAX_CURVE_BYTES)
    return {
        "changes": list(news(runs)),
        **(clusters | comparison if alone else comparison | clusters),
        "keywords": tables.get("keywords"),
        "embeddings": within(draw_embeddings(corpora, runs), MAX_FIGURE_BYTES),
        "quality": [run for run in measured if not mean_scores(run)],
        "retrieval": tables.get("retrieval"),
        "times": tables.get("times"),
        "training": group_by(trainings, lambda row: row.run.corpus),
        "corpora": None if alone else tables.get("corpora"),
    }


def _briefings(runs: Sequence[RunResult], budget: int, alone: bool, quotes: bool) -> Iterator[Rendered]:
    """Render the first run's briefing, and as many more as fit in `budget` bytes."""
    template = _templates().get_template("briefing.html")
    for index, run in enumerate(runs):
        brief, base = build_briefing(run), base_sentence(run.findings)
        html = template.render(
            run=run, pack=_pack(run), brief=brief, base=base, key=f"run{index}", alone=alone, quotes=quotes
        )
        budget -= len(html.encode(errors="replace"))
        if budget < 0 and index:
            return
        yield Rendered(run, html)


def _pack(run: RunResult) -> Pack | None:
    return Pack(run.findings) if run.findings.pack else None


def _address(run: RunResult, alone: bool, selection: Mapping[str, object]) -> str:
    """A link that opens the explorer with a selection. selection.js parses it."""
    return "#clusters?" + urlencode({**({} if alone else {"run": run.name}), **selection}, errors="replace")


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("shoal.report", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.globals.update(ASIDE=ASIDE, MIN_SHOWN_COUNT=MIN_SHOWN_COUNT, MAX_ROWS=MAX_ROWS, PARTS=PARTS)
    templates.globals.update(MEASURES=MEASURES, PALETTE=PALETTE, lay_out=lay_out, found_clusters=found_clusters)
    templates.filters.update(counted=counted, mean=mean, scale=scale, share=share, shorten=shorten, thousands=thousands)
    templates.filters.update(amount=amount, marked=marked, mix_sentence=mix_sentence, share_range=share_range)
    templates.globals.update(TONES=TONES, OTHER=OTHER, MIN_FOR_SHARE=MIN_FOR_SHARE, address=_address)
    templates.globals.update(TONED_NAMES=TONED_NAMES)
    templates.globals.update(SEVERAL=SEVERAL, INNER_FORMULA=INNER_FORMULA)
    templates.globals.update(words=words, driver_chart=driver_chart, trend_lines=trend_lines)
    templates.filters["score"] = lambda number: "–" if number is None else f"{number:.{DECIMALS}f}"
    return templates
