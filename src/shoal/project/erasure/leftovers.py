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
from shoal.project.erasure.traces import Quotes
from shoal.project.versions import known_versions, needed_by
from shoal.run.objects import FOLDER, Objects
from shoal.run.storage import Storage
from shoal.settings.params import load_settings
from shoal.store.layout import PRIVATE, Layout

LARGEST = 2**30  # bytes, of a file of the user's that is searched


def find_strays(storage: Storage, search: Search, known: Collection[str]) -> tuple[list[str], list[str]]:
    """The hashes of the files that hold a text and are in no version: from a failed refresh, `dvc repro` or a teammate.

    In a cache outside the project, such a file may be somebody's only copy. Those come second, and stay.
    """
    if not search.traces:
        return [], []
    known = {*known, *storage.replacements().deleted}
    known.update(md5 for one in known_versions(storage.root) for md5 in needed_by(storage, one.commit)[0])
    keys = np.concatenate([search.keys("encodings"), search.keys("parts")])

    def holds(content: bytes, is_output: bool = False) -> bool:
        """One word is enough only in what a stage wrote. Any other file may be the user's own."""
        with suppress(pa.ArrowException, OSError):
            if "vector" in (file := pq.ParquetFile(pa.BufferReader(content))).schema_arrow.names:
                return bool(np.isin(file.read(["key"]).to_pydict().get("key", []), keys).any())
            is_output |= b"shoal.about" in (file.schema_arrow.metadata or {})
        is_output |= content.startswith(b'{\n  "format": ')
        return search.traces.are_in_file(content) if is_output else search.traces.quoted.are_in(content)

    def found_in(objects: Objects) -> Iterator[str]:
        unknown = [md5 for md5 in objects.hashes() if md5 not in known and not md5.endswith(FOLDER)]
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


def find_copies(root: Path, quoted: Quotes) -> Iterator[Path]:
    """The files of the project's folder that quote a text."""
    inputs = (file for corpus in load_settings(root).own_corpora for file in visible_files(Layout(root).raw(corpus)))
    for file in sorted({*inputs, *_files_in(root)}):
        if file.is_file() and file.stat().st_size < LARGEST and quoted.are_in(file.read_bytes()):
            yield file


def _files_in(root: Path) -> Iterator[Path]:
    """Without those of git, DVC, Shoal's workspaces and Python's environments."""
    for folder, folders, names in os.walk(root):
        others = (name for name in folders if name not in (".git", ".dvc", PRIVATE))
        folders[:] = [name for name in others if not Path(folder, name, "pyvenv.cfg").exists()]
        yield from (Path(folder, name) for name in names)


def find_in_git(root: Path, quoted: Quotes, quotations: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each blob that quotes a text, with its path."""
    listed = git(root, "rev-list", "--all", "--objects", "--filter=object:type=blob") if quotations else ""
    for blob, _, name in (line.partition(" ") for line in listed.splitlines()):
        if name and name != "dvc.lock" and not name.endswith(".dvc") and not name.startswith(PRIVATE):
            content = subprocess.check_output(["git", "cat-file", "-p", blob], cwd=root)
            has_entry = without_quotations(name, content, quotations, by_key=False) != content
            if has_entry or quoted.are_in(content):
                yield blob, name
