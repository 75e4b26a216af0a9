"""What has been erased, as hashes. The records are on the DVC remote too, where every clone finds them."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from shoal.formats import check_format, read_json
from shoal.git import git
from shoal.run.storage import Storage

ERASURES, JOURNAL = "erasures", "erasing.json"

# The marks of `ids`, `texts` and `wordings`; the hashes of the files that are `gone`; the commits `replaced`.
Record = dict[str, Any]


def mark(value: str) -> str:
    return hashlib.sha256(" ".join(value.split()).encode(errors="replace")).hexdigest()[:32]


@dataclass(frozen=True)
class Marks:
    """A project without a column of ids numbers its rows anew each time, so there the text itself is marked."""

    ids: frozenset[str] = frozenset()
    texts: frozenset[str] = frozenset()

    @classmethod
    def of(cls, records: Iterable[Record]) -> Self:
        pairs = [(record["ids"], record["texts"]) for record in records]
        return cls(*(frozenset().union(*side) for side in zip(*pairs, strict=True)))

    def __bool__(self) -> bool:
        return bool(self.ids or self.texts)

    def has_id(self, its_id: str) -> bool:
        return bool(self.ids) and mark(its_id) in self.ids

    def has_text(self, text: str) -> bool:
        return bool(self.texts) and mark(text) in self.texts


def home(root: Path) -> Path:
    """Inside git's own folder, which outlives .shoal and the cache."""
    return root / git(root, "rev-parse", "--git-common-dir") / "shoal"


def read_marks(root: Path) -> Marks:
    return Marks.of(map(read_json, (home(root) / ERASURES).glob("*.json")))


def others_records(storage: Storage) -> dict[str, Record]:
    """By name, those that have not been carried out in this clone."""
    done, found = {file.name for file in (home(storage.root) / ERASURES).glob("*.json")}, {}
    if not storage.is_shared:
        return {}
    with storage.reaching_remote("say which texts have been erased"):
        for shelf in storage.shelves():
            for name in set(shelf.names(ERASURES)) - done:
                found[name] = json.loads(shelf.read(shelf.place(ERASURES, name)) or b"")
    for name, record in found.items():
        check_format(record.pop("format", None), f"The erasure {name}")
    return found


def publish(storage: Storage) -> None:
    """A shared cache gets them too, since it can take the remote's place."""
    for shelf in storage.shelves() if (files := list((home(storage.root) / ERASURES).glob("*.json"))) else ():
        there = shelf.names(ERASURES)
        for file in (file for file in files if file.name not in there):
            shelf.write(shelf.place(ERASURES, file.name), file.read_bytes(), storage.scratch)
