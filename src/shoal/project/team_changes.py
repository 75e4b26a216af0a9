"""Keep a refresh from undoing the settings and corrections with which somebody else made a version."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from shoal.git import git, list_refs, read_files
from shoal.project.versions import MERGED, TAKEN
from shoal.run.versions import Version
from shoal.settings.models import Settings
from shoal.settings.params import PARAMS, parse_values
from shoal.store.layout import CLOSED, CODED, EDITS


def correction_files(settings: Settings) -> list[str]:
    """The files that hold people's corrections, and the slide template. None changes what a refresh runs."""
    return [EDITS, CODED, CLOSED, *settings.own_files]


def missing_changes(root: Path, folder: Path, followed: Sequence[Version], settings: Settings) -> Iterator[str]:
    """Yield a message for each file that a teammate changed for a `followed` version, if this clone lacks the change.

    `folder` has the files with which the next version would be made.
    """
    merged = set(list_refs(root, MERGED).values())
    made_here = set(list_refs(root, TAKEN).values()) - merged
    for version in (version for version in followed if version.commit in merged):
        for name in (PARAMS, *correction_files(settings)):
            theirs, committed = (read_files(root, commit, Path(name)) for commit in (version.commit, "HEAD"))
            ours = {path: _content(folder / path) for path in theirs | committed}
            differing = [path for path in ours if _effect(path, ours[path]) != _effect(path, theirs.get(path))]
            is_behind = any(
                ours[path] == committed.get(path) and not _commit_since(root, version, path) for path in differing
            )
            if is_behind or not all(_has_had(root, version, path, made_here) for path in differing if path in theirs):
                author = git(root, "log", "-1", "--format=%an", version.commit)
                yield (
                    f"{version.name} was made with changes to {name} that this folder lacks. "
                    f"Run `git pull` once {author} has committed and pushed them."
                )


def _content(file: Path) -> bytes | None:
    return file.read_bytes() if file.exists() else None


def _effect(path: Path, content: bytes | None) -> object:
    """What a file's content means for a result. Settings that only say when and how to refresh are left out."""
    if path != Path(PARAMS) or not content:
        return content
    return {key: value for key, value in parse_values(content, path).items() if key not in ("refresh", "schedules")}


def _has_had(root: Path, version: Version, path: Path, made_here: set[str]) -> bool:
    """Whether a version's file was once in this clone, or the branch has a later one from the version's author."""
    blob = git(root, "rev-parse", f"{version.commit}:./{path}")
    author = git(root, "log", "-1", "--format=<%ae>", version.commit)
    found = git(root, "log", "-1", "--format=%H", "--no-patch", "-m", f"--find-object={blob}", "HEAD", *made_here)
    return bool(found or _commit_since(root, version, path, "--fixed-strings", f"--author={author}"))


def _commit_since(root: Path, version: Version, path: Path, *filters: str) -> str:
    """The branch's last commit that changes a file and that the version does not follow. Empty if there is none."""
    return git(root, "log", "-1", "--format=%H", *filters, f"{version.commit}..HEAD", "--", str(path))
