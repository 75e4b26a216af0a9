"""Write a file or a folder so that it appears whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from shoal.errors import ShoalError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to. It becomes `path` in one step, and only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def replacing_folder(folder: Path, kind: str, is_ours: Callable[[Path], bool]) -> Iterator[Path]:
    """Yield a draft that takes the place of `folder` if the block succeeds. Files that the user added are kept."""
    if folder.exists() and (not folder.is_dir() or (any(folder.iterdir()) and not is_ours(folder))):
        raise ShoalError(f"{folder} exists and is not a Shoal {kind}, so it is left alone. Choose a new folder.")
    folder = folder.resolve()
    if Path.cwd().is_relative_to(folder):
        raise ShoalError(f"{folder} cannot be replaced from inside. Name a subfolder, or run from outside it.")
    draft, earlier = (folder.with_name(f".{folder.name}.{os.getpid()}.{end}") for end in ("draft", "earlier"))
    try:
        draft.mkdir(parents=True)
    except OSError as error:
        raise ShoalError(f"{folder} cannot be written: {error.strerror}.") from None
    try:
        yield draft
        if folder.exists():
            folder.rename(earlier)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        if earlier.exists() and not folder.exists():
            earlier.rename(folder)
    if earlier.exists():
        _move_missing(earlier, folder)
        shutil.rmtree(earlier)


def _move_missing(source: Path, target: Path) -> None:
    for entry in source.iterdir():
        if not (target / entry.name).exists():
            entry.rename(target / entry.name)
