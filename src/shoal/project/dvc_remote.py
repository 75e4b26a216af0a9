"""Make the project's DVC remote hold every version."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from multiprocessing.pool import ThreadPool
from pathlib import Path

from shoal.errors import ShoalError, first_line
from shoal.formats import read_json, write_json
from shoal.progress import progress, say
from shoal.project.versions import SHARED, abbreviate_names, files_needed_by, tip_versions
from shoal.run.objects import DIR_SUFFIX
from shoal.run.storage import LostError, Storage
from shoal.run.versions import list_versions
from shoal.store.layout import PRIVATE

PARALLEL_TRANSFERS = 16


def push_data(storage: Storage, may_fill: bool = True, may_repair: bool = True) -> dict[str, str]:
    """Upload what the DVC remote lacks. Returns the versions that have a file with no intact copy, each with the cause.

    Without `may_fill`, a remote that has lost every file is refused. Without `may_repair`, so is one that lacks any
    file of an earlier version.
    """
    root, versions = storage.root, list_versions(storage.root, side=True)
    if not storage.remote_name or not versions:
        return {}
    upload, latest = _Upload(storage), tip_versions(root)[0]
    try:
        files_and_causes = {version.name: files_needed_by(storage, version.commit) for version in versions}
        needs = {name: files for name, (files, _) in files_and_causes.items()}
        wanted = {md5: path for files in needs.values() for md5, path in files.items()}
        replacements = storage.replacements().tracking_commits.keys()
        wanted |= {md5: Path(md5) for md5 in replacements & _needed_by_others(storage)}
        absent = upload.absent(wanted)
        if not may_fill and absent == wanted and (upload.has_been_used or list_versions(root, refs=SHARED)):
            raise ShoalError("it has none of the project's files. Mount it, or if it is new, run `shoal run --force`")
        if not may_repair and any(not absent.keys().isdisjoint(needs[name]) for name in needs if name != latest.name):
            raise ShoalError("it lacks older files, and only the git remote can say whether those have been erased")
        causes = upload.send(absent)
        if len(storage.outputs(latest.commit, only_shared=True)) < len(storage.outputs(latest.commit)):
            _push_by_dvc(storage, latest.commit)
    except Exception as error:  # Each kind of storage has its own errors.
        unpushed = [version.name for version in versions if not upload.has_seen(version.commit)] or [latest.name]
        raise ShoalError(
            f'{abbreviate_names(unpushed)} is recorded here, but the DVC remote "{storage.remote_name}" '
            f"did not take it ({first_line(error)}). The next refresh, or `shoal push`, will try again."
        ) from None
    finally:
        upload.close()
    lost = {name: cause for name, (_, cause) in files_and_causes.items() if cause}
    lost |= {name: cause for md5, cause in causes.items() for name in needs if md5 in needs[name]}
    if sent := [name for name in needs if name not in lost and not absent.keys().isdisjoint(needs[name])]:
        say(f"Pushed {abbreviate_names(sent)} to the DVC remote.")
    return {name: lost[name] for name in needs if name in lost}


def _needed_by_others(storage: Storage) -> set[str]:
    """The hashes needed by the team's versions that this clone has not adopted, and to which an erasure applies.

    An erasure that was made here replaces their files too, so those replacements must be uploaded.
    """
    local = list_versions(storage.root, side=True)
    others = [version for version in list_versions(storage.root, side=True, refs=SHARED) if version not in local]
    return {
        md5
        for version in others
        if storage.replacements(version.commit).tracking_commits
        for md5 in files_needed_by(storage, version.commit)[0]
    }


def _push_by_dvc(storage: Storage, commit: str) -> None:
    """Have DVC push a commit itself, for the user's outputs that have a remote of their own."""
    from dvc.repo import Repo

    with Repo(str(storage.root), config=storage.config) as repo:
        repo.push(revs=[commit], workspace=False)


class _Upload:
    """One upload to the default remote.

    The remote is asked about every file. .shoal/remote.json only saves reading a file again whose size, time and ETag
    are as they were when it was last verified.
    """

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._note = storage.root / PRIVATE / "remote.json"
        self._verified: dict[str, str] = {}  # by hash: a file's size, time and ETag when it was verified
        with suppress(ShoalError):
            self._verified = read_json(self._note)["read"]
        self.has_been_used = bool(self._verified)

    def absent(self, wanted: Mapping[str, Path]) -> dict[str, Path]:
        """The wanted files that the remote lacks, or holds damaged."""
        self._storage.remote.info("0" * 32)  # Connect first, or every thread would open a connection.
        absent = dict[str, Path]()
        with ThreadPool(PARALLEL_TRANSFERS) as pool, progress("Checking the DVC remote", len(wanted)) as advance:
            for md5, is_there in zip(wanted, pool.imap(self._is_on_remote, wanted), strict=True):
                if not is_there:
                    absent[md5] = wanted[md5]
                advance(1)
        return absent

    def send(self, absent: Mapping[str, Path]) -> dict[str, str]:
        """Upload files. Returns the cause, by hash, for each one of which there is no intact copy to send."""
        storage, causes = self._storage, dict[str, str]()
        for md5, path in absent.items():
            try:
                storage.fetch(path, md5)
            except LostError as error:
                causes[md5] = str(error)
        files = [md5 for md5 in absent if md5 not in causes and not md5.endswith(DIR_SUFFIX)]
        # DVC takes a folder's list as a sign that its files are there, so the lists go last.
        lists = [md5 for md5 in absent if md5 not in causes and md5.endswith(DIR_SUFFIX)]
        lists = [md5 for md5 in lists if causes.keys().isdisjoint(storage.recorded(absent[md5], md5).values())]
        with (
            ThreadPool(PARALLEL_TRANSFERS) as pool,
            progress("Pushing to the DVC remote", len(files + lists)) as advance,
        ):
            for batch in (files, lists):
                for _ in pool.imap_unordered(lambda md5: self._send(absent[md5], md5), batch):
                    advance(1)
        return causes

    def has_seen(self, commit: str) -> bool:
        """Whether the listings of all a commit's folders have been verified on the remote."""
        with suppress(ShoalError):
            folders = [
                md5 for md5 in self._storage.outputs(commit, only_shared=True).values() if md5.endswith(DIR_SUFFIX)
            ]
            return set(folders) <= self._verified.keys()
        return False

    def close(self) -> None:
        write_json({"read": dict(self._verified)}, self._note)

    def _send(self, path: Path, md5: str) -> None:
        self._storage.remote.put(md5, self._storage.fetch(path, md5))
        if not self._is_on_remote(md5):
            raise ShoalError(f"it does not hold {path} as it was sent")

    def _is_on_remote(self, md5: str) -> bool:
        """Whether the remote has a file. Its content is verified only if this cache has a copy to replace it with."""
        remote = self._storage.remote
        if not (info := remote.info(md5)):
            return False
        state = str([info.get(key) for key in ("size", "mtime", "ETag", "etag")])
        expected = md5.removesuffix(DIR_SUFFIX)
        if self._verified.get(md5) != state and str(info.get("ETag")).strip('"') != expected:
            if not self._storage.place(md5).exists():
                return True
            digest = hashlib.md5(usedforsecurity=False)
            with remote.fs.open(remote.place(md5), "rb") as content:
                while block := content.read(1 << 22):
                    digest.update(block)
            if digest.hexdigest() != expected:
                return False
        self._verified[md5] = state
        return True
