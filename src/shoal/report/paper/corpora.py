"""The paper's table 1: the size of each corpus."""

from collections.abc import Sequence

from shoal.report.content import CorpusSummary
from shoal.report.paper.published import WHOLE, published, published_notes
from shoal.report.paper.table import Cell, Row, Table

COLUMNS = {
    "texts": "Texts",
    "labels": "Labels",
    "vocabulary": "Vocabulary",
    "mean_length": "Words a text",
    "empty": "Empty",
    "skipped": "Skipped",
}


def corpora_table(corpora: Sequence[CorpusSummary]) -> Table:
    rows = [
        Row(corpus.name, corpus.name, corpus.name, _cells(corpus), published(corpus, WHOLE, COLUMNS))
        for corpus in corpora
    ]
    return Table("The corpora, after preprocessing", "Corpus", COLUMNS, rows, published_notes(rows))


def _cells(corpus: CorpusSummary) -> dict[str, Cell]:
    return {
        "texts": _count(corpus.texts),
        "labels": _count(corpus.labels) if corpus.labels else Cell("none", {"value": 0}),
        "vocabulary": _count(corpus.vocabulary),
        "mean_length": Cell(f"{corpus.mean_length:.1f}", {"value": corpus.mean_length}),
        "empty": _count(corpus.empty),
        "skipped": _count(sum(corpus.skipped.values())),
    }


def _count(number: int) -> Cell:
    return Cell(f"{number:,}", {"value": number})
