"""The hashes that are kept of an erased response, by which it is recognised if it comes again."""

import hashlib
from collections.abc import Iterable
from typing import Any, NamedTuple

MIN_DISTINCTIVE_CHARACTERS = (
    16  # Two people are unlikely to write the same text if it has at least this many characters.
)


def digest(value: str) -> str:
    """A hash that ignores spacing."""
    return hashlib.sha256(" ".join(value.split()).encode(errors="replace")).hexdigest()[:32]


class Fingerprint(NamedTuple):
    """The digests of an erased response's texts and of its id.

    `column` is the id's column, as `source.id` gave it. Without one, the id was only a row's number, and says nothing
    about any other file.
    """

    texts: tuple[str, ...]  # Empty in an erasure of format 1, which went by the id alone.
    id: str | None
    column: str | None

    @staticmethod
    def list_from_json(stored: Iterable[Any]) -> list["Fingerprint"]:
        """Rebuild fingerprints from the lists that JSON stores them as."""
        return [Fingerprint(tuple(texts), id_digest, column) for texts, id_digest, column in stored]
