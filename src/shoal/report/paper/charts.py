"""The paper's figures: each method's t-SNE, coloured by label; scores by a setting's value; and ARL-Adv's by epoch."""

import base64
import io
from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from shoal.arrays import Floats, Ints
from shoal.report.content import SCORES, CorpusSummary, RunResult, StudyResult, mean_scores, swept_key, variants
from shoal.report.figures import PALETTE, Panels, draw, set_epoch_axis, style_line_chart
from shoal.report.paper.published import method_title, principal_runs
from shoal.report.sentences import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MIN_RATIO_FOR_LOG_AXIS = 30  # the largest value over the smallest
MAX_TICKS = 8
COLOURS = dict(zip(SCORES, PALETTE, strict=False))
MAX_CORPORA = 12

CAPTIONS = {"kmeans_tfidf": "TF-IDF", "vade": "VaDE", "dec": "DEC", "arl": "ARL", "arl_adv": "ARL-Adv"}
IMAGE_SIDE = 480  # pixels, twice as many as are shown
MARGIN = 14  # pixels
DOT_OFFSETS = np.argwhere(np.hypot(*np.ogrid[-2:3, -2:3]) < 2.5) - 2  # (pixels, 2)
GOLDEN_HUE_STEP = 0.618034


def draw_embeddings(corpora: Sequence[CorpusSummary], runs: Sequence[RunResult]) -> Iterator[Panels]:
    """Draw the methods' maps side by side (figure 2), for each labelled corpus that has two or more."""
    for corpus in corpora:
        principal = principal_runs(corpus, runs)
        maps = {caption: principal[method].points for method, caption in CAPTIONS.items() if method in principal}
        maps = {caption: points for caption, points in maps.items() if not points.empty}
        if len(maps) > 1 and not corpus.label_of.empty:
            codes = corpus.label_of.cat.codes.to_numpy()
            pictures = {caption: _scatter(points, codes[points["row"]]) for caption, points in maps.items()}
            yield Panels(corpus.name, pictures, counted(max(map(len, maps.values())), "text"))


def _scatter(points: pd.DataFrame, labels: Ints) -> str:
    """A map coloured by label, as the data URL of a PNG."""
    from matplotlib.image import imsave

    positions = points[["x", "y"]].to_numpy(np.float64)
    positions = positions - (positions.min(axis=0) + positions.max(axis=0)) / 2
    centres = np.rint(
        IMAGE_SIDE / 2 + positions * (IMAGE_SIDE - 2 * MARGIN) / np.maximum(np.ptp(positions, axis=0), 1e-12)
    )
    pixels = centres.astype(int)[:, None] + DOT_OFFSETS  # (texts, pixels, 2)
    image = np.full((IMAGE_SIDE, IMAGE_SIDE, 3), 255, np.uint8)
    image[pixels[..., 1], pixels[..., 0]] = np.rint(255 * _colours(labels))[:, None]
    png = io.BytesIO()
    imsave(png, image, format="png", origin="upper", dpi=96, metadata={"Software": "Shoal"})
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"


def _colours(labels: Ints) -> Floats:
    """An RGB colour for each label: hues a golden angle apart, in three shades. A text without a label is grey."""
    from matplotlib.colors import hsv_to_rgb

    shades = np.array([(0.85, 0.85), (0.55, 0.95), (0.9, 0.55)])[labels % 3]
    colours = hsv_to_rgb(np.column_stack([labels * GOLDEN_HUE_STEP % 1, shades]))
    return np.where(labels[:, None] < 0, 0.8, colours)


def draw_sweeps(studies: Sequence[StudyResult]) -> Iterator[Panels]:
    """Plot the scores as one numeric setting varies (figures 3 to 5)."""
    plots: dict[tuple[str, str, str], list[StudyResult]] = {}
    for study in studies:
        if key := swept_key(study):
            # Methods share a plot only for k_ratio. Any other setting means something different to each.
            plots.setdefault((study.corpus, key, "" if key == "k_ratio" else study.method), []).append(study)
    for (corpus, key, _), lines in plots.items():
        names = [method_title(study.method) for study in lines]
        names = names if len(set(names)) == len(names) else [study.name for study in lines]
        pictures = {score.upper(): draw(f"{lines[0].name}/{score}", _sweep, lines, key, score) for score in SCORES}
        remark = f"as a multiple of k, on {corpus}" if key == "k_ratio" else f"on {corpus}"
        title = "Number of clusters" if key == "k_ratio" else key
        yield Panels(title, pictures, remark, dict(zip(names, cycle(PALETTE))))


def _sweep(axes: "Axes", studies: Sequence[StudyResult], key: str, score: str) -> None:
    style_line_chart(axes)
    values: set[float] = set()
    for study, colour in zip(studies, cycle(PALETTE)):
        points = {variant.changes[key]: mean_scores(variant)[score] for variant in variants(study)}
        x = sorted(points)
        means, spreads = [points[value].mean for value in x], [points[value].sd or 0 for value in x]
        axes.errorbar(x, means, spreads, color=colour, linewidth=1.5, elinewidth=0.8, marker="o", markersize=3)
        values.update(x)
    _scale(axes, sorted(values))


def _scale(axes: "Axes", values: Sequence[float]) -> None:
    """Set the x axis for the swept values, logarithmic if they span a wide range."""
    smallest = min((value for value in values if value > 0), default=0)
    if smallest and values[-1] >= MIN_RATIO_FOR_LOG_AXIS * smallest:
        if values[0] > 0:
            axes.set_xscale("log")
        else:
            axes.set_xscale("symlog", linthresh=smallest, linscale=0.4)
    ticks = values[:: -(-len(values) // MAX_TICKS)]
    axes.set_xticks(ticks, [f"{value:g}" for value in ticks])
    axes.minorticks_off()


def draw_scores_by_epoch(corpora: Sequence[CorpusSummary], runs: Sequence[RunResult]) -> Panels | None:
    """Plot ARL-Adv's scores by epoch on each corpus (figure 6)."""
    chosen = (principal_runs(corpus, runs).get("arl_adv") for corpus in corpora)
    scored = [run for run in chosen if run and not run.epochs.empty and run.epochs["nmi"].notna().any()]
    pictures = {run.corpus: draw(f"{run.name}/scores", _epochs, run) for run in scored[:MAX_CORPORA]}
    legend = {score.upper(): colour for score, colour in COLOURS.items()}
    return Panels("ARL-Adv", pictures, legend=legend, more=len(scored) > MAX_CORPORA) if pictures else None


def _epochs(axes: "Axes", run: RunResult) -> None:
    """Plot the mean scores by epoch: solid while every seed is still training, and dotted after that."""
    style_line_chart(axes)
    epochs = run.epochs.groupby("epoch")
    means = epochs[list(SCORES)].mean()
    complete = means[epochs.size() == run.epochs["seed"].nunique()]
    for score, colour in COLOURS.items():
        axes.plot(means[score], color=colour, linewidth=1.2, linestyle=":")
        axes.plot(complete[score], color=colour, linewidth=1.5, marker="o" if len(complete) == 1 else "")
    set_epoch_axis(axes, int(means.index.max()))
