"""Bring a folder up to date with an origin. All that is new arrives, or else none of it does."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import TemporaryDirectory
from threading import Event, Thread

from shoal.atomic import replacing
from shoal.corpora.files.folders import TEMPORARY_PREFIX, visible_files
from shoal.corpora.origins.bucket import fetch_files
from shoal.corpora.origins.database import fetch_rows
from shoal.corpora.origins.origin import Origin, without_secrets
from shoal.corpora.origins.web import fetch_web_file
from shoal.errors import ShoalError, first_line
from shoal.progress import progress, say

# Both names are hidden, so that neither is read as an input.
MANIFEST = ".fetched.json"  # holds the signature of each fetched file, or the digest of the query
STAGING_FOLDER = ".arriving"  # holds new files until the whole fetch has succeeded


def fetch(origin: Origin, inputs: Path, id_column: str | None, sift: Callable[[Path], object] = lambda _: None) -> None:
    """Fetch what has changed at an origin into the origin's own folder under `inputs`.

    A file that is deleted from a bucket is kept, but a row that is deleted from a database is removed. `sift` is called
    with the folder of newly fetched files, and may take rows or files out of it.
    """
    folder = inputs / origin.folder
    address = origin.address()
    signatures = dict[str, str]()
    previous = json.loads((folder / MANIFEST).read_bytes())["files"] if (folder / MANIFEST).exists() else {}
    staging = folder / STAGING_FOLDER
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    outdated = list[Path]()
    if origin.query:
        signatures["query"] = hashlib.sha256(origin.query.encode()).hexdigest()
        # A changed query can change any row, whatever its update time says.
        updated = origin.updated if previous.get("query") == signatures["query"] else None
        steps = fetch_rows(address, origin.query, id_column, updated, folder, staging, outdated)
    else:
        is_web_file = address.lower().startswith(("http:", "https:")) and "*" not in address.partition("?")[0]
        fetcher = fetch_web_file if is_web_file else fetch_files
        steps = fetcher(address, previous, staging, signatures)
    try:
        try:
            _run_with_timeout(steps, origin)
        except Exception as error:  # Each driver and each kind of storage has its own errors.
            raise ShoalError(f"The source {origin.url} could not be read: {_cause(error, address)}") from None
        sift(staging)
        files = visible_files(staging)
        for file in files:
            target = folder / file.relative_to(staging)
            target.parent.mkdir(parents=True, exist_ok=True)
            file.replace(target)
        for file in outdated:
            file.unlink()
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    if signatures:
        with replacing(folder / MANIFEST) as draft:
            draft.write_text(json.dumps({"format": 1, "files": previous | signatures}))
    if files or outdated:
        say(
            f"Fetched what has changed in {origin.url}."
            if origin.query
            else f"Files fetched from {origin.url}: {len(files):,}."
        )


@contextmanager
def fetched(inputs: Sequence[Path | Origin], beside: Path) -> Iterator[list[Path]]:
    """Give the inputs as local paths, with each origin fetched into a temporary folder next to `beside`.

    This serves the commands that keep no inputs: the folder is deleted on exit.
    """
    if not any(isinstance(given, Origin) for given in inputs):
        yield [given for given in inputs if isinstance(given, Path)]
        return
    parent = beside.resolve().parent
    parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=TEMPORARY_PREFIX, dir=parent) as scratch:
        for origin in (given for given in inputs if isinstance(given, Origin)):
            fetch(origin, Path(scratch), None)
            if not visible_files(Path(scratch, origin.folder)):
                raise ShoalError(f"The source {origin.url} has no texts.")
        yield [given if isinstance(given, Path) else Path(scratch, given.folder) for given in inputs]


def _run_with_timeout(steps: Iterator[None], origin: Origin) -> None:
    """Run a fetch to its end, and fail if it makes no progress within the origin's timeout.

    The fetch runs in a thread, which is abandoned if it hangs. Drivers differ too much for their own timeouts to serve.
    """
    events = SimpleQueue[Exception | None]()  # None for progress, StopIteration for success, or else the error
    given_up = Event()

    def work() -> None:
        try:
            for _ in steps:
                if given_up.is_set():
                    return
                events.put(None)
            events.put(StopIteration())
        except Exception as error:
            events.put(error)

    Thread(target=work, daemon=True).start()
    with progress(f"Fetching from {origin.url}") as advance:
        try:
            while not (event := events.get(timeout=origin.timeout)):
                advance(1)
        except Empty:
            raise ShoalError(f"it sent nothing for {origin.timeout:g} seconds, which is its timeout.") from None
        finally:
            given_up.set()
    if not isinstance(event, StopIteration):
        raise event


def _cause(error: Exception, address: str) -> str:
    """The reason for a failed fetch, in one line and without secrets."""
    if isinstance(error, ModuleNotFoundError):
        return f"it needs the module {error.name}. Install the package that has it."
    if isinstance(error, FileNotFoundError):
        return "nothing is at that address."
    return first_line(without_secrets(str(getattr(error, "orig", None) or error), address) or error)
