"""Apply edits.yaml to every run, and write all that users read of them."""

from typing import Any

from shoal.briefing.counted import count_run
from shoal.briefing.edited import read_corrections, read_edited, tell_unapplied
from shoal.briefing.said import read_said
from shoal.corpora.notes import printable
from shoal.counting.changes import find_changes
from shoal.counting.turnover import find_turnover
from shoal.progress import say
from shoal.settings.models import Settings
from shoal.store.grouping import read_grouping
from shoal.store.layout import EDITS, Layout
from shoal.store.previous import read_previous
from shoal.store.tables import read_names, write_frame, write_rows, write_table
from shoal.topics.edited import before_and_after, totals, unusual_texts


def main(settings: Settings, paths: Layout, only: str | None = None) -> None:
    for name in [only] if only else settings.runs:
        _brief(settings, paths, name)


def _brief(settings: Settings, paths: Layout, name: str) -> None:
    corpus = settings.runs[name].corpus
    corrections = read_corrections(paths.edits, settings, name, read_grouping(paths("grouping", name)))
    edited = read_edited(settings, paths, name, corrections)
    raw, placed = edited.assignments, edited.placed
    said = read_said(settings.runs[name], paths, name, edited)
    counted = count_run(settings, paths, corpus, edited, said)
    about: dict[str, Any] = (
        totals(edited, counted.people.of_text >= 0) | counted.base | {"where": settings.corpora[corpus].source.where}
    )

    changes, news = [], dict[str, object](since=None)
    if previous := read_previous(paths.previous(name)):
        names = read_names(previous.folder / "clusters.parquet") | {one.cluster: one.name for one in edited.clusters}
        earlier = previous.assignments()
        changes = find_changes(*before_and_after(earlier, edited), names, counted.people.texts_each)
        news = {"since": previous.name, "since_date": previous.date, **vars(find_turnover(earlier, raw))}

    texts = {column: raw[column] for column in raw.column_names if column not in ("cleaned", "question")}
    write_table(texts | placed.columns() | counted.columns(), paths("assignments", name))
    write_rows(edited.cluster_rows(), paths("clusters", name), {"edits_mark": corrections.edits.mark})
    write_rows([vars(theme) for theme in edited.themes], paths("themes", name), about)
    write_table(unusual_texts(edited), paths("unusual", name))
    write_frame(said.mentions, paths("mentions", name))
    write_frame(said.point_texts, paths("point_texts", name))
    write_rows([vars(change) for change in changes], paths("changes", name), news)
    for table, (rows, metadata) in counted.tables.items():
        write_frame(rows, paths(table, name), metadata)
    for one in about["candidates"]:
        say(f'{one["size"]:,} rows say "{printable(one["text"])[:80]}". If that is no answer, list it in {EDITS}.')
    tell_unapplied(about["unapplied_edits"])
