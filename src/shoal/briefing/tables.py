"""Apply the edits to a run, and write the tables that users and the report read."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from shoal.briefing.columns import read_slice
from shoal.briefing.counted import Gathered, count_run, gather_run
from shoal.briefing.descriptions import read_clustered
from shoal.briefing.edited import read_corrections, read_edited
from shoal.briefing.pack import Packer
from shoal.briefing.said import read_mentions_and_points
from shoal.counting.changes import find_changes
from shoal.counting.turnover import find_turnover
from shoal.edits.edited_run import before_and_after, narrowed, totals, unusual_texts
from shoal.settings.models import Settings
from shoal.store.closed import TABLES
from shoal.store.grouping import read_grouping
from shoal.store.layout import Layout
from shoal.store.previous import read_previous
from shoal.store.tables import read_names, write_frame, write_rows, write_table


def read_packer(settings: Settings, paths: Layout, name: str) -> Packer:
    """Read a run, apply the current edits, and gather its facts into a `Packer`."""
    run = settings.runs[name]
    corrections = read_corrections(paths.edits, settings, name, read_grouping(paths("grouping", name)))
    edited = read_edited(settings, paths, name, corrections)
    whole = gather_run(settings, paths, run.corpus, edited, read_mentions_and_points(run, paths, name, edited))
    return Packer(settings, paths, name, whole)


def write_briefing(packer: Packer, where: Sequence[str] = ()) -> dict[str, Any]:
    """Write every table of a run's briefing, and return the totals that are the metadata of `themes`.

    With conditions, every table is of the texts that meet them.
    """
    settings, paths, name, gathered = packer.settings, packer.paths, packer.name, packer.whole
    run = settings.runs[name]
    chosen = np.ones(len(gathered.times), bool)
    edited = gathered.edited
    if where:
        chosen, where = read_slice(settings, paths, run.corpus, where)
        gathered = gathered.among(chosen)
        edited = narrowed(edited, chosen, settings.describe, read_clustered(run, paths, edited.assignments))
    about = totals(edited, gathered.in_base, chosen)
    if where:  # The unapplied edits may quote texts from outside the slice.
        about["unapplied_edits"] = []
    unit = packer.period.unit if run.briefing and packer.period else None
    counted = count_run(settings, paths, run.corpus, gathered, unit)
    about |= counted.base | {"where": [*settings.corpora[run.corpus].source.where, *where]}

    raw = edited.assignments
    texts = {column: raw[column] for column in raw.column_names if column not in ("cleaned", "question")}
    write_table(texts | edited.placed.columns() | counted.columns(), paths("assignments", name))
    write_rows(edited.cluster_rows(), paths("clusters", name), {"edits_mark": edited.corrections.edits.digest})
    write_rows([vars(theme) for theme in edited.themes], paths("themes", name), about)
    write_table(unusual_texts(edited), paths("unusual", name))
    write_frame(gathered.said.mentions, paths("mentions", name))
    write_frame(gathered.said.point_texts, paths("point_texts", name))
    changes, changes_about = ([], {"since": None}) if where else _changes(gathered, paths, name)
    write_rows(changes, paths("changes", name), changes_about)
    for table, (rows, metadata) in counted.tables.items():
        write_frame(rows, paths(table, name), metadata)
    pack = packer.pack(chosen if where else None, where) if run.briefing else None
    for part, table in TABLES.items():
        rows = getattr(pack, part) if pack else pd.DataFrame()
        write_frame(rows, paths(table, name), pack.about if pack and part == "lines" else None)
    return about


def _changes(gathered: Gathered, paths: Layout, name: str) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """What happened to the clusters since the previous result, and the metadata of that table."""
    if not (previous := read_previous(paths.previous(name))):
        return [], {"since": None}
    edited = gathered.edited
    earlier = previous.assignments()
    names = read_names(previous.folder / "clusters.parquet") | {each.cluster: each.name for each in edited.clusters}
    changes = find_changes(*before_and_after(earlier, edited), names, gathered.tabulator.facts.people.texts_each)
    about = {"since": previous.name, "since_date": previous.date, **vars(find_turnover(earlier, edited.assignments))}
    return [vars(change) for change in changes], about
