"""Run git."""

import os
import shutil
import subprocess
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from shoal.errors import ShoalError


def git(folder: Path, *arguments: str, **env: str) -> str:
    if not shutil.which("git"):
        raise ShoalError("A Shoal project needs git, which is not on the path. Install it.")
    done = subprocess.run(
        ["git", *arguments], cwd=folder, env=os.environ | env, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if done.returncode:
        raise ShoalError(f"git failed in {folder}: {(done.stderr or done.stdout).strip()}")
    return done.stdout.strip()


def push(root: Path, remote: str, leases: Sequence[str], refs: Sequence[str]) -> None:
    """All of the refs or none. On a host that cannot promise that, one at a time, until one is refused."""
    command = ["push", "--no-follow-tags", *leases]
    try:
        git(root, *command, "--atomic", remote, *refs, LC_ALL="C")
    except ShoalError as error:
        if "does not support --atomic" not in str(error):
            raise
        for ref in refs:
            git(root, *command, remote, ref)


def identity(folder: Path) -> list[str]:
    """Options for git that name an author, where the user has not."""
    defaults = {"user.name": "Shoal", "user.email": "shoal@localhost"}
    return [
        option
        for key, default in defaults.items()
        for option in ("-c", f"{key}={git(folder, 'config', '--default', default, key)}")
    ]


def ancestry(root: Path, commits: Collection[str]) -> set[str]:
    """These commits, and all that they follow."""
    return set(git(root, "rev-list", *commits).split()) if commits else set()


def read_files(root: Path, commit: str, path: Path) -> dict[Path, bytes]:
    """The file at this path of a commit, or those in the folder there."""
    names = git(root, "ls-tree", "-r", "-z", "--name-only", commit, "--", str(path)).split("\0")[:-1]
    return {
        Path(name): subprocess.check_output(["git", "cat-file", "blob", f"{commit}:./{name}"], cwd=root)
        for name in names
    }


def has_uncommitted_edits(root: Path, name: str) -> bool:
    return bool(git(root, "--no-optional-locks", "status", "--porcelain", name))


def ignored(root: Path, names: Iterable[str]) -> set[str]:
    listed = "".join(f"{name}\0" for name in names)
    done = subprocess.run(
        ["git", "check-ignore", "-z", "--stdin"], cwd=root, input=listed, capture_output=True, text=True
    )
    return set(done.stdout.split("\0"))
