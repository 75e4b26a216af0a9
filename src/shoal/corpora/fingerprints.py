"""The hashes that are kept of an erased response, by which it is recognised if it comes again."""

import hashlib
from collections.abc import Iterable
from typing import Any, NamedTuple

TELLING = 16  # characters, from which two people are unlikely to have written the same text


def digest(value: str) -> str:
    """A hash that ignores spacing."""
    return hashlib.sha256(" ".join(value.split()).encode(errors="replace")).hexdigest()[:32]


class Fingerprint(NamedTuple):
    """The hashes of an erased response's texts and of its id. `column` is where the id was, as `source.id` gave it.

    Without a column, the id was only a row's number, and says nothing about any other file.
    """

    texts: tuple[str, ...]  # Empty in an erasure of format 1, which went by the id alone.
    id: str | None
    column: str | None

    @staticmethod
    def all_of(stored: Iterable[Any]) -> list["Fingerprint"]:
        """From JSON."""
        return [Fingerprint(tuple(texts), its_id, column) for texts, its_id, column in stored]
