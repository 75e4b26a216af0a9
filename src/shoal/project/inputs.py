"""Take a snapshot of a folder that files keep arriving in."""

import os
import shutil
import time
from pathlib import Path

from shoal.errors import ShoalError
from shoal.progress import say

ATTEMPTS = 10

Listing = dict[Path, tuple[int, int]]


def snapshot(source: Path, target: Path, settle_seconds: float) -> None:
    """Make `target` a copy of `source`, once nothing there has changed for `settle_seconds`."""
    for _ in range(ATTEMPTS):
        listing = _list(source)
        if not listing:
            raise ShoalError(f"{source} has no files. Put the texts there.")
        _mirror(source, listing, target)
        newest = max(changed for _, changed in listing.values()) / 1e9
        time.sleep(min(max(newest + settle_seconds - time.time(), 0), settle_seconds))
        moving = {name for name, _ in listing.items() ^ _list(source).items()}
        if not moving:
            return
        say(f"Waiting for {source / min(moving)}, which is still being written.")
    raise ShoalError(f"{source / min(moving)} is still being written. Refresh again when it is complete.")


def _list(folder: Path) -> Listing:
    """Each visible file's size and time of last change. A copy can keep a file's mtime, but not its ctime."""
    listing = {}
    for parent, folders, files in os.walk(folder, onerror=_refuse if folder.exists() else None, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for path in (Path(parent, name) for name in files if not name.startswith((".", "~$"))):
            try:
                listing[path.relative_to(folder)] = path.stat().st_size, path.stat().st_ctime_ns
            except OSError as error:
                if os.path.lexists(path):  # Otherwise it was renamed a moment ago, as downloads are.
                    _refuse(error)
    return listing


def _mirror(source: Path, listing: Listing, target: Path) -> None:
    """A copy's mtime is set to its original's ctime, which shows later whether it is current."""
    for name in _list(target).keys() - listing.keys():
        (target / name).unlink()
    for name, (size, changed) in listing.items():
        copy = target / name
        if not copy.exists() or (copy.stat().st_size, copy.stat().st_mtime_ns) != (size, changed):
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.unlink(missing_ok=True)  # It may be a link into DVC's cache.
            try:
                shutil.copyfile(source / name, copy)
                os.utime(copy, ns=(changed, changed))
            except FileNotFoundError:
                continue  # The second listing will show that it went.
            except OSError as error:
                _refuse(error)


def _refuse(error: OSError) -> None:
    raise ShoalError(f"{error.filename} cannot be read: {error.strerror}.") from None
