"""The figures in tables 1, 3, 4, 7 and 8 of Zhang et al. 2021."""

import csv
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files

from shoal.report.content import CorpusSummary
from shoal.report.tables.table import Note, Published, Row

# reader -> the paper's corpus of that kind
COUNTERPARTS = {
    "googlenews": "GoogleNews",
    "trec": "TREC",
    "event": "Event",
    "crisislex": "Event",
    "stackoverflow": "StackOverflow",
    "stackexchange_dump": "StackOverflow",
}
WHOLE = "corpus"  # the row of the figures that belong to no method


def published(corpus: CorpusSummary, row: str, measures: Iterable[str], comparable: bool = True) -> Published | None:
    """Those of the measures that the paper gives for a row. Only GoogleNews is the same corpus as ours."""
    counterpart = COUNTERPARTS.get(corpus.reader, "")
    figures = _figures().get((counterpart, row), {})
    values = {measure: figures[measure] for measure in measures if measure in figures}
    same = corpus.reader == "googlenews" and not corpus.replaced
    return Published(counterpart, comparable and same, values) if values else None


def published_notes(rows: Sequence[Row], reason: str = "the paper’s corpus is not the one used here") -> list[Note]:
    sources = [row.published for row in rows if row.published]
    caveat = "" if all(source.comparable for source in sources) else f" In brackets: not comparable, as {reason}."
    return [("published", f"From Zhang et al. 2021, not measured here.{caveat}")] if sources else []


@cache
def _figures() -> dict[tuple[str, str], dict[str, str]]:
    figures: dict[tuple[str, str], dict[str, str]] = {}
    lines = files("shoal.report.paper").joinpath("published.tsv").read_text(encoding="utf-8").splitlines()
    for line in csv.DictReader(lines, delimiter="\t"):
        figures.setdefault((line["corpus"], line["row"]), {})[line["measure"]] = line["value"]
    return figures
