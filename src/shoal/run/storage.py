"""Get the files that DVC stores for a project's commits, each checked against its recorded hash."""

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
from shoal.run.objects import DIR_SUFFIX, Objects
from shoal.run.packed import Packed
from shoal.store.layout import PRIVATE

Hashes = dict[Path, str]  # each file's hash, by its path in the project


class LostError(ShoalError):
    """Neither the cache, the project's folders nor the remote has an intact copy of a file."""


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
    """A project's DVC cache and default remote, from which files are fetched, checked and repaired.

    With `spare`, what is fetched goes into that folder, for a reader who may not write to the cache.
    The erasures in `ignoring` are not applied, so their texts can be read for as long as the files last.
    """

    def __init__(self, root: Path, spare: Path | None = None, ignoring: tuple[Erasure, ...] = ()) -> None:
        self.root, self.config, self._spare, self._ignoring = root.resolve(), storage_config(root), spare, ignoring
        self.scratch = self.root / PRIVATE / "scratch"
        self.remote_name = self.config.get("core", {}).get("remote")
        self._verified: dict[str, Path] = {}  # by hash, the files that have been checked
        self._sources: dict[str, tuple[str, Path]] = {}  # by hash, a commit and a path from which DVC can download it
        self._file_systems: dict[str, Any] = {}
        self._replacements: dict[tuple[str, ...], Replacements] = {}

    @property
    def has_own_cache(self) -> bool:
        return Path(self.config["cache"]["dir"]).is_relative_to(self.root)

    @property
    def is_shared(self) -> bool:
        """Whether other clones can get the data, through a remote or a cache outside the project."""
        return bool(self.remote_name) or not self.has_own_cache

    @cached_property
    def cache(self) -> Objects:
        from dvc.fs import localfs
        from dvc_data.hashfile.db import get_odb

        return Objects(get_odb(localfs, str(self.place("000").parents[1]), shared=self.config["cache"].get("shared")))

    @cached_property
    def remote(self) -> Objects:
        """The default remote."""
        return self.open_remote(self.remote_name)

    def open_remote(self, name: str) -> Objects:
        from dvc.repo import Repo

        with Repo(str(self.root), config=self.config) as repo:
            return Objects(repo.cloud.get_remote_odb(name))

    @contextmanager
    def reaching_remote(self, task: str, name: str | None = None) -> Iterator[None]:
        """Turn any error inside the block into a `ShoalError` which says that the remote did not do `task`."""
        try:
            yield
        except ShoalError:
            raise
        except Exception as error:  # Each kind of storage has its own errors.
            raise ShoalError(
                f'The DVC remote "{name or self.remote_name}" did not {task} ({first_line(error)}).'
            ) from None

    def outputs(self, commit: str, only_shared: bool = False) -> Hashes:
        """The hash of each output that DVC tracks in a commit; with `only_shared`, of those for the default remote."""
        cached = self.root / PRIVATE / "outputs" / commit  # A commit never changes, and DVC reads one slowly.
        try:
            tracked = read_json(cached)
        except ShoalError:
            tracked = self._read_outputs(commit)
            with suppress(OSError):
                write_json(tracked, cached)
        self._sources |= {md5: (commit, Path(path)) for path, md5 in tracked["outputs"].items()}
        left_out = tracked["apart"] if only_shared else ()
        return {Path(path): md5 for path, md5 in tracked["outputs"].items() if path not in left_out}

    def recorded(self, path: Path, md5: str) -> Hashes:
        """The hash of each file of an output, as it was before any erasure."""
        if not md5.endswith(DIR_SUFFIX):
            return {path: md5}
        files = {path / entry["relpath"]: entry["md5"] for entry in json.loads(self.fetch(path, md5).read_bytes())}
        if md5 in self._sources:
            commit, folder = self._sources[md5]
            self._sources |= {digest: (commit, folder / file.relative_to(path)) for file, digest in files.items()}
        return files

    def replacements(self, commit: str | None = None) -> Replacements:
        """The replacements of the erasures that apply to a commit, or by default of all erasures."""
        erasures = [erasure for erasure in list_erasures(self.root, commit) if erasure not in self._ignoring]
        if (names := tuple(erasure.name for erasure in erasures)) not in self._replacements:
            replacements = self._replacements[names] = Replacements(erasures)
            self._sources |= {md5: (tracker, Path(md5)) for md5, tracker in replacements.tracking_commits.items()}
        return self._replacements[names]

    def files(self, path: Path, md5: str, replacements: Replacements) -> Hashes:
        """The files of an output, with each that an erasure deleted left out or replaced."""
        return dict(filter(None, (replacements.current(*file) for file in self.recorded(path, md5).items())))

    def files_under(self, folder: Path, commit: str, only_shared: bool = False) -> Hashes:
        """The hash of each DVC-tracked file at or below a path in a commit, with the erasures applied."""
        outputs, replacements = self.outputs(commit, only_shared).items(), self.replacements(commit)
        overlapping = (
            output for output in outputs if folder.is_relative_to(output[0]) or output[0].is_relative_to(folder)
        )
        files = (file for output in overlapping for file in self.files(*output, replacements).items())
        return {file: md5 for file, md5 in files if file.is_relative_to(folder)}

    def place(self, md5: str) -> Path:
        """The path at which the cache keeps the file with this hash."""
        return Path(self.config["cache"]["dir"], "files/md5", md5[:2], md5[2:])

    def fetch(self, path: Path, md5: str) -> Path:
        """An intact copy of a file, in the cache. A missing or damaged one comes from the project or the remote."""
        if md5 not in self._verified:
            place = self.place(md5)
            is_sound = md5_of(place) == md5.removesuffix(DIR_SUFFIX)
            self._verified[md5] = place if is_sound else self._repair(path, md5)
        return self._verified[md5]

    def checked(self) -> list[Path]:
        """The files of the cache that `fetch` has checked and returned."""
        return list(self._verified.values())

    def copy(self, path: Path, md5: str, target: Path) -> None:
        """Copy a stored file to `target`, unless that already has the same content."""
        source = self.fetch(path, md5)
        if md5_of(target) != md5:
            with replacing(target) as draft:
                shutil.copyfile(source, draft)

    def _repair(self, path: Path, md5: str) -> Path:
        """Put an intact copy of a missing or damaged file in the cache, or raise `LostError`."""
        place = self._spare / md5 if self._spare else self.place(md5)
        was_damaged = self.place(md5).exists()
        if was_damaged:  # DVC would trust the damaged file, so it is renamed, and kept until there is a better copy.
            with suppress(OSError):
                self.place(md5).rename(f"{self.place(md5)}.damaged")
        self.cache.odb.makedirs(str(place.parent))
        with replacing(place) as draft:
            if not any(md5_of(draft) == md5.removesuffix(DIR_SUFFIX) for _ in self._write_candidates(path, md5, draft)):
                elsewhere = "the remote has no sound copy" if self.remote_name else "there is no remote"
                state = "damaged in" if was_damaged else "missing from"
                raise LostError(f"{path} is {state} DVC's cache, and {elsewhere}.")
        self.cache.odb.protect(str(place))
        Path(f"{place}.damaged").unlink(missing_ok=True)
        if was_damaged:
            say(f"{path} was damaged in DVC's cache, and has been replaced by a sound copy.")
        return place

    def _write_candidates(self, path: Path, md5: str, draft: Path) -> Iterator[None]:
        """Write each possible copy of a file to `draft` in turn, nearest first, and yield so that it can be checked."""
        for local in (self.root / path, self.root / PRIVATE / "refresh" / path):
            if md5.endswith(DIR_SUFFIX) and local.is_dir():
                draft.write_bytes(_listing(local, {file: md5_of(file) for file in local.rglob("*") if file.is_file()}))
                yield
            elif md5_of(local) == md5:
                shutil.copyfile(local, draft)
                yield
        if not md5.endswith(DIR_SUFFIX) and (content := Packed([self.cache]).content(md5)) is not None:
            draft.write_bytes(content)
            yield
        if not self.remote_name or md5 not in self._sources:
            return
        with self.reaching_remote(f"give {path}"):
            if self.remote.info(md5):
                self._download(md5, draft)
                yield
            if (content := Packed([self.cache, self.remote]).content(md5)) is not None:
                draft.write_bytes(content)
                yield

    def _download(self, md5: str, draft: Path) -> None:
        commit, path = self._sources[md5]
        system, source = self._file_system(commit), Path("/", path)
        if md5.endswith(DIR_SUFFIX):
            files = system.find(source.as_posix(), detail=True, dvc_only=True, ignore_subrepos=False)
            draft.write_bytes(_listing(source, {Path(name): info.get("md5") for name, info in files.items()}))
        else:
            system.get_file(source.as_posix(), str(draft))

    def _file_system(self, commit: str) -> Any:
        from dvc.api import DVCFileSystem

        if commit not in self._file_systems:
            self._file_systems[commit] = DVCFileSystem(str(self.root), rev=commit, config=self.config)
        return self._file_systems[commit]

    def _read_outputs(self, commit: str) -> dict[str, Any]:
        """Ask DVC for a commit's outputs. `apart` lists those that Shoal does not push to the default remote itself."""
        from dvc.exceptions import DvcException

        try:
            outs = self._file_system(commit).repo.index.outs
            by_path = {
                "/".join(out.index_key[1]): out for out in outs if out.use_cache and out.hash_info and out.is_in_repo
            }
        except DvcException as error:
            raise ShoalError(f"DVC cannot open {self.root} at {commit[:7]}: {error}") from None
        finally:
            self._file_systems.pop(commit, None)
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
