"""Keep storage in step with the new texts: older versions as their differences from the next, and none that is gone.

Every step adds before it removes, so it can be killed, and the next one finishes the work.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from shoal.errors import ShoalError
from shoal.formats import read_json, write_json
from shoal.git import git
from shoal.progress import progress
from shoal.project.versions import ends
from shoal.project.workspace import LOCK, PREVIOUS
from shoal.run.shelf import LARGEST, Shelf, digest, pack, unpack
from shoal.run.storage import FOLDER, Hashes, LostError, Storage
from shoal.run.versions import list_versions
from shoal.settings.params import parse_values
from shoal.store.layout import PRIVATE

SMALLEST = 2**16  # bytes. A smaller file stays whole, so that `dvc metrics diff` reads any version.
UNNEEDED = Path(PRIVATE, "unneeded.json")


class Plan:
    """What a cache or a remote should hold of the versions that there are now."""

    def __init__(self, storage: Storage, pack_above: float | None) -> None:
        self.storage, root = storage, storage.root
        self.needed: dict[str, Path] = {}  # by hash, the lists of folders included
        self.bases: dict[str, str] = {}  # of those that are to be packed
        self.is_whole = True  # False if a version's list of files is lost, so that what it needs is not known
        versions = {
            one.commit: self._files(storage.outputs(one.commit, True)) for one in list_versions(root, side=True)
        }
        latest = [versions[version.commit] for version in ends(root)]
        self.latest = {one for files in latest for path, one in files.items() if not path.is_relative_to(PREVIOUS)}
        self.others = set(self._others(versions.keys()))
        sizes = (place.stat().st_size for one in self.latest if (place := storage.place(one)).exists())
        if pack_above is not None and sum(sizes) > pack_above * 2**20:
            self._choose_bases(list(versions.values()))

    def _files(self, outputs: Hashes) -> Hashes:
        files = Hashes()
        for path, one in outputs.items():
            self.needed[one] = path
            try:
                files |= self.storage.files(path, one)
            except LostError:
                self.is_whole = False
        self.needed |= {one: path for path, one in files.items()}
        return files

    def _others(self, versions: Iterable[str]) -> Iterator[str]:
        """What the folder, a branch or a tag of the user's own refers to. Plain DVC must find that whole."""
        root = self.storage.root
        commits = git(root, "rev-list", "--no-walk", "--branches", "--tags", "HEAD").split()
        outputs = [locked_outputs(root / LOCK)]
        for commit in set(commits) - set(versions):
            if git(root, "ls-tree", commit, str(LOCK)):
                with suppress(ShoalError):
                    outputs.append(self.storage.outputs(commit))
        return stored_hashes(self.storage, outputs)

    def _choose_bases(self, versions: list[Hashes]) -> None:
        """A file goes by the last version that has it, so a base is always newer than what rests on it."""
        bases = dict[str, str | None]()
        for files in versions:  # What a version started from is mostly an earlier one's file, and is settled below.
            made = {path.name: one for path, one in files.items() if not path.is_relative_to(PREVIOUS)}
            bases |= {one: made.get(path.name) for path, one in files.items() if path.is_relative_to(PREVIOUS)}
        for files, after in pairwise([*versions, {}]):
            bases |= {one: after.get(path) for path, one in files.items() if not path.is_relative_to(PREVIOUS)}
        self.bases = {one: base for one, base in bases.items() if base and one not in self.latest}

    def carry_out(self, shelf: Shelf, unneeded: Iterable[str]) -> None:
        sizes = shelf.wholes()
        spare = set(unneeded) - self.needed.keys() if self.is_whole else set()
        wanted = {
            one: base for one, base in self.bases.items() if shelf.bases[one] or SMALLEST <= sizes.get(one, 0) < LARGEST
        }
        # With packing off, or with its base gone and no other like it, a file is whole again.
        whole = [
            one
            for one in self.needed
            if one not in wanted and shelf.bases[one] and (one in self.latest or shelf.bases[one] & spare)
        ]
        steps = [(one, wanted.get(one)) for one in (*whole, *wanted) if wanted.get(one) not in shelf.bases[one]]
        with progress("Packing older versions", len(steps)) as advance:
            for one, base in steps[::-1]:  # The newest first, as the next one then finds its base at hand.
                with suppress(LostError):
                    self._put(shelf, one, base, sizes)
                advance(1)
        for one, bases in list(shelf.bases.items()):
            is_settled = one in spare or (wanted[one] in bases if one in wanted else one in sizes and one in whole)
            for base in bases - {wanted.get(one)} if is_settled else ():
                shelf.remove(shelf.packed(one, base))
        packed = {one for one, base in wanted.items() if base in shelf.bases[one]}
        for one in sorted((packed | spare) & sizes.keys() - self.others, key=lambda one: not one.endswith(FOLDER)):
            shelf.remove(shelf.whole(one))  # A folder's list goes first, as DVC takes it for a sign of its files.

    def _put(self, shelf: Shelf, one: str, base: str | None, sizes: dict[str, int]) -> None:
        storage = self.storage
        content = storage.fetch(self.needed[one], one).read_bytes()
        if base:
            prefix = storage.fetch(self.needed[base], base).read_bytes()
            packed = storage.shelf.read(storage.shelf.packed(one, base)) or pack(content, prefix[:LARGEST])
            if len(prefix) < LARGEST and digest(unpack(packed, prefix)) == one:
                shelf.write(shelf.packed(one, base), packed, storage.scratch)
                shelf.bases[one].add(base)
                sizes.setdefault(one, len(content))  # Fetching it may just have made it whole.
                return
        if one not in sizes:
            shelf.write(shelf.whole(one), content, storage.scratch)
            sizes[one] = len(content)


def locked_outputs(lock: Path) -> Hashes:
    stages: Mapping[str, Any] = parse_values(lock.read_bytes(), lock)["stages"] if lock.exists() else {}
    return {Path(out["path"]): out["md5"] for stage in stages.values() for out in stage.get("outs", ()) if "md5" in out}


def stored_hashes(storage: Storage, outputs: Iterable[Hashes]) -> Iterator[str]:
    """Those of the outputs, and of their files as far as they are known."""
    for path, one in (output for some in outputs for output in some.items()):
        yield one
        if storage.place(one).exists():
            with suppress(LostError):
                yield from storage.files(path, one).values()


def read_unneeded(root: Path) -> set[str]:
    return set(read_json(root / UNNEEDED)["hashes"]) if (root / UNNEEDED).exists() else set()


def note_unneeded(root: Path, hashes: Iterable[str]) -> None:
    """They will be removed, but for those that some version turns out to need."""
    if new := set(hashes):
        write_json({"hashes": sorted(read_unneeded(root) | new)}, root / UNNEEDED)
