"""`shoal use`"""

from pathlib import Path
from typing import Annotated

import typer


def use(profile: Annotated[str, typer.Argument(help="demo, quick, paper or paper_files.")]) -> None:
    """Write a profile's corpora and runs into params.yaml."""
    from shoal.pipeline.links import link_code
    from shoal.settings.params import find_project
    from shoal.settings.profiles import use_profile

    root = find_project(Path.cwd())
    settings = use_profile(root, profile)
    link_code(root)
    print(f"params.yaml now has the {profile} profile, on {', '.join(settings.active)}. Next: dvc repro")
