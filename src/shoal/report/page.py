"""The report as one HTML page that needs no other file and no network."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from jinja2 import Environment, PackageLoader, StrictUndefined

from shoal.report.budget import embed, shorten
from shoal.report.changes import news
from shoal.report.content import CorpusSummary, RunResult
from shoal.report.explorer import explorer_data
from shoal.report.sentences import counted, overview, reading_notes
from shoal.report.summaries import SCORES, found_clusters
from shoal.report.tables import DECIMALS, QualityRow, RetrievalRow, ScoreRow, quality_rows, retrieval_rows, score_rows
from shoal.report.training import MEASURES, Training, draw_trainings

Row = TypeVar("Row", ScoreRow, QualityRow, RetrievalRow, Training)

# In bytes. The clusters and texts get whatever the rest of the page leaves.
PAGE, CURVES, NOTES = 9_900_000, 1_500_000, 100_000
MOST_RUNS = 300  # and corpora; this bounds the tables, as their names are those of folders
LONGEST_TITLE = 200


def render_page(title: str, corpora: Sequence[CorpusSummary], runs: Sequence[RunResult]) -> str:
    """At most `PAGE` bytes, and the same ones for the same values. A section with nothing to show is left out."""
    abridged = max(len(corpora), len(runs)) > MOST_RUNS
    corpora = corpora[:MOST_RUNS]
    by_name = {corpus.name: corpus for corpus in corpora}
    runs = [run for run in runs if run.corpus in by_name][:MOST_RUNS]
    alone = len(runs) == len(corpora) == 1
    sections = _sections(corpora, runs, alone)
    values = {
        **sections,
        "title": shorten(title, LONGEST_TITLE),
        "runs": runs,
        "abridged": abridged,
        "shown": [name for name, content in sections.items() if content],
        "overview": overview(corpora[0], runs[0]) if alone else None,
        "notes": {corpus.name: reading_notes(corpus, NOTES // len(corpora)) for corpus in corpora},
        "undrawn": sum(not run.epochs.empty for run in runs) - sum(map(len, sections["training"].values())),
    }
    template = _environment().get_template("page.html")
    room = PAGE - len(template.render(values, data="").encode(errors="replace"))
    page = template.render(values, data=embed(explorer_data(corpora, sections["clusters"], room)))
    # A file name that is not UTF-8 holds surrogates, which could not be written.
    return page.encode(errors="replace").decode()


def _sections(corpora: Sequence[CorpusSummary], runs: Sequence[RunResult], alone: bool) -> dict[str, Any]:
    """In the order of the page: what is new, then a comparison's scores or a lone run's clusters."""
    scores = _by_corpus(score_rows(runs))
    clusters = [run for run in runs if not found_clusters(run).empty]
    technical = not alone or bool(scores)
    return {
        "changes": news(runs),
        **({"clusters": clusters, "scores": scores} if alone else {"scores": scores, "clusters": clusters}),
        "quality": _by_corpus(quality_rows(runs)),
        "retrieval": _by_corpus(retrieval_rows(runs)),
        "training": _by_corpus(draw_trainings((run for run in runs if technical and not run.epochs.empty), CURVES)),
        "corpora": [] if alone else corpora,
    }


def _by_corpus(rows: Iterable[Row]) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(row.run.corpus, []).append(row)
    return groups


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("shoal.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(SCORES=SCORES, MEASURES=MEASURES)
    environment.filters["thousands"] = lambda number: f"{number:,}"
    environment.filters["score"] = lambda number: "–" if number is None else f"{number:.{DECIMALS}f}"
    environment.filters["counted"] = counted
    return environment
