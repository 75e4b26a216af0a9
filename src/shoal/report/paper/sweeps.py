"""The paper's figures 3 to 5: scores as one numeric setting varies."""

from collections.abc import Iterator, Sequence
from itertools import cycle

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from shoal.report.chart import PALETTE, new_chart
from shoal.report.content import StudyResult
from shoal.report.paper.names import method_title
from shoal.report.paper.panels import Panels
from shoal.report.paper.statistics import COLUMNS, Entry, scored_rows
from shoal.report.paper.table import Row, Table
from shoal.report.summaries import SCORES, mean_scores, variants
from shoal.report.svg import inline_svg

LOG_RANGE = 30  # largest value over smallest, from which the axis is logarithmic
MOST_TICKS = 8


def swept_key(study: StudyResult) -> str | None:
    """The one setting that all of several variants give a number, if that is all they do."""
    changes = [variant.changes for variant in variants(study)]
    keys = {key for change in changes for key in change}
    numeric = all(type(change.get(key)) in (int, float) for change in changes for key in keys)
    return keys.pop() if len(changes) > 1 and len(keys) == 1 and numeric else None


def sweeps_table(studies: Sequence[StudyResult]) -> Table:
    """The numbers behind the plots."""
    entries = []
    for study in filter(swept_key, studies):
        for variant in variants(study):
            name = f"{study.name}, {variant.name}"
            entries.append(Entry(Row(study.corpus, name, name, {}), variant))
    return Table("Sweeps: mean ± standard deviation over seeds", "Variant", COLUMNS, scored_rows(entries))


def draw_sweeps(studies: Sequence[StudyResult]) -> Iterator[Panels]:
    plots: dict[tuple[str, str, str], list[StudyResult]] = {}
    for study in studies:
        if key := swept_key(study):
            # Any other setting means something else to each method.
            plots.setdefault((study.corpus, key, "" if key == "k_ratio" else study.method), []).append(study)
    for (corpus, key, _), lines in plots.items():
        names = [method_title(study.method) for study in lines]
        names = names if len(set(names)) == len(names) else [study.name for study in lines]
        with matplotlib.style.context("default"):
            pictures = {
                score.upper(): inline_svg(_plot(lines, key, score), key=f"{lines[0].name}/{score}") for score in SCORES
            }
        remark = f"as a multiple of k, on {corpus}" if key == "k_ratio" else f"on {corpus}"
        title = "Number of clusters" if key == "k_ratio" else key
        yield Panels(title, pictures, remark, dict(zip(names, cycle(PALETTE))))


def _plot(studies: Sequence[StudyResult], key: str, score: str) -> Figure:
    figure, axes = new_chart()
    values: set[float] = set()
    for study, colour in zip(studies, cycle(PALETTE)):
        points = {variant.changes[key]: mean_scores(variant)[score] for variant in variants(study)}
        x = sorted(points)
        means, spreads = [points[value].mean for value in x], [points[value].sd or 0 for value in x]
        axes.errorbar(x, means, spreads, color=colour, linewidth=1.5, elinewidth=0.8, marker="o", markersize=3)
        values.update(x)
    _scale(axes, sorted(values))
    return figure


def _scale(axes: Axes, values: Sequence[float]) -> None:
    smallest = min((value for value in values if value > 0), default=0)
    if smallest and values[-1] >= LOG_RANGE * smallest:
        if values[0] > 0:
            axes.set_xscale("log")
        else:
            axes.set_xscale("symlog", linthresh=smallest, linscale=0.4)
    ticks = values[:: -(-len(values) // MOST_TICKS)]
    axes.set_xticks(ticks, [f"{value:g}" for value in ticks])
    axes.minorticks_off()
