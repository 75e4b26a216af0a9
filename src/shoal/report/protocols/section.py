"""What the page shows of the protocols, with the paper's figures 3 to 9."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import TYPE_CHECKING

import pandas as pd

from shoal.report.figures import LABEL, PALETTE, Panels, draw, frame
from shoal.report.protocols.content import ALGORITHMS, CONTROLS, KINDS, MEASURES, ProtocolResult, grouped, titled
from shoal.report.protocols.tables import kmeans_table, split_table
from shoal.report.tables.table import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_PROTOCOLS = 24  # which come to under 2 MB

BY_FRACTION = ("homogeneity", "v_measure", "ami")
GREYS = {"kmeans_tfidf": "#22292b", "random": "#9aa5a8"}


@dataclass(frozen=True)
class Part:
    """The protocols of one kind on one corpus."""

    title: str
    corpus: str
    kind: str
    figures: Sequence[Panels]
    kmeans: Table
    splits: Sequence[Table]


def protocol_parts(protocols: Sequence[ProtocolResult]) -> list[Part]:
    """Like the paper, it compares the algorithms only at the smallest and the largest fraction."""
    parts = []
    for (corpus, kind), group in grouped(protocols[:MOST_PROTOCOLS]).items():
        ends = [
            (protocol, fraction)
            for protocol in group
            if set(protocol.scores["algorithm"]) - {"kmeans", "kmeans_tfidf", "random"}
            for fraction in sorted({protocol.fractions[0], protocol.fractions[-1]})
        ]
        figures = [*draw_fractions(group), *draw_means(ends)]
        parts.append(Part(KINDS[kind], corpus, kind, figures, kmeans_table(group), [split_table(*end) for end in ends]))
    return parts


def draw_means(splits: Sequence[tuple[ProtocolResult, float]]) -> Iterator[Panels]:
    if not splits:
        return
    means = pd.concat([protocol.at(fraction)["mean"] for protocol, fraction in splits]).fillna(0)
    limits = min(means.min(), 0), 1.25 * max(means.max(), 0.1)
    pictures: dict[str, str] = {}
    for protocol, fraction in splits:
        key, title = f"{protocol.name}, at {fraction:g}", protocol.title(fraction)
        pictures[key if title in pictures else title] = draw(key, _bars, protocol.at(fraction), limits)
    yield Panels("Mean of the six measures", pictures, "by algorithm; the controls are grey")


def draw_fractions(protocols: Sequence[ProtocolResult]) -> Iterator[Panels]:
    """For protocols of one kind on one corpus, if any has a trend to show."""
    if all(len(protocol.of("kmeans")) < 2 for protocol in protocols):
        return
    lines = {title: protocol.of("kmeans") for title, protocol in titled(protocols).items()}
    colours = dict(zip(lines, cycle(PALETTE[:-1])))
    for control, title in CONTROLS.items():
        lines[title], colours[title] = pd.concat([protocol.of(control) for protocol in protocols]), GREYS[control]
    pictures = {
        MEASURES[name]: draw(f"{protocols[0].name}/{name}", _lines, lines, colours, name) for name in BY_FRACTION
    }
    yield Panels("k-means by training fraction", pictures, legend=colours)


def _bars(axes: "Axes", scores: pd.DataFrame, limits: tuple[float, float]) -> None:
    axes.set_position((0.39, 0.01, 0.6, 0.98))
    colours = [GREYS["random"] if name in CONTROLS else PALETTE[0] for name in scores["algorithm"]]
    axes.barh([ALGORITHMS[name] for name in scores["algorithm"]], scores["mean"].fillna(0), 0.7, color=colours)
    for place, mean in enumerate(scores["mean"]):
        text, end = ("undefined", 0) if math.isnan(mean) else (f"{mean:z.3f}", max(mean, 0))
        axes.annotate(text, (end, place), (3, 0), textcoords="offset points", va="center", fontsize=8, color=LABEL)
    axes.set(xlim=limits, xticks=[], frame_on=False)
    axes.invert_yaxis()
    axes.tick_params(length=0, labelsize=8, labelcolor=LABEL)


def _lines(axes: "Axes", lines: dict[str, pd.DataFrame], colours: dict[str, str], measure: str) -> None:
    frame(axes)
    for title, scores in lines.items():
        means, style = scores.groupby("fraction")[measure].mean(), "--" if title in CONTROLS.values() else "-"
        axes.plot(means.index, means, style, color=colours[title], linewidth=1.5, marker="o", markersize=3)
    fractions = sorted({fraction for scores in lines.values() for fraction in scores["fraction"]})
    axes.set_xticks(fractions, [f"{fraction:g}" for fraction in fractions])
