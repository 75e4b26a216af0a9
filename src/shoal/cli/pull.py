"""`shoal pull`"""

from pathlib import Path
from typing import Annotated

import typer

HELP = "Only fetch this version's data into DVC's cache."


def pull(version: Annotated[str | None, typer.Argument(metavar="VERSION", help=HELP)] = None) -> None:
    """Fetch the team's versions, and put the latest one's texts in the folder, beside your own."""
    from shoal.project import sharing
    from shoal.settings.params import find_project
    from shoal.store.layout import LATEST_PAGE

    root = find_project(Path.cwd())
    if version:
        sharing.pull_version(root, version)
        print(f"The cache holds {version}.")
        return
    print(f"The latest version is {sharing.pull(root)}. The report is {root / LATEST_PAGE}")
