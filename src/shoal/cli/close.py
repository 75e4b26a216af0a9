"""`shoal close`"""

from pathlib import Path
from typing import Annotated

import typer

from shoal.cli import options


def close(
    period: Annotated[str, typer.Argument(metavar="PERIOD", help="Such as 2026-05, or latest.")],
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="A result or a project. By default, the one that you are in.")
    ] = Path(),
    run: options.RunName = None,
    force: Annotated[bool, typer.Option("--force", help="Close it even if the texts stop before its end.")] = False,
) -> None:
    """Keep a period's figures as they are now, in every later pack."""
    from shoal.pipeline.closing import close_period
    from shoal.pipeline.folder import open_packer, present_settings
    from shoal.run.result import is_result, open_results
    from shoal.settings.params import find_project

    folder = folder if is_result(folder) or folder != Path() else find_project(folder)
    finished = open_results(folder)
    settings = present_settings(folder, finished, {"report.period": period})
    with open_packer(folder, finished, settings, run) as packer:
        closed, path = close_period(packer, force)
    print(f"Closed {closed.label}. Its figures are in {path}." + ("" if is_result(folder) else " Commit that file."))
