"""Store a run's briefing."""

from collections.abc import Iterable

from shoal.artefacts.layout import Layout
from shoal.artefacts.tables import write_rows, write_table
from shoal.topics.briefing import Briefing


def write_briefing(briefing: Briefing, paths: Layout, run: str) -> None:
    def write(table: str, rows: Iterable[object], about: object = None) -> None:
        write_rows([vars(row) for row in rows], paths(table, run), about)

    write_table(briefing.assignments, paths("assignments", run))
    write_rows(briefing.clusters, paths("clusters", run), {"edits_mark": briefing.edits_mark})
    write("themes", briefing.themes, vars(briefing.account) | {"where": briefing.where})
    write_table(briefing.unusual, paths("unusual", run))
    write("slices", briefing.slices)
    write("shifts", briefing.shifts.rows, briefing.shifts.about)
    write("changes", briefing.changes, {"since": briefing.since})
    timeline = briefing.timeline
    sizes = {"period": timeline.period, "cluster": timeline.cluster, "size": timeline.size}
    write_table(sizes, paths("timeline", run), {"unit": timeline.unit, "axis": timeline.axis})
