"""Every table of the paper that the results can fill."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from shoal.report.budget import shorten
from shoal.report.content import CorpusSummary, RunResult, StudyResult
from shoal.report.explorer import LONGEST_KEYWORD, LONGEST_NAME
from shoal.report.paper.published import WHOLE, method_title, principal_runs, published, published_notes, titled_runs
from shoal.report.paper.scores import ablations_table, scores_table, sweeps_table
from shoal.report.tables.table import DECIMALS, Cell, Published, Row, Table, highest

SIZES = {
    "texts": "Texts",
    "labels": "Labels",
    "vocabulary": "Vocabulary",
    "mean_length": "Words a text",
    "empty": "Empty",
    "skipped": "Skipped",
}
SECONDS = "seconds_per_epoch"
SYSTEMS = {
    "clusters": "With clusters",
    "no_clusters": "No clusters",
    "random_clusters": "Random clusters",
    "depth": "Measure",
    "queries": "Queries",
}
PUBLISHED_DEPTH = 50

KEYWORD_METHODS = ("arl_adv", "gsdmm")
LABELS_PER_CORPUS = 5
WORDS_PER_CLUSTER = 10


def build_tables(
    corpora: Sequence[CorpusSummary], runs: Sequence[RunResult], studies: Sequence[StudyResult] = ()
) -> dict[str, Table]:
    """Build the paper's tables, by name, leaving out those with no rows."""
    tables = {
        "corpora": corpora_table(corpora),
        "scores": scores_table(corpora, runs),
        "ablations": ablations_table(corpora, runs, studies),
        "sweeps": sweeps_table(studies),
        "keywords": keywords_table(corpora, runs),
        "times": times_table(corpora, runs),
        "retrieval": retrieval_table(corpora, runs),
    }
    return {name: table for name, table in tables.items() if table.rows}


def corpora_table(corpora: Sequence[CorpusSummary]) -> Table:
    """Table 1: the size of each corpus."""
    rows = [
        Row(corpus.name, corpus.name, corpus.name, _sizes(corpus), published(corpus, WHOLE, SIZES))
        for corpus in corpora
    ]
    return Table("The corpora, after preprocessing", "Corpus", SIZES, rows, published_notes(rows))


def _sizes(corpus: CorpusSummary) -> dict[str, Cell]:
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


def keywords_table(corpora: Sequence[CorpusSummary], runs: Sequence[RunResult]) -> Table:
    """Tables 5 and 6: the words of ARL-Adv's and GSDMM's clusters, where both found the same label."""
    rows = [row for corpus in corpora for row in _keyword_rows(corpus, runs)]
    matching = (
        "Two clusters match if one label holds most of the texts of each. Shown are the labels with the most texts "
        f"in the smaller of their two clusters, up to {LABELS_PER_CORPUS} a corpus."
    )
    ranking = "Each model’s own ranking: by cosine to the cluster in ARL-Adv, and by probability in GSDMM."
    columns = {method: method_title(method) for method in KEYWORD_METHODS}
    notes = [("Label", matching), ("Words", ranking)]
    return Table("Keywords of matched clusters", "Label", columns, rows, notes, prose=True)


def _keyword_rows(corpus: CorpusSummary, runs: Sequence[RunResult]) -> Iterator[Row]:
    principal = principal_runs(corpus, runs)
    pair = [
        principal[method]
        for method in KEYWORD_METHODS
        if method in principal and not principal[method].closest_words.empty
    ]
    if len(pair) < len(KEYWORD_METHODS) or corpus.label_of.empty:
        return
    majority = [_majority_clusters(corpus.label_of, run) for run in pair]
    matched = pd.concat([clusters["texts"] for clusters in majority], axis=1, join="inner").min(axis=1)
    for label in matched.sort_index().nlargest(LABELS_PER_CORPUS).index:
        cells = {
            run.method: _keyword_cell(run, clusters.loc[label]) for run, clusters in zip(pair, majority, strict=True)
        }
        name = shorten(str(label), LONGEST_NAME)
        yield Row(corpus.name, name, name, cells)


