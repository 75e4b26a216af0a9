"""Make what dvc.yaml depends on and no stage outputs: links to the code and to the user's files, and folders."""

import os
import shutil
from importlib.resources import files
from pathlib import Path

from shoal.formats import write_json, write_text
from shoal.run.erasures import write_fingerprints
from shoal.settings.models import Settings
from shoal.store.layout import CODED, PREVIOUS_MARKER, PRIVATE, Layout

FOLDERS_READ_WHOLE = (  # the folders under data/ on which some stage depends as a whole
    "corpus", "tokens", "encodings", "codes", "runs", "scores", "retrieval", "topics", "names", "mentions", "briefings",
)  # fmt: skip
PACKAGE = Path(__file__).resolve().parents[1]
SCRIPTS = Path(str(files("shoal.stages")))
PLACEHOLDER = "DVC warns of an empty file.\n"


def link_code(root: Path) -> None:
    """Link the installed package and its stage scripts into .shoal/, so that dvc.yaml can depend on them."""
    _link(root / PRIVATE / "installed/shoal", PACKAGE)
    _link(root / PRIVATE / "installed/stages", SCRIPTS)
    # DVC fails on a link that dangles, but takes a path through one as deleted. This one leads to the package and
    # back, so the link stage runs again when the environment is gone.
    sentinel_folder = root.resolve() / PRIVATE / "marks"
    write_text(PLACEHOLDER, sentinel_folder / "done")
    if (linked := root / PRIVATE / "linked").is_dir() and not linked.is_symlink():  # `dvc pull` makes one.
        shutil.rmtree(linked)
    _link(linked, PACKAGE.joinpath(*[".."] * len(PACKAGE.parents), *sentinel_folder.parts[1:]))


def prepare_inputs(root: Path, settings: Settings) -> None:
    """Create each dependency that may be missing. DVC needs them all to exist, and does not restore empty folders."""
    for name, encoding in settings.encodings.items():
        if encoding.path:  # New content there reruns the stage.
            _link(root / PRIVATE / "encoders" / name, encoding.path)
        else:
            write_text(encoding.encoder, root / PRIVATE / "encoders" / name)
    layout = Layout(root.resolve())
    if not layout.erased.exists():
        write_fingerprints(root, root)
    user_files = {"codes/codebook": settings.codes.codebook, "codes/coded": CODED, "template": settings.report.template}
    for name, setting in user_files.items():
        if (file := layout.own_file(setting)).is_file():
            _link(root / PRIVATE / name, file)
        else:
            write_text(PLACEHOLDER, root / PRIVATE / name)
    layout.closed.mkdir(exist_ok=True)
    for folder in (*FOLDERS_READ_WHOLE, "previous"):
        (root / "data" / folder).mkdir(parents=True, exist_ok=True)
    for run in settings.runs:
        ensure_previous(Layout(root).previous(run))


def ensure_previous(folder: Path) -> None:
    """Give a run an empty previous state, unless it has one."""
    if not (folder / PREVIOUS_MARKER).exists():
        write_json({"name": None}, folder / PREVIOUS_MARKER)


def _link(link: Path, target: Path) -> None:
    """Point a symbolic link at `target`, replacing it atomically if it leads elsewhere."""
    if not link.is_symlink() or link.readlink() != target:
        link.parent.mkdir(parents=True, exist_ok=True)
        draft = link.with_name(f"{link.name}.{os.getpid()}")
        draft.symlink_to(target)
        draft.replace(link)
