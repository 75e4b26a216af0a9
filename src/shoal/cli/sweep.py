"""`shoal sweep`"""

from pathlib import Path
from typing import Annotated

import typer

from shoal.cli import options


def sweep(
    setting: Annotated[str, typer.Argument(help="A dotted key of params.yaml, such as runs.texts.k.")],
    values: Annotated[list[str], typer.Argument(help="The values to try.")],
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
) -> None:
    """Compare the scores under several values of one setting. It records no version."""
    from shoal.project import sweep as sweeping
    from shoal.settings.params import find_project, parse_yaml

    parsed = [parse_yaml(value.encode(), value) for value in values]
    table = sweeping.sweep(find_project(Path.cwd()), setting, parsed, jobs, scheduled=False)
    print(table.to_string(index=False))
