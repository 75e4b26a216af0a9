"""Decide which of a folder's edits are for a run, and read the run under them."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from shoal.artefacts.edits import check_edits, read_edits
from shoal.artefacts.grouping import read_grouping
from shoal.artefacts.layout import EDITS
from shoal.artefacts.tables import read_table
from shoal.errors import ShoalError
from shoal.progress import say
from shoal.results.descriptions import Paths, read_clustered, read_description
from shoal.settings.models import Settings
from shoal.topics.corrections import Corrections, Edited, apply_edits
from shoal.topics.edits import FIRST_OWN_THEME, Edits
from shoal.topics.themes import Grouping

if TYPE_CHECKING:
    from shoal.results.result import Result, Results


def check_replacement(old: "Results", settings: Settings, previous: "Result | None") -> None:
    """A result's edits outlive it, and so may the belief that its page is safe to send."""
    if previous and previous.of.edits.resolve() != old.edits.resolve():
        edits, grouping = read_edits(old.edits), read_grouping(previous.path("grouping"))
        if grouping.cluster_mark in edits.ids and (beyond := _ids_beyond(edits, grouping)):
            raise ShoalError(
                f"{old.edits} edits {', '.join(beyond)}, which --previous does not have, so this fit could give the "
                f"id to something else. Use --previous {old.paths.root}, or take those edits out."
            )
    before, now = old.settings.report, settings.report
    if before.mask > now.mask or before.quotes < now.quotes:
        say("The report that this replaces had --mask or --no-quotes. The new one shows more.")


def _ids_beyond(edits: Edits, grouping: Grouping) -> list[str]:
    """The clusters and themes that are edited, and that a refresh from `grouping` could give to something new."""
    clusters = {*edits.rename_clusters, *edits.move, *edits.set_aside_clusters, *chain(*edits.merge)}
    themes = {*edits.rename_themes, *(int(theme) for theme in edits.move.values() if theme.isdecimal())}
    return [
        *(f"cluster {cluster}" for cluster in sorted(clusters) if cluster > max(grouping.themes)),
        *(f"theme {theme}" for theme in sorted(themes) if grouping.next_theme <= theme < FIRST_OWN_THEME),
    ]


def read_corrections(path: Path, settings: Settings, run: str, grouping: Grouping) -> Corrections:
    """The texts to set aside hold for every run, and the ids for one."""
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
    run, assignments = settings.runs[name], read_table(paths("raw_assignments", name))
    described = read_description(settings, paths, name, assignments, corrections.grouping)
    return apply_edits(
        assignments, described, corrections, settings.describe, lambda: read_clustered(run, paths, assignments)
    )


def tell_unapplied(sentences: Iterable[str]) -> None:
    for sentence in sentences:
        say(f"{EDITS}: {sentence}")
