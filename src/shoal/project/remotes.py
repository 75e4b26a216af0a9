"""Exchange versions with the project's git remote, and their data with its DVC remote."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.pool import ThreadPool
from pathlib import Path

from shoal.errors import ShoalError
from shoal.formats import read_json, write_json
from shoal.git import git, push
from shoal.progress import progress, say
from shoal.project.erasure.records import others_records, publish
from shoal.project.packing import Plan
from shoal.project.retention import THINNED, mark_of, thin_out, thinned
from shoal.project.versions import adopt, ends
from shoal.run.storage import FOLDER, LostError, Storage
from shoal.run.versions import TAGS, Version, list_versions
from shoal.store.layout import PRIVATE

# A plain `git pull` brings only the tags that are on some branch. This one, on the remote, is at the latest version.
BRANCH = "refs/heads/shoal-versions"
SHARED = "refs/shoal/shared"  # what the git remote had when it was last asked
TRANSFERS = 16  # at once


def git_remote(root: Path) -> str | None:
    """That of the branch which is checked out, or else origin, or else the first."""
    names = git(root, "remote").split()
    upstream = git(root, "config", "--default", "", f"branch.{git(root, 'branch', '--show-current') or 'HEAD'}.remote")
    return next((name for name in (upstream, "origin", *names) if name in names), None)


def check_remotes(storage: Storage) -> None:
    if not git_remote(storage.root):
        raise ShoalError("Sharing versions needs a git remote. Add one with `git remote add origin URL`.")
    if not storage.is_shared:
        raise ShoalError("Sharing versions needs a DVC remote. Add one with `dvc remote add --default NAME URL`.")


def fetch_versions(root: Path) -> list[str]:
    """Returns the names that are new here."""
    if not (remote := fetch_refs(root)):
        return []
    given_up = thinned(root)
    if new := adopt(root, [one for one in list_versions(root, side=True, refs=SHARED) if mark_of(one) not in given_up]):
        say(f"Fetched {_names(new)} from {remote}.")
    thin_out(root, keep=None)
    return new


def fetch_refs(root: Path) -> str | None:
    """Without moving any tag of this clone's. Returns the remote's name."""
    if remote := git_remote(root):
        options = ["--no-tags", "--prune", "--no-prune-tags", "--no-write-fetch-head", "--no-auto-gc", "--refmap="]
        if git(root, "rev-parse", "--is-shallow-repository") == "true":  # Only its history says what follows what.
            options.append("--unshallow")
        refs = [f"+{TAGS}/v*:{SHARED}/v*", f"+{BRANCH}*:{SHARED}/branch*", f"+{THINNED}/*:{SHARED}/thinned/*"]
        git(root, "fetch", *options, remote, *refs)
        for ref in _shared_thinned(root) - thinned(root):
            git(root, "update-ref", ref, ref.replace(THINNED, f"{SHARED}/thinned"))
    return remote


def fetch_everything(root: Path) -> None:
    """The branches too."""
    fetch_versions(root)
    if remote := git_remote(root):
        git(root, "fetch", "--no-tags", "--no-write-fetch-head", remote)


def _shared_thinned(root: Path) -> set[str]:
    return set(git(root, "for-each-ref", f"--format={THINNED}/%(refname:strip=-1)", f"{SHARED}/thinned").split())


def share_versions(root: Path, every: bool = False) -> bool:
    """Push the data, and then the names. False if somebody else's version has to be joined to ours first."""
    check_remotes(Storage(root))
    fetch_versions(root)
    while len(ends(root)) <= 1:
        lost = _push_data(root)
        try:
            _push_names(root, [version for version in list_versions(root, side=True) if version.name not in lost])
        except ShoalError:
            if not fetch_versions(root):
                raise
        else:
            _tell_lost(root, lost, every)
            return True
    return False


def push_data(root: Path) -> None:
    """Make the DVC remote, if there is one, hold every version whole."""
    _tell_lost(root, _push_data(root), every=False)


def _push_names(root: Path, versions: Sequence[Version]) -> None:
    shared, tip = list_versions(root, side=True, refs=SHARED), git(root, "for-each-ref", f"{SHARED}/branch")[:40]
    new = [version.name for version in versions if version not in shared]
    refs = [f"{TAGS}/{name}" for name in new]
    given_up = thinned(root)
    refs += [
        *sorted(given_up - _shared_thinned(root)),
        *(f":{TAGS}/{one.name}" for one in shared if mark_of(one) in given_up),
    ]
    if (latest := ends(root)[:1]) and latest[0] in versions and latest[0].commit != tip:
        refs.append(f"{latest[0].commit}:{BRANCH}")
    if refs:  # Git refuses to move a tag, so of two people with the same name only one gets through.
        push(root, remote := str(git_remote(root)), [f"--force-with-lease={BRANCH}:{tip}"], refs)
        if new:
            say(f"Pushed {_names(new)} to {remote}.")


