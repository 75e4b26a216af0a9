"""What Zhang et al. 2021 call the methods and ablations, and the figures in their tables 1, 3, 4, 7 and 8."""

import csv
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files

from shoal.corpora.public.readers import PUBLISHED_COUNTS
from shoal.report.content import CorpusSummary, RunResult, Variant
from shoal.report.tables.table import Note, Published, Row

METHODS = {
    "blend": "Blend",
    "arl_adv": "ARL-Adv",
    "arl": "ARL",
    "kmeans_tfidf": "K-means(TF-IDF)",
    "kmeans_pca": "K-means(PCA)",
    "hieclu": "HieClu",
    "lda": "LDA",
    "btm": "BTM",
    "gsdmm": "GSDMM",
    "dec": "DEC",
    "vade": "VaDE",
    "clustergan": "ClusterGAN",
    "stcc": "STCC",
    "stc": "STC",
}
ABLATIONS = {
    "train_words=false": "ARL-Adv(no train w)",
    "train_clusters=false": "ARL-Adv(no train c)",
    "ranking_loss=false": "ARL-Adv w/o L1",
    "pointwise_loss=false": "ARL-Adv w/o L2",
    "perturbation=random": "ARL-Random",
    "perturbation=words": "ARL-Adv(word)",
}

# reader -> the paper's corpus of that kind
COUNTERPARTS = {
    "googlenews": "GoogleNews",
    "trec": "TREC",
    "trec_subset": "TREC",
    "event": "Event",
    "crisislex": "Event",
    "stackoverflow": "StackOverflow",
    "stackexchange_dump": "StackOverflow",
}
WHOLE = "corpus"  # the row of the figures that belong to no method


def method_title(method: str) -> str:
    return METHODS.get(method, method)


def variant_title(method: str, variant: Variant) -> str:
    if method == "arl_adv" and variant.name in ABLATIONS:
        return ABLATIONS[variant.name]
    return f"{method_title(method)}, {variant.name}"


def principal_runs(corpus: CorpusSummary, runs: Sequence[RunResult]) -> dict[str, RunResult]:
    """The run that stands for each method on a corpus.

    A run with as many clusters as labels is preferred, then the one with the fewest overrides, then the first.
    """
    corpus_runs = [run for run in runs if run.corpus == corpus.name]
    ranked = sorted(corpus_runs, key=lambda run: (run.k != corpus.labels, len(run.overrides)))
    return {run.method: run for run in reversed(ranked)}


def titled_runs(corpus: CorpusSummary, runs: Sequence[RunResult]) -> list[tuple[str, RunResult]]:
    """The runs on a corpus. A method's principal run has the method's title, and its others keep their names."""
    principal = principal_runs(corpus, runs)
    corpus_runs = [run for run in runs if run.corpus == corpus.name]
    return [(method_title(run.method) if run is principal[run.method] else run.name, run) for run in corpus_runs]


def published(corpus: CorpusSummary, row: str, measures: Iterable[str], comparable: bool = True) -> Published | None:
    """The paper's figures for a row, on its counterpart of this corpus, or None if it gives none of the measures."""
    counterpart = COUNTERPARTS.get(corpus.reader, "")
    figures = _published_figures().get((counterpart, row), {})
    values = {measure: figures[measure] for measure in measures if measure in figures}
    has_its_counts = PUBLISHED_COUNTS.get(corpus.reader) == (corpus.texts, corpus.labels)
    same = (corpus.reader == "googlenews" or has_its_counts) and not corpus.replaced
    return Published(counterpart, comparable and same, values) if values else None


def published_notes(rows: Sequence[Row], reason: str = "the paper’s corpus is not the one used here") -> list[Note]:
    """The note that credits a table's published figures, if it has any."""
    sources = [row.published for row in rows if row.published]
    caveat = "" if all(source.comparable for source in sources) else f" In brackets: not comparable, as {reason}."
    return [("published", f"From Zhang et al. 2021, not measured here.{caveat}")] if sources else []


@cache
def _published_figures() -> dict[tuple[str, str], dict[str, str]]:
    figures: dict[tuple[str, str], dict[str, str]] = {}
    lines = files("shoal.report.paper").joinpath("published.tsv").read_text(encoding="utf-8").splitlines()
    for line in csv.DictReader(lines, delimiter="\t"):
        figures.setdefault((line["corpus"], line["row"]), {})[line["measure"]] = line["value"]
    return figures
