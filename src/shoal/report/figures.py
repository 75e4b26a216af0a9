"""The style that the page's charts share, and the training curves. matplotlib is imported only to draw a chart."""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from shoal.report.content import RunResult, kept_epoch, published_epochs

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PALETTE = ("#0f6b78", "#c2571a", "#7a5aa6", "#5b8a2b", "#b8860b", "#b03a6b", "#3c6fc2", "#5d6b70")
GRID_COLOUR = "#e3e6e6"
LABEL_COLOUR = "#5d6b70"

MEASURES = {"loss": "Loss", "evidence": "Evidence, nats a text", "nmi": "NMI"}
LINE_COLOUR, KEPT_EPOCH_COLOUR = PALETTE[:2]


def style_line_chart(axes: "Axes") -> None:
    """Give axes the page's style: a light horizontal grid, small labels and no frame."""
    axes.margins(y=0.08)
    axes.locator_params("y", nbins=5, steps=[1, 2, 5, 10])
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.tick_params(bottom=False, left=False, length=0, labelsize=8.5, labelcolor=LABEL_COLOUR)
    axes.grid(axis="y", color=GRID_COLOUR, linewidth=0.7)
    axes.set_axisbelow(True)
    axes.set_frame_on(False)


def set_epoch_axis(axes: "Axes", last: int) -> None:
    axes.set_xlim(-0.03 * max(last, 1), 1.03 * max(last, 1))
    axes.locator_params("x", nbins=6, integer=True, steps=[1, 2, 5, 10])


def draw(key: str, plot: Callable[..., None], *values: Any) -> str:
    """Render `plot(axes, *values)` as compact, repeatable SVG. `key` keeps its ids apart from other figures'."""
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
    """A row of small figures under one title."""

    title: str
    pictures: Mapping[str, str]  # caption -> SVG, or the data address of a PNG
    remark: str = ""
    legend: Mapping[str, str] = field(default_factory=dict)  # name -> colour
    more: bool = False  # whether rows after this one were left out


def within(rows: Iterable[Panels], budget: int) -> list[Panels]:
    """The first rows, as many as fit in `budget` bytes."""
    kept: list[Panels] = []
    for row in rows:
        budget -= sum(len(picture.encode()) for picture in row.pictures.values())
        if budget < 0:
            return [*kept[:-1], *(replace(last, more=True) for last in kept[-1:])]
        kept.append(row)
    return kept


@dataclass(frozen=True)
class Training:
    """Training curves: one small figure for each thing that a run measured by epoch."""

    run: RunResult
    kept: int | None  # the epoch that training kept
    last: int  # the last epoch
    figures: dict[str, str]  # measure -> SVG


def draw_trainings(runs: Iterable[RunResult], budget: int) -> Iterator[Training]:
    """Draw the training curves of the first runs, as many as fit in `budget` bytes."""
    for run in runs:
        measured = [measure for measure in MEASURES if run.epochs[measure].notna().any()]
        figures = {measure: draw(f"{run.name}/{measure}", _curve, run, measure) for measure in measured}
        budget -= sum(len(svg.encode()) for svg in figures.values())
        if budget < 0:
            return
        kept, last = kept_epoch(run), int(published_epochs(run)["epoch"].max())
        yield Training(run, None if kept is None else int(kept["epoch"]), last, figures)


def _curve(axes: "Axes", run: RunResult, measure: str) -> None:
    """Plot the first seed as a line with a dot at its kept epoch, over a band for the range of all seeds."""
    style_line_chart(axes)
    published = published_epochs(run)
    axes.plot(published["epoch"], published[measure], color=LINE_COLOUR, linewidth=1.5)
    if run.epochs["seed"].nunique() > 1:
        spread = run.epochs.groupby("epoch")[measure].agg(["min", "max"])
        axes.fill_between(spread.index, spread["min"], spread["max"], color=LINE_COLOUR, alpha=0.14, linewidth=0)
    if (kept := kept_epoch(run)) is not None:
        axes.axvline(kept["epoch"], color=KEPT_EPOCH_COLOUR, linewidth=0.8, linestyle=(0, (2, 3)))
        axes.plot(kept["epoch"], kept[measure], "o", color=KEPT_EPOCH_COLOUR, markersize=5)
    set_epoch_axis(axes, int(run.epochs["epoch"].max()))
