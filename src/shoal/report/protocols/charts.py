"""The paper's figures 3 to 9: the mean by algorithm, and k-means by training fraction."""

import math
from collections.abc import Iterator, Sequence
from itertools import cycle

import matplotlib.style
import pandas as pd
from matplotlib.figure import Figure

from shoal.report.chart import LABEL, PALETTE, new_chart
from shoal.report.paper.panels import Panels
from shoal.report.protocols.content import ALGORITHMS, CONTROLS, MEASURES, ProtocolResult, titled
from shoal.report.svg import inline_svg

BY_FRACTION = ("homogeneity", "v_measure", "ami")
GREYS = {"kmeans_tfidf": "#22292b", "random": "#9aa5a8"}


def draw_means(splits: Sequence[tuple[ProtocolResult, float]]) -> Iterator[Panels]:
    if not splits:
        return
    means = pd.concat([protocol.at(fraction)["mean"] for protocol, fraction in splits]).fillna(0)
    limits = min(means.min(), 0), 1.25 * max(means.max(), 0.1)
    pictures: dict[str, str] = {}
    with matplotlib.style.context("default"):
        for protocol, fraction in splits:
            key, title = f"{protocol.name}, at {fraction:g}", protocol.title(fraction)
            pictures[key if title in pictures else title] = inline_svg(_bars(protocol.at(fraction), limits), key)
    yield Panels("Mean of the six measures", pictures, "by algorithm; the controls are grey")


def draw_fractions(protocols: Sequence[ProtocolResult]) -> Iterator[Panels]:
    """For protocols of one kind on one corpus, if any has a trend to show."""
    if all(len(protocol.of("kmeans")) < 2 for protocol in protocols):
        return
    lines = {title: protocol.of("kmeans") for title, protocol in titled(protocols).items()}
    colours = dict(zip(lines, cycle(PALETTE[:-1])))
    for control, title in CONTROLS.items():
        lines[title], colours[title] = pd.concat([protocol.of(control) for protocol in protocols]), GREYS[control]
    with matplotlib.style.context("default"):
        pictures = {
            MEASURES[name]: inline_svg(_lines(lines, colours, name), key=f"{protocols[0].name}/{name}")
            for name in BY_FRACTION
        }
    yield Panels("k-means by training fraction", pictures, legend=colours)


def _bars(scores: pd.DataFrame, limits: tuple[float, float]) -> Figure:
    figure = Figure(figsize=(3.3, 1.8))
    axes = figure.add_axes((0.39, 0.01, 0.6, 0.98))
    colours = [GREYS["random"] if name in CONTROLS else PALETTE[0] for name in scores["algorithm"]]
    axes.barh([ALGORITHMS[name] for name in scores["algorithm"]], scores["mean"].fillna(0), 0.7, color=colours)
    for place, mean in enumerate(scores["mean"]):
        text, end = ("undefined", 0) if math.isnan(mean) else (f"{mean:z.3f}", max(mean, 0))
        axes.annotate(text, (end, place), (3, 0), textcoords="offset points", va="center", fontsize=8, color=LABEL)
    axes.set(xlim=limits, xticks=[], frame_on=False)
    axes.invert_yaxis()
    axes.tick_params(length=0, labelsize=8, labelcolor=LABEL)
    return figure


def _lines(lines: dict[str, pd.DataFrame], colours: dict[str, str], measure: str) -> Figure:
    figure, axes = new_chart()
    for title, scores in lines.items():
        means, style = scores.groupby("fraction")[measure].mean(), "--" if title in CONTROLS.values() else "-"
        axes.plot(means.index, means, style, color=colours[title], linewidth=1.5, marker="o", markersize=3)
    fractions = sorted({fraction for scores in lines.values() for fraction in scores["fraction"]})
    axes.set_xticks(fractions, [f"{fraction:g}" for fraction in fractions])
    return figure
