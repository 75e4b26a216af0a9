"""Measure how much one run's clusters help retrieval, beside two controls."""

from shoal.evaluation.retrieval import evaluate_retrieval
from shoal.settings.models import Settings
from shoal.store.layout import Layout
from shoal.store.tables import read_label_codes, read_table, write_rows
from shoal.store.tokens import read_tokens


def main(settings: Settings, paths: Layout, name: str) -> None:
    corpus = settings.runs[name].corpus
    results = evaluate_retrieval(
        read_tokens(paths("tokens", corpus)),
        read_label_codes(paths("labels", corpus)),
        read_table(paths("raw_assignments", name), ["cluster"])["cluster"].to_numpy(),
        settings.retrieval,
    )
    write_rows([{**vars(result), "depth": settings.retrieval.depth} for result in results], paths("retrieval", name))
