"""Training curves: one small figure for each thing that a run measured by epoch."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from shoal.report.content import RunResult
from shoal.report.figures import PALETTE, by_epoch, draw, frame
from shoal.report.summaries import kept_epoch, published_epochs

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MEASURES = {"loss": "Loss", "evidence": "Evidence, nats a text", "nmi": "NMI"}
LINE, KEPT = PALETTE[:2]


@dataclass(frozen=True)
class Training:
    run: RunResult
    kept: int | None
    last: int
    figures: dict[str, str]  # measure -> SVG


def draw_trainings(runs: Iterable[RunResult], budget: int) -> Iterator[Training]:
    """Those of the first runs, as many as fit in `budget` bytes."""
    for run in runs:
        training = draw_training(run)
        if (budget := budget - sum(len(svg.encode()) for svg in training.figures.values())) < 0:
            return
        yield training


def draw_training(run: RunResult) -> Training:
    figures = {
        measure: draw(f"{run.name}/{measure}", _curve, run, measure)
        for measure in MEASURES
        if run.epochs[measure].notna().any()
    }
    kept = kept_epoch(run)
    last = int(published_epochs(run)["epoch"].max())
    return Training(run, None if kept is None else int(kept["epoch"]), last, figures)


def _curve(axes: "Axes", run: RunResult, measure: str) -> None:
    """The first seed as a line with its kept epoch marked, over the range of all seeds."""
    frame(axes)
    published = published_epochs(run)
    axes.plot(published["epoch"], published[measure], color=LINE, linewidth=1.5)
    if run.epochs["seed"].nunique() > 1:
        spread = run.epochs.groupby("epoch")[measure].agg(["min", "max"])
        axes.fill_between(spread.index, spread["min"], spread["max"], color=LINE, alpha=0.14, linewidth=0)
    if (kept := kept_epoch(run)) is not None:
        axes.axvline(kept["epoch"], color=KEPT, linewidth=0.8, linestyle=(0, (2, 3)))
        axes.plot(kept["epoch"], kept[measure], "o", color=KEPT, markersize=5)
    by_epoch(axes, int(run.epochs["epoch"].max()))
