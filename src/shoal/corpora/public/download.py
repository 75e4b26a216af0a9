"""Fill a folder with the files that the catalogue lists: from the mirror, else the user's cache, else the network."""

import csv
import errno
import hashlib
import os
import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from shoal.atomic import replacing
from shoal.corpora.notes import Notes
from shoal.corpora.public.docstrings import write_docstrings
from shoal.corpora.read import read_corpus
from shoal.corpora.source import Source
from shoal.errors import ShoalError
from shoal.progress import Advance, progress, say

SECONDS_BEFORE_RETRIES = (1.0, 3.0, 8.0)
TIMEOUT_SECONDS = 30.0
_TRANSIENT_STATUSES = (408, 429)  # Request Timeout and Too Many Requests


@dataclass(frozen=True)
class Entry:
    """One file of a published corpus: where it is downloaded from, and how to check it."""

    name: str
    url: str
    checksum: str | None  # "sha256:<hex>" or "git-blob:<hex>"
    size: int | None = None

    def mismatch(self, path: Path) -> str | None:
        """A phrase that says how the file's checksum is wrong, or None if it is right or none is known."""
        if self.checksum is None:
            return None
        actual = git_blob(path) if self.checksum.startswith("git-blob:") else sha256(path)
        return None if actual == self.checksum else f"its checksum is {actual}, not {self.checksum}"


def entries(source: Source) -> list[Entry]:
    """The files of a corpus: those in its settings, or else those that the catalogue lists for its reader."""
    if source.files:
        return [Entry(name, file.url, file.sha256 and f"sha256:{file.sha256}") for name, file in source.files.items()]
    table = files("shoal.corpora.public").joinpath("catalogue.tsv").read_text(encoding="utf-8")
    return [
        Entry(row["file"], row["url"], row["checksum"] or None, int(row["bytes"]) if row["bytes"] else None)
        for row in csv.DictReader(table.splitlines(), delimiter="\t")
        if row["reader"] == source.reader
    ]


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"


def git_blob(path: Path) -> str:
    """The name that `git hash-object` gives the file."""
    digest = hashlib.sha1(b"blob %d\0" % path.stat().st_size, usedforsecurity=False)
    with path.open("rb") as file:
        return f"git-blob:{hashlib.file_digest(file, lambda: digest).hexdigest()}"


def download(corpus: str, source: Source, folder: Path) -> None:
    """Put a corpus's files in `folder`. The docstrings are generated, and a Stack Exchange dump must be there."""
    try:
        if source.reader == "docstrings" and not source.files:
            write_docstrings(folder / "docstrings.jsonl")
        elif source.reader == "stackexchange_dump" and not source.files:
            _require_dump(corpus, folder)
        else:
            _gather(corpus, source, folder)
    except OSError as error:
        raise ShoalError(
            f"Could not store the files of {corpus}: {error}. Check the permissions and the free space there."
        ) from None


def _require_dump(corpus: str, folder: Path) -> None:
    if not (folder / "Posts.xml").is_file():
        raise ShoalError(
            f"{corpus} is a Stack Exchange dump, which Shoal does not download. Get a site's archive from "
            f"https://archive.org/details/stackexchange, unpack it, and put Posts.xml in data/raw/{corpus}/."
        )


def _gather(corpus: str, source: Source, folder: Path) -> None:
    """Copy each file into `folder` from the mirror or the cache, after downloading those that neither has.

    A download with no known checksum enters the cache only once the corpus has been read through without an error.
    """
    import pooch

    cache = Path(pooch.os_cache("shoal")) / corpus
    folders = [*_mirror_folders(corpus, source), cache]
    local_copies = {entry: _first_good_copy(entry, folders) for entry in entries(source)}

    with TemporaryDirectory() as staging:
        paths = {
            entry: copy or Path(cache if entry.checksum else staging, entry.name)
            for entry, copy in local_copies.items()
        }
        missing = [entry for entry, copy in local_copies.items() if copy is None]
        for done, entry in enumerate(missing):
            try:
                fetch(entry, paths[entry])
            except FetchError as error:
                lacking = [earlier for earlier in missing[:done] if earlier.checksum is None] + missing[done:]
                raise _failure(f"Could not download {entry.name} for {corpus}: {error}.", lacking, cache) from None

        unchecked = [entry for entry in local_copies if entry.checksum is None]
        if unchecked and (read_error := _read_error(source, list(paths.values()))):
            names = ", ".join(entry.name for entry in unchecked)
            raise _failure(f"{names} cannot be read as {corpus}: {read_error}", unchecked, cache)
        for entry in unchecked:
            say(f"No checksum is known for {entry.name}, so it was only read through. It has {sha256(paths[entry])}.")
            if entry in missing:
                _copy(paths[entry], cache / entry.name)
        for entry, path in paths.items():
            _copy(path, folder / entry.name)


