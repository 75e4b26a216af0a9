"""The erasures that a project has recorded, and the files that take the place of those which they deleted.

An erasure is a tagged commit of its own. It holds erasure.json, and tracks the replacement files with DVC.
A version that is made later has it among its ancestors.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from shoal.corpora.files.folders import original_of, stand_in_for
from shoal.corpora.fingerprints import Fingerprint
from shoal.formats import check_format, read_json, write_json
from shoal.git import git
from shoal.store.layout import Layout

ERASURE_TAG = "shoal-erasure-"  # the prefix of an erasure's tag
RECORD_FILE = "erasure.json"
ERASURE_FORMAT = 2  # In format 1, the records were in no commit, and the versions were rewritten.


@dataclass(frozen=True)
class Record:
    """The content of erasure.json. It has only hashes and names of tags, and no word of a user's."""

    fingerprints: Sequence[Fingerprint]  # of the erased responses; empty if this only completes other erasures
    quotations: Sequence[str] = ()  # the hashes of the texts as edits.yaml or coded.yaml would have them
    replaced: dict[str, str | None] = field(default_factory=dict)  # a deleted file's hash -> its replacement's, or None
    stand_ins: Sequence[str] = ()  # the hashes of the replacements that are stand-ins for inputs
    strays: Sequence[str] = ()  # the hashes of the files that held an erased text, and were in no version
    spared: Sequence[str] = ()  # the hashes of such files that were not deleted, as they are in a shared cache
    marks: Sequence[str] = ()  # the signatures by which `QuoteFinder` recognises an erased text or address
    checked: Sequence[str] = ()  # the commits that were searched
    follows: Sequence[str] = ()  # the names of the erasures that were known when this one was made


@dataclass(frozen=True)
class Erasure:
    """A recorded erasure: its tag's name, its commit, and the record there."""

    name: str
    commit: str
    record: Record


def list_erasures(root: Path, unknown_to: str | None = None) -> list[Erasure]:
    """The project's erasures, oldest first.

    With `unknown_to`, only those that apply to that commit, because they are not among its ancestors.
    """
    if not (root / ".git").exists():
        return []
    options = ["--format=%(refname:strip=2) %(objectname)"]
    if unknown_to:
        options.append(f"--no-merged={unknown_to}")
    tags = map(str.split, git(root, "for-each-ref", *options, f"refs/tags/{ERASURE_TAG}*").splitlines())
    erasures = [Erasure(name, commit, _read_record(root.resolve(), commit)) for name, commit in tags]
    return sorted(erasures, key=lambda erasure: len(erasure.record.follows))


def list_fingerprints(root: Path) -> list[Fingerprint]:
    """The fingerprints of every response that the project has erased."""
    return sorted({one for erasure in list_erasures(root) for one in erasure.record.fingerprints}, key=str)


def write_fingerprints(project: Path, root: Path) -> None:
    """Write a project's fingerprints where the ingest stage in `root` reads them, unless they are already there."""
    erased, path = list_fingerprints(project), Layout(root).erased
    if not path.exists() or Fingerprint.list_from_json(read_json(path)["fingerprints"]) != erased:
        write_json({"fingerprints": erased}, path)


@cache
def _read_record(root: Path, commit: str) -> Record:
    content = json.loads(git(root, "cat-file", "blob", f"{commit}:{RECORD_FILE}"))
    check_format(content.pop("format"), f"The erasure {commit[:7]}", ERASURE_FORMAT)
    return Record(**content | {"fingerprints": Fingerprint.list_from_json(content["fingerprints"])})


class Replacements:
    """The files that some erasures, taken together, have deleted, and the files that are read in their place."""

    def __init__(self, erasures: Iterable[Erasure]) -> None:
        self.tracking_commits: dict[str, str] = {}  # a replacement's hash -> the commit that tracks it
        self.deleted: set[str] = set()
        self.signatures: set[str] = set()  # for `QuoteFinder`
        self._replaced, self._stand_ins = dict[str, str | None](), set[str]()
        for erasure in erasures:
            record = erasure.record
            # Two clones that erase at once each replace a file, and only the later one's replacement is used.
            superseded = {
                self._replaced.get(old) for old, new in record.replaced.items() if self._replaced.get(old) != new
            }
            self.deleted |= {*record.replaced, *record.strays, *filter(None, superseded)}
            self.tracking_commits |= dict.fromkeys(filter(None, record.replaced.values()), erasure.commit)
            self.signatures.update(record.marks)
            self._replaced |= record.replaced
            self._stand_ins.update(record.stand_ins)

    def __contains__(self, md5: object) -> bool:
        return md5 in self._replaced

    def current(self, path: Path, md5: str) -> tuple[Path, str] | None:
        """The path and hash to read for a file: its own, its replacement's, or None if it was deleted outright."""
        if md5 not in self._replaced:
            return path, md5
        if not (new := self._replaced[md5]):
            return None
        if new in self._stand_ins:
            path = stand_in_for(original_of(path))
        return self.current(path, new)
