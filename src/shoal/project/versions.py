"""Record and push versions: tagged commits that are made without touching the user's branch, index or files."""

import re
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from shoal.artefacts.files import write_text
from shoal.errors import ShoalError
from shoal.git import git, identity
from shoal.results.versions import MARK, list_versions, storage_config


def record_version(root: Path, base: str, files: Mapping[str, Path], summary: str) -> str:
    """Commit `base` with `files` laid over it. Creating the tag is the one step that makes the version exist."""
    numbers = [int(tag[1:]) for tag in git(root, "tag", "--list").split() if re.fullmatch(r"v\d+", tag)]
    name = f"v{max(numbers, default=0) + 1}"
    with TemporaryDirectory() as scratch:
        index = {"GIT_INDEX_FILE": str(Path(scratch, "index"))}
        git(root, "read-tree", base, **index)
        for path, file in files.items():
            blob = git(root, "hash-object", "-w", "--no-filters", str(file))
            git(root, "update-index", "--add", "--cacheinfo", f"100644,{blob},{path}", **index)
        tree = git(root, "write-tree", **index)
    parents = [*(f"refs/tags/{version.name}" for version in list_versions(root)[-1:]), base]
    options = [word for parent in parents for word in ("-p", parent)]
    commit = git(root, *identity(root), "commit-tree", "--no-gpg-sign", *options, "-m", summary, "-m", MARK, tree)
    # Only a refresh that was killed here can have left this, as refreshes take turns.
    (root / git(root, "rev-parse", "--git-path", f"refs/tags/{name}.lock")).unlink(missing_ok=True)
    git(root, "update-ref", f"refs/tags/{name}", commit, "")
    return name


def push_versions(root: Path, log: Path) -> list[str]:
    """Send DVC's default remote, if there is one, the data of the versions that `log` does not list for it."""
    config = storage_config(root)
    if "remote" not in config:
        return []
    from dvc.repo import Repo

    remote = config["core"]["remote"]
    url = config["remote"][remote].get("url")
    pushed = log.read_text(encoding="utf-8").splitlines() if log.exists() else []
    entries = {version.name: f"{version.commit} {url}" for version in list_versions(root)}
    waiting = [name for name, entry in entries.items() if entry not in pushed]
    # One at a time, as DVC skips a revision that it cannot read if it can read another. The newest matters most.
    for name in reversed(waiting):
        try:
            with Repo(str(root), config=config) as repo:
                repo.push(revs=[name], workspace=False)
        except Exception as error:  # Each kind of storage has its own errors.
            left = ", ".join(waiting[: waiting.index(name) + 1])
            raise ShoalError(
                f'{left} is recorded here, but the DVC remote "{remote}" did not take it ({error}). '
                "The next refresh will try again."
            ) from None
        pushed.append(entries[name])
        write_text("\n".join(pushed), log)
    return waiting
