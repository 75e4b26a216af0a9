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
from shoal.project.erasure.inputs import read_inputs
from shoal.project.erasure.search import Search
from shoal.project.versions import known_versions, needed_by
from shoal.run.objects import FOLDER, Objects, md5_of_bytes
from shoal.run.storage import Storage
from shoal.settings.params import load_settings
from shoal.store.layout import LATEST_PAGE, PRIVATE, Layout

LARGEST = 2**30  # bytes, of a file of the user's that is searched


def find_strays(storage: Storage, search: Search, known: Collection[str]) -> tuple[list[str], dict[str, str]]:
    """The hashes of the files that hold a text and are in no version: from a failed refresh, `dvc repro` or a teammate.

    In a cache outside the project, such a file may be somebody's only copy. Those come second, by path, and stay.
    """
    if not search.traces:
        return [], {}
    known = {*known, *storage.replacements().deleted}
    known.update(md5 for one in known_versions(storage.root) for md5 in needed_by(storage, one.commit)[0])
    keys = np.concatenate([search.keys("encodings"), search.keys("parts")])

    def holds(content: bytes) -> bool:
        with suppress(pa.ArrowException, OSError):
            if "vector" in (file := pq.ParquetFile(pa.BufferReader(content))).schema_arrow.names:
                return bool(np.isin(file.read(["key"]).to_pydict().get("key", []), keys).any())
        return search.traces.are_in_file(content)

    def found_in(objects: Objects) -> Iterator[str]:
        unknown = [md5 for md5 in objects.hashes() if md5 not in known and not md5.endswith(FOLDER)]
        with progress("Searching the files that are in no version", len(unknown)) as advance:
            for md5 in unknown:
                if holds(objects.read(objects.place(md5)) or b""):
                    yield md5
                advance(1)

    outputs = {str(md5_of(file)): file for file in folder_outputs(storage.root)}
    strays = {md5 for md5, file in outputs.items() if md5 not in known and holds(file.read_bytes())}
    if storage.remote_name:
        with suppress(ShoalError), storage.reaching_remote("answer"):  # The erasure then stays unfinished.
            strays.update(found_in(storage.remote))
    cached = set(found_in(storage.cache))
    if storage.has_own_cache:
        return sorted(strays | cached), {}
    return sorted(strays), {str(storage.place(md5)): md5 for md5 in cached - strays}


def find_copies(storage: Storage, search: Search) -> Iterator[tuple[str, str]]:
    """The path and hash of each of the user's files that will still quote a text once Shoal has edited what it can."""
    if not search.traces:
        return
    root, settings, edited = storage.root, load_settings(storage.root), dict[Path, bytes | None]()
    for corpus in settings.own_corpora:
        edited |= dict.fromkeys(visible_files(Layout(root).raw(corpus)))
        for one in read_inputs(Layout(root).raw(corpus), settings.corpora[corpus].source):
            if (goes := one.matching(search.erased)).any():
                edited[one.path] = one.without(goes, storage.scratch)
    for file in sorted({*edited, *_files_in(root)} - {*folder_outputs(root), root / LATEST_PAGE}):
        if file.is_file() and file.stat().st_size < LARGEST:
            if (content := edited.get(file)) is None:
                content = without_quotations(file.name, file.read_bytes(), search.quotations)
            if search.traces.is_quoted_in(content):
                yield str(file.relative_to(root)), md5_of_bytes(content)


def _files_in(root: Path) -> Iterator[Path]:
    """Without those of git, DVC, Shoal's workspaces and Python's environments."""
    for folder, folders, names in os.walk(root):
        others = (name for name in folders if name not in (".git", ".dvc", PRIVATE))
        folders[:] = [name for name in others if not Path(folder, name, "pyvenv.cfg").exists()]
        yield from (Path(folder, name) for name in names)


def find_in_git(root: Path, search: Search) -> Iterator[tuple[str, str]]:
    """Each blob that quotes a text, with its path."""
    listed = git(root, "rev-list", "--all", "--objects", "--filter=object:type=blob") if search.traces else ""
    for blob, _, name in (line.partition(" ") for line in listed.splitlines()):
        if name and name != "dvc.lock" and not name.endswith(".dvc") and not name.startswith(PRIVATE):
            content = subprocess.check_output(["git", "cat-file", "-p", blob], cwd=root)
            has_entry = without_quotations(name, content, search.quotations, by_key=False) != content
            if has_entry or search.traces.is_quoted_in(content):
                yield blob, name
