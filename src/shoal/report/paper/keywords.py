"""The paper's tables 5 and 6: the words of ARL-Adv's and GSDMM's clusters, where both found the same label."""

from collections.abc import Iterator, Sequence

import pandas as pd

from shoal.report.budget import shorten
from shoal.report.clusters import LONGEST_KEYWORD, LONGEST_NAME
from shoal.report.content import CorpusSummary, RunResult
from shoal.report.paper.names import method_title, principal_runs
from shoal.report.tables.table import Cell, Row, Table

PAIR = ("arl_adv", "gsdmm")
LABELS, WORDS = 5, 10  # for each corpus, and each cluster


def keywords_table(corpora: Sequence[CorpusSummary], runs: Sequence[RunResult]) -> Table:
    rows = [row for corpus in corpora for row in _rows(corpus, runs)]
    matching = (
        "Two clusters match if one label holds most of the texts of each. Shown are the labels with the most texts "
        f"in the smaller of their two clusters, up to {LABELS} a corpus."
    )
    ranking = "Each model’s own ranking: by cosine to the cluster in ARL-Adv, and by probability in GSDMM."
    columns = {method: method_title(method) for method in PAIR}
    notes = [("Label", matching), ("Words", ranking)]
    return Table("Keywords of matched clusters", "Label", columns, rows, notes, prose=True)


def _rows(corpus: CorpusSummary, runs: Sequence[RunResult]) -> Iterator[Row]:
    principal = principal_runs(corpus, runs)
    pair = [principal[method] for method in PAIR if method in principal and not principal[method].closest_words.empty]
    if len(pair) < len(PAIR) or corpus.label_of.empty:
        return
    held = [_held_clusters(corpus.label_of, run) for run in pair]
    matched = pd.concat([clusters["texts"] for clusters in held], axis=1, join="inner").min(axis=1)
    for label in matched.sort_index().nlargest(LABELS).index:
        cells = {run.method: _cell(run, clusters.loc[label]) for run, clusters in zip(pair, held, strict=True)}
        name = shorten(str(label), LONGEST_NAME)
        yield Row(corpus.name, name, name, cells)


def _held_clusters(labels: pd.Series, run: RunResult) -> pd.DataFrame:
    """By label: of the clusters in which it has a majority, the one with most of its texts."""
    texts = pd.DataFrame({"label": labels, "cluster": run.cluster_of})
    counts = texts[texts["cluster"] >= 0].groupby(["cluster", "label"], observed=True).size().reset_index(name="texts")
    counts["size"] = counts.groupby("cluster")["texts"].transform("sum")
    held = counts[2 * counts["texts"] > counts["size"]].sort_values("texts", ascending=False, kind="stable")
    return held.drop_duplicates("label").astype({"label": str}).set_index("label")


def _cell(run: RunResult, held: pd.Series) -> Cell:
    cluster, texts, size = (int(held[name]) for name in ("cluster", "texts", "size"))
    words = run.closest_words.set_index("cluster")["words"].get(cluster, [])
    text = " ".join(shorten(word, LONGEST_KEYWORD) for word in words[:WORDS])
    raw = {"value": text, "cluster": cluster, "texts_with_label": texts, "labelled_texts": size}
    return Cell(text, raw, below=f"cluster {cluster}: {texts:,} of {size:,} texts")
