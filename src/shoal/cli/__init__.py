"""The `shoal` command. A command imports what it needs when it runs, so that `--help` is quick."""

import gc
import io
import sys
from typing import Annotated

import typer

from shoal import __version__
from shoal.cli import (
    assign,
    close,
    cluster,
    codebook,
    diff,
    example,
    forget,
    init,
    pull,
    push,
    report,
    review,
    run,
    search,
    serve,
    sweep,
    use,
    versions,
)
from shoal.cli.options import Command
from shoal.errors import friendly_exit

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"shoal {__version__}")
        raise typer.Exit


@app.callback()
def shoal(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show Shoal's version.")] = False,
) -> None:
    """Cluster short texts, and keep the clusters current, versioned and comparable."""


for command in (
    cluster.cluster,
    report.report,
    close.close,
    review.review,
    assign.assign,
    search.search,
    codebook.codebook,
    init.init,
    run.run,
    serve.serve,
    versions.versions,
    diff.diff,
    push.push,
    pull.pull,
    forget.forget,
    sweep.sweep,
    use.use,
    example.example,
):
    app.command(cls=Command)(command)


def main() -> None:
    gc.set_threshold(100_000)  # At the usual 700, collecting takes a second of every run, mostly during imports.
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe on Windows has a code page, which lacks most characters.
        sys.stdout.reconfigure(errors="replace")
    with friendly_exit():
        app()
