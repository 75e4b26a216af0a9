"""Where the public corpora are published, and how to know each file."""

import csv
import hashlib
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from shoal.corpora.source import Source


@dataclass(frozen=True)
class Entry:
    name: str
    url: str
    checksum: str | None  # "sha256:<hex>" or "git-blob:<hex>"
    size: int | None = None

    def mismatch(self, path: Path) -> str | None:
        """How `path` differs from the published file; None if it does not, or there is no telling."""
        if self.checksum is None:
            return None
        found = git_blob(path) if self.checksum.startswith("git-blob:") else sha256(path)
        return None if found == self.checksum else f"its checksum is {found}, not {self.checksum}"


def entries(source: Source) -> list[Entry]:
    if source.files:
        return [Entry(name, file.url, file.sha256 and f"sha256:{file.sha256}") for name, file in source.files.items()]
    table = files("shoal.corpora.public").joinpath("catalogue.tsv").read_text(encoding="utf-8")
    return [
        Entry(row["file"], row["url"], row["checksum"] or None, int(row["bytes"]) if row["bytes"] else None)
        for row in csv.DictReader(table.splitlines(), delimiter="\t")
        if row["reader"] == source.reader
    ]


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"


def git_blob(path: Path) -> str:
    """The name that `git hash-object` gives the file."""
    digest = hashlib.sha1(b"blob %d\0" % path.stat().st_size, usedforsecurity=False)
    with path.open("rb") as file:
        return f"git-blob:{hashlib.file_digest(file, lambda: digest).hexdigest()}"
