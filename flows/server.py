"""Start a Prefect server of the project's own. Prefect reads its settings on import, so this does not import it."""

import os
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shoal.errors import ShoalError
from shoal.flows.tether import tethered
from shoal.project.links import PRIVATE

HOST, USUAL_PORT = "127.0.0.1", 4200
HOME = Path(PRIVATE, "prefect")
LOG = HOME / "server.log"
SECONDS_TO_START = 180
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
}


def choose_port(wanted: int | None) -> int:
    for port in [wanted] if wanted else [USUAL_PORT, 0]:
        try:
            with socket.create_server((HOST, port)) as probe:
                return int(probe.getsockname()[1])
        except OSError as error:
            cause = os.strerror(error.errno or 0)
    raise ShoalError(f"Cannot listen on {HOST}:{port}: {cause}. Choose another --port, or leave it out.")


def server_settings(root: Path, port: int) -> dict[str, str]:
    """The environment of the server and of its clients."""
    address = f"http://{HOST}:{port}"
    unproxied = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    return {
        "PREFECT_HOME": str(root / HOME),
        "PREFECT_API_URL": f"{address}/api",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(root / HOME / "ui"),  # By default, among the installed packages.
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": f"{address},http://localhost:{port}",  # By default, any web page.
        "no_proxy": "*" if unproxied == "*" else ",".join(filter(None, [unproxied, HOST])),  # "*" counts only alone.
    }


@contextmanager
def own_server(root: Path, port: int, lock: int) -> Iterator[subprocess.Popen[bytes]]:
    """Yield once it answers. `server_settings` must be in the environment."""
    (root / HOME / "ui").mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-m", "prefect", "server", "start", "--host", HOST, "--port", str(port)]
    with (
        (root / LOG).open("w") as log,
        tethered(command, cwd=root, stdout=log, stderr=log, pass_fds=[lock]) as server,
    ):
        deadline = time.monotonic() + SECONDS_TO_START
        while not _answers(port):
            if server.poll() is not None or time.monotonic() > deadline:
                raise ShoalError(f"The Prefect server did not start. Its log is {root / LOG}.")
            time.sleep(0.2)
        yield server


def _answers(port: int) -> bool:
    try:
        with urllib.request.urlopen(f"http://{HOST}:{port}/api/health", timeout=5):
            return True
    except OSError:
        return False
