"""What dvc.yaml depends on and no stage outputs: links to the installed code and to local encoders, and folders."""

import os
import shutil
from importlib.resources import files
from pathlib import Path

from shoal.formats import write_json, write_text
from shoal.run.erasures import write_fingerprints
from shoal.settings.models import Settings
from shoal.store.layout import CODED, PREVIOUS_MARKER, PRIVATE, Layout

READ_WHOLE = (  # under data/
    "corpus", "tokens", "encodings", "codes", "runs", "scores", "retrieval", "topics", "names", "mentions", "briefings",
)  # fmt: skip
PACKAGE, SCRIPTS = Path(__file__).resolve().parents[1], Path(str(files("shoal.stages")))
STAND_IN = "DVC warns of an empty file.\n"


def link_code(root: Path) -> None:
    _link(root / PRIVATE / "installed/shoal", PACKAGE)
    _link(root / PRIVATE / "installed/stages", SCRIPTS)
    # DVC fails on a link that dangles, but takes a path through one as deleted. This one leads to the package and
    # back, so the link stage runs again when the environment is gone.
    write_text(STAND_IN, (marks := root.resolve() / PRIVATE / "marks") / "done")
    if (linked := root / PRIVATE / "linked").is_dir() and not linked.is_symlink():  # `dvc pull` makes one.
        shutil.rmtree(linked)
    _link(linked, PACKAGE.joinpath(*[".."] * len(PACKAGE.parents), *marks.parts[1:]))


def prepare_inputs(root: Path, settings: Settings) -> None:
    """DVC needs every dependency to exist, and does not restore empty folders."""
    for name, encoding in settings.encodings.items():
        if encoding.path:  # New content there reruns the stage.
            _link(root / PRIVATE / "encoders" / name, encoding.path)
        else:
            write_text(encoding.encoder, root / PRIVATE / "encoders" / name)
    here = Layout(root.resolve())
    if not here.erased.exists():
        write_fingerprints(root, root)
    named = {"codes/codebook": settings.codes.codebook, "codes/coded": CODED, "template": settings.report.template}
    for name, setting in named.items():
        if (file := here.own_file(setting)).is_file():
            _link(root / PRIVATE / name, file)
        else:
            write_text(STAND_IN, root / PRIVATE / name)
    here.closed.mkdir(exist_ok=True)
    for folder in (*READ_WHOLE, "previous"):
        (root / "data" / folder).mkdir(parents=True, exist_ok=True)
    for run in settings.runs:
        ensure_previous(Layout(root).previous(run))


def ensure_previous(folder: Path) -> None:
    if not (folder / PREVIOUS_MARKER).exists():
        write_json({"name": None}, folder / PREVIOUS_MARKER)


def _link(link: Path, target: Path) -> None:
    if not link.is_symlink() or link.readlink() != target:
        link.parent.mkdir(parents=True, exist_ok=True)
        draft = link.with_name(f"{link.name}.{os.getpid()}")
        draft.symlink_to(target)
        draft.replace(link)
