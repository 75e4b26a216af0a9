"""Keys: hashes that stand for texts in edits.yaml and coded.yaml, so that the review app puts no text into git."""

import re
from functools import lru_cache

from shoal.corpora.fingerprints import digest

_KEY = re.compile(r"key-[0-9a-f]{16}")
_KEYS = re.compile(rf"{_KEY.pattern}(?: {_KEY.pattern})*+")


@lru_cache(maxsize=2**17)  # `shoal review` asks for the same keys after every correction.
def key_of(text: str) -> str:
    """A text's key. Texts that differ only in spacing have the same one."""
    return key_of_digest(digest(text))


def key_of_digest(sha256: str) -> str:
    return f"key-{sha256[:16]}"


def is_key(entry: str) -> bool:
    return bool(_KEY.fullmatch(entry))


def keys_in(entry: str) -> list[str]:
    """The keys of an entry of edits.yaml, which is one text, or any number of keys with spaces between them."""
    return entry.split() if _KEYS.fullmatch(entry) else [key_of(entry)]


def as_key(entry: str) -> str:
    """The key of an entry, which is either a text as somebody typed it or already a key."""
    return entry if is_key(entry) else key_of(entry)
