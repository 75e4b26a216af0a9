"""Write a file or a folder so that it appears whole or not at all, and copy, hash or remove one."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from shoal.errors import ShoalError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Write a file atomically: yield a temporary path, which replaces `path` only if the block succeeds."""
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
    """Write a folder as a whole: yield a temporary one, which replaces `folder` only if the block succeeds.

    An existing folder must be empty or pass `is_ours`. Entries that the new one lacks, such as the user's, are kept.
    """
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


def copy_content(source: Path, target: Path) -> None:
    """Make `target` a copy of a file or a folder. Permissions are not copied, as DVC's cache is read-only."""
    remove(target)
    for file in filter(Path.is_file, (source, *source.rglob("*"))):
        copy = target / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def remove(path: Path) -> None:
    """Delete a file, a link or a whole folder, if it exists."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def md5_of(file: Path) -> str | None:
    """A file's MD5 digest, by which DVC stores it, or None if there is no such file."""
    if not file.is_file():
        return None
    with file.open("rb") as content:
        return hashlib.file_digest(content, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
