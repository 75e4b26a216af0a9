"""Give up old versions, and free the space that only they, or failed refreshes, took."""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from shoal.errors import ShoalError
from shoal.formats import read_json, write_json
from shoal.git import FIXED_AUTHOR_ENV, commit_files, git, list_refs
from shoal.progress import say
from shoal.project.pins import list_pins
from shoal.project.versions import SHARED, files_needed_by, known_versions, locked_outputs, tip_versions, users_commits
from shoal.run.objects import DIR_SUFFIX, Objects
from shoal.run.storage import LostError, Storage
from shoal.run.versions import TAGS, Version, list_versions
from shoal.store.layout import LOCK, PRIVATE

# A ref for each version that has been given up. They are shared with the tags, so that no clone brings one back.
THINNED = "refs/shoal/thinned"
UNNEEDED = Path(PRIVATE, "unneeded.json")  # the hashes to delete, unless some version turns out to need them


def to_thin(versions: Sequence[Version], keep: int) -> list[Version]:
    """The versions to delete: all but the last `keep` and the first of each month.

    A renamed version, such as v3-1a2b3c4, is deleted once v3 is no longer among the last `keep`.
    """
    main_line = [version for version in versions if "-" not in version.name]
    monthly = {version.time[:7]: version for version in reversed(main_line)}.values()
    if len(main_line) <= keep:
        return []
    return [version for version in versions if version.number < main_line[-keep].number and version not in monthly]


def thinned_ref(version: Version) -> str:
    """A version's name under `THINNED`. It includes the time, since two clones may each have made a v3."""
    return f"{version.name}-{re.sub(r'[^0-9]', '', version.time)}"


def thin_out(root: Path, keep: int | None) -> None:
    """Remove the tags that `keep` has no room for, and those that another clone has given up."""
    versions, given_up = list_versions(root, side=True), list_refs(root, THINNED)
    surplus = to_thin(versions, keep) if keep else []
    to_remove = [
        one for one in versions if (thinned_ref(one) in given_up or one in surplus) and one not in tip_versions(root)
    ]
    if not to_remove:
        return
    storage, pins = Storage(root), list_pins(root)
    notice = commit_files(root, None, {}, [], ["Thinned out"], FIXED_AUTHOR_ENV)  # the same commit in every clone
    for version in to_remove:
        with suppress(ShoalError):
            _note_unneeded(root, files_needed_by(storage, version.commit)[0])
        git(root, "update-ref", f"{THINNED}/{thinned_ref(version)}", notice)
        for name in (*pins.get(version.commit, ()), version.name):
            git(root, "update-ref", "-d", f"{TAGS}/{name}")
    say(f"Thinned out: {', '.join(version.name for version in to_remove)}.")


def note_leftovers(storage: Storage, lock: Path) -> None:
    """Note what a failed refresh stored as unneeded. It stays until the end of the next refresh, which can use it."""
    _note_unneeded(storage.root, _locked_hashes(storage, lock))


def free_cache(storage: Storage) -> None:
    """Delete from the cache the files that were noted as unneeded, unless something still uses them."""
    if unneeded := _read_unneeded(storage.root):
        versions = list_versions(storage.root, side=True) if storage.has_own_cache else known_versions(storage.root)
        with suppress(ShoalError):  # It is not known what some version needs.
            remove_from_cache(storage, unneeded - _in_use(storage, versions))
    if not storage.remote_name:
        (storage.root / UNNEEDED).unlink(missing_ok=True)


def free_remote(storage: Storage) -> None:
    """Delete the unneeded files from the DVC remote. A version's files stay while the git remote has its tag."""
    if not storage.remote_name or not (unneeded := _read_unneeded(storage.root)):
        return
    with suppress(LostError), storage.reaching_remote("let older versions be removed"):
        unneeded -= _in_use(storage, list_versions(storage.root, side=True))
        shared = unneeded & _in_use(storage, list_versions(storage.root, side=True, refs=SHARED))
        remove_files(storage.remote, unneeded - shared)
        remove_from_cache(storage, unneeded - shared)  # Finding out has fetched some folders' lists again.
        write_json({"hashes": sorted(shared)}, storage.root / UNNEEDED)


def remove_files(objects: Objects, hashes: Collection[str]) -> None:
    """Delete files from a store. Folders' listings go first, as DVC takes one for a sign that its files are there."""
    for md5 in sorted(hashes, key=lambda md5: not md5.endswith(DIR_SUFFIX)):
        objects.remove(objects.place(md5))


def remove_from_cache(storage: Storage, hashes: Collection[str]) -> None:
    """Delete files from the cache, and the entries of DVC's run cache that refer to them."""
    remove_files(storage.cache, hashes)
    for entry in Path(storage.config["cache"]["dir"], "runs").glob("*/*/*") if hashes else ():
        if any(md5 in hashes for md5 in re.findall(r"md5: (\S+)", entry.read_text(errors="replace"))):
            entry.unlink()
            with suppress(OSError):
                entry.parent.rmdir()


def _in_use(storage: Storage, versions: Iterable[Version]) -> set[str]:
    """The hashes that these versions, the folder's dvc.lock, or the user's own branches and tags need."""
    used = _locked_hashes(storage, storage.root / LOCK)
    for version in versions:
        files, cause = files_needed_by(storage, version.commit)
        if cause:
            raise LostError(cause)
        used.update(files)
    for commit in users_commits(storage.root, only_tips=True):
        with suppress(ShoalError):
            used.update(files_needed_by(storage, commit)[0])
    return used


def _locked_hashes(storage: Storage, lock: Path) -> set[str]:
    """The hashes of the outputs in a dvc.lock, and of the files in each folder whose listing is in the cache."""
    hashes = set()
    for path, md5 in locked_outputs(lock).items():
        hashes.add(md5)
        if storage.place(md5).exists():
            with suppress(LostError):
                hashes.update(storage.recorded(path, md5).values())
    return hashes


def _read_unneeded(root: Path) -> set[str]:
    return set(read_json(root / UNNEEDED)["hashes"]) if (root / UNNEEDED).exists() else set()


def _note_unneeded(root: Path, hashes: Iterable[str]) -> None:
    write_json({"hashes": sorted(_read_unneeded(root).union(hashes))}, root / UNNEEDED)
