"""The words that a user lists for a code, or for a part of a cluster, as a test of a text."""

from collections.abc import Callable, Iterable
from functools import lru_cache

import regex

BOTH = " AND "
_LETTER = r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]"


@lru_cache(maxsize=1024)
def keyword_rule(keywords: tuple[str, ...]) -> Callable[[str], bool]:
    """Whether a text has any of them: whole words, in any case. Scripts without spaces match anywhere.

    A * stands for the rest of a word, and "late AND bag" needs both.
    """
    groups = [keyword.split(BOTH) for keyword in keywords]
    plain = [group[0] for group in groups if len(group) == 1]
    needs = [[_pattern([word]) for word in group] for group in groups if len(group) > 1]
    needs += [[_pattern(plain)]] * bool(plain)
    return lambda text: any(all(pattern.search(text) for pattern in every) for every in needs)


def check_keyword(keyword: str) -> str:
    if any(not word.strip("* ") or word.count("*") > 2 for word in keyword.split(BOTH)):
        raise ValueError('a keyword needs a word, and may have two * at most, as in "refund*".')
    return keyword


def _pattern(keywords: Iterable[str]) -> regex.Pattern[str]:
    spelt = (r"\s+".join(map(regex.escape, each.replace("’", "'").split())) for each in keywords)
    words = "|".join(spelt).replace(r"\*", r"\w*").replace("'", "['’]")
    return regex.compile(rf"(?V1i)(?<!{_LETTER})(?:{words})(?!{_LETTER})")
