"""The map of the texts as a matplotlib figure: a colour for each theme, and clusters' names where there is room."""

import io
import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import hsv_to_rgb, to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from matplotlib.transforms import Bbox
from scipy.spatial import KDTree

from shoal.arrays import Floats
from shoal.report.budget import shorten
from shoal.report.sentences import counted, share

COLOURS = (
    "#1f77b4", "#f28e2b", "#2ca02c", "#d62728", "#9467bd", "#17becf",
    "#e377c2", "#8c564b", "#bcbd22", "#2b3a8f", "#00876c", "#a3195b",
)  # fmt: skip
GREY = "#c5cdcf"  # of a dot in no theme
CAPTION_COLOUR = "#5d6b70"
MAX_THEMES = 16  # in the legend
MAX_NAMES = 45
# The positions to try for a name, in points from its cluster.
NAME_OFFSETS = ((0, 0), (0, 9), (0, -9), (16, 0), (-16, 0), (0, 16), (0, -16), (32, 0), (-32, 0))
# matplotlib's own font has no Chinese, Japanese or Korean.
FALLBACK_FONTS = ("Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic")


class MapFigure(Figure):
    """A figure that shows itself in a notebook without pyplot, which would keep every figure open."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()


def plot_map(points: pd.DataFrame, clusters: pd.DataFrame, themes: pd.DataFrame) -> Figure:
    """Draw the map, with a legend of the themes. `points` has the columns x, y and cluster."""
    clusters, themes = (table.sort_values("size", ascending=False, kind="stable") for table in (clusters, themes))
    colours = {theme: _colour(rank) for rank, theme in enumerate(themes["theme"])}
    clusters = clusters.assign(colour=[colours.get(theme, GREY) for theme in clusters["theme"]])
    figure = MapFigure(figsize=(12, 8), dpi=110, facecolor="white")
    figure.set_layout_engine("none")  # whatever the matplotlibrc says, since the names are placed for this layout
    FigureCanvasAgg(figure)  # to measure the names
    axes = figure.add_axes((0.01, 0.04, 0.74, 0.95))
    axes.set_axis_off()
    axes.margins(0.08, 0.05)
    dots = points["cluster"].map(clusters.set_index("cluster")["colour"]).fillna(GREY).tolist()
    size = np.clip(1000 / np.sqrt(len(points)), 12, 70)
    axes.scatter(points["x"], points["y"], size, dots, alpha=0.6, linewidths=0)
    axes.autoscale_view()
    named = _draw_names(axes, points, clusters[clusters["theme"].notna()])
    _draw_legend(figure, themes, colours)
    unnamed = f" {named} of the {len(clusters):,} clusters are named." if named < len(clusters) else ""
    caption = f"{counted(len(points), 'distinct text')}. Near dots are alike; long distances mean little.{unnamed}"
    figure.text(0.02, 0.015, caption, fontsize=9, color=CAPTION_COLOUR)
    return figure


def _colour(rank: int) -> str:
    return COLOURS[rank] if rank < len(COLOURS) else to_hex(tuple(hsv_to_rgb((rank * 0.382 % 1, 0.55, 0.8))))


def _literal_text_style() -> dict[str, Any]:
    """Text properties under which $ and _ are not markup, with any fallback fonts that are installed."""
    installed = fontManager.get_font_names()
    fonts = [*rcParams["font.family"], *(font for font in FALLBACK_FONTS if font in installed)]
    return {"parse_math": False, "usetex": False, "fontfamily": fonts}


def _wrapped(name: str, width: int) -> str:
    return textwrap.fill(shorten(name, 2 * width), width, max_lines=3, placeholder="…")


def _draw_names(axes: Axes, points: pd.DataFrame, clusters: pd.DataFrame) -> int:
    """Label as many clusters as fit without overlap, and return how many.

    The largest cluster of each theme goes first, then the others by size.
    """
    positions = {cluster: members[["x", "y"]].to_numpy() for cluster, members in points.groupby("cluster")}
    radius = np.ptp(points[["x", "y"]].to_numpy(), axis=0).max() / 25
    clusters = clusters[clusters["cluster"].isin(positions)]
    by_priority = clusters.iloc[np.argsort(clusters["theme"].duplicated().to_numpy(), kind="stable")]
    style = _literal_text_style()
    style |= {"ha": "center", "va": "center", "fontsize": 11 if len(clusters) <= 20 else 8.5}
    style |= {"fontweight": "bold", "path_effects": [withStroke(linewidth=3, foreground="white", alpha=0.85)]}
    taken: list[Bbox] = []
    for cluster in by_priority[: 4 * MAX_NAMES].itertuples():
        ink = to_hex(tuple(0.6 * np.array(to_rgb(cluster.colour))))
        x, y = _densest_spot(positions[cluster.cluster], radius)
        label = axes.annotate(_wrapped(cluster.name, 20), (x, y), (0, 0), textcoords="offset points", c=ink, **style)
        for label.xyann in NAME_OFFSETS:
            box = label.get_window_extent().padded(4)
            if all(axes.bbox.contains(*corner) for corner in box.get_points()) and not box.count_overlaps(taken):
                taken.append(box)
                break
        else:
            label.remove()
        if len(taken) == MAX_NAMES:
            break
    return len(taken)


def _densest_spot(positions: Floats, radius: float) -> Floats:
    """Where a cluster's dots are densest. The mean of a scattered cluster may lie in another cluster."""
    tree = KDTree(positions)
    centre = positions[tree.query_ball_point(positions, radius, return_length=True).argmax()]
    return np.asarray(positions[tree.query_ball_point(centre, 2 * radius)].mean(axis=0))


def _draw_legend(figure: Figure, themes: pd.DataFrame, colours: dict[int, str]) -> None:
    shown, total = themes[:MAX_THEMES], themes["size"].sum()
    legend = figure.legend(
        [Line2D([], [], linestyle="", marker="o", markersize=9, color=colours[theme]) for theme in shown["theme"]],
        [_wrapped(f"{share(theme.size, total)} {theme.name}", 32) for theme in shown.itertuples()],
        title="Themes" if len(shown) == len(themes) else f"The largest {len(shown)} of {len(themes)} themes",
        loc="upper left",
        bbox_to_anchor=(0.75, 0.98),
        alignment="left",
        fontsize=9.5 if len(shown) <= len(COLOURS) else 8,
        labelcolor="black",
        labelspacing=0.8,
        handletextpad=0.3,
        frameon=False,
    )
    legend.get_title().set(color=CAPTION_COLOUR, fontsize=10)
    for text in legend.get_texts():
        text.set(**_literal_text_style())
