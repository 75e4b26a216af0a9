"""The paper's line charts: scores by a setting's value, and ARL-Adv's by epoch."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import TYPE_CHECKING

from shoal.report.content import CorpusSummary, RunResult, StudyResult
from shoal.report.figures import PALETTE, Panels, by_epoch, draw, frame
from shoal.report.paper.names import method_title, principal_runs
from shoal.report.summaries import SCORES, mean_scores, swept_key, variants

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LOG_RANGE = 30  # largest value over smallest, from which the axis is logarithmic
MOST_TICKS = 8
COLOURS = dict(zip(SCORES, PALETTE, strict=False))
MOST_CORPORA = 12


def draw_sweeps(studies: Sequence[StudyResult]) -> Iterator[Panels]:
    """Figures 3 to 5: scores as one numeric setting varies."""
    plots: dict[tuple[str, str, str], list[StudyResult]] = {}
    for study in studies:
        if key := swept_key(study):
            # Any other setting means something else to each method.
            plots.setdefault((study.corpus, key, "" if key == "k_ratio" else study.method), []).append(study)
    for (corpus, key, _), lines in plots.items():
        names = [method_title(study.method) for study in lines]
        names = names if len(set(names)) == len(names) else [study.name for study in lines]
        pictures = {score.upper(): draw(f"{lines[0].name}/{score}", _sweep, lines, key, score) for score in SCORES}
        remark = f"as a multiple of k, on {corpus}" if key == "k_ratio" else f"on {corpus}"
        title = "Number of clusters" if key == "k_ratio" else key
        yield Panels(title, pictures, remark, dict(zip(names, cycle(PALETTE))))


def _sweep(axes: "Axes", studies: Sequence[StudyResult], key: str, score: str) -> None:
    frame(axes)
    values: set[float] = set()
    for study, colour in zip(studies, cycle(PALETTE)):
        points = {variant.changes[key]: mean_scores(variant)[score] for variant in variants(study)}
        x = sorted(points)
        means, spreads = [points[value].mean for value in x], [points[value].sd or 0 for value in x]
        axes.errorbar(x, means, spreads, color=colour, linewidth=1.5, elinewidth=0.8, marker="o", markersize=3)
        values.update(x)
    _scale(axes, sorted(values))


def _scale(axes: "Axes", values: Sequence[float]) -> None:
    smallest = min((value for value in values if value > 0), default=0)
    if smallest and values[-1] >= LOG_RANGE * smallest:
        if values[0] > 0:
            axes.set_xscale("log")
        else:
            axes.set_xscale("symlog", linthresh=smallest, linscale=0.4)
    ticks = values[:: -(-len(values) // MOST_TICKS)]
    axes.set_xticks(ticks, [f"{value:g}" for value in ticks])
    axes.minorticks_off()


def draw_scores_by_epoch(corpora: Sequence[CorpusSummary], runs: Sequence[RunResult]) -> Panels | None:
    """Figure 6."""
    chosen = (principal_runs(corpus, runs).get("arl_adv") for corpus in corpora)
    scored = [run for run in chosen if run and not run.epochs.empty and run.epochs["nmi"].notna().any()]
    pictures = {run.corpus: draw(f"{run.name}/scores", _epochs, run) for run in scored[:MOST_CORPORA]}
    legend = {score.upper(): colour for score, colour in COLOURS.items()}
    return Panels("ARL-Adv", pictures, legend=legend, more=len(scored) > MOST_CORPORA) if pictures else None


def _epochs(axes: "Axes", run: RunResult) -> None:
    frame(axes)
    epochs = run.epochs.groupby("epoch")
    means = epochs[list(SCORES)].mean()
    complete = means[epochs.size() == run.epochs["seed"].nunique()]
    for score, colour in COLOURS.items():
        axes.plot(means[score], color=colour, linewidth=1.2, linestyle=":")
        axes.plot(complete[score], color=colour, linewidth=1.5, marker="o" if len(complete) == 1 else "")
    by_epoch(axes, int(means.index.max()))
