"""`shoal serve`"""

import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from shoal.cli import options

Port = Annotated[
    int | None,
    typer.Option(min=1, max=65535, metavar="N", help="The port of Shoal's own server: 4200, or a free one if taken."),
]


def serve(port: Port = None, scheduler: options.Scheduler = None) -> None:
    """Run the schedules in params.yaml until stopped, on the server at PREFECT_API_URL or on one of its own."""
    from shoal.flows.serve import serve_schedules
    from shoal.settings.params import find_project

    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        serve_schedules(find_project(Path.cwd()), port)
