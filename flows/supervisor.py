"""Keep a runner going for the schedules in params.yaml, and replace it when they change."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from prefect.settings import get_current_settings

from shoal.errors import ShoalError
from shoal.flows.deployments import Deployments, next_run, open_deployments
from shoal.flows.server import LOG
from shoal.flows.tether import tethered
from shoal.progress import say
from shoal.settings.models import Schedule
from shoal.settings.params import PARAMS, load_settings

Schedules = Mapping[str, Schedule]
Process = subprocess.Popen[bytes]


def supervise(root: Path, schedules: Schedules, lock: int, server: Process | None) -> None:
    """Return when no schedule is left."""
    with open_deployments(root) as deployments:
        deployments.stand_down()  # The last `shoal serve` may have been killed.
        print(f"The Prefect UI is at {get_current_settings().ui_url}", flush=True)
        while schedules:
            for name, schedule in schedules.items():
                print(
                    f"{name}: next run at {next_run(name, schedule):%Y-%m-%d %H:%M:%S} {schedule.timezone}", flush=True
                )
            deployments.keep_only(schedules)
            schedules = _serve_until_changed(deployments, schedules, lock, server)
        deployments.keep_only({})
        say(f"{PARAMS} has no schedules left.")


def _serve_until_changed(
    deployments: Deployments, schedules: Schedules, lock: int, server: Process | None
) -> Schedules:
    root = deployments.root
    with _runner(deployments, schedules, lock) as runner:

        def wait() -> None:
            time.sleep(1)
            if server and server.poll() is not None:
                raise ShoalError(f"The Prefect server stopped. Its log is {root / LOG}.")
            if runner.poll() is not None:
                raise ShoalError("Prefect's runner stopped, for the reason above. Start `shoal serve` again.")

        changed = _await_change(root, schedules, wait)
        say("The schedules changed. The new ones start when no run is in progress.")
        deployments.pause()
        while deployments.runs_in_progress():
            wait()
    return changed


@contextmanager
def _runner(deployments: Deployments, schedules: Schedules, lock: int) -> Iterator[Process]:
    arguments = [f"{name}={schedule.model_dump_json()}" for name, schedule in schedules.items()]
    command = [sys.executable, "-m", "shoal.flows.runner", str(deployments.root), *arguments]
    try:
        with tethered(command, cwd=deployments.root, stdout=sys.stderr, pass_fds=[lock]) as runner:
            yield runner
    finally:
        try:
            deployments.stand_down()
        except Exception as error:  # The server may be what failed, and that is the error to show.
            say(f"Could not pause the schedules on the server: {error}")


def _await_change(root: Path, schedules: Schedules, wait: Callable[[], None]) -> Schedules:
    seen = None
    while True:
        wait()
        try:
            if (modified := (root / PARAMS).stat().st_mtime_ns) == seen:
                continue
            seen = modified
            if (current := load_settings(root).schedules) != schedules:
                for name, schedule in current.items():
                    next_run(name, schedule)
                return current
        except FileNotFoundError:  # An editor or git is replacing it.
            continue
        except ShoalError as error:
            say(f"The schedules stay as they were. {error}")
