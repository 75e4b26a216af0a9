"""Store a run's clusters, themes and map with a saved model, without quoting any text."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shoal.formats import reading, write_text
from shoal.report.content import MIN_SHOWN_COUNT
from shoal.store.layout import Paths
from shoal.store.schemas import SCHEMAS
from shoal.store.tables import read_table, write_rows
from shoal.store.weights import read_arrays, write_arrays

OVERVIEW = Path("overview")  # in a saved model
CLUSTERS = OVERVIEW / "clusters.parquet"
THEMES = OVERVIEW / "themes.parquet"
MAP = OVERVIEW / "map.safetensors"
PAGE = OVERVIEW / "report.html"
KEPT_COLUMNS = ("cluster", "theme", "name", "size", "keywords", "aside")  # Any other column may quote a text.


@dataclass(frozen=True)
class Overview:
    """A run's tables of clusters and themes, and the points of its map."""

    clusters: pa.Table
    themes: pa.Table
    points: dict[str, NDArray[Any]]  # x, y and cluster, which is -1 for a text that counts in none


def gather_overview(paths: Paths, run: str) -> Overview:
    points = read_table(paths("map", run))
    mapped = read_table(paths("assignments", run), ["cluster", "aside"]).take(points["row"])
    return Overview(
        read_table(paths("clusters", run)),
        read_table(paths("themes", run)),
        {axis: np.asarray(points[axis]) for axis in "xy"}
        | {"cluster": np.where(mapped["aside"].is_null(), mapped["cluster"], -1)},
    )


def write_overview(overview: Overview, page: str, model: Path) -> None:
    """Write an overview and its page into a saved model, blanking the columns that may quote a text.

    The name of a very small cluster may be all that somebody wrote. So it is replaced by "Cluster N", and its theme's
    name is replaced too if that contains it.
    """
    clusters, themes = overview.clusters.to_pylist(), overview.themes.to_pylist()
    rare = [row for row in clusters if 0 < row["size"] < MIN_SHOWN_COUNT]
    for theme in themes:
        if any(row["theme"] == theme["theme"] and row["name"].casefold() in theme["name"].casefold() for row in rare):
            theme["name"] = f"Theme {theme['theme']}"
    for row in rare:
        row["name"] = f"Cluster {row['cluster']}"
    for rows, file in ((clusters, CLUSTERS), (themes, THEMES)):
        blank: dict[str, object] = {
            field.name: [] if pa.types.is_list(field.type) else None for field in SCHEMAS[file.stem]
        }
        write_rows([blank | {key: row[key] for key in KEPT_COLUMNS if key in row} for row in rows], model / file)
    write_arrays(overview.points, model / MAP)
    write_text(page, model / PAGE)


def has_overview(model: Path) -> bool:
    """Whether a saved model has an overview. A model inside a result, or from the first release, has none."""
    return (model / CLUSTERS).is_file()


def read_overview(model: Path) -> tuple[Overview, str]:
    """Read a saved model's overview, and the HTML of its page."""
    overview = Overview(read_table(model / CLUSTERS), read_table(model / THEMES), read_arrays(model / MAP))
    with reading(model / PAGE):
        return overview, (model / PAGE).read_bytes().decode()
