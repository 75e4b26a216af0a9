"""Link the installed code into the project, and give a clone or an experiment's copy the texts that git lacks."""

import os
from pathlib import Path

from shoal.pipeline.links import link_code
from shoal.settings.models import Settings
from shoal.store.layout import Layout


def main(settings: Settings, paths: Layout) -> None:
    link_code(paths.root)
    project = Path(os.environ.get("DVC_ROOT", paths.root)).resolve()  # `dvc exp run --temp` works in a copy of it.
    # A version that is checked out has inputs of its own, which DVC tracks.
    corpora = [corpus for corpus in settings.own_corpora if not Path(f"{paths.raw(corpus)}.dvc").exists()]
    if corpora and (project / ".git").exists():
        from shoal.project.inputs import snapshot
        from shoal.project.merging import Inputs
        from shoal.project.migration import migrate_cache
        from shoal.project.workspace import locked_workspace
        from shoal.run.erasures import write_fingerprints
        from shoal.run.storage import Storage

        with locked_workspace(project, "refresh"):
            migrate_cache(project)
            write_fingerprints(project, paths.root)
            Inputs(Storage(project), corpora).bring_up_to_date()
        for corpus in corpora if project != paths.root.resolve() else ():
            snapshot(Layout(project).raw(corpus), paths.raw(corpus), settings.refresh.settle_seconds)
