"""Record an erasure, and keep track of how far this clone has carried out each."""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from shoal.errors import ShoalError
from shoal.git import commit_files, git, list_refs
from shoal.project.pins import CONFIG, lasting_config
from shoal.project.versions import files_needed_by, known_versions
from shoal.run.erasures import ERASURE_FORMAT, ERASURE_TAG, RECORD_FILE, Erasure, Record, list_erasures
from shoal.run.storage import Storage
from shoal.run.versions import TAGS, Version
from shoal.settings.params import dump_yaml

ERASED_HERE = "refs/shoal/erased-here"  # the erasures that have been carried out in this clone
ERASED_EVERYWHERE = "refs/shoal/erased-everywhere"  # those that it has also carried out on the DVC remotes


def record_erasure(root: Path, record: Record) -> None:
    """Commit an erasure's record and tag it. Creating the tag is the one step that makes the erasure binding."""
    files = {
        RECORD_FILE: json.dumps({"format": ERASURE_FORMAT, **asdict(record)}, indent=1),
        str(CONFIG): lasting_config(root),
    }
    replacements = sorted(set(filter(None, record.replaced.values())))
    if replacements:
        outs = [{"md5": md5, "hash": "md5", "path": md5} for md5 in replacements]
        files["replacements.dvc"] = dump_yaml({"outs": outs})
    commit = commit_files(root, None, files, [], ["Erase texts"])
    git(root, "update-ref", f"{TAGS}/{ERASURE_TAG}{commit[:12]}", commit)


def pending(root: Path, refs: str) -> list[Erasure]:
    """The erasures that are not yet noted as done under `refs`."""
    done = list_refs(root, refs)
    return [erasure for erasure in list_erasures(root) if erasure.name not in done]


def is_unfinished(root: Path) -> bool:
    """Whether some erasure has still to be carried out on the DVC remotes."""
    return bool(pending(root, ERASED_EVERYWHERE))


def unchecked_versions(root: Path) -> list[Version]:
    """The versions that were made without knowing of some erasure, and have not been searched for its texts."""
    erasures, versions = list_erasures(root), known_versions(root)
    missed_erasures = {version.commit: set[str]() for version in versions}
    for erasure in (erasure for erasure in erasures if erasure.record.fingerprints):
        later = git(root, "for-each-ref", "--format=%(objectname)", f"--contains={erasure.commit}").split()
        for commit in missed_erasures.keys() - later:
            missed_erasures[commit].add(erasure.name)

    def is_checked(commit: str) -> bool:
        return any(
            commit in one.record.checked and missed_erasures[commit] <= {one.name, *one.record.follows}
            for one in erasures
        )

    return [version for version in versions if missed_erasures[version.commit] and not is_checked(version.commit)]


def files_to_delete(storage: Storage) -> set[str]:
    """The hashes of the files that the erasures delete.

    A later version may have a file with the very same content for other texts, such as a table of labels. That file
    stays.
    """
    hashes = set(storage.replacements().deleted)
    for version in known_versions(storage.root):
        with suppress(ShoalError):
            hashes -= files_needed_by(storage, version.commit)[0].keys()
    return hashes


def note_done(root: Path, refs: str) -> None:
    """Note every pending erasure as done under `refs`."""
    for erasure in pending(root, refs):
        git(root, "update-ref", f"{refs}/{erasure.name}", erasure.commit)
