"""One file from the network, checked and retried."""

import errno
import time
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import pooch

from shoal.atomic import replacing
from shoal.corpora.catalogue import Entry
from shoal.progress import Advance, progress, say

SECONDS_BEFORE_RETRIES = (1.0, 3.0, 8.0)
SECONDS_OF_SILENCE = 30.0
_PASSING_REFUSALS = (408, 429)


class FetchError(Exception):
    """The reason why a file did not arrive."""

    def __init__(self, cause: str, *, may_pass: bool = True) -> None:
        super().__init__(cause)
        self.may_pass = may_pass


def fetch(entry: Entry, path: Path) -> None:
    say(f"Downloading {entry.url}")
    for seconds in SECONDS_BEFORE_RETRIES:
        try:
            return _attempt(entry, path)
        except FetchError as error:
            if not error.may_pass:
                raise
            say(f"{entry.name}: {error}. Trying again in {seconds:g} s.")
            time.sleep(seconds)
    return _attempt(entry, path)


def _attempt(entry: Entry, path: Path) -> None:
    # pooch.retrieve would do the staging too, but it cannot check a git blob hash.
    downloader = pooch.HTTPDownloader(chunk_size=1 << 16, timeout=SECONDS_OF_SILENCE)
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
    response = getattr(error, "response", None)
    if response is not None:
        status = response.status_code
        may_pass = status >= 500 or status in _PASSING_REFUSALS
        return FetchError(f"the server answered {status} {response.reason}", may_pass=may_pass)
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
