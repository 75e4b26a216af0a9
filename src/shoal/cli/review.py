"""`shoal review`"""

import os
import secrets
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
    from shoal.review.server import HOST, listen, make_app
    from shoal.review.splits import load_stemmer
    from shoal.review.state import Review, scratch_folder

    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    with listen(port) as listener, scratch_folder(folder) as scratch:
        state, port, token = Review(folder, run, scratch), listener.getsockname()[1], secrets.token_urlsafe(24)
        state.run()
        load_stemmer(state)
        with suppress(KeyboardInterrupt):
            address = f"http://{HOST}:{port}/?token={token}"
            print(f"Review {folder} at {address} and stop with Ctrl-C.", flush=True)
            if sys.stdout.isatty() and (sys.platform == "darwin" or os.environ.get("DISPLAY")):
                # Other users could read the token in the browser's command line, but not in this folder.
                (opener := scratch / "open.html").write_text(f'<meta http-equiv="refresh" content="0;url={address}">')
                webbrowser.open(opener.resolve().as_uri())
            uvicorn.Server(uvicorn.Config(make_app(state, port, token), log_level="warning")).run([listener])
        if state.is_behind() or state.is_project:  # A project's page does not say what it was drawn under.
            say("Every change is saved. Drawing the report with them.")
            print(state.write_report())
