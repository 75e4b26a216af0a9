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
from shoal.corpora.files.folders import FETCHED, visible_files
from shoal.corpora.origins.bucket import fetch_files
from shoal.corpora.origins.database import fetch_rows
from shoal.corpora.origins.origin import Origin, without_secrets
from shoal.corpora.origins.web import fetch_page
from shoal.errors import ShoalError, first_line
from shoal.progress import progress, say

MANIFEST, ARRIVING = ".fetched.json", ".arriving"  # Hidden, so that neither is read as an input.


def fetch(origin: Origin, inputs: Path, id_column: str | None, sift: Callable[[Path], object] = lambda _: None) -> None:
    """Into its own folder among the `inputs`. A file that a bucket no longer has stays, and a database's row goes.

    `sift` is given the folder of what has just arrived, and may take rows or files out of it.
    """
    folder, marks, address = inputs / origin.folder, dict[str, str](), origin.address()
    had = json.loads((folder / MANIFEST).read_bytes())["files"] if (folder / MANIFEST).exists() else {}
    shutil.rmtree(arriving := folder / ARRIVING, ignore_errors=True)
    arriving.mkdir(parents=True)
    gone = list[Path]()
    if origin.query:
        marks["query"] = hashlib.sha256(origin.query.encode()).hexdigest()
        updated = origin.updated if had.get("query") == marks["query"] else None  # Another query changes any row.
        steps = fetch_rows(address, origin.query, id_column, updated, folder, arriving, gone)
    else:
        is_page = address.lower().startswith(("http:", "https:")) and "*" not in address.partition("?")[0]
        steps = (fetch_page if is_page else fetch_files)(address, had, arriving, marks)
    try:
        try:
            _follow(steps, origin)
        except Exception as error:  # Each driver and each kind of storage has its own errors.
            raise ShoalError(f"The source {origin.url} could not be read: {_cause(error, address)}") from None
        sift(arriving)
        for file in (files := visible_files(arriving)):
            (target := folder / file.relative_to(arriving)).parent.mkdir(parents=True, exist_ok=True)
            file.replace(target)
        for file in gone:
            file.unlink()
    finally:
        shutil.rmtree(arriving, ignore_errors=True)
    if marks:
        with replacing(folder / MANIFEST) as draft:
            draft.write_text(json.dumps({"format": 1, "files": had | marks}))
    if files or gone:
        say(
            f"Fetched what has changed in {origin.url}."
            if origin.query
            else f"Files fetched from {origin.url}: {len(files):,}."
        )


@contextmanager
def fetched(inputs: Sequence[Path | Origin], beside: Path) -> Iterator[list[Path]]:
    """For a command that keeps no inputs: each origin as a folder, which is gone afterwards."""
    if not any(isinstance(one, Origin) for one in inputs):
        yield [one for one in inputs if isinstance(one, Path)]
        return
    (parent := beside.resolve().parent).mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=FETCHED, dir=parent) as scratch:
        for origin in (one for one in inputs if isinstance(one, Origin)):
            fetch(origin, Path(scratch), None)
            if not visible_files(Path(scratch, origin.folder)):
                raise ShoalError(f"The source {origin.url} has no texts.")
        yield [one if isinstance(one, Path) else Path(scratch, one.folder) for one in inputs]


def _follow(steps: Iterator[None], origin: Origin) -> None:
    """In a thread, which is left behind if it hangs. Drivers differ too much for their own time-outs to serve."""
    signs, given_up = SimpleQueue[Exception | None](), Event()

    def work() -> None:
        try:
            for _ in steps:
                if given_up.is_set():
                    return
                signs.put(None)
            signs.put(StopIteration())
        except Exception as error:
            signs.put(error)

    Thread(target=work, daemon=True).start()
    with progress(f"Fetching from {origin.url}") as advance:
        try:
            while not (sign := signs.get(timeout=origin.timeout)):
                advance(1)
        except Empty:
            raise ShoalError(f"it sent nothing for {origin.timeout:g} seconds, which is its timeout.") from None
        finally:
            given_up.set()
    if not isinstance(sign, StopIteration):
        raise sign


def _cause(error: Exception, address: str) -> str:
    if isinstance(error, ModuleNotFoundError):
        return f"it needs the module {error.name}. Install the package that has it."
    if isinstance(error, FileNotFoundError):
        return "nothing is at that address."
    return first_line(without_secrets(str(getattr(error, "orig", None) or error), address) or error)
