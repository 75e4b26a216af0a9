"""A run's clusters, themes and map, and the copy of them that a saved model keeps, which quotes nobody."""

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
CLUSTERS, THEMES = OVERVIEW / "clusters.parquet", OVERVIEW / "themes.parquet"
POINTS, PAGE = OVERVIEW / "map.safetensors", OVERVIEW / "report.html"
KEPT = ("cluster", "theme", "name", "size", "keywords", "aside")  # Any other column may quote a text.


@dataclass(frozen=True)
class Overview:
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
    """The name of a very small cluster may be all that somebody wrote, so it goes, from its theme's name too."""
    clusters, themes = overview.clusters.to_pylist(), overview.themes.to_pylist()
    rare = [row for row in clusters if 0 < row["size"] < MIN_SHOWN_COUNT]
    for theme in themes:
        if any(row["theme"] == theme["theme"] and row["name"].casefold() in theme["name"].casefold() for row in rare):
            theme["name"] = f"Theme {theme['theme']}"
    for row in rare:
        row["name"] = f"Cluster {row['cluster']}"
    for rows, file in ((clusters, CLUSTERS), (themes, THEMES)):
        blank: dict[str, object] = {one.name: [] if pa.types.is_list(one.type) else None for one in SCHEMAS[file.stem]}
        write_rows([blank | {key: row[key] for key in KEPT if key in row} for row in rows], model / file)
    write_arrays(overview.points, model / POINTS)
    write_text(page, model / PAGE)


def has_overview(model: Path) -> bool:
    """The first release saved none, and the model of a result has none of its own."""
    return (model / CLUSTERS).is_file()


def read_overview(model: Path) -> tuple[Overview, str]:
    """With its page."""
    overview = Overview(read_table(model / CLUSTERS), read_table(model / THEMES), read_arrays(model / POINTS))
    with reading(model / PAGE):
        return overview, (model / PAGE).read_bytes().decode()
