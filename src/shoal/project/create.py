"""Make a git and DVC project for a user's own texts."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from shoal.corpora.files.folders import visible_files
from shoal.edits.file import ensure_edits
from shoal.errors import ShoalError
from shoal.formats import write_text
from shoal.git import git, identity
from shoal.pipeline.definition import TEMPLATE
from shoal.project.sources import FETCH_STAGE
from shoal.settings.models import Schedule, Settings
from shoal.settings.params import PARAMS, PIPELINE, write_settings
from shoal.settings.plan import OWN
from shoal.store.layout import Layout

HERE = Path(__file__).parent
TEMPLATES = {PIPELINE: TEMPLATE, "prefect.yaml": HERE / "deployments.yaml", "data/README.md": HERE / "data.md"}
SMALL_FILES = {
    # DVC takes /data/* to ignore the folder itself, and would not look for a version's .dvc files there.
    ".gitignore": "/.shoal/\n/reports/\n/dvc_plots/\n"
    "/data/?*\n!/data/README.md\n!/data/*.dvc\n!/data/raw/\n/data/raw/?*\n!/data/raw/*.dvc\n",
    ".dvcignore": "__pycache__\n",
    ".dvc/.gitignore": "/config.local\n/tmp\n/cache\n",
    ".dvc/config": "[core]\n    analytics = false\n    check_update = false\n",
}


def create_project(root: Path, inputs: Sequence[Path], settings: Settings) -> None:
    """Make a project with a copy of the inputs, and commit it.

    `root` must be new or empty, and is emptied on failure.
    """
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise ShoalError(f"{root} is not empty, so it is left alone. Choose a new folder.")
    try:
        _fill(root, inputs, settings)
    except BaseException:
        for entry in root.iterdir() if root.is_dir() else ():
            if entry.is_dir():
                shutil.rmtree(entry)
            else:
                entry.unlink()
        raise


def _fill(root: Path, inputs: Sequence[Path], settings: Settings) -> None:
    raw = Layout(root).raw(OWN)
    raw.mkdir(parents=True)
    fetched_folders = {origin.folder for origin in settings.corpora[OWN].source.origins}
    for number, source in enumerate(inputs, start=1):
        if source.name in fetched_folders:
            shutil.copytree(source, raw / source.name, dirs_exist_ok=True)
        else:
            _copy(source, raw if len(inputs) == 1 else raw / f"{number:03}")  # The numbers keep the order given.
    for name, template in TEMPLATES.items():
        shutil.copyfile(template, root / name)
    if fetched_folders:
        write_text(
            TEMPLATE.read_text(encoding="utf-8").replace("\nstages:\n", f"\nstages:\n{FETCH_STAGE}"), root / PIPELINE
        )
    if codebook := settings.codes.codebook:
        copy = root / f"codebook{Path(codebook).suffix.lower()}"
        shutil.copyfile(codebook, copy)
        settings = settings.model_copy(update={"codes": settings.codes.model_copy(update={"codebook": copy.name})})
    nightly = {"schedules": {"nightly": Schedule(cron="0 2 * * *")}}
    write_settings(settings.model_copy(update=nightly), root / PARAMS)
    ensure_edits(Layout(root).edits)
    for name, content in SMALL_FILES.items():
        write_text(content, root / name)

    # DVC reads no other kind of repository, whatever the user's git would choose.
    git(root, "init", "--initial-branch=main", env={"GIT_DEFAULT_HASH": "sha1", "GIT_DEFAULT_REF_FORMAT": "files"})
    git(root, "add", "--all")
    git(root, *identity(root), "commit", "--no-gpg-sign", "--message", "Create the project")


def _copy(source: Path, folder: Path) -> None:
    """Copy a file, or a folder's visible files, without their permissions, which may be read-only."""
    for file in visible_files(source) if source.is_dir() else [source]:
        relative = file.relative_to(source if source.is_dir() else source.parent)
        if file.is_file():
            (folder / relative).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, folder / relative)
