"""What `shoal serve` does. Prefect reads its settings on import, so it is imported only once they are set."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from shoal.errors import ShoalError
from shoal.flows.server import NO_TELEMETRY, choose_port, own_server, server_settings
from shoal.flows.tether import GRACE_SECONDS
from shoal.progress import say
from shoal.project.links import PRIVATE
from shoal.project.tools import has_uncommitted_edits
from shoal.settings.models import Schedule
from shoal.settings.params import PARAMS, load_settings


def serve_schedules(root: Path, port: int | None) -> None:
    schedules = _read_schedules(root)
    shared = os.environ.get("PREFECT_API_URL")
    if shared and port:
        raise ShoalError("--port is for Shoal's own server, but PREFECT_API_URL names another. Drop one of the two.")
    with ExitStack() as stack:
        lock = stack.enter_context(_only_one(root))
        os.environ.update(NO_TELEMETRY)
        server = None
        if not shared:
            port = choose_port(port)
            os.environ.update(server_settings(root, port))
            say("Starting a Prefect server.")
            server = stack.enter_context(own_server(root, port, lock))

        from shoal.flows.supervisor import supervise

        supervise(root, schedules, lock, server)


def _read_schedules(root: Path) -> dict[str, Schedule]:
    if not (schedules := load_settings(root).schedules):
        raise ShoalError(f'{PARAMS} has no schedules. Add one, such as: schedules: {{nightly: {{cron: "0 2 * * *"}}}}')
    if has_uncommitted_edits(root, PARAMS):
        say(f"{PARAMS} has uncommitted edits. Its schedules count now, but the runs use the committed settings.")
    return schedules


@contextmanager
def _only_one(root: Path) -> Iterator[int]:
    """Yield a lock for the tethers to inherit, so that it is free only when the last of them has gone."""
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
