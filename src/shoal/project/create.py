"""Make a git and DVC project for a user's own texts."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from shoal.artefacts.edits import ensure_edits
from shoal.artefacts.layout import Layout
from shoal.errors import ShoalError
from shoal.project.tools import NO_DVC_TELEMETRY, dvc, git, identity
from shoal.settings.models import Schedule, Settings
from shoal.settings.params import PARAMS, PIPELINE, write_settings
from shoal.settings.plan import OWN

TEMPLATES = {PIPELINE: "pipeline.yaml", "prefect.yaml": "deployments.yaml"}
IGNORES = {
    # DVC takes /data/* to ignore the folder itself, and would not look for a version's .dvc files there.
    ".gitignore": (
        "/.shoal/\n/reports/\n/dvc_plots/\n/data/?*\n!/data/*.dvc\n!/data/raw/\n/data/raw/?*\n!/data/raw/*.dvc\n"
    ),
    ".dvcignore": "__pycache__\n",
}


def create_project(root: Path, inputs: Sequence[Path], settings: Settings) -> None:
    """`root` must be new or empty, and is left so on failure."""
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise ShoalError(f"{root} is not empty, so it is left alone. Choose a new folder.")
    try:
        _fill(root, inputs, settings)
    except BaseException:
        for entry in root.iterdir() if root.is_dir() else ():
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        raise


def _fill(root: Path, inputs: Sequence[Path], settings: Settings) -> None:
    raw = Layout(root).raw(OWN)
    raw.mkdir(parents=True)
    for number, source in enumerate(inputs, start=1):
        _copy(source, raw if len(inputs) == 1 else raw / f"{number:03}")  # The numbers keep the order given.
    for name, template in TEMPLATES.items():
        shutil.copyfile(Path(__file__).with_name(template), root / name)
    write_settings(settings.model_copy(update={"schedules": {"nightly": Schedule(cron="0 2 * * *")}}), root / PARAMS)
    ensure_edits(Layout(root).edits)
    for name, content in IGNORES.items():
        (root / name).write_text(content)

    git(root, "init", "--initial-branch=main")
    dvc(root, "init")
    (root / ".dvc/config").write_text(NO_DVC_TELEMETRY)
    git(root, "add", "--all")
    git(root, *identity(root), "commit", "--message", "Create the project")


def _copy(source: Path, folder: Path) -> None:
    """Copy the content only: a read-only source must not make a read-only folder."""
    for file in sorted(source.rglob("*")) if source.is_dir() else [source]:
        relative = file.relative_to(source if source.is_dir() else source.parent)
        if file.is_file() and (file == source or not any(part.startswith(".") for part in relative.parts)):
            (folder / relative).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, folder / relative)
