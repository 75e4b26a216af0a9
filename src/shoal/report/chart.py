"""The look that the page's line charts share."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

PALETTE = ("#0f6b78", "#c2571a", "#7a5aa6", "#5b8a2b", "#b8860b", "#b03a6b", "#3c6fc2", "#5d6b70")
GRID, LABEL = "#e3e6e6", "#5d6b70"


def new_chart() -> tuple[Figure, Axes]:
    figure = Figure(figsize=(3.3, 1.8))
    axes = figure.add_axes((0.17, 0.14, 0.79, 0.82))
    axes.margins(y=0.08)
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.tick_params(bottom=False, left=False, length=0, labelsize=8.5, labelcolor=LABEL)
    axes.grid(axis="y", color=GRID, linewidth=0.7)
    axes.set_axisbelow(True)
    axes.set_frame_on(False)
    return figure, axes


def by_epoch(axes: Axes, last: int) -> None:
    axes.set_xlim(-0.03 * max(last, 1), 1.03 * max(last, 1))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
