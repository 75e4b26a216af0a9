"""`shoal run`"""

import subprocess
from pathlib import Path

import typer


def run() -> None:
    """Bring the project up to date."""
    from shoal.project.links import link_code
    from shoal.project.params import find_project
    from shoal.project.tools import DVC, environment

    root = find_project(Path.cwd())
    link_code(root)
    raise typer.Exit(2 if subprocess.run([*DVC, "repro"], cwd=root, env=environment()).returncode else 0)
