"""Write the files that people decide in. Nothing is overwritten that the page has not seen, and all can be undone."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from shoal.atomic import replacing
from shoal.errors import ShoalError

Contents = Mapping[Path, bytes | None]  # None for a file that does not exist


class ConflictError(ShoalError):
    """A file is not as the page last saw it."""


@dataclass(frozen=True)
class Change:
    """What was done, in words, and the files as they are afterwards, in the order in which to write them."""

    words: str
    contents: Contents


def read_contents(paths: Iterable[Path]) -> dict[Path, bytes | None]:
    return {path: path.read_bytes() if path.exists() else None for path in paths}


def stamp_of(contents: Contents) -> str:
    return hashlib.sha256(
        b"".join(hashlib.sha256(content or b"").digest() for content in contents.values())
    ).hexdigest()


class Journal:
    def __init__(self, folder: Path) -> None:
        self._folder, self._done = folder, list[tuple[Change, Contents]]()

    @property
    def last(self) -> Change | None:
        return self._done[-1][0] if self._done else None

    def make(self, change: Change, seen: Contents) -> None:
        before = {path: seen[path] for path in change.contents}
        self._swap(before, change.contents)
        self._done.append((change, before))

    def undo(self) -> Change:
        if not self._done:
            raise ShoalError("There is nothing to undo.")
        change, before = self._done.pop()
        try:
            self._swap(change.contents, dict(reversed(list(before.items()))))
        except ConflictError as error:
            raise ShoalError(f"{error} To undo this, take it out by hand: {change.words}") from None
        return change

    def _swap(self, old: Contents, new: Contents) -> None:
        with self._locked():
            if changed := [path.name for path, content in read_contents(old).items() if content != old[path]]:
                raise ConflictError(f"{changed[0]} has been changed since, so it is left as it is.")
            for path, content in new.items():
                if content is None:
                    path.unlink()
                    continue
                with replacing(path.resolve()) as draft:
                    draft.write_bytes(content)
                    if path.exists():
                        shutil.copymode(path, draft)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Against another `shoal review` of this folder."""
        folder = os.open(self._folder, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            yield
        finally:
            os.close(folder)
