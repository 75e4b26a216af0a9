"""Decide which of a folder's edits are for a run."""

from pathlib import Path

from shoal.artefacts.edits import read_edits
from shoal.errors import ShoalError
from shoal.progress import say
from shoal.project.settings import Settings
from shoal.topics.edits import Corrections, Edits
from shoal.topics.grouping import Grouping


def check_edits(path: Path, settings: Settings) -> Edits:
    edits = read_edits(path)
    if edits.uses_ids and not edits.run and len(settings.runs) > 1:
        raise ShoalError(
            f'{path} has ids, and each run has its own. Add a line "run: NAME", with one of {", ".join(settings.runs)}.'
        )
    return edits


def read_corrections(path: Path, settings: Settings, run: str, grouping: Grouping) -> Corrections:
    """The texts to set aside hold for every run, and the ids for one."""
    edits = check_edits(path, settings)
    if edits.run not in ("", run):
        corrections = Corrections(edits.without_ids(), grouping)
        if edits.uses_ids and edits.run not in settings.runs:
            corrections.unapplied.append(f'No edit of a cluster or theme is made: there is no run "{edits.run}".')
        return corrections
    if edits.uses_ids and not edits.ids:
        say(f'{path.name} does not say which fit its ids belong to. If it is this one, write "ids: {grouping.ids}".')
    return Corrections(edits, grouping)
