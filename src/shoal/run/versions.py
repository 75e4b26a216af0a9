"""A project's versions, and its files as they were at one of them or at any git revision."""

import os
import re
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from shoal.errors import AbsentError, ShoalError
from shoal.formats import check_format
from shoal.git import git, read_files
from shoal.run.storage import Storage
from shoal.store.layout import PRIVATE

VERSION_TRAILER = "Shoal-Version: 1"  # It tells these commits from a user's own releases, and gives their format.
TAGS = "refs/tags"
ABANDONED = 24 * 3600  # seconds after which a reader's folder is taken to be that of one that was killed


@dataclass(frozen=True)
class Version:
    name: str  # such as v3; or v3-1a2b3c4, if it is a side version, whose name somebody else shared first
    time: str
    summary: str
    commit: str

    @property
    def number(self) -> int:
        return int(self.name[1:].partition("-")[0])


def list_versions(root: Path, *, side: bool = False, refs: str = TAGS) -> list[Version]:
    """Oldest first. With `side`, the side versions too."""
    if not (root / ".git").exists():
        return []
    atoms = (
        "refname:strip=-1",
        "committerdate:iso",
        "subject",
        "objectname",
        "trailers:key=Shoal-Version,separator=%x20",
    )
    fields = "%00".join(f"%({atom})" for atom in atoms)
    lines = git(root, "for-each-ref", "--sort=version:refname", f"--format={fields}", f"{refs}/v*").splitlines()
    names = r"v\d+(-[0-9a-f]{7})?" if side else r"v\d+"
    rows = [row for line in lines if (row := line.split("\0"))[4] and re.fullmatch(names, row[0])]
    for name, *_, mark in rows:
        check_format(mark.split()[-1], f"The version {name}")
    return [Version(*row[:4]) for row in rows]


def how_to_get_a_version(root: Path) -> str:
    is_clone = (root / ".git").exists() and git(root, "remote")
    return (
        "Fetch the team's with `shoal pull`, or make one with `shoal run`."
        if is_clone
        else "Make one with `shoal run`."
    )


class Revision:
    """Lays files out on demand, in a folder that lasts as long as this object. DVC's are links into its cache.

    A file that held an erased text is read as its replacement.
    """

    def __init__(self, root: Path, rev: str, storage: Storage | None = None, name: str | None = None) -> None:
        self.root, self.rev, self._laid_out = root.resolve(), name or rev, dict[Path, Path]()
        try:
            self.commit = git(root, "rev-parse", "--verify", "--end-of-options", f"{rev}^{{commit}}")
        except ShoalError:
            raise ShoalError(f'{root} has no revision "{rev}". `shoal versions` lists the versions.') from None
        self.date = git(root, "log", "-1", "--format=%cs", self.commit, "--")
        if is_writable := os.access(root, os.W_OK):
            (readers := self.root / PRIVATE / "readers").mkdir(parents=True, exist_ok=True)
            for folder in readers.iterdir():
                with suppress(OSError):
                    if folder.stat().st_mtime < time.time() - ABANDONED:
                        shutil.rmtree(folder)
        self._folder = TemporaryDirectory(prefix="shoal-", dir=readers if is_writable else None)
        self._storage = storage or Storage(root, None if is_writable else Path(self._folder.name, ".fetched"))

    def fetch(self, path: Path) -> Path:
        """A file or folder, given relative to the project's root. It is for reading only."""
        if path not in self._laid_out:
            copy = Path(mkdtemp(dir=self._folder.name), path)
            try:
                self._lay_out(path, copy)
            except ShoalError as error:
                raise type(error)(f"{path} cannot be read at {self.rev}. {error}") from None
            self._laid_out[path] = copy
        return self._laid_out[path]

    def _lay_out(self, path: Path, copy: Path) -> None:
        contents = read_files(self.root, self.commit, path)
        stored = {} if contents else self._storage.files_under(path, self.commit)
        if not contents and not stored:
            if path in self._storage.outputs(self.commit):
                raise AbsentError("It held a text that has been erased.")
            raise AbsentError("Neither git nor dvc.lock has it in that commit.")
        for file in (*stored, *contents):
            (target := copy / file.relative_to(path)).parent.mkdir(parents=True, exist_ok=True)
            if stored:
                target.symlink_to(self._storage.fetch(file, stored[file]))
            else:
                target.write_bytes(contents[file])
