"""The one word matcher, for a code's keywords and a split's words. The page's search, in search.js, is its twin."""

import unicodedata
from collections.abc import Callable
from functools import lru_cache

import regex

BOTH = " AND "
_PLAIN = str.maketrans({"ς": "σ", "ø": "o", "ł": "l", "đ": "d", "œ": "oe", "æ": "ae", "’": "'"})
# Accents, and the optional vowels of Hebrew and Arabic. Marks in Hindi, Thai or Japanese make another word, and stay.
_ACCENTS = regex.compile(r"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
_SCRIPTS = ("Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar")
_UNSPACED = "".join(rf"\p{{scx={script}}}" for script in _SCRIPTS)
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]"
# The punctuation of a sentence is no part of a word, but that of "c++", ".net" and "#tag" is.
_AROUND = regex.compile(r"^[\s,(\[{¿¡']+|[\s,.;:!?)\]}'。、]+$")


@lru_cache(maxsize=1024)
def keyword_rule(keywords: tuple[str, ...]) -> Callable[[str], bool]:
    """Whether a text has any of them as whole words, in any case and with any accents.

    Scripts without spaces match anywhere. A * stands for the rest of a word, and "late AND bag" needs both.
    """
    groups = [list(map(_pattern, keyword.split(BOTH))) for keyword in keywords]
    plain = [group[0] for group in groups if len(group) == 1]
    needs = [group for group in groups if len(group) > 1] + ([["|".join(plain)]] if plain else [])
    patterns = [[regex.compile(pattern, regex.VERSION1) for pattern in group] for group in needs]

    def has_any(text: str) -> bool:
        folded = _fold(text)
        return any(all(pattern.search(folded) for pattern in group) for group in patterns)

    return has_any


def check_keyword(keyword: str) -> str:
    if any(not word.strip("* ") or word.count("*") > 2 for word in keyword.split(BOTH)):
        raise ValueError('a keyword needs a word, and may have two * at most, as in "refund*".')
    return keyword


def _fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    return bare.upper().lower().translate(_PLAIN)


def _pattern(typed: str) -> str:
    """Between the words of a phrase, any spaces and punctuation match."""
    term = _AROUND.sub("", _fold(typed))
    term = term if term.strip("*") else _fold(typed).strip()
    words = r"[^\p{L}\p{N}]+".join(map(regex.escape, regex.split(r"[\s,]+", term) if term.strip(", ") else [term]))
    starts, ends = (regex.match(rf"(?V1){_LETTER}", edge) for edge in (term[:1].replace("*", "a"), term[-1:]))
    return (
        (f"(?<!{_LETTER})" if starts else "") + words.replace(r"\*", f"{_LETTER}*") + (f"(?!{_LETTER})" if ends else "")
    )
