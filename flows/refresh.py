"""The refresh flow: rerun what is stale, check it, and record a version."""

from functools import partial
from pathlib import Path
from typing import Any

from prefect import State, flow
from prefect.states import Completed, Failed

from shoal.errors import ShoalError
from shoal.flows.tasks import as_event, as_task, attach_lists, attach_table
from shoal.project.gate import score_rows
from shoal.project.refresh import Refreshed, refresh
from shoal.run.diff import describe_differences
from shoal.run.result import open_results
from shoal.settings.params import find_project


@flow(name="shoal-refresh")
def refresh_flow(project: str = ".", jobs: int = 1) -> State[Any]:
    """Refresh a project under its committed settings."""
    try:
        root = find_project(Path(project))
        done = refresh(root, jobs, scheduled=True, show=as_task, emit=partial(as_event, root))
        _attach(root, done)
    except (ShoalError, OSError) as error:
        return Failed(message=str(error))
    return Completed(message=f"{done.outcome}.")


def _attach(root: Path, refreshed: Refreshed) -> None:
    """Attach the latest version's scores to the flow run, and its changes if it is new."""
    latest = open_results(root, refreshed.latest)
    attach_table(root, "scores", f"Scores of {refreshed.latest}", score_rows(latest.metrics()["runs"]))
    if refreshed.earlier not in (None, refreshed.latest):
        changes = describe_differences(open_results(root, refreshed.earlier), latest)
        attach_lists(root, "changes", f"Changes from {refreshed.earlier} to {refreshed.latest}", changes)
