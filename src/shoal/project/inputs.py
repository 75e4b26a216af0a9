"""Copy a refresh's inputs, from a folder that files keep arriving in, and notice when they have changed."""

import hashlib
import os
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from shoal.atomic import remove
from shoal.corpora.files.folders import refuse_unreadable, visible_files
from shoal.errors import ShoalError
from shoal.formats import read_json, write_json
from shoal.progress import say

SNAPSHOT_ATTEMPTS = 10  # to copy a folder in which files keep changing

Listing = dict[Path, tuple[int, int]]  # each file's size, and its ctime in nanoseconds


class Watch:
    """The sizes and change times of some files and folders, noted to tell later whether any has changed."""

    def __init__(self) -> None:
        self._states: dict[str, str] = {}

    def add(self, paths: Iterable[Path]) -> None:
        self._states |= {str(path): _state(path) for path in paths}

    def look_again(self, folder: Path) -> None:
        """Note the watched paths under a folder afresh, after the caller has changed them itself."""
        self.add([Path(path) for path in self._states if Path(path).is_relative_to(folder)])

    def save(self, note: Path, key: str) -> None:
        write_json({"key": key, "states": self._states}, note)


def is_unchanged(note: Path, key: str) -> bool:
    """Whether a watch was saved under this key, and all its files are still as they were."""
    with suppress(ShoalError, KeyError):
        saved = read_json(note)
        return saved["key"] == key and all(_state(Path(path)) == state for path, state in saved["states"].items())
    return False


def _state(path: Path) -> str:
    """A string that changes whenever a file, or any file in a folder, does. No content is read."""
    if path.is_file():
        return f"{path.stat().st_size} {path.stat().st_ctime_ns}"
    listing = [entry for entry in sorted(list_files(path).items()) if "__pycache__" not in entry[0].parts]
    return hashlib.sha256(ascii((path.exists(), listing)).encode()).hexdigest()


def copy(source: Path, target: Path) -> None:
    """Make `target` a copy of a file or a folder, or remove it if there is none."""
    remove(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target)
    elif source.exists():
        shutil.copy(source, target)


def snapshot(source: Path, target: Path, settle_seconds: float) -> None:
    """Make `target` a copy of `source`, once nothing there has changed for `settle_seconds`."""
    for _ in range(SNAPSHOT_ATTEMPTS):
        listing = list_files(source)
        if not listing:
            raise ShoalError(f"{source} has no files. Put the texts there.")
        _mirror(source, listing, target)
        newest = max(ctime for _, ctime in listing.values()) / 1e9
        time.sleep(min(max(newest + settle_seconds - time.time(), 0), settle_seconds))
        changing = {name for name, _ in listing.items() ^ list_files(source).items()}
        if not changing:
            return
        say(f"Waiting for {source / min(changing)}, which is still being written.")
    raise ShoalError(f"{source / min(changing)} is still being written. Refresh again when it is complete.")


def list_files(folder: Path) -> Listing:
    """Each visible file's size and time of last change. A copy can keep a file's mtime, but not its ctime."""
    listing = {}
    for path in visible_files(folder):
        try:
            listing[path.relative_to(folder)] = path.stat().st_size, path.stat().st_ctime_ns
        except OSError as error:
            if os.path.lexists(path):  # Otherwise it was renamed a moment ago, as downloads are.
                refuse_unreadable(error)
    return listing


def _mirror(source: Path, listing: Listing, target: Path) -> None:
    """Make `target` hold exactly the listed files of `source`, copying only those that have changed.

    A copy's mtime is set to its original's ctime, which shows later whether it is current.
    """
    for name in list_files(target).keys() - listing.keys():
        (target / name).unlink()
    for name, (size, ctime) in listing.items():
        copied = target / name
        if not copied.exists() or (copied.stat().st_size, copied.stat().st_mtime_ns) != (size, ctime):
            copied.parent.mkdir(parents=True, exist_ok=True)
            copied.unlink(missing_ok=True)  # It may be a link into DVC's cache.
            try:
                shutil.copyfile(source / name, copied)
                os.utime(copied, ns=(ctime, ctime))
            except FileNotFoundError:
                continue  # The second listing will show that it went.
            except OSError as error:
                refuse_unreadable(error)
