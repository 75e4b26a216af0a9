"""The look that the page's charts share, and the training curves. matplotlib is imported only to draw one."""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from shoal.report.content import RunResult, kept_epoch, published_epochs

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PALETTE = ("#0f6b78", "#c2571a", "#7a5aa6", "#5b8a2b", "#b8860b", "#b03a6b", "#3c6fc2", "#5d6b70")
GRID, LABEL = "#e3e6e6", "#5d6b70"

MEASURES = {"loss": "Loss", "evidence": "Evidence, nats a text", "nmi": "NMI"}
LINE, KEPT = PALETTE[:2]


def frame(axes: "Axes") -> None:
    """Prepare for a line chart."""
    axes.margins(y=0.08)
    axes.locator_params("y", nbins=5, steps=[1, 2, 5, 10])
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.tick_params(bottom=False, left=False, length=0, labelsize=8.5, labelcolor=LABEL)
    axes.grid(axis="y", color=GRID, linewidth=0.7)
    axes.set_axisbelow(True)
    axes.set_frame_on(False)


def by_epoch(axes: "Axes", last: int) -> None:
    axes.set_xlim(-0.03 * max(last, 1), 1.03 * max(last, 1))
    axes.locator_params("x", nbins=6, integer=True, steps=[1, 2, 5, 10])


def draw(key: str, plot: Callable[..., None], *values: Any) -> str:
    """`plot(axes, *values)` as compact, repeatable SVG. `key` keeps its ids apart from other figures'."""
    import matplotlib.style
    from matplotlib.figure import Figure

    buffer = io.StringIO()
    # A user's matplotlibrc must not change the page.
    with matplotlib.style.context(["default", {"svg.fonttype": "none", "svg.hashsalt": key}]):
        figure = Figure(figsize=(3.3, 1.8))
        plot(figure.add_axes((0.17, 0.14, 0.79, 0.82)), *values)
        figure.savefig(buffer, format="svg", transparent=True)
    svg = buffer.getvalue()
    svg = svg[svg.index("<svg") :]
    # The metadata holds the date, and the style sheet would apply to the whole page.
    svg = re.sub(r"<(metadata|style)\b.*?</\1>", "", svg, flags=re.DOTALL)
    # Group ids repeat in every figure; HTML needs no namespaces; the page sets the font.
    svg = re.sub(r'(?<=<g) id="[^"]*"| xmlns(:\w+)?="[^"]*"|font-family:[^;"]*;?', "", svg)
    svg = re.sub(r'="[^"]*"', lambda attribute: re.sub(r"(\.\d\d)\d+", r"\1", attribute[0]), svg)
    return re.sub(r"\s+", " ", svg).replace("> <", "><").strip()


@dataclass(frozen=True)
class Panels:
    title: str
    pictures: Mapping[str, str]  # caption -> SVG, or the data address of a PNG
    remark: str = ""
    legend: Mapping[str, str] = field(default_factory=dict)  # name -> colour
    more: bool = False  # whether rows after this one were left out


def within(rows: Iterable[Panels], budget: int) -> list[Panels]:
    """The first rows, as many as fit in `budget` bytes."""
    kept: list[Panels] = []
    for row in rows:
        if (budget := budget - sum(len(picture.encode()) for picture in row.pictures.values())) < 0:
            return [*kept[:-1], *(replace(last, more=True) for last in kept[-1:])]
        kept.append(row)
    return kept


@dataclass(frozen=True)
class Training:
    """Training curves: one small figure for each thing that a run measured by epoch."""

    run: RunResult
    kept: int | None
    last: int
    figures: dict[str, str]  # measure -> SVG


def draw_trainings(runs: Iterable[RunResult], budget: int) -> Iterator[Training]:
    """Those of the first runs, as many as fit in `budget` bytes."""
    for run in runs:
        measured = [measure for measure in MEASURES if run.epochs[measure].notna().any()]
        figures = {measure: draw(f"{run.name}/{measure}", _curve, run, measure) for measure in measured}
        if (budget := budget - sum(len(svg.encode()) for svg in figures.values())) < 0:
            return
        kept, last = kept_epoch(run), int(published_epochs(run)["epoch"].max())
        yield Training(run, None if kept is None else int(kept["epoch"]), last, figures)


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
