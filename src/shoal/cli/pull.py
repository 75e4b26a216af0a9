"""`shoal pull`"""

from pathlib import Path


def pull() -> None:
    """Fetch the team's versions, and put the latest one's texts in the folder, beside your own."""
    from shoal.artefacts.layout import LATEST_PAGE
    from shoal.project import sharing
    from shoal.settings.params import find_project

    root = find_project(Path.cwd())
    print(f"The latest version is {sharing.pull(root)}. The report is {root / LATEST_PAGE}")
