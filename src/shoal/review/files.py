"""Read and write the files that people edit, such as edits.yaml, without overwriting a change made elsewhere."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from shoal.atomic import replacing
from shoal.errors import ShoalError

Contents = Mapping[Path, bytes | None]  # None for a file that does not exist


class ConflictError(ShoalError):
    """A file has changed since the page last saw it."""


def read_contents(paths: Iterable[Path]) -> dict[Path, bytes | None]:
    return {path: path.read_bytes() if path.exists() else None for path in paths}


def stamp_of(contents: Contents) -> str:
    """A digest of the files' contents."""
    digests = (hashlib.sha256(content or b"").digest() for content in contents.values())
    return hashlib.sha256(b"".join(digests)).hexdigest()


def write_contents(folder: Path, seen: Contents, new: Mapping[Path, bytes]) -> None:
    """Write the `new` files in order, unless any differs from what was `seen`.

    A lock on the folder keeps out another `shoal review` of it.
    """
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if changed := [path.name for path, content in read_contents(new).items() if content != seen[path]]:
            raise ConflictError(f"{changed[0]} has just been changed elsewhere. Nothing was written: try again.")
        for path, content in new.items():
            with replacing(path.resolve()) as draft:
                draft.write_bytes(content)
                if path.exists():
                    shutil.copymode(path, draft)
    finally:
        os.close(lock)
