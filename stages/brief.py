"""Apply edits.yaml to every run, and write all that users read of them."""

from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from shoal.artefacts.files import read_json
from shoal.artefacts.grouping import read_grouping
from shoal.artefacts.layout import Layout
from shoal.artefacts.previous import read_previous
from shoal.artefacts.tables import ROW_GROUP, open_table, read_names, read_table, write_rows, write_table
from shoal.corpora.files.columns import find_slicing_columns
from shoal.results.edits import read_corrections, read_edited, tell_unapplied
from shoal.settings.models import Settings
from shoal.topics.corrections import changes_since, totals, unusual_texts
from shoal.topics.distinct import first_of_each
from shoal.topics.slices import slice_by
from shoal.topics.timeline import count_by_period, find_shifts
from shoal.topics.turnover import find_turnover


def main(settings: Settings, paths: Layout, only: str | None = None) -> None:
    for name in [only] if only else settings.runs:
        _brief(settings, paths, name)


def _brief(settings: Settings, paths: Layout, name: str) -> None:
    corpus = settings.runs[name].corpus
    columns, notes = paths("columns", corpus), read_json(paths("notes", corpus))
    by = {column: _cells(columns, column) for column in find_slicing_columns(settings.describe.by, notes)}
    corrections = read_corrections(paths.edits, settings, name, read_grouping(paths("grouping", name)))

    edited = read_edited(settings, paths, name, corrections)
    raw, placed, theme_of = edited.assignments, edited.placed, edited.theme_of
    groups = {"theme": placed.themes, "cluster": placed.counted}
    times = read_table(columns, ["time"])["time"].to_numpy()
    places = first_of_each(edited.described.traits.copy, placed.counted)[2]
    shifts = find_shifts(times, groups, places, settings.describe.period, settings.describe.baseline)
    timeline = count_by_period(times, placed.counted)
    clusters = [
        vars(one) | {"theme": theme_of.get(one.cluster), "aside": one.cluster not in theme_of}
        for one in edited.clusters
    ]
    about, changes, news = totals(edited), [], dict[str, object](since=None)
    if previous := read_previous(paths.previous(name)):
        names = read_names(previous.folder / "clusters.parquet")
        changes = changes_since(earlier := previous.table("raw_assignments"), names, edited)
        news = {"since": previous.name, **vars(find_turnover(earlier, raw))}

    def write(table: str, rows: Iterable[object], about: object = None) -> None:
        write_rows([vars(row) for row in rows], paths(table, name), about)

    write_table(
        {column: raw[column] for column in raw.column_names if column != "cleaned"} | placed.columns(),
        paths("assignments", name),
    )
    write_rows(clusters, paths("clusters", name), {"edits_mark": corrections.edits.mark})
    write("themes", edited.themes, about | {"where": settings.corpora[corpus].source.where})
    write_table(unusual_texts(edited), paths("unusual", name))
    write("slices", (one for column, cells in by.items() for one in slice_by(column, cells, groups)))
    write("shifts", shifts.rows, shifts.about)
    write("changes", changes, news)
    sizes = {"period": timeline.period, "cluster": timeline.cluster, "size": timeline.size}
    write_table(sizes, paths("timeline", name), {"unit": timeline.unit, "axis": timeline.axis})
    tell_unapplied(about["unapplied_edits"])


def _cells(columns: Path, name: str) -> pa.ChunkedArray:
    with open_table(columns) as file:
        batches = file.iter_batches(ROW_GROUP, columns=["extra"])
        return pa.chunked_array([pc.map_lookup(batch["extra"], name, "first") for batch in batches], pa.string())
