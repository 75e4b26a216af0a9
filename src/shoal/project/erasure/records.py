"""Record an erasure, and keep track of how far this clone has carried out each."""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from shoal.errors import ShoalError
from shoal.git import commit_files, git, list_refs
from shoal.project.pins import CONFIG, lasting_config
from shoal.project.versions import known_versions, needed_by
from shoal.run.erasures import ERASURE_FORMAT, ERASURE_TAG, RECORD, Erasure, Record, list_erasures
from shoal.run.storage import Storage
from shoal.run.versions import TAGS, Version
from shoal.settings.params import dump_yaml

# Refs that note the erasures whose files this clone has seen gone: from itself, and from the DVC remotes too.
HERE, EVERYWHERE = "refs/shoal/erased-here", "refs/shoal/erased-everywhere"


def record_erasure(root: Path, record: Record) -> None:
    """Creating the tag is the one step that commits the project to it."""
    files = {
        RECORD: json.dumps({"format": ERASURE_FORMAT, **asdict(record)}, indent=1),
        str(CONFIG): lasting_config(root),
    }
    if outs := [
        {"md5": md5, "hash": "md5", "path": md5} for md5 in sorted(set(filter(None, record.replaced.values())))
    ]:
        files["replacements.dvc"] = dump_yaml({"outs": outs})
    commit = commit_files(root, None, files, [], ["Erase texts"])
    git(root, "update-ref", f"{TAGS}/{ERASURE_TAG}{commit[:12]}", commit)


def pending(root: Path, refs: str) -> list[Erasure]:
    done = list_refs(root, refs)
    return [erasure for erasure in list_erasures(root) if erasure.name not in done]


def is_unfinished(root: Path) -> bool:
    return bool(pending(root, EVERYWHERE))


def unchecked_versions(root: Path) -> list[Version]:
    """Those that were made without knowing of some erasure, and have not been searched for its texts."""
    erasures, versions = list_erasures(root), known_versions(root)
    unknown = {version.commit: set[str]() for version in versions}
    for erasure in (erasure for erasure in erasures if erasure.record.fingerprints):
        later = git(root, "for-each-ref", "--format=%(objectname)", f"--contains={erasure.commit}").split()
        for commit in unknown.keys() - later:
            unknown[commit].add(erasure.name)

    def is_checked(commit: str) -> bool:
        return any(
            commit in one.record.checked and unknown[commit] <= {one.name, *one.record.follows} for one in erasures
        )

    return [version for version in versions if unknown[version.commit] and not is_checked(version.commit)]


def files_to_delete(storage: Storage) -> set[str]:
    """The hashes of those that the erasures name.

    A later version may have a file with the very same content for other texts, as of labels. That one stays.
    """
    doomed = set(storage.replacements().deleted)
    for version in known_versions(storage.root):
        with suppress(ShoalError):
            doomed -= needed_by(storage, version.commit)[0].keys()
    return doomed


def note_done(root: Path, refs: str) -> None:
    for erasure in pending(root, refs):
        git(root, "update-ref", f"{refs}/{erasure.name}", erasure.commit)
