"""What the page shows of the protocols."""

from collections.abc import Sequence
from dataclasses import dataclass

from shoal.report.figures import Panels
from shoal.report.protocols.charts import draw_fractions, draw_means
from shoal.report.protocols.content import KINDS, ProtocolResult, grouped
from shoal.report.protocols.tables import kmeans_table, split_table
from shoal.report.tables.table import Table

MOST_PROTOCOLS = 24  # which come to under 2 MB


@dataclass(frozen=True)
class Part:
    """The protocols of one kind on one corpus."""

    title: str
    corpus: str
    kind: str
    figures: Sequence[Panels]
    kmeans: Table
    splits: Sequence[Table]


def protocol_parts(protocols: Sequence[ProtocolResult]) -> list[Part]:
    """Like the paper, it compares the algorithms only at the smallest and the largest fraction."""
    parts = []
    for (corpus, kind), group in grouped(protocols[:MOST_PROTOCOLS]).items():
        ends = [
            (protocol, fraction)
            for protocol in group
            if set(protocol.scores["algorithm"]) - {"kmeans", "kmeans_tfidf", "random"}
            for fraction in sorted({protocol.fractions[0], protocol.fractions[-1]})
        ]
        figures = [*draw_fractions(group), *draw_means(ends)]
        parts.append(Part(KINDS[kind], corpus, kind, figures, kmeans_table(group), [split_table(*end) for end in ends]))
    return parts