def _majority_clusters(labels: pd.Series, run: RunResult) -> pd.DataFrame:
    """Each label's cluster: of those in which the label has a majority, the one with most of its texts."""
    texts = pd.DataFrame({"label": labels, "cluster": run.cluster_of})
    counts = texts[texts["cluster"] >= 0].groupby(["cluster", "label"], observed=True).size().reset_index(name="texts")
    counts["size"] = counts.groupby("cluster")["texts"].transform("sum")
    majority = counts[2 * counts["texts"] > counts["size"]].sort_values("texts", ascending=False, kind="stable")
    return majority.drop_duplicates("label").astype({"label": str}).set_index("label")


def _keyword_cell(run: RunResult, majority: pd.Series) -> Cell:
    cluster, texts, size = (int(majority[name]) for name in ("cluster", "texts", "size"))
    words = run.closest_words.set_index("cluster")["words"].get(cluster, [])
    text = " ".join(shorten(word, LONGEST_KEYWORD) for word in words[:WORDS_PER_CLUSTER])
    raw = {"value": text, "cluster": cluster, "texts_with_label": texts, "labelled_texts": size}
    return Cell(text, raw, below=f"cluster {cluster}: {texts:,} of {size:,} texts")


def times_table(corpora: Sequence[CorpusSummary], runs: Sequence[RunResult]) -> Table:
    """Table 7: the time that an epoch takes."""
    rows = []
    for corpus in corpora:
        for title, run in titled_runs(corpus, runs):
            seconds = run.scores.reindex(columns=[SECONDS])[SECONDS].dropna()
            if len(seconds):
                mean, sd = float(seconds.mean()), float(seconds.std()) if len(seconds) > 1 else None
                text = np.format_float_positional(mean, precision=3, fractional=False, trim="-")
                cells = {SECONDS: Cell(text, {"value": mean, "sd": sd, "seeds": len(seconds)})}
                rows.append(Row(corpus.name, run.name, title, cells, published(corpus, title, cells, comparable=False)))
    notes = published_notes(rows, "the paper timed a GPU, on other corpora")
    return Table("CPU seconds of one thread for an epoch: mean over seeds", "Run", {SECONDS: "Seconds"}, rows, notes)


def retrieval_table(corpora: Sequence[CorpusSummary], runs: Sequence[RunResult]) -> Table:
    """Table 8: retrieval with each run's clusters, beside two controls."""
    rows = [
        Row(corpus.name, run.name, title, _precisions(run), _published(corpus, title, run))
        for corpus in corpora
        for title, run in titled_runs(corpus, runs)
        if not run.retrieval.empty
    ]
    depths = sorted({_depth(run) for run in runs if not run.retrieval.empty})
    notes = [
        *(
            (f"P@{depth}", f"Precision: the share of a query’s first {depth} results that have its label.")
            for depth in depths
        ),
        ("μ, β", "How much smoothing, and the cluster’s share of it. Each system chooses its own, on other queries."),
        *published_notes(rows, "the paper’s queries are unknown, and its corpora differ"),
    ]
    return Table(
        "Precision of cluster-based retrieval (CBDM)", "Run", SYSTEMS, rows, notes, shared=("depth", "queries")
    )


def _depth(run: RunResult) -> int:
    return int(run.retrieval["depth"].iloc[0])


def _precisions(run: RunResult) -> dict[str, Cell]:
    systems, top = run.retrieval.to_dict("records"), highest(run.retrieval["precision"].tolist())
    cells = {
        system["system"]: Cell(
            f"{system['precision']:.{DECIMALS}f}",
            raw={"value": system["precision"], **{key: system[key] for key in ("depth", "mu", "beta", "queries")}},
            below=f"μ {system['mu']:g}, β {system['beta']:g}",
            best=round(system["precision"], DECIMALS) == top,
        )
        for system in systems
    }
    return {**cells, "depth": Cell(f"P@{_depth(run)}"), "queries": Cell(f"{systems[0]['queries']:,}")}


def _published(corpus: CorpusSummary, title: str, run: RunResult) -> Published | None:
    """The paper's precisions for a method and its controls, if the run was scored at the paper's depth."""
    method, control = (published(corpus, row, SYSTEMS, comparable=False) for row in (title, WHOLE))
    if method and control and _depth(run) == PUBLISHED_DEPTH:
        return replace(method, values={**method.values, **control.values})
    return None
