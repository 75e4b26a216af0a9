"""The content that DVC stores for a project, by its hash. Nothing is handed out unless it has that hash."""

import hashlib
import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from shoal.atomic import replacing
from shoal.errors import ShoalError
from shoal.formats import read_json, write_json
from shoal.progress import progress, say
from shoal.run.shelf import Shelf, digest, unpack
from shoal.store.layout import PRIVATE

FOLDER = ".dir"  # It ends the hash of a folder, whose content is the list of its files.

Hashes = dict[Path, str]  # by path below the project


class LostError(ShoalError):
    """There is no sound copy of some content."""


def storage_config(root: Path) -> dict[str, Any]:
    """DVC's settings for the cache and the default remote, as they are in the folder now.

    Left alone, DVC takes them from each revision's own config, which may be older than the remote.
    """
    from dvc.config import Config, ConfigError

    folder = root.resolve() / ".dvc"
    try:
        config = Config(str(folder))
    except ConfigError as error:
        raise ShoalError(f"DVC cannot open {root}: {error}") from None
    storage = {"cache": {"dir": config["cache"].get("dir") or str(folder / "cache")}}
    if shared := config["cache"].get("shared"):
        storage["cache"]["shared"] = shared
    if name := config["core"].get("remote"):
        storage |= {"core": {"remote": name}, "remote": {name: config["remote"].get(name, {})}}
    return storage


