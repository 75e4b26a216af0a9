"""A corpus's language, and its stop words and stemmer."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any

import stopwordsiso

from shoal.text.settings import NO_LANGUAGE, languages
from shoal.text.words import split_words

WORDS_PER_VOTE = 100

_SNOWBALL = {
    "ar": "arabic", "da": "danish", "de": "german", "es": "spanish", "fi": "finnish", "fr": "french",
    "hu": "hungarian", "it": "italian", "nl": "dutch", "no": "norwegian", "pt": "portuguese", "ro": "romanian",
    "ru": "russian", "sv": "swedish",
}  # fmt: skip
_DIALECTS = {"wuu": "zh", "yue": "zh", "nn": "no", "ary": "ar", "arz": "ar", "pcm": "en"}
# scikit-learn's English list holds these too, but they say what a text is about.
_CONTENT_WORDS = """amount bill bottom call cry detail empty fill fire front interest mill mine move name
    serious show side system thick thin top"""
_CONTRACTIONS = """i'm i've i'd i'll you're you've you'd you'll we're we've we'd we'll they're they've they'd
    they'll he'd he'll she'd she'll it'd it'll isn't aren't wasn't weren't don't doesn't didn't won't wouldn't
    can't couldn't shouldn't haven't hasn't hadn't im ive dont doesnt didnt does did doing having just s t"""


def stop_words(language: str) -> set[str]:
    if language != "en":
        entries = map(split_words, stopwordsiso.stopwords(language))
        listed = {words[0] for words in entries if len(words) == 1}
        # ICU keeps a Chinese pronoun and its possessive particle together.
        return listed | {f"{word}的" for word in listed} if language == "zh" else listed
    # stopwordsiso's English list is so long that it would remove "computer", "problem" and "world".
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return (set(ENGLISH_STOP_WORDS) - set(_CONTENT_WORDS.split())) | set(_CONTRACTIONS.split())


@cache
def stemmer(language: str) -> Callable[[str], str]:
    if language != "en" and language not in _SNOWBALL:
        return str
    from nltk.stem import PorterStemmer, SnowballStemmer

    chosen = PorterStemmer() if language == "en" else SnowballStemmer(_SNOWBALL[language])
    return lru_cache(maxsize=2**18)(chosen.stem)


def detect_language(words: Sequence[str]) -> str:
    """The language of most of a running sample of words. One short text is too little to tell by."""
    is_ascii = all(map(str.isascii, words))

    def is_bare_english(language: str) -> bool:
        """Bare English keywords pass for many languages, but then that language's little words are missing."""
        return is_ascii and sum(map(stop_words(language).__contains__, words)) <= len(words) / 10

    if all(map(is_bare_english, languages())):  # The identifier, which takes a second to load, could change nothing.
        return "en"
    passages = [" ".join(words[start : start + WORDS_PER_VOTE]) for start in range(0, len(words), WORDS_PER_VOTE)]
    votes = Counter(_identifier().classify(passage)[0] for passage in passages or [""])
    winner = votes.most_common(1)[0][0]
    language = _DIALECTS.get(winner, winner)
    if is_bare_english(language):
        return "en"
    return language if language in languages() else NO_LANGUAGE


def unload_identifier() -> None:
    """Give its 75 MB back, for a process that has other work ahead."""
    _identifier.cache_clear()


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)
