"""Score one run against its corpus's labels, for each seed and each epoch."""

from pathlib import Path
from typing import Any

import numpy as np

from shoal.arrays import Ints
from shoal.evaluation.scores import score
from shoal.settings.models import Settings
from shoal.store.layout import Layout
from shoal.store.tables import read_label_codes, read_table, write_rows


def main(settings: Settings, paths: Layout, name: str) -> None:
    labels = read_label_codes(paths("labels", settings.runs[name].corpus))
    write_rows(scored(paths("seeds", name), labels) if labels.max() >= 0 else [], paths("scores", name))
    write_rows(scored(paths("epochs", name), labels), paths("curves", name))


def scored(path: Path, labels: Ints) -> list[dict[str, Any]]:
    """A table's rows, each with its clusters replaced by their scores. The scores are None if there are no labels."""
    table = read_table(path)
    rows: list[dict[str, Any]] = table.drop_columns("clusters").to_pylist()
    for row, clusters in zip(rows, table["clusters"], strict=True):
        unscored = dict.fromkeys(["nmi", "ari", "acc"])
        row.update(score(labels, np.asarray(clusters.values)) if labels.max() >= 0 else unscored)
    return rows
