"""What a folder holds, for every command that reads or copies one."""

import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from shoal.errors import ShoalError

FETCHED = ".fetched-"  # How the name starts of a temporary folder for fetched files.
STAND_IN = ".kept.zip"  # It ends the name of a stand-in for an input: see stand_ins.py.


def walk(root: Path) -> Iterator[tuple[Path, list[str]]]:
    """Each visible folder, with the names of its visible files.

    Links are followed last, so a folder that has two paths comes once, by its own. A link back up is not followed.
    """
    seen, tops = set(root.resolve().parents), deque([root] if root.is_dir() else [])
    while tops:
        for parent, folders, files in os.walk(tops.popleft(), onerror=refuse_unreadable):
            if (real := Path(parent).resolve()) in seen:
                folders.clear()
                continue
            seen.add(real)
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            tops.extend(filter(Path.is_symlink, (Path(parent, name) for name in folders)))
            yield Path(parent), [name for name in files if not name.startswith((".", "~$"))]


def visible_files(root: Path) -> list[Path]:
    return sorted(folder / name for folder, names in walk(root) for name in names)


def stand_in_for(path: Path) -> Path:
    return path.with_name(path.name + STAND_IN)


def original_of(path: Path) -> Path:
    """The path itself, unless it is that of a stand-in."""
    return path.with_name(path.name.removesuffix(STAND_IN))


def lasting_name(path: Path) -> str:
    """Without a temporary folder, which would make two runs' reports differ."""
    scratch = next((folder for folder in path.parents if folder.name.startswith(FETCHED)), None)
    return str(path.relative_to(scratch) if scratch else path).encode(errors="replace").decode()


def refuse_unreadable(error: OSError) -> NoReturn:
    raise ShoalError(f"{error.filename} cannot be read: {error.strerror}.") from None
