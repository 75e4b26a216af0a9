"""A project's versions, and its files as they were at one of them or at any git revision."""

import re
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

from shoal.artefacts.files import check_format
from shoal.errors import ShoalError
from shoal.git import git

MARK = "Shoal-Version: 1"  # It tells these commits from a user's own releases, and gives their format.


@dataclass(frozen=True)
class Version:
    name: str
    time: str
    summary: str
    commit: str


def list_versions(root: Path) -> list[Version]:
    """Oldest first."""
    if not (root / ".git").exists():
        return []
    atoms = "refname:strip=2", "committerdate:iso", "subject", "objectname", "trailers:key=Shoal-Version,separator=%x20"
    fields = "%00".join(f"%({atom})" for atom in atoms)
    lines = git(root, "for-each-ref", "--sort=version:refname", f"--format={fields}", "refs/tags/v*").splitlines()
    rows = [row for line in lines if (row := line.split("\0"))[4] and re.fullmatch(r"v\d+", row[0])]
    for name, *_, mark in rows:
        check_format(mark.split()[-1], f"The version {name}")
    return [Version(*row[:4]) for row in rows]


def storage_config(root: Path) -> dict[str, Any]:
    """DVC's settings for the cache and the default remote, as they are in the folder now.

    Left alone, DVC takes them from each revision's own config, which may be older than the remote.
    """
    from dvc.config import Config

    folder = root.resolve() / ".dvc"
    config = Config(str(folder))
    storage = {"cache": {"dir": config["cache"].get("dir") or str(folder / "cache")}}
    if name := config["core"].get("remote"):
        storage |= {"core": {"remote": name}, "remote": {name: config["remote"].get(name, {})}}
    return storage


class Revision:
    """Copies files on demand from git, DVC's cache or its remote, into a folder that lasts as long as this object."""

    def __init__(self, root: Path, rev: str) -> None:
        from dvc.api import DVCFileSystem
        from dvc.exceptions import DvcException
        from dvc.scm import RevError

        self.rev, self._folder = rev, TemporaryDirectory(prefix="shoal-")
        try:
            self._files = DVCFileSystem(str(root.resolve()), rev=rev, config=storage_config(root))
            self._files.info("/")  # DVC resolves the revision on first use.
        except RevError:
            raise ShoalError(f'{root} has no revision "{rev}". `shoal versions` lists the versions.') from None
        except DvcException as error:
            raise ShoalError(f"DVC cannot open {root} at {rev}: {error}") from None

    def fetch(self, path: Path) -> Path:
        """A local copy of a file or folder, given relative to the project's root."""
        copy = Path(self._folder.name, path)
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            draft = Path(mkdtemp(dir=self._folder.name), path.name)  # A failure must not leave half a folder.
            try:
                self._files.get(f"/{path.as_posix()}", str(draft), recursive=True)
            except Exception as error:  # Each kind of storage has its own errors.
                raise ShoalError(
                    f"{path} cannot be read at {self.rev} ({error}). Either dvc.lock did not list it in that commit, "
                    "or its content is not in DVC's cache and no remote supplied it."
                ) from None
            draft.rename(copy)
        return copy
