"""Run git."""

import os
import shutil
import stat
import subprocess
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE
from tempfile import TemporaryDirectory

from shoal.errors import ShoalError

# Environment variables that fix a commit's author and date, so the same content gives the same commit in every clone.
FIXED_AUTHOR_ENV = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in {"NAME": "Shoal", "EMAIL": "shoal@localhost", "DATE": "2000-01-01T00:00:00Z"}.items()
}


def git(folder: Path, *arguments: str, env: Mapping[str, str] = {}, timeout: float | None = None) -> str:
    """Run a git command in a folder, and return its output. A failure or a timeout raises `ShoalError`."""
    if not shutil.which("git"):
        raise ShoalError("A Shoal project needs git, which is not on the path. Install it.")
    with subprocess.Popen(
        ["git", *arguments], cwd=folder, env={**os.environ, **env}, stdin=DEVNULL, stdout=PIPE, stderr=PIPE, text=True
    ) as process:
        try:
            output, errors = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            _terminate(process.pid)
            raise ShoalError(f"git {arguments[0]} took more than {timeout:g} seconds (refresh.git_timeout).") from None
    if process.returncode:
        raise ShoalError(f"git failed in {folder}: {(errors or output).strip()}")
    return output.strip()


def _terminate(pid: int) -> None:
    """Terminate a process and all that it has started, such as ssh."""
    import psutil

    with suppress(psutil.Error):
        for process in (leader := psutil.Process(pid), *leader.children(recursive=True)):
            with suppress(psutil.Error):
                process.terminate()


def list_refs(root: Path, pattern: str) -> dict[str, str]:
    """The object that each matching ref points at, keyed by the last part of the ref's name."""
    lines = git(root, "for-each-ref", "--format=%(refname:strip=-1) %(objectname)", pattern).splitlines()
    return dict(map(str.split, lines))


def commit_files(
    root: Path,
    base: str | None,
    files: Mapping[str, Path | str],
    parents: Sequence[str],
    message: Sequence[str],
    env: Mapping[str, str] = {},
) -> str:
    """Commit the tree of `base` with `files` laid over it, each a file or its text. No branch or index is touched."""
    with TemporaryDirectory() as scratch:
        index = {"GIT_INDEX_FILE": str(Path(scratch, "index"))}
        git(root, "read-tree", base or "--empty", env=index)
        for path, content in files.items():
            file = content if isinstance(content, Path) else Path(scratch, "text")
            if isinstance(content, str):
                file.write_text(content, encoding="utf-8")
            # Line ends stay, as DVC has hashed them. A filter must run, as it may be what encrypts the file.
            is_filtered = (
                file is content and git(root, "check-attr", "filter", "--", path).rpartition(" ")[2] != "unspecified"
            )
            blob = git(root, "hash-object", "-w", f"--path={path}" if is_filtered else "--no-filters", str(file))
            mode = "100755" if file.stat().st_mode & stat.S_IXUSR else "100644"
            git(root, "update-index", "--add", "--cacheinfo", f"{mode},{blob},{path}", env=index)
        tree = git(root, "write-tree", env=index)
    options = [
        word for flag, values in (("-p", parents), ("-m", message)) for value in values for word in (flag, value)
    ]
    return git(root, *identity(root), "commit-tree", "--no-gpg-sign", *options, tree, env=env)


def identity(folder: Path) -> list[str]:
    """Git options that name the author: the user's configured name and address, or else Shoal's."""
    defaults = {"user.name": "Shoal", "user.email": "shoal@localhost"}
    return [
        option
        for key, default in defaults.items()
        for option in ("-c", f"{key}={git(folder, 'config', '--default', default, key)}")
    ]


def ancestry(root: Path, commits: Collection[str]) -> set[str]:
    """The given commits and all their ancestors."""
    return set(git(root, "rev-list", *commits).split()) if commits else set()


def read_files(root: Path, commit: str, path: Path) -> dict[Path, bytes]:
    """The content of a file in a commit, or of every file under a folder in it, by path."""
    names = git(root, "ls-tree", "-r", "-z", "--name-only", commit, "--", str(path)).split("\0")[:-1]
    return {
        Path(name): subprocess.check_output(["git", "cat-file", "blob", f"{commit}:./{name}"], cwd=root)
        for name in names
    }


def has_uncommitted_edits(root: Path, name: str) -> bool:
    return bool(git(root, "--no-optional-locks", "status", "--porcelain", name))


def ignored(root: Path, names: Iterable[str]) -> set[str]:
    """Those of the paths that git ignores."""
    listed = "".join(f"{name}\0" for name in names)
    process = subprocess.run(
        ["git", "check-ignore", "-z", "--stdin"], cwd=root, input=listed, capture_output=True, text=True
    )
    return set(process.stdout.split("\0"))
