"""The process that deploys a project's schedules, and starts each run when it is due."""

import sys
from pathlib import Path
from typing import Any, cast

from prefect import Flow, serve
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.deployments.runner import RunnerDeployment
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType

from shoal.flows.names import deployment_name, project_name
from shoal.flows.refresh import refresh_flow
from shoal.flows.sweep import sweep_flow
from shoal.settings.models import Schedule

ONE_AT_A_TIME = ConcurrencyLimitConfig(limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW)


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
    """Each schedule is NAME=JSON."""
    pairs = (schedule.split("=", 1) for schedule in schedules)
    deployments = [deployment(Path(root), name, Schedule.model_validate_json(fields)) for name, fields in pairs]
    serve(*deployments, print_starting_message=False, pause_on_shutdown=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
