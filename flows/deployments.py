"""Look after one project's deployments on a Prefect server. Run as a script, this serves them."""

import asyncio
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, cast

import httpx
from prefect import Flow, get_client, serve
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import GlobalConcurrencyLimitUpdate
from prefect.client.schemas.filters import DeploymentFilter, FlowRunFilter
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy, FlowRun
from prefect.client.schemas.responses import DeploymentResponse
from prefect.deployments.runner import RunnerDeployment
from prefect.schedules import Cron
from prefect.server.schemas.schedules import CronSchedule
from prefect.states import Crashed
from prefect.types.entrypoint import EntrypointType

from shoal.errors import ShoalError
from shoal.flows.refresh import refresh_flow
from shoal.flows.sweep import sweep_flow
from shoal.flows.tasks import project_name
from shoal.settings.models import Schedule
from shoal.settings.params import PARAMS

ONE_AT_A_TIME = ConcurrencyLimitConfig(limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW)


@dataclass(frozen=True)
class Deployments:
    """One project's deployments on a Prefect server, which are found by the project's tag."""

    client: SyncPrefectClient
    root: Path

    def require_server(self) -> None:
        try:
            self._read()
        except Exception as error:  # No connection, a refusal, or an answer that is not Prefect's.
            raise ShoalError(
                f"No Prefect server answers at PREFECT_API_URL, {self.client.api_url} ({error}). "
                "Check the address, which ends in /api, or unset it and Shoal will start a server of its own."
            ) from None

    def keep_only(self, schedules: Mapping[str, Schedule]) -> None:
        """Delete the deployments that belong to none of these schedules."""
        wanted = {deployment_name(self.root, name, schedule) for name, schedule in schedules.items()}
        for deployment in self._read():
            if deployment.name not in wanted:
                self.client.delete_deployment(deployment.id)

    def pause(self) -> None:
        """Pause every schedule. This also drops the runs that are waiting for their time, or have missed it."""
        for deployment in self._read():
            self.client.pause_deployment(deployment.id)

    def runs_in_progress(self) -> list[FlowRun]:
        states = FlowRunFilter.model_validate({"state": {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}}})
        return self.client.read_flow_runs(deployment_filter=self._project_filter, flow_run_filter=states)

    def stand_down(self) -> None:
        """Pause the deployments and mark their runs as crashed, for when nothing serves them.

        A dead run would otherwise keep its deployment's only concurrency slot.
        """
        self.pause()
        for run in self.runs_in_progress():
            self.client.set_flow_run_state(run.id, Crashed(message="`shoal serve` stopped."), force=True)
        for deployment in self._read():
            # A restarted server has forgotten which run held the slot, so ending the run does not free it.
            if (limit := deployment.global_concurrency_limit) and limit.active_slots:
                self.client.update_global_concurrency_limit(limit.name, GlobalConcurrencyLimitUpdate(active_slots=0))

    @property
    def _project_filter(self) -> DeploymentFilter:
        return DeploymentFilter.model_validate({"tags": {"all_": [project_name(self.root)]}})

    def _read(self) -> list[DeploymentResponse]:
        return self.client.read_deployments(deployment_filter=self._project_filter)


@contextmanager
def open_deployments(root: Path) -> Iterator[Deployments]:
    """Connect to the Prefect server, and yield a project's deployments. HTTP errors become `ShoalError`s."""
    with get_client(sync_client=True) as client:
        deployments = Deployments(client, root)
        deployments.require_server()
        try:
            yield deployments
        except httpx.HTTPError as error:
            raise ShoalError(
                f"The Prefect server at {client.api_url} failed ({error}). Start `shoal serve` again once it is back."
            ) from None


def next_run(name: str, schedule: Schedule) -> datetime:
    """The time of a schedule's next run, by Prefect's scheduler, which refuses a few forms that `Schedule` allows."""
    try:
        return asyncio.run(CronSchedule(cron=schedule.cron, timezone=schedule.timezone).get_dates(n=1))[0]
    except (ValueError, IndexError):
        raise ShoalError(
            f'{PARAMS}: schedules.{name}: Prefect cannot schedule "{schedule.cron}" in {schedule.timezone}. '
            "Use plain numbers, lists, ranges and steps, and a time zone such as Europe/Paris."
        ) from None


def deployment_name(root: Path, name: str, schedule: Schedule) -> str:
    return f"{project_name(root)}-{'sweep' if schedule.sweep else 'refresh'}-{name}"


def deployment(root: Path, name: str, schedule: Schedule) -> RunnerDeployment:
    flow = cast(Flow[..., Any], sweep_flow if schedule.sweep else refresh_flow)
    sweep = schedule.sweep.model_dump() if schedule.sweep else {}
    return RunnerDeployment.from_flow(
        flow,
        name=deployment_name(root, name, schedule),
        schedule=Cron(schedule.cron, timezone=schedule.timezone),
        paused=False,
        parameters={"project": str(root), "jobs": schedule.jobs, **sweep},
        concurrency_limit=ONE_AT_A_TIME,
        tags=[project_name(root)],
        entrypoint_type=EntrypointType.MODULE_PATH,
    )


def main(root: str, *schedules: str) -> None:
    """Serve a project's schedules, each given as NAME=JSON."""
    pairs = (schedule.split("=", 1) for schedule in schedules)
    deployments = [deployment(Path(root), name, Schedule.model_validate_json(fields)) for name, fields in pairs]
    serve(*deployments, print_starting_message=False, pause_on_shutdown=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
