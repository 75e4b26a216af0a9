"""`shoal run`"""

from pathlib import Path
from typing import Annotated

import typer

from shoal.cli import options


def run(
    jobs: options.Jobs = 1,
    force: Annotated[bool, typer.Option("--force", help="Record the version even if the gate objects.")] = False,
    scheduler: options.Scheduler = None,
) -> None:
    """Rerun what is stale, and record a version if anything changed."""
    from shoal.git import has_uncommitted_edits
    from shoal.progress import say
    from shoal.project.refresh import refresh
    from shoal.settings.params import PARAMS, find_project, load_settings
    from shoal.store.layout import LATEST_PAGE

    root = find_project(Path.cwd())
    done = refresh(root, jobs, scheduled=False, force=force)
    print(f"{done.outcome}. The report is {root / LATEST_PAGE}")
    if load_settings(root).schedules and has_uncommitted_edits(root, PARAMS):
        say(f"{PARAMS} has uncommitted edits. Commit them, or a scheduled refresh will not use them.")
