"""Link the installed code into a project, so that dvc.yaml can depend on it."""

import os
from importlib.resources import files
from pathlib import Path

from shoal.methods.registry import METHODS, method_code

PRIVATE = ".shoal"


def link_code(root: Path) -> None:
    package = Path(__file__).resolve().parents[1]
    targets = {"code": package, "stages": Path(str(files("shoal.stages")))}
    targets |= {f"methods/{name}": package / "methods" / method_code(name) for name in METHODS}
    for name, target in targets.items():
        link = root / PRIVATE / name
        if not link.is_symlink() or link.readlink() != target:
            link.parent.mkdir(parents=True, exist_ok=True)
            draft = link.with_name(f"{link.name}.{os.getpid()}")
            draft.symlink_to(target)
            draft.replace(link)
