"""Match keywords in texts, for a code's keywords and a split's words. search.js does the same on the page."""

import unicodedata
from collections.abc import Callable
from functools import lru_cache

import regex

AND_OPERATOR = " AND "
_PLAIN_LETTERS = str.maketrans({"ς": "σ", "ø": "o", "ł": "l", "đ": "d", "œ": "oe", "æ": "ae", "’": "'"})
# Accents, and the optional vowels of Hebrew and Arabic. Marks in Hindi, Thai or Japanese make another word, and stay.
_ACCENTS = regex.compile(r"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
_UNSPACED_SCRIPTS = ("Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar")
_UNSPACED = "".join(rf"\p{{scx={script}}}" for script in _UNSPACED_SCRIPTS)
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]"
# The punctuation of a sentence is no part of a word, but that of "c++", ".net" and "#tag" is.
_EDGE_PUNCTUATION = regex.compile(r"^[\s,(\[{¿¡']+|[\s,.;:!?)\]}'。、]+$")


@lru_cache(maxsize=1024)
def keyword_rule(keywords: tuple[str, ...]) -> Callable[[str], bool]:
    """Make a test of whether a text has any of the keywords as whole words, ignoring case and accents.

    Scripts without spaces match anywhere. A * stands for the rest of a word, and "late AND bag" needs both.
    """
    groups = [list(map(_pattern, keyword.split(AND_OPERATOR))) for keyword in keywords]
    single = [group[0] for group in groups if len(group) == 1]
    alternatives = [group for group in groups if len(group) > 1]
    if single:
        alternatives.append(["|".join(single)])
    patterns = [[regex.compile(pattern, regex.VERSION1) for pattern in group] for group in alternatives]

    def has_any(text: str) -> bool:
        folded = _fold(text)
        return any(all(pattern.search(folded) for pattern in group) for group in patterns)

    return has_any


def check_keyword(keyword: str) -> str:
    if any(not word.strip("* ") or word.count("*") > 2 for word in keyword.split(AND_OPERATOR)):
        raise ValueError('a keyword needs a word, and may have two * at most, as in "refund*".')
    return keyword


def _fold(text: str) -> str:
    """A text in lower case and without accents, for comparison."""
    if text.isascii():
        return text.lower()
    bare = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    return bare.upper().lower().translate(_PLAIN_LETTERS)


def _pattern(typed: str) -> str:
    """The regular expression for a word or a phrase. Any spaces and punctuation may stand between a phrase's words."""
    term = _EDGE_PUNCTUATION.sub("", _fold(typed))
    term = term if term.strip("*") else _fold(typed).strip()
    words = r"[^\p{L}\p{N}]+".join(map(regex.escape, regex.split(r"[\s,]+", term) if term.strip(", ") else [term]))
    starts, ends = (regex.match(rf"(?V1){_LETTER}", edge) for edge in (term[:1].replace("*", "a"), term[-1:]))
    return (
        (f"(?<!{_LETTER})" if starts else "") + words.replace(r"\*", f"{_LETTER}*") + (f"(?!{_LETTER})" if ends else "")
    )
