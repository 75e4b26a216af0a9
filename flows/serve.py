"""Run a project's schedules, for `shoal serve`.

Prefect reads its settings on import, so it is imported only once they are in the environment.
"""

import fcntl
import os
import secrets
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from shoal.errors import ShoalError
from shoal.flows.tether import GRACE_SECONDS, tethered
from shoal.formats import write_text
from shoal.git import has_uncommitted_edits
from shoal.progress import say
from shoal.settings.models import Schedule
from shoal.settings.params import PARAMS, load_settings
from shoal.store.layout import PRIVATE

if TYPE_CHECKING:
    from shoal.flows.deployments import Deployments

HOST = "127.0.0.1"
USUAL_PORT = 4200
HOME = Path(PRIVATE, "prefect")
LOG = HOME / "server.log"
PASSWORD = HOME / "password"
SECONDS_TO_START = 180
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
}

Schedules = Mapping[str, Schedule]
Process = subprocess.Popen[bytes]


def serve_schedules(root: Path, port: int | None) -> None:
    """Serve the schedules until stopped, on the server at PREFECT_API_URL or else on one that is started here."""
    schedules = _read_schedules(root)
    shared_url = os.environ.get("PREFECT_API_URL")
    if shared_url and port:
        raise ShoalError("--port is for Shoal's own server, but PREFECT_API_URL names another. Drop one of the two.")
    with ExitStack() as stack:
        lock = stack.enter_context(_serve_lock(root))
        os.environ.update(NO_TELEMETRY)
        server = None
        if not shared_url:
            port = choose_port(port)
            os.environ.update(server_settings(root, port))
            say("Starting a Prefect server.")
            server = stack.enter_context(own_server(root, port, lock))
        _supervise(root, schedules, lock, server)


def _read_schedules(root: Path) -> dict[str, Schedule]:
    if not (schedules := load_settings(root).schedules):
        raise ShoalError(f'{PARAMS} has no schedules. Add one, such as: schedules: {{nightly: {{cron: "0 2 * * *"}}}}')
    if has_uncommitted_edits(root, PARAMS):
        say(f"{PARAMS} has uncommitted edits. Its schedules count now, but the runs use the committed settings.")
    return schedules


@contextmanager
def _serve_lock(root: Path) -> Iterator[int]:
    """Lock the project against a second `shoal serve`, and yield the lock's file descriptor.

    The tethered processes inherit it, so the lock is free only when the last of them has gone.
    """
    (root / PRIVATE).mkdir(exist_ok=True)
    with (root / PRIVATE / "serve.lock").open("w") as lock:
        deadline = time.monotonic() + GRACE_SECONDS + 2
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            if time.monotonic() > deadline:
                raise ShoalError(f"Another `shoal serve` is running for {root}. Stop it first.")
            time.sleep(0.2)
        yield lock.fileno()


def choose_port(wanted: int | None) -> int:
    """The port to listen on: the one asked for, or else Prefect's usual one, or else any that is free."""
    for port in [wanted] if wanted else [USUAL_PORT, 0]:
        try:
            with socket.create_server((HOST, port)) as probe:
                return int(probe.getsockname()[1])
        except OSError as error:
            cause = os.strerror(error.errno or 0)
    raise ShoalError(f"Cannot listen on {HOST}:{port}: {cause}. Choose another --port, or leave it out.")


def server_settings(root: Path, port: int) -> dict[str, str]:
    """The environment variables for Shoal's own Prefect server and its clients."""
    address = f"http://{HOST}:{port}"
    unproxied = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    password = _password(root)
    return {
        "PREFECT_SERVER_API_AUTH_STRING": password,  # Without one, any user of the machine could start a flow.
        "PREFECT_API_AUTH_STRING": password,
        "PREFECT_HOME": str(root / HOME),
        "PREFECT_API_URL": f"{address}/api",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(root / HOME / "ui"),  # By default, among the installed packages.
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": f"{address},http://localhost:{port}",  # By default, any web page.
        "no_proxy": "*" if unproxied == "*" else ",".join(filter(None, [unproxied, HOST])),  # "*" counts only alone.
    }


def _password(root: Path) -> str:
    """The server's password. It is made once, in a folder that only the project's owner can open."""
    (root / HOME).mkdir(parents=True, exist_ok=True)
    (root / HOME).chmod(0o700)
    if not (root / PASSWORD).exists():
        write_text(f"shoal:{secrets.token_urlsafe(18)}\n", root / PASSWORD)
    return (root / PASSWORD).read_text().strip()


@contextmanager
def own_server(root: Path, port: int, lock: int) -> Iterator[subprocess.Popen[bytes]]:
    """Start a Prefect server, and yield its process once it answers. `server_settings` must be in the environment."""
    (root / HOME / "ui").mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-m", "prefect", "server", "start", "--host", HOST, "--port", str(port)]
    with (
        (root / LOG).open("w") as log,
        tethered(command, cwd=root, stdout=log, stderr=log, pass_fds=[lock]) as server,
    ):
        deadline = time.monotonic() + SECONDS_TO_START
        while not _is_healthy(port):
            if server.poll() is not None or time.monotonic() > deadline:
                raise ShoalError(f"The Prefect server did not start. Its log is {root / LOG}.")
            time.sleep(0.2)
        yield server


def _is_healthy(port: int) -> bool:
    try:
        with urllib.request.urlopen(f"http://{HOST}:{port}/api/health", timeout=5):
            return True
    except OSError:
        return False


def _supervise(root: Path, schedules: Schedules, lock: int, server: Process | None) -> None:
    """Serve the schedules, and follow their changes in params.yaml, until none is left."""
    from prefect.settings import get_current_settings

    from shoal.flows.deployments import next_run, open_deployments

    with open_deployments(root) as deployments:
        deployments.stand_down()  # The last `shoal serve` may have been killed.
        print(f"The Prefect UI is at {get_current_settings().ui_url}", flush=True)
        if server:
            print(f"Its password is in {root / PASSWORD}", flush=True)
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
    deployments: "Deployments", schedules: Schedules, lock: int, server: Process | None
) -> Schedules:
    """Serve the schedules until params.yaml has others and no run is in progress. Returns the new schedules."""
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
def _runner(deployments: "Deployments", schedules: Schedules, lock: int) -> Iterator[Process]:
    """Start the process that serves the deployments, and pause them when it ends."""
    arguments = [f"{name}={schedule.model_dump_json()}" for name, schedule in schedules.items()]
    command = [sys.executable, "-m", "shoal.flows.deployments", str(deployments.root), *arguments]
    try:
        with tethered(command, cwd=deployments.root, stdout=sys.stderr, pass_fds=[lock]) as runner:
            yield runner
    finally:
        try:
            deployments.stand_down()
        except Exception as error:  # The server may be what failed, and that is the error to show.
            say(f"Could not pause the schedules on the server: {error}")


def _await_change(root: Path, schedules: Schedules, wait: Callable[[], None]) -> Schedules:
    """Poll params.yaml until it has other, valid schedules, and return those."""
    from shoal.flows.deployments import next_run

    last_modified = None
    while True:
        wait()
        try:
            if (modified := (root / PARAMS).stat().st_mtime_ns) == last_modified:
                continue
            last_modified = modified
            if (current := load_settings(root).schedules) != schedules:
                for name, schedule in current.items():
                    next_run(name, schedule)
                return current
        except FileNotFoundError:  # An editor or git is replacing it.
            continue
        except ShoalError as error:
            say(f"The schedules stay as they were. {error}")
