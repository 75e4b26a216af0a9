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

VERSION_TRAILER = "Shoal-Version: 1"  # tells a version's commit from a user's own release, and gives its format
TAGS = "refs/tags"
ABANDONED_AFTER_SECONDS = 24 * 3600  # A `Revision`'s folder that is this old was left by a killed process.


@dataclass(frozen=True)
class Version:
    """A recorded state of the project: a commit with a tag such as v3."""

    name: str  # such as v3, or v3-1a2b3c4 for a side version, which is one whose name somebody else shared first
    time: str
    summary: str
    commit: str

    @property
    def number(self) -> int:
        return int(self.name[1:].partition("-")[0])


def list_versions(root: Path, *, side: bool = False, refs: str = TAGS) -> list[Version]:
    """The versions that are named under `refs`, oldest first. With `side`, the side versions are included."""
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
    name_pattern = r"v\d+(-[0-9a-f]{7})?" if side else r"v\d+"
    rows = [row for line in lines if (row := line.split("\0"))[4] and re.fullmatch(name_pattern, row[0])]
    for name, *_, trailer in rows:
        check_format(trailer.split()[-1], f"The version {name}")
    return [Version(*row[:4]) for row in rows]


def how_to_get_a_version(root: Path) -> str:
    """The advice for a project that has no version."""
    is_clone = (root / ".git").exists() and git(root, "remote")
    return (
        "Fetch the team's with `shoal pull`, or make one with `shoal run`."
        if is_clone
        else "Make one with `shoal run`."
    )


class Revision:
    """A project's files at one git revision, laid out on demand in a folder that lasts as long as this object.

    The files that DVC tracks are links into its cache. A file that held an erased text is read as its replacement.
    """

    def __init__(self, root: Path, rev: str, storage: Storage | None = None, name: str | None = None) -> None:
        self.root = root.resolve()
        self.rev = name or rev
        self._laid_out: dict[Path, Path] = {}
        try:
            self.commit = git(root, "rev-parse", "--verify", "--end-of-options", f"{rev}^{{commit}}")
        except ShoalError:
            raise ShoalError(f'{root} has no revision "{rev}". `shoal versions` lists the versions.') from None
        self.date = git(root, "log", "-1", "--format=%cs", self.commit, "--")
        if is_writable := os.access(root, os.W_OK):
            readers = self.root / PRIVATE / "readers"
            readers.mkdir(parents=True, exist_ok=True)
            for folder in readers.iterdir():
                with suppress(OSError):
                    if folder.stat().st_mtime < time.time() - ABANDONED_AFTER_SECONDS:
                        shutil.rmtree(folder)
        self._folder = TemporaryDirectory(prefix="shoal-", dir=readers if is_writable else None)
        self._storage = storage or Storage(root, None if is_writable else Path(self._folder.name, ".fetched"))

    def fetch(self, path: Path) -> Path:
        """Lay out a file or folder, given relative to the project's root, and return a path for reading only."""
        if path not in self._laid_out:
            copy = Path(mkdtemp(dir=self._folder.name), path)
            try:
                self._lay_out(path, copy)
            except ShoalError as error:
                raise type(error)(f"{path} cannot be read at {self.rev}. {error}") from None
            self._laid_out[path] = copy
        return self._laid_out[path]

    def _lay_out(self, path: Path, copy: Path) -> None:
        in_git = read_files(self.root, self.commit, path)
        in_dvc = {} if in_git else self._storage.files_under(path, self.commit)
        if not in_git and not in_dvc:
            if path in self._storage.outputs(self.commit):
                raise AbsentError("It held a text that has been erased.")
            raise AbsentError("Neither git nor dvc.lock has it in that commit.")
        for file in (*in_dvc, *in_git):
            target = copy / file.relative_to(path)
            target.parent.mkdir(parents=True, exist_ok=True)
            if in_dvc:
                target.symlink_to(self._storage.fetch(file, in_dvc[file]))
            else:
                target.write_bytes(in_git[file])
