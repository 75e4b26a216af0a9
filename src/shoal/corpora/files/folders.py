"""List a folder's files in the same way for every command that reads or copies one."""

import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from shoal.errors import ShoalError

TEMPORARY_PREFIX = ".fetched-"  # starts the name of a temporary folder for fetched files
STAND_IN_SUFFIX = ".kept.zip"  # ends the name of a stand-in for an input: see stand_ins.py


def walk(root: Path) -> Iterator[tuple[Path, list[str]]]:
    """Yield each visible folder, with the names of its visible files.

    Links are followed last, so a folder that has two paths comes once, under its real one. A link to a folder above is
    not followed.
    """
    seen = set(root.resolve().parents)
    pending = deque([root] if root.is_dir() else [])
    while pending:
        for parent, folders, files in os.walk(pending.popleft(), onerror=refuse_unreadable):
            if (real := Path(parent).resolve()) in seen:
                folders.clear()
                continue
            seen.add(real)
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            pending.extend(filter(Path.is_symlink, (Path(parent, name) for name in folders)))
            yield Path(parent), [name for name in files if not name.startswith((".", "~$"))]


def visible_files(root: Path) -> list[Path]:
    return sorted(folder / name for folder, names in walk(root) for name in names)


def stand_in_for(path: Path) -> Path:
    return path.with_name(path.name + STAND_IN_SUFFIX)


def original_of(path: Path) -> Path:
    """The path of the input that a stand-in replaces. Any other path is returned as it is."""
    return path.with_name(path.name.removesuffix(STAND_IN_SUFFIX))


def stable_name(path: Path) -> str:
    """A file's name for messages. A temporary folder is left out, since it would make two runs' reports differ."""
    scratch = next((folder for folder in path.parents if folder.name.startswith(TEMPORARY_PREFIX)), None)
    return str(path.relative_to(scratch) if scratch else path).encode(errors="replace").decode()


def refuse_unreadable(error: OSError) -> NoReturn:
    raise ShoalError(f"{error.filename} cannot be read: {error.strerror}.") from None
