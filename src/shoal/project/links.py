"""Link the installed code and local encoders into a project, so that dvc.yaml can depend on them."""

import os
from importlib.resources import files
from pathlib import Path

from shoal.artefacts.files import write_text
from shoal.methods.registry import METHODS, method_code
from shoal.settings.models import Settings

PRIVATE = ".shoal"


def link_code(root: Path) -> None:
    package = Path(__file__).resolve().parents[1]
    targets = {"code": package, "stages": Path(str(files("shoal.stages")))}
    targets |= {f"methods/{name}": package / "methods" / method_code(name) for name in METHODS}
    for name, target in targets.items():
        _link(root / PRIVATE / name, target)


def link_encoders(root: Path, settings: Settings) -> None:
    """A link to each encoder that is a file or a folder, so that new content there reruns its stage."""
    for name, encoding in settings.encodings.items():
        link = root / PRIVATE / "encoders" / name
        if encoding.path:
            _link(link, encoding.path)
        else:
            write_text(encoding.encoder, link)


def _link(link: Path, target: Path) -> None:
    if not link.is_symlink() or link.readlink() != target:
        link.parent.mkdir(parents=True, exist_ok=True)
        draft = link.with_name(f"{link.name}.{os.getpid()}")
        draft.symlink_to(target)
        draft.replace(link)
