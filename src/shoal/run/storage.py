"""The files that DVC stores for a project's commits. Nothing is handed out unless it has the hash that was recorded."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from shoal.atomic import md5_of, replacing
from shoal.errors import ShoalError, first_line
from shoal.formats import read_json, write_json
from shoal.progress import say
from shoal.run.erasures import Erasure, Replacements, list_erasures
from shoal.run.objects import FOLDER, Objects
from shoal.run.packed import Packed
from shoal.store.layout import PRIVATE

Hashes = dict[Path, str]  # by path below the project


class LostError(ShoalError):
    """There is no sound copy of some content."""


def storage_config(root: Path) -> dict[str, Any]:
    """DVC's settings for the cache and the remotes, as they are in the folder now.

    Left alone, DVC takes them from each revision's own config, which may be older than the remote.
    """
    from dvc.config import Config, ConfigError

    folder = root.resolve() / ".dvc"
    try:
        config = Config(str(folder))
    except ConfigError as error:
        raise ShoalError(f"DVC cannot open {root}: {error}") from None
    storage = {"cache": {"dir": config["cache"].get("dir") or str(folder / "cache")}, "remote": config["remote"]}
    if shared := config["cache"].get("shared"):
        storage["cache"]["shared"] = shared
    return storage | ({"core": {"remote": name}} if (name := config["core"].get("remote")) else {})


class Storage:
    """With `spare`, what is fetched goes into that folder, for a reader who may not write to the cache.

    The erasures in `ignoring` are not applied, so their texts can be read for as long as the files last.
    """

    def __init__(self, root: Path, spare: Path | None = None, ignoring: tuple[Erasure, ...] = ()) -> None:
        self.root, self.config, self._spare, self._ignoring = root.resolve(), storage_config(root), spare, ignoring
        self.scratch, self.remote_name = self.root / PRIVATE / "scratch", self.config.get("core", {}).get("remote")
        self._sound: dict[str, Path] = {}
        self._homes: dict[str, tuple[str, Path]] = {}  # for each hash that has been listed: a commit, and a path there
        self._systems: dict[str, Any] = {}
        self._replacements: dict[tuple[str, ...], Replacements] = {}

    @property
    def has_own_cache(self) -> bool:
        return Path(self.config["cache"]["dir"]).is_relative_to(self.root)

    @property
    def is_shared(self) -> bool:
        """Through a remote, or a cache outside the project."""
        return bool(self.remote_name) or not self.has_own_cache

    @cached_property
    def cache(self) -> Objects:
        from dvc.fs import localfs
        from dvc_data.hashfile.db import get_odb

        return Objects(get_odb(localfs, str(self.place("000").parents[1]), shared=self.config["cache"].get("shared")))

    @cached_property
    def remote(self) -> Objects:
        """The default one."""
        return self.open_remote(self.remote_name)

    def open_remote(self, name: str) -> Objects:
        from dvc.repo import Repo

        with Repo(str(self.root), config=self.config) as repo:
            return Objects(repo.cloud.get_remote_odb(name))

    @contextmanager
    def reaching_remote(self, task: str, name: str | None = None) -> Iterator[None]:
        try:
            yield
        except ShoalError:
            raise
        except Exception as error:  # Each kind of storage has its own errors.
            raise ShoalError(
                f'The DVC remote "{name or self.remote_name}" did not {task} ({first_line(error)}).'
            ) from None

    def outputs(self, commit: str, only_shared: bool = False) -> Hashes:
        """What DVC tracks in a commit; with `only_shared`, what belongs on the default remote."""
        note = self.root / PRIVATE / "outputs" / commit  # A commit never changes, and DVC is slow to read one.
        try:
            found = read_json(note)
        except ShoalError:
            found = self._read_outputs(commit)
            with suppress(OSError):
                write_json(found, note)
        self._homes |= {md5: (commit, Path(path)) for path, md5 in found["outputs"].items()}
        left_out = found["apart"] if only_shared else ()
        return {Path(path): md5 for path, md5 in found["outputs"].items() if path not in left_out}

    def recorded(self, path: Path, md5: str) -> Hashes:
        """The files of an output, as they were before any erasure."""
        if not md5.endswith(FOLDER):
            return {path: md5}
        files = {path / entry["relpath"]: entry["md5"] for entry in json.loads(self.fetch(path, md5).read_bytes())}
        if md5 in self._homes:
            commit, home = self._homes[md5]
            self._homes |= {one: (commit, home / file.relative_to(path)) for file, one in files.items()}
        return files

    def replacements(self, commit: str | None = None) -> Replacements:
        """Those that apply to a commit, or else all."""
        erasures = [one for one in list_erasures(self.root, commit) if one not in self._ignoring]
        if (names := tuple(one.name for one in erasures)) not in self._replacements:
            found = self._replacements[names] = Replacements(erasures)
            self._homes |= {md5: (home, Path(md5)) for md5, home in found.homes.items()}
        return self._replacements[names]

    def files(self, path: Path, md5: str, replacements: Replacements) -> Hashes:
        """The files of an output, with each that an erasure deleted left out or replaced."""
        return dict(filter(None, (replacements.current(*file) for file in self.recorded(path, md5).items())))

    def files_under(self, folder: Path, commit: str, only_shared: bool = False) -> Hashes:
        outputs, replacements = self.outputs(commit, only_shared).items(), self.replacements(commit)
        near = (each for each in outputs if folder.is_relative_to(each[0]) or each[0].is_relative_to(folder))
        files = (file for each in near for file in self.files(*each, replacements).items())
        return {file: md5 for file, md5 in files if file.is_relative_to(folder)}

    def place(self, md5: str) -> Path:
        return Path(self.config["cache"]["dir"], "files/md5", md5[:2], md5[2:])

    def fetch(self, path: Path, md5: str) -> Path:
        """The cache's file. If it is missing or damaged, it is replaced from the project's folders or the remote."""
        if md5 not in self._sound:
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
        place, was_damaged = self._spare / md5 if self._spare else self.place(md5), self.place(md5).exists()
        if was_damaged:  # DVC would take it for sound. It is kept until there is a better copy.
            with suppress(OSError):
                self.place(md5).rename(f"{self.place(md5)}.damaged")
        self.cache.odb.makedirs(str(place.parent))
        with replacing(place) as draft:
            if not any(md5_of(draft) == md5.removesuffix(FOLDER) for _ in self._drafts(path, md5, draft)):
                elsewhere = "the remote has no sound copy" if self.remote_name else "there is no remote"
                state = "damaged in" if was_damaged else "missing from"
                raise LostError(f"{path} is {state} DVC's cache, and {elsewhere}.")
        self.cache.odb.protect(str(place))
        Path(f"{place}.damaged").unlink(missing_ok=True)
        if was_damaged:
            say(f"{path} was damaged in DVC's cache, and has been replaced by a sound copy.")
        return place

    def _drafts(self, path: Path, md5: str, draft: Path) -> Iterator[None]:
        """Write each candidate to `draft` in turn."""
        for near in (self.root / path, self.root / PRIVATE / "refresh" / path):
            if md5.endswith(FOLDER) and near.is_dir():
                draft.write_bytes(_listing(near, {file: md5_of(file) for file in near.rglob("*") if file.is_file()}))
                yield
            elif md5_of(near) == md5:
                shutil.copyfile(near, draft)
                yield
        if not md5.endswith(FOLDER) and (content := Packed([self.cache]).content(md5)) is not None:
            draft.write_bytes(content)
            yield
        if not self.remote_name or md5 not in self._homes:
            return
        with self.reaching_remote(f"give {path}"):
            if self.remote.info(md5):
                self._download(md5, draft)
                yield
            if (content := Packed([self.cache, self.remote]).content(md5)) is not None:
                draft.write_bytes(content)
                yield

    def _download(self, md5: str, draft: Path) -> None:
        commit, path = self._homes[md5]
        system, home = self._system(commit), Path("/", path)
        if md5.endswith(FOLDER):
            found = system.find(home.as_posix(), detail=True, dvc_only=True, ignore_subrepos=False)
            draft.write_bytes(_listing(home, {Path(name): about.get("md5") for name, about in found.items()}))
        else:
            system.get_file(home.as_posix(), str(draft))

    def _system(self, commit: str) -> Any:
        from dvc.api import DVCFileSystem

        if commit not in self._systems:
            self._systems[commit] = DVCFileSystem(str(self.root), rev=commit, config=self.config)
        return self._systems[commit]

    def _read_outputs(self, commit: str) -> dict[str, Any]:
        from dvc.exceptions import DvcException

        try:
            outs = self._system(commit).repo.index.outs
            by_path = {
                "/".join(out.index_key[1]): out for out in outs if out.use_cache and out.hash_info and out.is_in_repo
            }
        except DvcException as error:
            raise ShoalError(f"DVC cannot open {self.root} at {commit[:7]}: {error}") from None
        finally:
            self._systems.pop(commit, None)
        return {
            "outputs": {path: out.hash_info.value for path, out in by_path.items()},
            "apart": [
                path
                for path, out in by_path.items()
                if not out.can_push or out.remote or out.stage.is_import or out.hash_name != "md5"
            ],
        }


def _listing(folder: Path, hashes: Mapping[Path, str | None]) -> bytes:
    """A folder's list of files, as DVC stores it."""
    named = sorted((file.relative_to(folder).as_posix(), md5) for file, md5 in hashes.items())
    return json.dumps([{"md5": md5, "relpath": name} for name, md5 in named]).encode()