def _push_data(root: Path) -> dict[str, str]:
    """Returns the versions of which something is nowhere to be found, each with the cause."""
    storage, versions = Storage(root), list_versions(root, side=True)
    if not storage.remote_name or not versions:
        return {}
    upload, needs, lost = Upload(storage), dict[str, dict[str, Path]](), dict[str, str]()
    try:
        storage.remote.fs.exists(storage.remote.oid_to_path("0" * 32))  # Otherwise every thread opens a connection.
        if others_records(storage):
            raise ShoalError("another clone has just erased texts, which this one must do first")
        publish(storage)
        upload.learn_what_is_packed()
        with ThreadPool(TRANSFERS) as pool, progress("Checking the DVC remote") as advance:
            for version in reversed(versions):  # The newest matters most.
                outputs = storage.outputs(version.commit, only_shared=True).items()
                needs[version.name] = {md5: path for path, md5 in outputs}
                for cause in pool.imap_unordered(lambda output: upload.output(*output), outputs):
                    lost |= {version.name: cause} if cause else {}
                    advance(1)
        if storage.has_outputs_apart(commit := ends(root)[0].commit):
            from dvc.repo import Repo

            with Repo(str(root), config=storage.config) as repo:
                repo.push(revs=[commit], workspace=False)
    except Exception as error:  # Each kind of storage has its own errors.
        waiting = [one.name for one in versions if not upload.has_seen(one)] or [versions[-1].name]
        raise ShoalError(
            f'{_names(waiting)} is recorded here, but the DVC remote "{storage.remote_name}" did not take it '
            f"({error}). The next refresh, or `shoal push`, will try again."
        ) from None
    finally:
        upload.close()
    if sent := [name for name in reversed(needs) if name not in lost and not upload.sent.isdisjoint(needs[name])]:
        say(f"Pushed {_names(sent)} to the DVC remote.")
    return lost


class Upload:
    """The remote is asked about every file. A note only saves reading one again that it says has not changed."""

    def __init__(self, storage: Storage) -> None:
        self._storage, self._note = storage, storage.root / PRIVATE / "remote.json"
        self.sent, self._causes, self._read = set[str](), dict[str, str | None](), dict[str, str]()
        self._packed: dict[str, set[str]] = {}
        with suppress(ShoalError):
            self._read = read_json(self._note)["read"]

    def learn_what_is_packed(self) -> None:
        """Plain DVC must find the latest version's outputs whole."""
        storage = self._storage
        if storage.shelf.bases or storage.remote_shelf.bases:
            latest = Plan(storage, None).latest
            self._packed = {
                one: bases
                for shelf in storage.shelves()
                for one, bases in shelf.bases.items()
                if bases and one not in latest
            }

    def output(self, path: Path, md5: str) -> str | None:
        """Send all of it that can be found, and say what cannot."""
        if md5 not in self._causes:
            try:
                files = self._storage.files(path, md5) if md5.endswith(FOLDER) else {}
                causes = [cause for file in files.items() if (cause := self.output(*file))]
                # DVC takes a folder's list as a sign that its files are there.
                if (not causes and self._send(path, md5)) or not self.sent.isdisjoint(files.values()):
                    self.sent.add(md5)
                self._causes[md5] = next(iter(causes), None)
            except LostError as error:
                self._causes[md5] = str(error)
        return self._causes[md5]

    def has_seen(self, version: Version) -> bool:
        with suppress(ShoalError):
            return set(self._storage.outputs(version.commit, only_shared=True).values()) <= self._read.keys()
        return False

    def close(self) -> None:
        write_json({"read": dict(self._read)}, self._note)

    def _send(self, path: Path, md5: str) -> bool:
        if self._is_there(md5) or (md5 in self._packed and self._storage.remote_shelf.bases[md5]):
            return False
        here, there = self._storage.shelves()
        for base in self._packed.get(md5, ()):
            if content := here.read(here.packed(md5, base)):
                there.write(there.packed(md5, base), content, self._storage.scratch)
                self._read[md5] = ""
                return True
        remote, file = self._storage.remote, self._storage.fetch(path, md5)
        remote.fs.makedirs(remote.fs.parent(place := remote.oid_to_path(md5)), exist_ok=True)
        remote.fs.put_file(str(file), place)
        if not self._is_there(md5):
            raise ShoalError(f"it does not hold {path} as it was sent")
        return True

    def _is_there(self, md5: str) -> bool:
        """Its content is checked where this cache could replace it."""
        remote = self._storage.remote
        try:
            about = remote.fs.info(place := remote.oid_to_path(md5))
        except FileNotFoundError:
            return False
        state, wanted = str([about.get(key) for key in ("size", "mtime", "ETag", "etag")]), md5.removesuffix(FOLDER)
        if self._read.get(md5) != state and str(about.get("ETag")).strip('"') != wanted:
            if not self._storage.place(md5).exists():
                return True
            digest = hashlib.md5(usedforsecurity=False)
            with remote.fs.open(place, "rb") as content:
                while block := content.read(1 << 22):
                    digest.update(block)
            if digest.hexdigest() != wanted:
                return False
        self._read[md5] = state
        return True


def _tell_lost(root: Path, lost: dict[str, str], every: bool) -> None:
    """An old version that is gone for good must not fail each night's refresh, so that is an error only if `every`."""
    if lost:
        name, cause = next(iter(lost.items()))
        message = (
            f"The DVC remote does not hold all of {_names(list(reversed(lost)))}: {cause} "
            "Run `shoal push` in a clone that has it. If none has, give the version up in every clone, by "
            f"`git tag --delete {name}`, and on the git remote."
        )
        if every or ends(root)[0].name in lost:
            raise ShoalError(message)
        say(f"Warning: {message}")


def _names(names: Sequence[str]) -> str:
    return ", ".join(names if len(names) < 6 else [names[0], "...", names[-1]])
