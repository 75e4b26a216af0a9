"""Apply edits.yaml to one run, and write all that users read of it."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from shoal.artefacts.briefing import write_briefing
from shoal.artefacts.files import read_json
from shoal.artefacts.grouping import read_grouping
from shoal.artefacts.layout import Layout
from shoal.artefacts.model import read_model
from shoal.artefacts.previous import read_previous
from shoal.artefacts.tables import ROW_GROUP, open_table, read_table
from shoal.corpora.files.columns import find_slicing_columns
from shoal.methods.registry import get_method
from shoal.results.edits import read_clustered, read_corrections, tell_unapplied
from shoal.settings.models import Settings
from shoal.topics.briefing import Background, Earlier, brief
from shoal.topics.edited import apply_edits
from shoal.topics.shading import Attention


def main(settings: Settings, paths: Layout, only: str | None = None) -> None:
    for name in [only] if only else settings.runs:
        _brief(settings, paths, name)


def _brief(settings: Settings, paths: Layout, name: str) -> None:
    background = read_background(settings, paths, name)
    corrections = read_corrections(paths.edits, settings, name, read_grouping(paths("grouping", name)))
    edited = apply_edits(read_clustered(settings.runs[name], paths, name), corrections, settings.describe)
    briefing = brief(edited, background, settings.describe)
    write_briefing(briefing, paths, name)
    tell_unapplied(briefing.account.unapplied_edits)


def read_background(settings: Settings, paths: Layout, name: str) -> Background:
    run = settings.runs[name]
    columns, notes = paths("columns", run.corpus), read_json(paths("notes", run.corpus))
    return Background(
        where=settings.corpora[run.corpus].source.where,
        times=read_table(columns, ["time"])["time"].to_numpy(),
        by={column: _cells(columns, column) for column in find_slicing_columns(settings.describe.by, notes)},
        attention=_attention(paths("model", name)) if get_method(run.method).needs_sentences else None,
        earlier=_earlier(paths.previous(name)),
    )


def _cells(columns: Path, name: str) -> pa.ChunkedArray:
    with open_table(columns) as file:
        batches = file.iter_batches(ROW_GROUP, columns=["extra"])
        return pa.chunked_array([pc.map_lookup(batch["extra"], name, "first") for batch in batches], pa.string())


def _attention(folder: Path) -> Attention:
    model = read_model(folder)
    return lambda text: model.clustering.model.attention(model.features([text]))


def _earlier(folder: Path) -> Earlier | None:
    if not (previous := read_previous(folder)):
        return None
    names = {one["cluster"]: one["name"] for one in previous.table("clusters").to_pylist()}
    return Earlier(previous.name, previous.table("raw_assignments"), names)
