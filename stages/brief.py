"""Apply edits.yaml to every run, and write all that users read of them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from shoal.briefing.edited import read_corrections, read_edited, read_mentions, tell_unapplied
from shoal.corpora.files.columns import find_slicing_columns
from shoal.corpora.notes import printable
from shoal.formats import read_json
from shoal.progress import say
from shoal.settings.models import Settings
from shoal.store.grouping import read_grouping
from shoal.store.layout import EDITS, Layout, if_stored
from shoal.store.previous import read_previous
from shoal.store.schemas import SCHEMAS
from shoal.store.tables import read_about, read_cells, read_names, read_table, write_rows, write_table
from shoal.topics.bursts import find_bursts
from shoal.topics.codes import Codes, edit_codes
from shoal.topics.corrections import Placed
from shoal.topics.distinct import first_of_each
from shoal.topics.edited import Edited, changes_since, totals, unusual_texts
from shoal.topics.slices import slice_by
from shoal.topics.tallies import edit_mentions, tally
from shoal.topics.timeline import count_by_period, count_codes_by_period, find_shifts
from shoal.topics.turnover import find_turnover


def main(settings: Settings, paths: Layout, only: str | None = None) -> None:
    for name in [only] if only else settings.runs:
        _brief(settings, paths, name)


def _brief(settings: Settings, paths: Layout, name: str) -> None:
    corpus = settings.runs[name].corpus
    columns, notes = paths("columns", corpus), read_json(paths("notes", corpus))
    by = {column: read_cells(columns, column) for column in find_slicing_columns(settings.describe.by, notes)}
    corrections = read_corrections(paths.edits, settings, name, read_grouping(paths("grouping", name)))

    edited = read_edited(settings, paths, name, corrections)
    raw, placed, theme_of = edited.assignments, edited.placed, edited.theme_of
    raw_mentions, has_tone = read_mentions(paths, name, raw)
    mentions = edit_mentions(raw_mentions, raw, corrections, placed, theme_of)
    codes = _read_codes(paths, corpus, placed, mentions)
    groups, counted = {"theme": placed.themes, "cluster": placed.counted}, placed.counted >= 0
    members = {kind: (np.flatnonzero(counted), ids[counted]) for kind, ids in groups.items()}
    if codes:
        given = codes.given[counted[codes.given["row"]]]
        members["code"] = given["row"].to_numpy(), given["id"].to_numpy()
    times = read_table(columns, ["time"])["time"].to_numpy()
    places = first_of_each(edited.described.traits.copy, placed.counted)[2]
    shifts = find_shifts(times, groups, places, settings.describe.period, settings.describe.baseline)
    bursts, burst_unit = find_bursts(times, members, places)
    timeline = count_by_period(times, placed.counted)
    about, changes, news = totals(edited), [], dict[str, object](since=None)
    if previous := read_previous(paths.previous(name)):
        names = read_names(previous.folder / "clusters.parquet")
        changes = changes_since(earlier := previous.assignments(), names, edited)
        news = {"since": previous.name, "since_date": previous.date, **vars(find_turnover(earlier, raw))}

    def write(table: str, rows: Iterable[object], about: object = None) -> None:
        write_rows([vars(row) for row in rows], paths(table, name), about)

    write_table(
        {column: raw[column] for column in raw.column_names if column not in ("cleaned", "question")}
        | placed.columns(),
        paths("assignments", name),
    )
    write_rows(edited.cluster_rows(), paths("clusters", name), {"edits_mark": corrections.edits.mark})
    write("themes", edited.themes, about | {"where": settings.corpora[corpus].source.where})
    write_table(unusual_texts(edited), paths("unusual", name))
    write("slices", (one for column, cells in by.items() for one in slice_by(column, cells, counted, members)))
    write("shifts", shifts.rows, shifts.about)
    write("bursts", bursts, {"unit": burst_unit})
    write_table({column: mentions[column] for column in SCHEMAS["mentions"].names}, paths("mentions", name))
    write_rows(
        list(tally(mentions, codes.given if codes else None, edited)), paths("tallies", name), {"tone": has_tone}
    )
    _write_codes(
        codes, paths, name, edited, count_codes_by_period(times, *members["code"], timeline.unit) if codes else None
    )
    write("changes", changes, news)
    sizes = {"period": timeline.period, "cluster": timeline.cluster, "size": timeline.size}
    write_table(sizes, paths("timeline", name), {"unit": timeline.unit, "axis": timeline.axis})
    for one in about["candidates"]:
        say(f'{one["size"]:,} rows say "{printable(one["text"])[:80]}". If that is no answer, list it in {EDITS}.')
    tell_unapplied(about["unapplied_edits"])


def _read_codes(paths: Layout, corpus: str, placed: Placed, mentions: pd.DataFrame) -> Codes | None:
    if not (path := if_stored(paths, "raw_codes", corpus)):
        return None
    raw, fits = (read_table(table).to_pandas() for table in (path, paths("code_fits", corpus)))
    return edit_codes(raw, fits, read_about(path), placed, mentions)


def _write_codes(codes: Codes | None, paths: Layout, name: str, edited: Edited, sizes: pd.DataFrame | None) -> None:
    """Without a codebook, the tables are empty."""
    tables = dict.fromkeys(["codes", "code_counts", "code_timeline", "proposed_codes"], pd.DataFrame())
    if codes and sizes is not None:
        proposed = codes.proposed.assign(
            name=codes.proposed["cluster"].map({one.cluster: one.name for one in edited.clusters})
        )
        tables = dict(zip(tables, (codes.given, codes.counts, sizes, proposed), strict=True))
    for table, rows in tables.items():
        columns: dict[str, object] = {column: rows[column] if len(rows) else [] for column in SCHEMAS[table].names}
        write_table(columns, paths(table, name), codes.about if codes and table == "code_counts" else None)
