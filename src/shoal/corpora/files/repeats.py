"""Exports overlap, so an id counts once."""

import sqlite3

import numpy as np
import pyarrow as pa

from shoal.arrays import Bools
from shoal.corpora.files.chunk import Chunk
from shoal.corpora.notes import Notes
from shoal.errors import ShoalError


class Repeats:
    """The ids seen are in a temporary database, which moves to disk once it outgrows its cache."""

    def __init__(self) -> None:
        self._seen = sqlite3.connect("", check_same_thread=False)
        self._seen.executescript(
            "PRAGMA cache_size = -8192;"  # KiB
            "CREATE TABLE seen (id TEXT PRIMARY KEY, digest INTEGER, number INTEGER) WITHOUT ROWID"
        )
        self._rows, self._count, self._changed, self._first_changed = 0, 0, 0, ""

    def are_new(self, chunk: Chunk, ids: pa.Array, texts: list[pa.Array]) -> Bools:
        new, start = np.ones(len(ids), dtype=bool), self._rows
        self._rows += len(ids)
        digests = map(hash, zip(*(column.to_pylist() for column in texts), strict=True))
        rows = [row for row in zip(ids.to_pylist(), digests, range(start, self._rows), strict=True) if row[0]]
        try:
            if self._seen.executemany("INSERT OR IGNORE INTO seen VALUES (?, ?, ?)", rows).rowcount == len(rows):
                return new
        except sqlite3.OperationalError as error:
            raise ShoalError(
                f"{chunk.file}: its ids cannot be kept in a temporary file ({error}). Free some disk, or set TMPDIR."
            ) from None
        for key, digest, number in rows:
            first_digest, first = self._seen.execute("SELECT digest, number FROM seen WHERE id = ?", [key]).fetchone()
            if first != number:
                new[number - start] = False
                self._count += 1
                if first_digest != digest:
                    self._changed += 1
                    self._first_changed = self._first_changed or f'"{key}" at {chunk.place(number - start)}'
        return new

    def close(self) -> None:
        self._seen.close()

    def report(self, notes: Notes) -> None:
        if self._count:
            notes.skipped["repeats an earlier id"] += self._count
        if self._changed:
            notes.remarks.append(
                f"Repeated ids whose text differs: {self._changed:,}, starting with {self._first_changed}. "
                "The first row of each id was kept. If they are different texts, leave out --id."
            )
