"""Bring the inputs of versions that were made elsewhere into the folder, beside whatever it has that is new."""

import time
from collections.abc import Collection, Iterable
from pathlib import Path

from shoal.atomic import md5_of, replacing
from shoal.corpora.files.folders import original_of
from shoal.formats import read_json, write_json
from shoal.git import ancestry, git
from shoal.progress import say
from shoal.project.inputs import list_files
from shoal.project.versions import MERGED, TAKEN, tip_versions
from shoal.run.storage import Storage
from shoal.run.versions import Version, list_versions
from shoal.store.layout import PRIVATE, RAW, Layout

Files = set[tuple[Path, str]]  # each file's path and hash

WITHHELD = Path("data/withheld")  # for inputs that hold an erased text, and have been superseded
APPENDABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".jsonl", ".ndjson")  # Two people can add to the end of such a file.


class Inputs:
    """The input folders of a project's own corpora, into which other clones' versions are merged.

    Each step can be killed and done again, and overwrites nothing new.
    """

    def __init__(self, storage: Storage, corpora: Iterable[str]) -> None:
        self.root, self._storage = storage.root, storage
        self._folders = [Layout(Path()).raw(corpus) for corpus in corpora]

    def bring_up_to_date(self, put_back: bool = False) -> list[Version]:
        """Merge in the versions that the folder has not had, and return those that the next version will follow.

        A file that the user deleted stays deleted, unless `put_back`.
        """
        if not (followed := tip_versions(self.root)):
            return []
        if not self._taken():
            self._note_what_was_made_here()
        note, now = self.root / PRIVATE / "merged.json", int(time.time())
        # While a version is checked out, `dvc checkout` puts its files in the folder; afterwards it removes them all.
        checked_out = self._checked_out_versions(since=read_json(note)["time"] if note.exists() else 0)
        for version in followed:
            if version.commit not in (taken := self._taken()):
                self._merge(version, taken)
                git(self.root, "update-ref", f"{MERGED}/{version.commit}", version.commit)
                git(self.root, "update-ref", f"{TAKEN}/{version.name}", version.commit)
        if checked_out:
            self._remove(self._files(checked_out) - self._files(followed), followed[0])
        for folder in self._folders:
            if put_back or checked_out or not list_files(self.root / folder):
                self._put_back(folder, followed[0])
        write_json({"time": now}, note)
        return followed

    def _merge(self, version: Version, taken: Collection[str]) -> None:
        """Merge three ways: apply to the folder what `version` changed since the last versions that both have had."""
        ancestors = ancestry(self.root, [version.commit])
        versions = list_versions(self.root, side=True)
        common = [one for one in versions if one.commit in ancestors and one.commit in taken]
        bases = git(self.root, "merge-base", "--independent", *(one.commit for one in common)).split() if common else []
        base, theirs = self._files(one for one in common if one.commit in bases), self._files([version])
        incoming = theirs - base
        for file in incoming:
            self._storage.fetch(*file)
        for original in {original_of(path) for path, _ in base - theirs if original_of(path) != path}:
            self._move_original_aside(original, version)
        self._remove(base - theirs, version, but={path for path, _ in incoming})
        local = self._hashes()
        renamed = {(path.parent, md5) for path, md5 in local.items() if (path, md5) not in theirs}
        for path, md5 in sorted(incoming):
            if path in local and local[path] != md5 and self._is_outside(path, version):
                continue
            if path in local and local[path] != md5 and (path, local[path]) not in base:
                self._keep_both(path, md5, next((old for name, old in sorted(base) if name == path), None), version)
            elif path in local or (path.parent, md5) not in renamed:
                self._storage.copy(path, md5, self.root / path)
        if incoming:
            say(f"Files taken from {version.name}: {len(incoming):,}.")

    def _keep_both(self, path: Path, md5: str, base: str | None, version: Version) -> None:
        """Resolve a file that both sides changed: join the lines that each appended, or else keep both files."""
        file = self.root / path
        ours, theirs = file.read_bytes(), self._storage.fetch(path, md5).read_bytes()
        base_content = (
            self._storage.fetch(path, base).read_bytes() if base and path.suffix.lower() in APPENDABLE_SUFFIXES else b""
        )
        if ours.startswith(theirs):
            return
        if (
            base_content.endswith(b"\n")
            and ours.startswith(base_content)
            and theirs.startswith(base_content)
            and not theirs.startswith(ours)
        ):
            with replacing(file) as draft:
                draft.write_bytes(theirs + (b"" if theirs.endswith(b"\n") else b"\n") + ours.removeprefix(base_content))
            say(f"{path} now has the lines that {version.name} added, and then yours.")
            return
        if not theirs.startswith(ours):
            self._rename(path, version)
        self._storage.copy(path, md5, file)

    def _rename(self, path: Path, version: Version) -> None:
        """Add its hash to the name of the folder's file, to make room for the version's."""
        file, (stem, dot, suffixes) = self.root / path, path.name.partition(".")
        kept = file.rename(file.with_name(f"{stem}-{str(md5_of(file))[:7]}{dot}{suffixes}"))
        say(
            f"{version.name} has another {path}, so yours is now {kept.name}. "
            "A row that is in both counts twice, unless it has an id. If one replaces the other, delete it."
        )

    def _move_original_aside(self, path: Path, version: Version) -> None:
        """Move aside an input whose stand-in `version` has changed. It is not deleted, as no version keeps it."""
        if not (file := self.root / path).exists() or self._is_outside(path, version):
            return
        if (md5 := md5_of(file)) not in self._storage.replacements():
            self._rename(path, version)
            return
        aside = self.root / WITHHELD / f"{str(md5)[:7]}-{path.name}"
        aside.parent.mkdir(exist_ok=True)
        file.rename(aside)
        say(
            f"{version.name} has a newer {path}. Yours holds an erased text, and is now {aside.relative_to(self.root)}."
        )

    def _is_outside(self, path: Path, version: Version) -> bool:
        """Whether a link leads this input outside the project. If so it must not be changed, and the user is told."""
        folder = next(folder for folder in self._folders if path.is_relative_to(folder))
        if is_outside := not (self.root / path).resolve().is_relative_to((self.root / RAW).resolve() / folder.name):
            say(f"{version.name} has changed or removed {path}. Yours lies outside the project, and stays as it is.")
        return is_outside

    def _remove(self, files: Files, version: Version, but: Collection[Path] = ()) -> None:
        """Delete these files if they are unchanged, once the cache has them. The paths in `but` are only cached."""
        for path, md5 in sorted(files):
            if md5_of(self.root / path) == md5 and not self._is_outside(path, version):
                self._storage.fetch(path, md5)  # The earlier version may have no other copy.
                if path not in but:
                    (self.root / path).unlink()
                    say(f"Removed {path}, which {version.name} does not have. Earlier versions keep it.")

    def _put_back(self, folder: Path, version: Version) -> None:
        """Restore the files of a version that the folder lacks, unless it has them under another name."""
        recorded = self._storage.files_under(folder, version.commit)
        renamed = {md5 for path, md5 in self._hashes().items() if path.is_relative_to(folder) and path not in recorded}
        absent = [path for path in recorded if not any((self.root / one).exists() for one in (path, original_of(path)))]
        if gone := [path for path in absent if recorded[path] not in renamed]:
            for path in gone:
                self._storage.copy(path, recorded[path], self.root / path)
            say(f"Files of {version.name} put back in {folder}: {len(gone):,}, starting with {gone[0].name}.")

    def _note_what_was_made_here(self) -> None:
        """Work out which version the folder last had, in a project from before Shoal kept the `TAKEN` refs.

        Without a git remote, that is the latest. Otherwise, the last refresh's copy of the inputs shows which.
        """
        has_no_remote, workspace = not git(self.root, "remote"), self.root / PRIVATE / "refresh"
        for version in reversed(list_versions(self.root) if has_no_remote or (workspace / "data/raw").exists() else []):
            if has_no_remote or all((workspace / path).exists() for path, _ in self._files([version])):
                git(self.root, "update-ref", f"{TAKEN}/{version.name}", version.commit)
                return

    def _checked_out_versions(self, since: int) -> list[Version]:
        """The versions that git's reflog shows to have been checked out since a Unix time."""
        commits = set()
        for line in git(
            self.root, "log", "--walk-reflogs", "--date=unix", "--format=%H %gd", "HEAD", "--"
        ).splitlines():
            commits.add(line.split()[0])
            if int(line.rpartition("{")[2].rstrip("}")) < since:
                break
        return [version for version in list_versions(self.root, side=True) if version.commit in commits]

    def _taken(self) -> set[str]:
        """The commits whose inputs this folder has had."""
        return ancestry(self.root, [version.commit for version in list_versions(self.root, side=True, refs=TAKEN)])

    def _files(self, versions: Iterable[Version]) -> Files:
        places = [(folder, version.commit) for version in versions for folder in self._folders]
        return {file for place in places for file in self._storage.files_under(*place).items()}

    def _hashes(self) -> dict[Path, str]:
        """The hash of each input that is in the folder."""
        paths = [folder / name for folder in self._folders for name in list_files(self.root / folder)]
        return {path: str(md5_of(self.root / path)) for path in paths}
