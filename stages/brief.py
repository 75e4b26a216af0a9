"""Apply edits.yaml to one run, and write all that users read of it."""

from shoal.artefacts.briefing import write_briefing
from shoal.artefacts.grouping import read_grouping
from shoal.artefacts.layout import Layout
from shoal.project.background import read_background
from shoal.project.clustered import read_clustered
from shoal.project.corrections import read_corrections, tell_unapplied
from shoal.project.settings import Settings
from shoal.topics.briefing import brief
from shoal.topics.edited import apply_edits


def main(settings: Settings, paths: Layout, name: str) -> None:
    background = read_background(settings, paths, name)
    corrections = read_corrections(paths.edits, settings, name, read_grouping(paths("grouping", name)))
    edited = apply_edits(read_clustered(settings.runs[name], paths, name), corrections, settings.describe)
    briefing = brief(edited, background, settings.describe)
    write_briefing(briefing, paths, name)
    tell_unapplied(briefing.account.unapplied_edits)
