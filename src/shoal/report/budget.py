"""Measure and cut content by the bytes that it takes in the page."""

import json
from collections.abc import Iterable
from itertools import accumulate, takewhile

_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def embed(value: object) -> str:
    """Encode a value as JSON that is safe inside a script element, where only "<" can start markup."""
    return _ENCODER.encode(value).replace("<", "\\u003c")


def size(value: object) -> int:
    """The bytes of an embedded value, with the comma after it."""
    return len(embed(value).encode(errors="replace")) + 1


def how_many_fit(sizes: Iterable[int], budget: int) -> int:
    """The number of leading items whose sizes add up to at most the budget."""
    return sum(1 for _ in takewhile(lambda total: total <= budget, accumulate(sizes)))


def shorten(text: str, characters: int) -> str:
    return text if len(text) <= characters else text[: characters - 1] + "…"


def shorten_words(text: str, characters: int) -> str:
    """Shorten a text between two words, unless that would lose half of what fits, as it may in Chinese."""
    last_space = text.rfind(" ", characters // 2, characters)
    return text[:last_space] + "…" if len(text) > characters and last_space > 0 else shorten(text, characters)
