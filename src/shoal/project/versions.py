"""Record versions, and keep them in one line of history, without touching the user's branch, index or files."""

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
MERGED = "refs/shoal/merged"  # those of them that were merged in
SHARED = "refs/shoal/shared"  # what the git remote had when it was last asked


def record_version(
    root: Path,
    base: str,
    files: Mapping[str, Path],
    summary: str,
    after: Sequence[Version],
    erasures: Sequence[Erasure] = (),
) -> str:
    """Commit `base` with `files` laid over it, and tag it as the next version. Returns its name.

    Creating the tag is the one step that makes the version exist. The `erasures` that were respected in making it
    become its ancestors, and so do not apply to its files.
    """
    numbers = [int(tag[1:]) for tag in git(root, "tag", "--list").split() if re.fullmatch(r"v\d+", tag)]
    name = f"v{max(numbers, default=0) + 1}"
    parents = [*(version.commit for version in after), base]
    parents += [
        erasure.commit for erasure in list_erasures(root, after[0].commit if after else None) if erasure in erasures
    ]
    commit = commit_files(root, base, files, parents, [summary, VERSION_TRAILER])
    git(root, "update-ref", f"{TAKEN}/{name}", commit)
    git(root, "update-ref", f"{TAGS}/{name}", commit, "")
    return name


def tip_versions(root: Path) -> list[Version]:
    """The tips of the history: the latest version, and then any other that no version follows. The next joins them."""
    if not (versions := list_versions(root, side=True)):
        return []
    tips = git(root, "merge-base", "--independent", *(version.commit for version in versions)).split()
    latest = list_versions(root)[-1:]
    return latest + [version for version in versions if version.commit in tips and version not in latest]


def known_versions(root: Path) -> list[Version]:
    """This clone's versions, and any others that the git remote has."""
    local = list_versions(root, side=True)
    commits = {version.commit for version in local}
    return local + [one for one in list_versions(root, side=True, refs=SHARED) if one.commit not in commits]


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


def files_needed_by(storage: Storage, commit: str) -> tuple[dict[str, Path], str | None]:
    """The paths, by hash, of the files and folder listings that a commit needs on the remote.

    The second value is None, or says why a listing could not be read, in which case its files are left out.
    """
    needed, cause, replacements = dict[str, Path](), None, storage.replacements(commit)
    for output, md5 in storage.outputs(commit, only_shared=True).items():
        try:
            needed |= {digest: path for path, digest in storage.files(output, md5, replacements).items()}
        except LostError as error:
            cause = str(error)
        if md5 not in replacements:
            needed[md5] = output
    return needed, cause


def locked_outputs(lock: Path) -> Hashes:
    """The hash of each output in a dvc.lock. A missing file has none."""
    stages = parse_values(lock.read_bytes(), lock)["stages"] if lock.exists() else {}
    return {Path(out["path"]): out["md5"] for stage in stages.values() for out in stage.get("outs", ()) if "md5" in out}


def abbreviate_names(names: Sequence[str]) -> str:
    """Join names with commas. Of six or more, only the first and the last are shown."""
    return ", ".join(names if len(names) < 6 else [names[0], "...", names[-1]])


def mend_refs(root: Path) -> None:
    """Repair the refs after a kill, or after `git fetch --tags --force`. The caller must hold the refresh's lock."""
    refs = root / git(root, "rev-parse", "--git-path", "refs")
    for lock in (*refs.glob("tags/v[0-9]*.lock"), *refs.glob("tags/shoal-*.lock"), *refs.glob("shoal/**/*.lock")):
        lock.unlink()
    tags = {version.name: version.commit for version in list_versions(root, side=True)}
    for version in list_versions(root, refs=TAKEN):
        if tags.get(version.name, version.commit) != version.commit:
            _move_aside(root, version)


def adopt(root: Path, shared: Sequence[Version]) -> list[str]:
    """Tag the team's versions here, and return the names that are new.

    A local version becomes a side version if its name is taken, or if it neither follows nor precedes the team's.
    """
    theirs, ours = {one.name: one for one in shared}, {one.name: one for one in list_versions(root, side=True)}
    if clashes := sorted(theirs.keys() & set(git(root, "tag", "--list").split()) - ours.keys()):
        raise ShoalError(f"Your own tag {clashes[0]} has the name of one of the team's versions. Rename it.")
    shared_history = ancestry(root, [one.commit for one in shared])
    newest = [one for one in shared if "-" not in one.name][-1:]
    for version in list_versions(root):
        if version.name in theirs:
            stays = version == theirs[version.name]
        else:
            follows = (one.number < version.number and one.commit in ancestry(root, [version.commit]) for one in newest)
            stays = version.commit in shared_history or all(follows)
        if not stays:
            _move_aside(root, version)
            if version.name not in theirs:
                git(root, "update-ref", "-d", f"{TAGS}/{version.name}")
    new = [version for version in shared if version != ours.get(version.name)]
    for version in new:
        git(root, "update-ref", f"{TAGS}/{version.name}", version.commit)
    return [version.name for version in new]


def _move_aside(root: Path, version: Version) -> None:
    """Tag a version as a side version, such as v3-1a2b3c4, so that somebody else's can have its name."""
    side = f"{version.name}-{version.commit[:7]}"
    git(root, "update-ref", f"{TAGS}/{side}", version.commit)
    if version in list_versions(root, refs=TAKEN):
        git(root, "update-ref", f"{TAKEN}/{side}", version.commit)
        git(root, "update-ref", "-d", f"{TAKEN}/{version.name}")
    say(f"Somebody else's versions were shared first, so your {version.name} is now called {side}.")
