"""Bring a project's inputs up to date: with what is new in its sources, and without what has been erased."""

from functools import partial
from pathlib import Path

from shoal.corpora.files.folders import visible_files
from shoal.corpora.source import Source
from shoal.errors import ShoalError
from shoal.run.erasures import list_fingerprints
from shoal.settings.models import Settings
from shoal.store.layout import PRIVATE, Layout

# `shoal init` adds this stage to the dvc.yaml of a project that has sources.
FETCH_STAGE = """\
  fetch:
    desc: Fetch what is new in the sources, which DVC cannot watch. It stands first, so that it runs first.
    cmd: python -m shoal.stages fetch
    always_changed: true

"""


def fetch_sources(root: Path, settings: Settings) -> None:
    """Fetch what is new in each corpus's sources into its input folder."""
    for corpus in settings.own_corpora:
        source, inputs = settings.corpora[corpus].source, Layout(root).raw(corpus)
        for origin in source.origins:
            from shoal.corpora.origins.fetch import fetch

            if origin.query and not source.id:
                raise ShoalError("A database needs a column of ids, by which versions know its rows. Give --id.")
            fetch(origin, inputs, source.id, partial(_drop_erased, root, source))
        if source.origins and not visible_files(inputs):
            raise ShoalError(f"The source {source.origins[0].url} has no texts yet.")


def _drop_erased(root: Path, source: Source, arrivals: Path) -> None:
    """Take any erased rows out of newly fetched files."""
    if erased := list_fingerprints(root):
        from shoal.project.erasure.inputs import sift_arrivals

        sift_arrivals(arrivals, source, erased, root / PRIVATE / "scratch")
