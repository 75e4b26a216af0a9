"""The report as one HTML page that needs no other file and no network."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from jinja2 import Environment, PackageLoader, StrictUndefined

from shoal.report.content import CorpusSummary, RunResult
from shoal.report.summaries import SCORES
from shoal.report.tables import DECIMALS, RetrievalRow, ScoreRow, cluster_rows, retrieval_rows, score_rows
from shoal.report.training import MEASURES, Training, draw_training

Row = TypeVar("Row", ScoreRow, RetrievalRow, Training)


def render_page(title: str, corpora: Sequence[CorpusSummary], runs: Sequence[RunResult]) -> str:
    """The same values always give the same bytes. A section with nothing to show is left out."""
    sections = {
        "corpora": corpora,
        "scores": _by_corpus(score_rows(runs)),
        "retrieval": _by_corpus(retrieval_rows(runs)),
        "training": _by_corpus(draw_training(run) for run in runs if not run.epochs.empty),
        "clusters": [
            {"run": run.name, "corpus": run.corpus, "k": int(run.k), "clusters": rows}
            for run in runs
            if (rows := cluster_rows(run))
        ],
    }
    shown = [name for name, content in sections.items() if content]
    template = _environment().get_template("page.html")
    return template.render(sections, title=title, runs=runs, shown=shown, SCORES=SCORES, MEASURES=MEASURES)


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
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.filters["thousands"] = lambda number: f"{number:,}"
    environment.filters["score"] = lambda number: f"{number:.{DECIMALS}f}"
    environment.filters["counted"] = _counted
    return environment


def _counted(number: int, one: str, many: str = "") -> str:
    return f"1 {one}" if number == 1 else f"{number:,} {many or one + 's'}"
