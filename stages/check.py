"""Refuse bad settings and edits before DVC deletes any result, and link the code that other stages depend on."""

from shoal.artefacts.edits import check_edits
from shoal.artefacts.files import write_text
from shoal.artefacts.layout import Layout
from shoal.artefacts.previous import ensure_previous
from shoal.project.links import PRIVATE, link_code, link_encoders
from shoal.settings.checks import check_settings
from shoal.settings.models import Settings
from shoal.settings.params import check_pipeline


def main(settings: Settings, paths: Layout) -> None:
    check_pipeline(paths.root)
    check_settings(settings)
    check_edits(paths.edits, settings.runs)
    link_code(paths.root)
    link_encoders(paths.root, settings)
    for run in settings.runs:
        ensure_previous(paths.previous(run))
    for folder in ("runs", "retrieval", "topics", "briefings"):  # The report needs them even with protocols alone.
        (paths.root / "data" / folder).mkdir(parents=True, exist_ok=True)
    # Always the same, so that a passed check makes nothing stale.
    for folder in (PRIVATE, "data"):  # If either is deleted, this stage must run again.
        write_text("The settings are valid.\n", paths.root / folder / "checked")
