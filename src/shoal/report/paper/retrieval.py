"""The paper's table 8: retrieval with each run's clusters, beside two controls."""

from collections.abc import Sequence
from dataclasses import replace

from shoal.report.content import CorpusSummary, RunResult
from shoal.report.paper.names import titled_runs
from shoal.report.paper.published import WHOLE, published, published_notes
from shoal.report.paper.table import DECIMALS, Cell, Published, Row, Table, highest

COLUMNS = {
    "clusters": "With clusters",
    "no_clusters": "No clusters",
    "random_clusters": "Random clusters",
    "depth": "Measure",
    "queries": "Queries",
}
PUBLISHED_DEPTH = 50


def retrieval_table(corpora: Sequence[CorpusSummary], runs: Sequence[RunResult]) -> Table:
    rows = [
        Row(corpus.name, run.name, title, _cells(run), _published(corpus, title, run))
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
        "Precision of cluster-based retrieval (CBDM)", "Run", COLUMNS, rows, notes, shared=("depth", "queries")
    )


def _depth(run: RunResult) -> int:
    return int(run.retrieval["depth"].iloc[0])


def _cells(run: RunResult) -> dict[str, Cell]:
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
    own, control = (published(corpus, row, COLUMNS, comparable=False) for row in (title, WHOLE))
    if own and control and _depth(run) == PUBLISHED_DEPTH:
        return replace(own, values={**own.values, **control.values})
    return None
