"""Record versions, and keep them in one line. They are made without touching the user's branch, index or files."""

import re
import stat
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from shoal.errors import ShoalError
from shoal.git import ancestry, git, identity
from shoal.progress import say
from shoal.run.versions import MARK, TAGS, Version, list_versions

TAKEN = "refs/shoal/taken"  # the versions whose inputs this folder has had: those made here, and those merged in


def record_version(root: Path, base: str, files: Mapping[str, Path], summary: str, after: Sequence[Version]) -> str:
    """Commit `base` with `files` laid over it. Creating the tag is the one step that makes the version exist."""
    numbers = [int(tag[1:]) for tag in git(root, "tag", "--list").split() if re.fullmatch(r"v\d+", tag)]
    name = f"v{max(numbers, default=0) + 1}"
    with TemporaryDirectory() as scratch:
        index = {"GIT_INDEX_FILE": str(Path(scratch, "index"))}
        git(root, "read-tree", base, **index)
        for path, file in files.items():
            # Line ends stay, as DVC has hashed them. A filter must run, as it may be what encrypts the file.
            is_filtered = git(root, "check-attr", "filter", "--", path).rpartition(" ")[2] != "unspecified"
            blob = git(root, "hash-object", "-w", f"--path={path}" if is_filtered else "--no-filters", str(file))
            mode = "100755" if file.stat().st_mode & stat.S_IXUSR else "100644"
            git(root, "update-index", "--add", "--cacheinfo", f"{mode},{blob},{path}", **index)
        tree = git(root, "write-tree", **index)
    parents = [word for parent in (*(version.commit for version in after), base) for word in ("-p", parent)]
    commit = git(root, *identity(root), "commit-tree", "--no-gpg-sign", *parents, "-m", summary, "-m", MARK, tree)
    git(root, "update-ref", f"{TAKEN}/{name}", commit)
    git(root, "update-ref", f"{TAGS}/{name}", commit, "")
    return name


def ends(root: Path) -> list[Version]:
    """The latest version, and then any other that no version follows. The next one joins them all."""
    if not (versions := list_versions(root, side=True)):
        return []
    last = git(root, "merge-base", "--independent", *(version.commit for version in versions)).split()
    latest = list_versions(root)[-1:]
    return latest + [version for version in versions if version.commit in last and version not in latest]


def mend_refs(root: Path) -> None:
    """Put right what a kill, or `git fetch --tags --force`, has left. The caller must hold the refresh's lock."""
    refs = root / git(root, "rev-parse", "--git-path", "refs")
    for lock in (*refs.glob("tags/v[0-9]*.lock"), *refs.glob("shoal/*/*.lock")):
        lock.unlink()
    tags = {version.name: version.commit for version in list_versions(root, side=True)}
    for version in list_versions(root, refs=TAKEN):
        if tags.get(version.name, version.commit) != version.commit:
            _move_aside(root, version)


def adopt(root: Path, shared: Sequence[Version]) -> list[str]:
    """Take the team's versions, and return the names that are new here. Ours give way, unless they follow theirs."""
    theirs, ours = {one.name: one for one in shared}, {one.name: one for one in list_versions(root, side=True)}
    if clashes := sorted(theirs.keys() & set(git(root, "tag", "--list").split()) - ours.keys()):
        raise ShoalError(f"Your own tag {clashes[0]} has the name of one of the team's versions. Rename it.")
    line, newest = ancestry(root, [one.commit for one in shared]), [one for one in shared if "-" not in one.name][-1:]
    for version in list_versions(root):
        if version.name in theirs:
            stays = version == theirs[version.name]
        else:
            follows = (one.number < version.number and one.commit in ancestry(root, [version.commit]) for one in newest)
            stays = version.commit in line or all(follows)
        if not stays:
            _move_aside(root, version)
            if version.name not in theirs:
                git(root, "update-ref", "-d", f"{TAGS}/{version.name}")
    new = [version for version in shared if version != ours.get(version.name)]
    for version in new:
        git(root, "update-ref", f"{TAGS}/{version.name}", version.commit)
    return [version.name for version in new]


def _move_aside(root: Path, version: Version) -> None:
    side = f"{version.name}-{version.commit[:7]}"
    git(root, "update-ref", f"{TAGS}/{side}", version.commit)
    if version in list_versions(root, refs=TAKEN):
        git(root, "update-ref", f"{TAKEN}/{side}", version.commit)
        git(root, "update-ref", "-d", f"{TAKEN}/{version.name}")
    say(f"Somebody else's versions were shared first, so your {version.name} is now called {side}.")
