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

ERASURE_TAG, RECORD = "shoal-erasure-", "erasure.json"
ERASURE_FORMAT = 2  # In format 1, the records were in no commit, and the versions were rewritten.


@dataclass(frozen=True)
class Record:
    """What erasure.json holds. No word of a user's is in it."""

    fingerprints: Sequence[Fingerprint]  # of the responses. Without any, it only completes other erasures.
    quotations: Sequence[str] = ()  # the hashes of the texts as edits.yaml or coded.yaml would have them
    replaced: dict[str, str | None] = field(default_factory=dict)  # by the hash of each file: its replacement's, if any
    stand_ins: Sequence[str] = ()  # those of the replacements that are stand-ins for inputs
    strays: Sequence[str] = ()  # the hashes of the files that held a text, and were in no version
    spared: Sequence[str] = ()  # the hashes of those which stay, because they are in a cache that others use
    marks: Sequence[str] = ()  # by which a file that quotes a text or an address is recognised
    checked: Sequence[str] = ()  # the commits that were searched
    follows: Sequence[str] = ()  # the names of the erasures that were known then


@dataclass(frozen=True)
class Erasure:
    name: str
    commit: str
    record: Record


def list_erasures(root: Path, unknown_to: str | None = None) -> list[Erasure]:
    """Oldest first. With `unknown_to`, only those that this commit does not follow, and that so apply to it."""
    if not (root / ".git").exists():
        return []
    options = ["--format=%(refname:strip=2) %(objectname)", *([f"--no-merged={unknown_to}"] if unknown_to else [])]
    tags = map(str.split, git(root, "for-each-ref", *options, f"refs/tags/{ERASURE_TAG}*").splitlines())
    found = [Erasure(name, commit, _read_record(root.resolve(), commit)) for name, commit in tags]
    return sorted(found, key=lambda one: len(one.record.follows))


def list_fingerprints(root: Path) -> list[Fingerprint]:
    return sorted({one for erasure in list_erasures(root) for one in erasure.record.fingerprints}, key=str)


def write_fingerprints(project: Path, root: Path) -> None:
    """For the ingest stage in `root`."""
    erased, path = list_fingerprints(project), Layout(root).erased
    if not path.exists() or Fingerprint.all_of(read_json(path)["fingerprints"]) != erased:
        write_json({"fingerprints": erased}, path)


@cache
def _read_record(root: Path, commit: str) -> Record:
    content = json.loads(git(root, "cat-file", "blob", f"{commit}:{RECORD}"))
    check_format(content.pop("format"), f"The erasure {commit[:7]}", ERASURE_FORMAT)
    return Record(**content | {"fingerprints": Fingerprint.all_of(content["fingerprints"])})


class Replacements:
    """What some erasures, taken together, have done to the stored files."""

    def __init__(self, erasures: Iterable[Erasure]) -> None:
        self.homes: dict[str, str] = {}  # for each replacement, the commit that tracks it
        self.deleted: set[str] = set()
        self.marks: set[str] = set()
        self._replaced, self._stand_ins = dict[str, str | None](), set[str]()
        for erasure in erasures:
            record = erasure.record
            # Two clones that erase at once each replace a file, and only the later one's replacement is used.
            outdone = {
                self._replaced.get(old) for old, new in record.replaced.items() if self._replaced.get(old) != new
            }
            self.deleted |= {*record.replaced, *record.strays, *filter(None, outdone)}
            self.homes |= dict.fromkeys(filter(None, record.replaced.values()), erasure.commit)
            self.marks.update(record.marks)
            self._replaced |= record.replaced
            self._stand_ins.update(record.stand_ins)

    def __contains__(self, md5: object) -> bool:
        return md5 in self._replaced

    def current(self, path: Path, md5: str) -> tuple[Path, str] | None:
        """The path and hash of what is read in a file's place. None if it was deleted and not replaced."""
        if md5 not in self._replaced:
            return path, md5
        if not (new := self._replaced[md5]):
            return None
        if new in self._stand_ins:
            path = stand_in_for(original_of(path))
        return self.current(path, new)