def md5_of(file: Path) -> str | None:
    if not file.is_file():
        return None
    with file.open("rb") as content:
        return hashlib.file_digest(content, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def listing(folder: Path, hashes: Mapping[Path, str | None]) -> bytes:
    """A folder's list of files, as DVC stores it."""
    named = sorted((file.relative_to(folder).as_posix(), md5) for file, md5 in hashes.items())
    return json.dumps([{"md5": md5, "relpath": name} for name, md5 in named]).encode()


class Storage:
    """With `spare`, what is fetched goes into that folder, for a reader who may not write to the cache."""

    def __init__(self, root: Path, spare: Path | None = None) -> None:
        self.root, self.config, self._spare = root.resolve(), storage_config(root), spare
        self._sound: dict[str, Path] = {}

    @property
    def remote_name(self) -> str | None:
        return str(self.config["core"]["remote"]) if "remote" in self.config else None

    @property
    def is_shared(self) -> bool:
        """Through a remote, or a cache outside the project."""
        return bool(self.remote_name) or not Path(self.config["cache"]["dir"]).is_relative_to(self.root)

    @cached_property
    def remote(self) -> Any:
        """DVC's object database for the default remote."""
        from dvc.repo import Repo

        with Repo(str(self.root), config=self.config) as repo:
            return repo.cloud.get_remote_odb()

    @cached_property
    def shelf(self) -> Shelf:
        from dvc.fs import localfs
        from dvc_data.hashfile.db import get_odb

        return Shelf(get_odb(localfs, str(self.place("000").parents[1]), shared=self.config["cache"].get("shared")))

    @cached_property
    def remote_shelf(self) -> Shelf:
        return Shelf(self.remote)

    def shelves(self) -> list[Shelf]:
        return [self.shelf, self.remote_shelf] if self.remote_name else [self.shelf]

    @property
    def scratch(self) -> Path:
        return self.root / PRIVATE / "scratch"

    @contextmanager
    def reaching_remote(self, task: str) -> Iterator[None]:
        try:
            yield
        except ShoalError:
            raise
        except Exception as error:  # Each kind of storage has its own errors.
            if not self.remote_name:
                raise
            raise ShoalError(f'The DVC remote "{self.remote_name}" did not {task} ({error}).') from None

    def outputs(self, commit: str, only_shared: bool = False) -> Hashes:
        """What DVC tracks in a commit; with `only_shared`, what belongs on the default remote."""
        note = self.root / PRIVATE / "outputs" / commit  # A commit never changes, and DVC is slow to read one.
        try:
            found = read_json(note)
        except ShoalError:
            found = self._read_outputs(commit)
            with suppress(OSError):
                write_json(found, note)
        left_out = found["apart"] if only_shared else ()
        return {Path(path): md5 for path, md5 in found["outputs"].items() if path not in left_out}

    def has_outputs_apart(self, commit: str) -> bool:
        """Such as an import, or an output with a remote of its own."""
        return len(self.outputs(commit, only_shared=True)) < len(self.outputs(commit))

    def files(self, path: Path, md5: str) -> Hashes:
        """Those of an output."""
        if not md5.endswith(FOLDER):
            return {path: md5}
        return {path / entry["relpath"]: entry["md5"] for entry in json.loads(self.fetch(path, md5).read_bytes())}

    def files_under(self, folder: Path, commit: str) -> Hashes:
        outputs = self.outputs(commit).items()
        near = (each for each in outputs if folder.is_relative_to(each[0]) or each[0].is_relative_to(folder))
        return {file: md5 for each in near for file, md5 in self.files(*each).items() if file.is_relative_to(folder)}

    def place(self, md5: str) -> Path:
        return Path(self.config["cache"]["dir"], "files/md5", md5[:2], md5[2:])

    def fetch(self, path: Path, md5: str) -> Path:
        """The cache's file. If it is missing or damaged, it is replaced from the project's folders or the remote."""
        if md5 not in self._sound or not self._sound[md5].exists():  # It may have been packed since.
            is_sound = md5_of(place := self.place(md5)) == md5.removesuffix(FOLDER)
            self._sound[md5] = place if is_sound else self._replace(path, md5)
        return self._sound[md5]

    def checked(self) -> list[Path]:
        """The files of the cache that have been handed out."""
        return list(self._sound.values())

    def copy(self, path: Path, md5: str, target: Path) -> None:
        """Give `target` this content."""
        source = self.fetch(path, md5)
        if md5_of(target) != md5:
            with replacing(target) as draft:
                shutil.copyfile(source, draft)

    def _replace(self, path: Path, md5: str) -> Path:
        place, cache = self._spare / md5 if self._spare else self.place(md5), self.shelf.odb
        cache.makedirs(str(place.parent))
        was_damaged = self.place(md5).exists()
        try:
            with replacing(place) as draft:
                drafts = self._drafts(path, md5, draft)
                if not any(md5_of(draft) == md5.removesuffix(FOLDER) for _ in drafts):
                    elsewhere = "the remote has no sound copy" if self.remote_name else "there is no remote"
                    state = "damaged in" if was_damaged else "missing from"
                    raise LostError(f"{path} is {state} DVC's cache, and {elsewhere}.")
        except LostError:
            with suppress(OSError):  # DVC would take it for sound. It is kept, as the only copy that there is.
                place.rename(f"{place}.damaged")
            raise
        cache.protect(str(place))
        if was_damaged:
            say(f"{path} was damaged in DVC's cache, and has been replaced by a sound copy.")
        return place

    def _drafts(self, path: Path, md5: str, draft: Path) -> Iterator[None]:
        """Write each candidate to `draft` in turn."""
        for near in (self.root / path, self.root / PRIVATE / "refresh" / path):
            if md5.endswith(FOLDER) and near.is_dir():
                draft.write_bytes(listing(near, {file: md5_of(file) for file in near.rglob("*") if file.is_file()}))
                yield
            elif md5_of(near) == md5:
                shutil.copyfile(near, draft)
                yield
        if content := self.unpacked(md5, [self.shelf]):
            draft.write_bytes(content)
            yield
        if not self.remote_name:
            return
        with self.reaching_remote(f"give {path}"):
            with suppress(FileNotFoundError, NotADirectoryError):
                self.remote.fs.get_file(self.remote.oid_to_path(md5), str(draft))
                yield
            if content := self.unpacked(md5, [self.remote_shelf, self.shelf]):
                draft.write_bytes(content)
                yield

    def unpacked(self, md5: str, shelves: list[Shelf]) -> bytes | None:
        """A packed file rests on a newer one, which may be packed too. Follow them to one that is whole, and back."""
        steps, seen, content = list[tuple[Shelf, str]](), {md5}, None
        while content is None:
            found = ((shelf, base) for shelf in shelves for base in sorted(shelf.bases[md5] - seen))
            if not (step := next(found, None)):
                return None
            steps.append((step[0], step[0].packed(md5, md5 := step[1])))
            seen.add(md5)
            wholes = (shelf.read(shelf.whole(md5)) for shelf in dict.fromkeys([self.shelf, *shelves]))
            content = next((whole for whole in wholes if whole is not None and digest(whole) == md5), None)
        with progress("Unpacking", len(steps)) as advance:
            for shelf, place in reversed(steps):
                content = unpack(shelf.read(place) or b"", content)
                advance(1)
        return content

    def _read_outputs(self, commit: str) -> dict[str, Any]:
        from dvc.exceptions import DvcException
        from dvc.repo import Repo

        try:
            with Repo(str(self.root), rev=commit, config=self.config) as repo:
                outs = [out for out in repo.index.outs if out.use_cache and out.hash_info and out.is_in_repo]
        except DvcException as error:
            raise ShoalError(f"DVC cannot open {self.root} at {commit[:7]}: {error}") from None
        by_path = {"/".join(out.index_key[1]): out for out in outs}
        return {
            "outputs": {path: out.hash_info.value for path, out in by_path.items()},
            "apart": [
                path
                for path, out in by_path.items()
                if not out.can_push or out.remote or out.stage.is_import or out.hash_name != "md5"
            ],
        }
