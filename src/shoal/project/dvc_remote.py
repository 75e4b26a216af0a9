"""Make the project's DVC remote hold every version."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from multiprocessing.pool import ThreadPool
from pathlib import Path

from shoal.errors import ShoalError, first_line
from shoal.formats import read_json, write_json
from shoal.progress import progress, say
from shoal.project.versions import SHARED, ends, name_some, needed_by
from shoal.run.objects import FOLDER
from shoal.run.storage import LostError, Storage
from shoal.run.versions import list_versions
from shoal.store.layout import PRIVATE

TRANSFERS = 16  # at once


def push_data(storage: Storage, may_fill: bool = True, may_repair: bool = True) -> dict[str, str]:
    """Returns the versions of which something is nowhere to be found, each with the cause.

    Without `may_fill`, a remote that has lost every file is refused. Without `may_repair`, so is one that lacks any
    file of an earlier version.
    """
    root, versions = storage.root, list_versions(storage.root, side=True)
    if not storage.remote_name or not versions:
        return {}
    upload, latest = _Upload(storage), ends(root)[0]
    try:
        found = {version.name: needed_by(storage, version.commit) for version in versions}
        needs = {name: files for name, (files, _) in found.items()}
        wanted = {md5: path for files in needs.values() for md5, path in files.items()}
        wanted |= {md5: Path(md5) for md5 in storage.replacements().homes.keys() & _needed_by_others(storage)}
        absent = upload.absent(wanted)
        if not may_fill and absent == wanted and (upload.has_been_used or list_versions(root, refs=SHARED)):
            raise ShoalError("it has none of the project's files. Mount it, or if it is new, run `shoal run --force`")
        if not may_repair and any(not absent.keys().isdisjoint(needs[name]) for name in needs if name != latest.name):
            raise ShoalError("it lacks older files, and only the git remote can say whether those have been erased")
        causes = upload.send(absent)
        if len(storage.outputs(latest.commit, only_shared=True)) < len(storage.outputs(latest.commit)):
            _push_by_dvc(storage, latest.commit)
    except Exception as error:  # Each kind of storage has its own errors.
        waiting = [one.name for one in versions if not upload.has_seen(one.commit)] or [latest.name]
        raise ShoalError(
            f'{name_some(waiting)} is recorded here, but the DVC remote "{storage.remote_name}" did not take it '
            f"({first_line(error)}). The next refresh, or `shoal push`, will try again."
        ) from None
    finally:
        upload.close()
    lost = {name: cause for name, (_, cause) in found.items() if cause}
    lost |= {name: cause for md5, cause in causes.items() for name in needs if md5 in needs[name]}
    if sent := [name for name in needs if name not in lost and not absent.keys().isdisjoint(needs[name])]:
        say(f"Pushed {name_some(sent)} to the DVC remote.")
    return {name: lost[name] for name in needs if name in lost}


def _needed_by_others(storage: Storage) -> set[str]:
    """An erasure that was made here also replaces files of the team's versions that have not been taken."""
    own = list_versions(storage.root, side=True)
    others = [one for one in list_versions(storage.root, side=True, refs=SHARED) if one not in own]
    return {
        md5 for one in others if storage.replacements(one.commit).homes for md5 in needed_by(storage, one.commit)[0]
    }


def _push_by_dvc(storage: Storage, commit: str) -> None:
    """For a user's outputs that have a remote of their own."""
    from dvc.repo import Repo

    with Repo(str(storage.root), config=storage.config) as repo:
        repo.push(revs=[commit], workspace=False)


class _Upload:
    """The remote is asked about every file. A note only saves reading one again that it says has not changed."""

    def __init__(self, storage: Storage) -> None:
        self._storage, self._note, self._read = storage, storage.root / PRIVATE / "remote.json", dict[str, str]()
        with suppress(ShoalError):
            self._read = read_json(self._note)["read"]
        self.has_been_used = bool(self._read)

    def absent(self, wanted: Mapping[str, Path]) -> dict[str, Path]:
        """Those that the remote lacks, or holds damaged."""
        self._storage.remote.info("0" * 32)  # Otherwise every thread opens a connection.
        absent = dict[str, Path]()
        with ThreadPool(TRANSFERS) as pool, progress("Checking the DVC remote", len(wanted)) as advance:
            for md5, is_there in zip(wanted, pool.imap(self._is_there, wanted), strict=True):
                absent |= {} if is_there else {md5: wanted[md5]}
                advance(1)
        return absent

    def send(self, absent: Mapping[str, Path]) -> dict[str, str]:
        """Returns the cause for each of which no sound copy is to be had."""
        storage, causes = self._storage, dict[str, str]()
        for md5, path in absent.items():
            try:
                storage.fetch(path, md5)
            except LostError as error:
                causes[md5] = str(error)
        files = [md5 for md5 in absent if md5 not in causes and not md5.endswith(FOLDER)]
        # DVC takes a folder's list as a sign that its files are there, so the lists go last.
        lists = [md5 for md5 in absent if md5 not in causes and md5.endswith(FOLDER)]
        lists = [md5 for md5 in lists if causes.keys().isdisjoint(storage.recorded(absent[md5], md5).values())]
        with ThreadPool(TRANSFERS) as pool, progress("Pushing to the DVC remote", len(files + lists)) as advance:
            for some in (files, lists):
                for _ in pool.imap_unordered(lambda md5: self._send(absent[md5], md5), some):
                    advance(1)
        return causes

    def has_seen(self, commit: str) -> bool:
        with suppress(ShoalError):
            folders = [md5 for md5 in self._storage.outputs(commit, only_shared=True).values() if md5.endswith(FOLDER)]
            return set(folders) <= self._read.keys()
        return False

    def close(self) -> None:
        write_json({"read": dict(self._read)}, self._note)

    def _send(self, path: Path, md5: str) -> None:
        self._storage.remote.put(md5, self._storage.fetch(path, md5))
        if not self._is_there(md5):
            raise ShoalError(f"it does not hold {path} as it was sent")

    def _is_there(self, md5: str) -> bool:
        """Its content is checked where this cache could replace it."""
        remote = self._storage.remote
        if not (about := remote.info(md5)):
            return False
        state, wanted = str([about.get(key) for key in ("size", "mtime", "ETag", "etag")]), md5.removesuffix(FOLDER)
        if self._read.get(md5) != state and str(about.get("ETag")).strip('"') != wanted:
            if not self._storage.place(md5).exists():
                return True
            digest = hashlib.md5(usedforsecurity=False)
            with remote.fs.open(remote.place(md5), "rb") as content:
                while block := content.read(1 << 22):
                    digest.update(block)
            if digest.hexdigest() != wanted:
                return False
        self._read[md5] = state
        return True
