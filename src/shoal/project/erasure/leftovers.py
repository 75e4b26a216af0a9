"""Find what holds an erased text outside the versions: stray files of DVC's, the user's own files, and git."""

import os
import subprocess
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from shoal.atomic import md5_of
from shoal.corpora.files.folders import visible_files
from shoal.errors import ShoalError
from shoal.git import git
from shoal.progress import progress
from shoal.project.erasure.clone import folder_outputs
from shoal.project.erasure.decisions import without_quotations
from shoal.project.erasure.search import Search
from shoal.project.erasure.traces import QuoteFinder
from shoal.project.versions import files_needed_by, known_versions
from shoal.run.objects import DIR_SUFFIX, Objects
from shoal.run.storage import Storage
from shoal.settings.params import load_settings
from shoal.store.layout import PRIVATE, Layout

MAX_SEARCHED_BYTES = 2**30  # A larger file of the user's is not searched.


def find_strays(storage: Storage, search: Search, known: Collection[str]) -> tuple[list[str], list[str]]:
    """Find the files that hold an erased text and are in no version, as from a failed refresh or a teammate.

    Returns the hashes of those to delete, and of those to spare: in a cache outside the project, such a file may be
    somebody's only copy.
    """
    if not search.traces:
        return [], []
    known = {*known, *storage.replacements().deleted}
    known.update(md5 for version in known_versions(storage.root) for md5 in files_needed_by(storage, version.commit)[0])
    keys = np.concatenate([search.keys("encodings"), search.keys("parts")])

    def holds(content: bytes, is_output: bool = False) -> bool:
        """Whether a file has an erased text. One word is enough in a stage's output, but not in a user's file."""
        with suppress(pa.ArrowException, OSError):
            file = pq.ParquetFile(pa.BufferReader(content))
            if "vector" in file.schema_arrow.names:
                return bool(np.isin(file.read(["key"]).to_pydict().get("key", []), keys).any())
            is_output |= b"shoal.about" in (file.schema_arrow.metadata or {})
        is_output |= content.startswith(b'{\n  "format": ')
        return search.traces.are_in_file(content) if is_output else search.traces.quoted.are_in(content)

    def found_in(objects: Objects) -> Iterator[str]:
        unknown = [md5 for md5 in objects.hashes() if md5 not in known and not md5.endswith(DIR_SUFFIX)]
        with progress("Searching the files that are in no version", len(unknown)) as advance:
            for md5 in unknown:
                if holds(objects.read(objects.place(md5)) or b""):
                    yield md5
                advance(1)

    outputs = {str(md5_of(file)): file for file in folder_outputs(storage.root)}
    strays = {md5 for md5, file in outputs.items() if md5 not in known and holds(file.read_bytes(), is_output=True)}
    if storage.remote_name:
        with suppress(ShoalError), storage.reaching_remote("answer"):  # The erasure then stays unfinished.
            strays.update(found_in(storage.remote))
    cached = set(found_in(storage.cache))
    if storage.has_own_cache:
        return sorted(strays | cached), []
    return sorted(strays - cached), sorted(cached)


def find_copies(root: Path, quoted: QuoteFinder) -> Iterator[Path]:
    """The files in the project's folder that quote an erased text."""
    inputs = (file for corpus in load_settings(root).own_corpora for file in visible_files(Layout(root).raw(corpus)))
    for file in sorted({*inputs, *_files_in(root)}):
        if file.is_file() and file.stat().st_size < MAX_SEARCHED_BYTES and quoted.are_in(file.read_bytes()):
            yield file


def _files_in(root: Path) -> Iterator[Path]:
    """The files under a folder, without those of git, DVC, Shoal's workspaces and Python's environments."""
    for folder, folders, names in os.walk(root):
        others = (name for name in folders if name not in (".git", ".dvc", PRIVATE))
        folders[:] = [name for name in others if not Path(folder, name, "pyvenv.cfg").exists()]
        yield from (Path(folder, name) for name in names)


def find_in_git(root: Path, quoted: QuoteFinder, quotations: Collection[str]) -> Iterator[tuple[str, str]]:
    """The id and path of each blob in git's history that quotes an erased text."""
    listed = git(root, "rev-list", "--all", "--objects", "--filter=object:type=blob") if quotations else ""
    for blob, _, name in (line.partition(" ") for line in listed.splitlines()):
        if name and name != "dvc.lock" and not name.endswith(".dvc") and not name.startswith(PRIVATE):
            content = subprocess.check_output(["git", "cat-file", "-p", blob], cwd=root)
            has_entry = without_quotations(name, content, quotations, by_key=False) != content
            if has_entry or quoted.are_in(content):
                yield blob, name
