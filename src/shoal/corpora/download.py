"""Fill a folder with a corpus's files: from the mirror, else the user's cache, else the network."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

import pooch

from shoal.atomic import replacing
from shoal.corpora.catalogue import Entry, entries, sha256
from shoal.corpora.docstrings import write_docstrings
from shoal.corpora.fetch import FetchError, fetch
from shoal.corpora.source import Source
from shoal.errors import ShoalError
from shoal.progress import say


def download(corpus: str, source: Source, folder: Path) -> None:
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
    cache = Path(pooch.os_cache("shoal")) / corpus
    places = [*_mirror_folders(corpus, source), cache]
    found = {entry: _first_good_copy(entry, places) for entry in entries(source)}

    missing = [entry for entry, path in found.items() if path is None]
    for done, entry in enumerate(missing):
        try:
            fetch(entry, cache / entry.name)
        except FetchError as error:
            raise ShoalError(_instructions(corpus, str(error), missing[done:], cache)) from None

    for entry, copy in found.items():
        path = copy or cache / entry.name
        if entry.checksum is None:
            say(f"No checksum is known for {entry.name}, so {path} is used unchecked. It has {sha256(path)}.")
        with replacing(folder / entry.name) as partial:
            shutil.copyfile(path, partial)


def _mirror_folders(corpus: str, source: Source) -> list[Path]:
    mirror = os.environ.get("SHOAL_MIRROR")
    if not mirror:
        return []
    root = Path(mirror).expanduser()
    if not root.is_dir():
        say(f"SHOAL_MIRROR is not used: {root.absolute()} is not a folder.")
        return []
    return [root / name for name in dict.fromkeys([corpus, source.reader])]


def _first_good_copy(entry: Entry, places: Sequence[Path]) -> Path | None:
    for path in (place / entry.name for place in places):
        if path.is_file():
            mismatch = entry.mismatch(path)
            if mismatch is None:
                return path
            say(f"{path} is not used: {mismatch}.")
    return None


def _instructions(corpus: str, cause: str, missing: Sequence[Entry], cache: Path) -> str:
    moves = "".join(f"\n  {entry.url}\n    as {cache / entry.name}" for entry in missing)
    return (
        f"Could not download {missing[0].name} for {corpus}: {cause}.\n"
        f"Try again later, or get the following another way, save it as shown, and rerun:{moves}"
    )
