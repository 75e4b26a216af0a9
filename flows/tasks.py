"""Run each stage as a Prefect task."""

from collections.abc import Sequence
from threading import Event
from typing import Any

from prefect import Task, get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.task_runners import ThreadPoolTaskRunner

from shoal.project.tools import kill_children_in
from shoal.project.workspace import Runner, Workspace

DOWNLOAD_DELAYS = [10.0, 60.0, 300.0]  # seconds before each retry


def task_runner(jobs: int) -> Runner:
    def run(workspace: Workspace, stages: Sequence[str]) -> None:
        stopped = Event()
        with ThreadPoolTaskRunner[Any](max_workers=jobs) as pool:
            try:
                futures = [pool.submit(_stage_task(workspace, stage, stopped), {}) for stage in stages]
                for future in futures:
                    future.wait()
            except BaseException:
                # A cancellation reaches this thread alone, and the pool would wait for the stages to end.
                stopped.set()
                kill_children_in(workspace.root)
                raise
            for future in futures:
                future.result()

    return run


def _stage_task(workspace: Workspace, stage: str, stopped: Event) -> Task[[], None]:
    delays = DOWNLOAD_DELAYS if stage.startswith("download@") else []

    @task(
        name=stage,
        task_run_name=stage,
        cache_policy=NO_CACHE,  # DVC decides what is stale.
        retries=len(delays),
        retry_delay_seconds=delays or 0,
        retry_condition_fn=lambda *_: not stopped.is_set(),
    )
    def run_stage() -> None:
        if stopped.is_set():
            raise InterruptedError("The flow was stopped.")
        workspace.run_stage(stage, get_run_logger().info)

    return run_stage
