"""`shoal pull`"""

from pathlib import Path
from typing import Annotated

import typer

HELP = "Only fetch and unpack this version, so that plain DVC can read it."


def pull(version: Annotated[str | None, typer.Argument(metavar="VERSION", help=HELP)] = None) -> None:
    """Fetch the team's versions, and put the latest one's texts in the folder, beside your own."""
    from shoal.project import sharing
    from shoal.settings.params import find_project
    from shoal.store.layout import LATEST_PAGE

    root = find_project(Path.cwd())
    if version:
        sharing.unpack(root, version)
        print(f"The cache holds {version} whole.")
        return
    print(f"The latest version is {sharing.pull(root)}. The report is {root / LATEST_PAGE}")
