"""Record versions, and keep them in one line. They are made without touching the user's branch, index or files."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from shoal.errors import ShoalError
from shoal.git import ancestry, commit_files, git
from shoal.progress import say
from shoal.run.erasures import Erasure, list_erasures
from shoal.run.storage import Hashes, LostError, Storage
from shoal.run.versions import TAGS, VERSION_TRAILER, Version, list_versions
from shoal.settings.params import parse_values
from shoal.store.layout import LOCK

TAKEN = "refs/shoal/taken"  # the versions whose inputs this folder has had: those made here, and those merged in
SHARED = "refs/shoal/shared"  # what the git remote had when it was last asked


def record_version(
    root: Path,
    base: str,
    files: Mapping[str, Path],
    summary: str,
    after: Sequence[Version],
    erasures: Sequence[Erasure] = (),
) -> str:
    """Commit `base` with `files` laid over it. Creating the tag is the one step that makes the version exist.

    It follows the `erasures` that were kept to in making it, which therefore do not apply to its files.
    """
    numbers = [int(tag[1:]) for tag in git(root, "tag", "--list").split() if re.fullmatch(r"v\d+", tag)]
    name = f"v{max(numbers, default=0) + 1}"
    parents = [*(version.commit for version in after), base]
    parents += [one.commit for one in list_erasures(root, after[0].commit if after else None) if one in erasures]
    commit = commit_files(root, base, files, parents, [summary, VERSION_TRAILER])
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


def known_versions(root: Path) -> list[Version]:
    """This clone's, and any others that the git remote has."""
    own = list_versions(root, side=True)
    commits = {version.commit for version in own}
    return own + [one for one in list_versions(root, side=True, refs=SHARED) if one.commit not in commits]


def users_commits(root: Path, only_tips: bool) -> list[str]:
    """The user's own commits that have a dvc.lock: those at a branch or a tag, or else all that changed it."""
    options = [
        "--invert-grep",
        f"--grep=^{VERSION_TRAILER.split()[0]}",
        "--branches",
        "--exclude=shoal-*",
        "--tags",
        "HEAD",
    ]
    options += ["--no-walk"] if only_tips else ["--glob=refs/exps", "--full-history", "--no-merges", "--", str(LOCK)]
    return [commit for commit in git(root, "rev-list", *options).split() if git(root, "ls-tree", commit, str(LOCK))]


def needed_by(storage: Storage, commit: str) -> tuple[dict[str, Path], str | None]:
    """By hash, the files and the folders' lists that a commit needs on the remote; and why some are unknown, if so."""
    needed, cause, replacements = dict[str, Path](), None, storage.replacements(commit)
    for output, md5 in storage.outputs(commit, only_shared=True).items():
        try:
            needed |= {one: path for path, one in storage.files(output, md5, replacements).items()}
        except LostError as error:
            cause = str(error)
        if md5 not in replacements:
            needed[md5] = output
    return needed, cause


def locked_outputs(lock: Path) -> Hashes:
    stages = parse_values(lock.read_bytes(), lock)["stages"] if lock.exists() else {}
    return {Path(out["path"]): out["md5"] for stage in stages.values() for out in stage.get("outs", ()) if "md5" in out}


def name_some(names: Sequence[str]) -> str:
    return ", ".join(names if len(names) < 6 else [names[0], "...", names[-1]])


def mend_refs(root: Path) -> None:
    """Put right what a kill, or `git fetch --tags --force`, has left. The caller must hold the refresh's lock."""
    refs = root / git(root, "rev-parse", "--git-path", "refs")
    for lock in (*refs.glob("tags/v[0-9]*.lock"), *refs.glob("tags/shoal-*.lock"), *refs.glob("shoal/**/*.lock")):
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
