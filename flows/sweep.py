"""The sweep flow: try several values of one setting, and compare the scores."""

from pathlib import Path
from typing import Any

from prefect import State, flow
from prefect.states import Completed, Failed

from shoal.errors import ShoalError
from shoal.flows.tasks import as_task, attach_table
from shoal.project.sweep import TABLE, sweep
from shoal.settings.params import find_project


@flow(name="shoal-sweep")
def sweep_flow(setting: str, values: list[Any], project: str = ".", jobs: int = 1) -> State[Any]:
    """Compare values of one dotted key of the committed params.yaml. It records no version."""
    try:
        root = find_project(Path(project))
        table = sweep(root, setting, values, jobs, scheduled=True, show=as_task)
    except ShoalError as error:
        return Failed(message=str(error))
    attach_table(root, "sweep", f"Scores by {setting}", table.rename(columns={setting: "value"}).to_dict("records"))
    return Completed(message=f"The comparison is in {root / TABLE}.")
