"""The paper's figure 2: each method's t-SNE of the same texts, coloured by label."""

import base64
import io
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from shoal.arrays import Floats, Ints
from shoal.report.content import CorpusSummary, RunResult
from shoal.report.figures import Panels
from shoal.report.paper.names import principal_runs
from shoal.report.sentences import counted

CAPTIONS = {"kmeans_tfidf": "TF-IDF", "vade": "VaDE", "dec": "DEC", "arl": "ARL", "arl_adv": "ARL-Adv"}
SIDE, MARGIN = 480, 14  # pixels, twice as many as are shown
DOT = np.argwhere(np.hypot(*np.ogrid[-2:3, -2:3]) < 2.5) - 2  # (pixels, 2)
GOLDEN = 0.618034


def draw_embeddings(corpora: Sequence[CorpusSummary], runs: Sequence[RunResult]) -> Iterator[Panels]:
    """For each labelled corpus that has two or more of the maps to compare."""
    for corpus in corpora:
        principal = principal_runs(corpus, runs)
        maps = {caption: principal[method].points for method, caption in CAPTIONS.items() if method in principal}
        maps = {caption: points for caption, points in maps.items() if not points.empty}
        if len(maps) > 1 and not corpus.label_of.empty:
            codes = corpus.label_of.cat.codes.to_numpy()
            pictures = {caption: _scatter(points, codes[points["row"]]) for caption, points in maps.items()}
            yield Panels(corpus.name, pictures, counted(max(map(len, maps.values())), "text"))


def _scatter(points: pd.DataFrame, labels: Ints) -> str:
    from matplotlib.image import imsave

    positions = points[["x", "y"]].to_numpy(np.float64)
    positions = positions - (positions.min(axis=0) + positions.max(axis=0)) / 2
    centres = np.rint(SIDE / 2 + positions * (SIDE - 2 * MARGIN) / np.maximum(np.ptp(positions, axis=0), 1e-12))
    pixels = centres.astype(int)[:, None] + DOT  # (texts, pixels, 2)
    image = np.full((SIDE, SIDE, 3), 255, np.uint8)
    image[pixels[..., 1], pixels[..., 0]] = np.rint(255 * _colours(labels))[:, None]
    png = io.BytesIO()
    imsave(png, image, format="png", origin="upper", dpi=96, metadata={"Software": "Shoal"})
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"


def _colours(labels: Ints) -> Floats:
    """Hues a golden angle apart, in three shades. A text without a label is grey."""
    from matplotlib.colors import hsv_to_rgb

    shades = np.array([(0.85, 0.85), (0.55, 0.95), (0.9, 0.55)])[labels % 3]
    colours = hsv_to_rgb(np.column_stack([labels * GOLDEN % 1, shades]))
    return np.where(labels[:, None] < 0, 0.8, colours)
