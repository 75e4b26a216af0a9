"""Keep a refresh from undoing the settings and corrections with which somebody else made a version."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from shoal.git import git, list_refs, read_files
from shoal.project.versions import MERGED, TAKEN
from shoal.run.versions import Version
from shoal.settings.models import Settings
from shoal.settings.params import PARAMS
from shoal.store.layout import CLOSED, CODED, EDITS


def correction_files(settings: Settings) -> list[str]:
    """The files and folders that hold people's decisions about the texts. None says what a refresh runs or reads."""
    return [EDITS, CODED, CLOSED, *settings.own_files]


def missing_changes(root: Path, folder: Path, followed: Sequence[Version], settings: Settings) -> Iterator[str]:
    """A sentence for each file that somebody else changed for one of these versions, if this clone never had that.

    `folder` has the files with which the next version would be made.
    """
    merged = set(list_refs(root, MERGED).values())
    made_here = set(list_refs(root, TAKEN).values()) - merged
    for version in (version for version in followed if version.commit in merged):
        for name in (PARAMS, *correction_files(settings)):
            theirs = read_files(root, version.commit, Path(name))
            differing = (path for path, content in theirs.items() if _content(folder / path) != content)
            if not all(_has_had(root, version, path, made_here) for path in differing):
                author = git(root, "log", "-1", "--format=%an", version.commit)
                yield (
                    f"{version.name} was made with changes to {name} that this folder lacks. "
                    f"Run `git pull` once {author} has committed and pushed them."
                )


def _content(file: Path) -> bytes | None:
    return file.read_bytes() if file.exists() else None


def _has_had(root: Path, version: Version, path: Path, made_here: set[str]) -> bool:
    """Whether a version's file was once in this clone, or the branch has a later one from the version's author."""
    blob = git(root, "rev-parse", f"{version.commit}:./{path}")
    author = git(root, "log", "-1", "--format=<%ae>", version.commit)
    first_commit = ["log", "-1", "--format=%H", "--no-patch"]
    return bool(
        git(root, *first_commit, "-m", f"--find-object={blob}", "HEAD", *made_here)
        or git(root, *first_commit, "--fixed-strings", f"--author={author}", f"{version.commit}..HEAD", "--", str(path))
    )
