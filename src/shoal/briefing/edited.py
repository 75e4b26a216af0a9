"""Decide which of a folder's edits apply to a run, and read the run with them applied."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from shoal.briefing.columns import read_respondents
from shoal.briefing.descriptions import read_assignments, read_clustered, read_description, with_questions
from shoal.briefing.written_names import read_written
from shoal.edits.apply import Corrections
from shoal.edits.edited_run import Edited, apply_edits
from shoal.edits.file import check_edits
from shoal.progress import say
from shoal.settings.models import Settings
from shoal.store.layout import EDITS, Paths
from shoal.topics.theme_ids import Grouping


def read_corrections(path: Path, settings: Settings, run: str, grouping: Grouping) -> Corrections:
    """Read the edits that apply to a run. Those that use ids apply only to the run that the file names, if any."""
    edits = check_edits(path, settings.runs)
    if edits.run not in ("", run):
        corrections = Corrections(edits.without_ids(), grouping)
        if edits.uses_ids and edits.run not in settings.runs:
            corrections.unapplied.append(f'No edit of a cluster or theme is made: there is no run "{edits.run}".')
        return corrections
    if edits.uses_ids and not edits.ids:
        say(f'{path.name} does not say which fit its ids belong to. If it is this one, write "ids: {grouping.ids}".')
    return Corrections(edits, grouping)


def read_edited(settings: Settings, paths: Paths, name: str, corrections: Corrections) -> Edited:
    """Read a run's assignments and description, and apply a language model's names and then the user's edits."""
    run = settings.runs[name]
    assignments = with_questions(read_assignments(run, paths, name), paths, run.corpus)
    described = read_description(settings, paths, name, assignments, corrections.grouping)
    written = read_written(paths, name)
    names, headings = (
        {row["id"]: row["name"] for row in written if row["kind"] == kind} for kind in ("cluster", "theme")
    )
    clusters = [cluster.renamed(names.get(cluster.cluster)) for cluster in described.clusters]
    described = replace(described, clusters=clusters, headings=described.headings | headings)
    return apply_edits(
        assignments,
        described,
        corrections,
        settings.describe,
        lambda: read_clustered(run, paths, assignments),
        lambda: read_respondents(settings, paths, run.corpus),
    )


def tell_unapplied(sentences: Iterable[str]) -> None:
    """Tell the user of each edit that could not be applied."""
    for sentence in sentences:
        say(f"{EDITS}: {sentence}")
