"""Fetch what is new in each corpus's buckets and databases. A refresh has done so before its stages start."""

from pathlib import Path

from shoal.settings.models import Settings
from shoal.store.layout import Layout


def main(settings: Settings, paths: Layout) -> None:
    # A version that is checked out has inputs of its own, which DVC tracks.
    if (paths.root / ".git").exists() and not any(
        Path(f"{paths.raw(corpus)}.dvc").exists() for corpus in settings.own_corpora
    ):
        from shoal.project.sources import fetch_sources
        from shoal.project.workspace import locked_workspace

        with locked_workspace(paths.root, "refresh"):
            fetch_sources(paths.root, settings)
