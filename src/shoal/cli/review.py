"""`shoal review`"""

import os
import signal
import sys
import webbrowser
from contextlib import suppress
from typing import Annotated

import typer

from shoal.cli import options

Port = Annotated[int | None, typer.Option(min=1, max=65535, metavar="N", help="By default, a free one.")]


def review(folder: options.ResultFolder, port: Port = None, run: options.RunName = None) -> None:
    """Read, correct and code a result in the browser. Every change is saved at once."""
    import uvicorn

    from shoal.progress import say
    from shoal.review.desk import Desk, scratch_folder
    from shoal.review.server import HOST, listen, make_app
    from shoal.review.splits import get_ready

    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    with listen(port) as listener, scratch_folder(folder) as scratch:
        desk, port = Desk(folder, run, scratch), listener.getsockname()[1]
        desk.run()
        get_ready(desk)
        with suppress(KeyboardInterrupt):
            print(f"Review {folder} at {(address := f'http://{HOST}:{port}/')} and stop with Ctrl-C.", flush=True)
            if sys.stdout.isatty() and (sys.platform == "darwin" or os.environ.get("DISPLAY")):
                webbrowser.open(address)
            uvicorn.Server(uvicorn.Config(make_app(desk, port), log_level="warning")).run([listener])
        if desk.journal.last:
            say("Every change is saved. Drawing the report with them.")
            print(desk.write_report())
