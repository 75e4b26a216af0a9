"""The paper's figure 6: ARL-Adv's scores by epoch."""

from collections.abc import Sequence

import matplotlib.style
from matplotlib.figure import Figure

from shoal.report.chart import PALETTE, by_epoch, new_chart
from shoal.report.content import CorpusSummary, RunResult
from shoal.report.paper.names import principal_runs
from shoal.report.paper.panels import Panels
from shoal.report.summaries import SCORES
from shoal.report.svg import inline_svg

COLOURS = dict(zip(SCORES, PALETTE, strict=False))
MOST_CORPORA = 12


def draw_scores_by_epoch(corpora: Sequence[CorpusSummary], runs: Sequence[RunResult]) -> Panels | None:
    chosen = (principal_runs(corpus, runs).get("arl_adv") for corpus in corpora)
    scored = [run for run in chosen if run and not run.epochs.empty and run.epochs["nmi"].notna().any()]
    with matplotlib.style.context("default"):
        pictures = {run.corpus: inline_svg(_plot(run), key=f"{run.name}/scores") for run in scored[:MOST_CORPORA]}
    legend = {score.upper(): colour for score, colour in COLOURS.items()}
    return Panels("ARL-Adv", pictures, legend=legend, more=len(scored) > MOST_CORPORA) if pictures else None


def _plot(run: RunResult) -> Figure:
    figure, axes = new_chart()
    epochs = run.epochs.groupby("epoch")
    means = epochs[list(SCORES)].mean()
    complete = means[epochs.size() == run.epochs["seed"].nunique()]
    for score, colour in COLOURS.items():
        axes.plot(means[score], color=colour, linewidth=1.2, linestyle=":")
        axes.plot(complete[score], color=colour, linewidth=1.5, marker="o" if len(complete) == 1 else "")
    by_epoch(axes, int(means.index.max()))
    return figure
