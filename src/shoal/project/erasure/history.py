"""Rewrite git's history, changing only the commits that hold an erased text, and those that follow them."""

import stat
import subprocess
from collections.abc import Mapping
from pathlib import Path, PurePath
from typing import Any

from dulwich.objects import Blob, Tag
from dulwich.repo import Repo

from shoal.errors import ShoalError
from shoal.git import git, push
from shoal.project.erasure.wordings import Wordings

Replaced = Mapping[str, str]  # the new object for each old one


class History:
    def __init__(self, root: Path, wordings: Wordings) -> None:
        self.root, self._wordings, self._new = root, wordings, dict[tuple[bytes, bytes], bytes]()
        self._objects: Any = Repo(str(root)).object_store

    def holds_any(self) -> bool:
        """In any object, even one that no commit has."""
        return any(self._wordings.are_in(self._objects[name].as_raw_string()) for name in self._objects) or any(
            self._rewritten(b"", self._objects[commit.encode()].tree) != self._objects[commit.encode()].tree
            for commit in git(self.root, "rev-list", "--all").split()
        )

    def rewrite(self, files: Mapping[str, Mapping[str, bytes]], known: Replaced) -> dict[str, str]:
        """`files` has new content, by commit and path. `known` are commits that another clone has rewritten."""
        replaced = {old: new for old, new in known.items() if new.encode() in self._objects}
        for name in git(self.root, "rev-list", "--all", "--reverse", "--topo-order").split():
            if name in replaced:
                continue
            commit = self._objects[name.encode()].copy()
            commit.tree = self._rewritten(b"", commit.tree)
            for path, content in files.get(name, {}).items():
                commit.tree = self._with(commit.tree, PurePath(path).parts, self._add(Blob.from_string(content)))
            commit.parents = [_last(replaced, parent.decode()).encode() for parent in commit.parents]
            commit.message = self._wordings.out_of(commit.message)
            if commit.id.decode() != name:
                commit.gpgsig = None
                replaced[name] = self._add(commit).decode()
        for name in git(self.root, "for-each-ref", "--format=%(objectname)", "refs/tags").split():
            if isinstance(tag := self._objects[name.encode()].copy(), Tag) and tag.object[1].decode() in replaced:
                tag.object, tag.signature = (tag.object[0], _last(replaced, tag.object[1].decode()).encode()), None
                replaced[name] = self._add(tag).decode()
        return replaced

    def move_refs(self, replaced: Replaced) -> None:
        """All at once. The index follows, or it would keep the old content alive."""
        refs = [
            line.split()
            for line in git(self.root, "for-each-ref", "--format=%(objectname) %(refname) %(symref)").splitlines()
        ]
        refs += [[git(self.root, "rev-parse", "HEAD"), "HEAD"]] * (not git(self.root, "branch", "--show-current"))
        orders = "".join(
            f"update {ref} {_last(replaced, old)} {old}\n" for old, ref, *link in refs if old in replaced and not link
        )
        subprocess.run(["git", "update-ref", "--stdin"], cwd=self.root, input=orders, text=True, check=True)
        for entry in filter(None, git(self.root, "ls-files", "--stage", "-z").split("\0")):
            (mode, old, _), path = entry.partition("\t")[0].split(), entry.partition("\t")[2]
            if (
                mode.startswith("100")
                and (new := self._rewritten(PurePath(path).name.encode(), old.encode())) != old.encode()
            ):
                git(self.root, "update-index", "--cacheinfo", f"{mode},{new.decode()},{path}")

    def _rewritten(self, name: bytes, old: bytes) -> bytes:
        if (name, old) not in self._new:
            if isinstance(found := self._objects[old].copy(), Blob):
                found.data = self._wordings.out_of_file(name.decode(errors="replace"), found.data)
            else:
                for entry in found.items():
                    if stat.S_ISREG(entry.mode) or stat.S_ISDIR(entry.mode):
                        found[entry.path] = entry.mode, self._rewritten(entry.path, entry.sha)
            self._new[name, old] = old if found.id == old else self._add(found)
        return self._new[name, old]

    def _with(self, tree: bytes, parts: tuple[str, ...], blob: bytes) -> bytes:
        new = self._objects[tree].copy()
        mode, old = new[parts[0].encode()]
        new[parts[0].encode()] = mode, self._with(old, parts[1:], blob) if parts[1:] else blob
        return self._add(new)

    def _add(self, new: Any) -> bytes:
        self._objects.add_object(new)
        return bytes(new.id)


def _last(replaced: Replaced, name: str) -> str:
    """A later erasure may have replaced what an earlier one made."""
    while name in replaced:
        name = replaced[name]
    return name


def drop_unreachable(repository: Path) -> None:
    git(repository, "reflog", "expire", "--expire-unreachable=now", "--stale-fix", "--all")
    git(repository, "gc", "--quiet", "--prune=now")


def push_rewritten(root: Path, remote: str, replaced: Replaced, purge: bool) -> None:
    """Move each of the remote's refs that is at an old commit. Only a remote that is a folder can be purged."""
    theirs = [line.split() for line in git(root, "ls-remote", "--heads", "--tags", "--refs", remote).splitlines()]
    moves = [(old, ref) for old, ref in theirs if old in replaced]
    if moves:
        leases = [f"--force-with-lease={ref}:{old}" for old, ref in moves]
        try:
            push(root, remote, leases, [f"{_last(replaced, old)}:{ref}" for old, ref in moves])
        except ShoalError as error:
            raise ShoalError(
                f"The git remote must let its tags and branches be rewritten, this once. {error}"
            ) from None
    if purge and (folder := root / git(root, "remote", "get-url", remote).removeprefix("file://")).is_dir():
        drop_unreachable(folder)