def _read_error(source: Source, paths: Sequence[Path]) -> ShoalError | None:
    """The error that reading these files gives, if any.

    A server may answer 200 with a login page, or with half a file. Cached, that would fail every later run.
    """
    try:
        for _ in read_corpus(source, paths, Notes()):
            pass
    except ShoalError as error:
        return error
    return None


def _copy(source: Path, target: Path) -> None:
    with replacing(target) as partial:
        shutil.copyfile(source, partial)


def _mirror_folders(corpus: str, source: Source) -> list[Path]:
    """The folders under SHOAL_MIRROR that may hold the corpus's files: one named for it, and one for its reader."""
    mirror = os.environ.get("SHOAL_MIRROR")
    if not mirror:
        return []
    root = Path(mirror).expanduser()
    if not root.is_dir():
        say(f"SHOAL_MIRROR is not used: {root.absolute()} is not a folder.")
        return []
    return [root / name for name in dict.fromkeys([corpus, source.reader])]


def _first_good_copy(entry: Entry, folders: Sequence[Path]) -> Path | None:
    for path in (folder / entry.name for folder in folders):
        if path.is_file():
            mismatch = entry.mismatch(path)
            if mismatch is None:
                return path
            say(f"{path} is not used: {mismatch}.")
    return None


def _failure(cause: str, lacking: Sequence[Entry], cache: Path) -> ShoalError:
    """An error that tells the user which files to get by another means, and where to save them."""
    cache.mkdir(parents=True, exist_ok=True)  # The user is about to be told to put files there.
    instructions = "".join(f"\n  {entry.url}\n    as {cache / entry.name}" for entry in lacking)
    return ShoalError(
        f"{cause}\nTry again later, or get the following another way, save it as shown, and rerun:{instructions}"
    )


class FetchError(Exception):
    """A failed download. It is transient if another attempt may succeed."""

    def __init__(self, cause: str, *, is_transient: bool = True) -> None:
        super().__init__(cause)
        self.is_transient = is_transient


def fetch(entry: Entry, path: Path) -> None:
    """Download one file, and retry after a transient failure."""
    say(f"Downloading {entry.url}")
    for seconds in SECONDS_BEFORE_RETRIES:
        try:
            return _attempt(entry, path)
        except FetchError as error:
            if not error.is_transient:
                raise
            say(f"{entry.name}: {error}. Trying again in {seconds:g} s.")
            time.sleep(seconds)
    return _attempt(entry, path)


def _attempt(entry: Entry, path: Path) -> None:
    import pooch

    # pooch.retrieve would do the staging too, but it cannot check a git blob hash.
    downloader = pooch.HTTPDownloader(chunk_size=1 << 16, timeout=TIMEOUT_SECONDS)
    with replacing(path) as partial:
        with partial.open("wb") as file, progress(f"{entry.name}, bytes", entry.size) as advance:
            try:
                downloader(entry.url, _Metered(file, advance), None)
            except (OSError, ValueError) as error:  # The base of requests' errors, and pooch's for a garbled length.
                if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
                    raise
                raise _explain(error) from error
        if mismatch := entry.mismatch(partial):
            raise FetchError(mismatch)


def _explain(error: Exception) -> FetchError:
    """Turn an error of the HTTP library into a FetchError with a short cause."""
    response = getattr(error, "response", None)
    if response is not None:
        status = response.status_code
        is_transient = status >= 500 or status in _TRANSIENT_STATUSES
        return FetchError(f"the server answered {status} {response.reason}", is_transient=is_transient)
    # The outer layers only repeat the address and the names of connection pools.
    root: BaseException = error
    while inner := root.__cause__ or root.__context__:
        root = inner
    return FetchError(f"the transfer failed ({root})")


@dataclass
class _Metered:
    """A file that reports what is written to it."""

    file: BinaryIO
    advance: Advance

    def write(self, chunk: bytes) -> None:
        self.advance(self.file.write(chunk))

    def flush(self) -> None:
        self.file.flush()
