"""A corpus's language, and its stop words and stemmer."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any

import stopwordsiso

from shoal.text.settings import NO_LANGUAGE, languages
from shoal.text.words import split_words

WORDS_PER_VOTE = 100
# Below this share of non-English texts, the English encoder gains more on the rest than it loses on them.
MIN_FOREIGN_SHARE = 0.1
MIN_LOG_PROBABILITY_LEAD = 8.0  # by which another language must beat English, for a text to count as foreign
_IN_LATIN_SCRIPT = ("da", "de", "es", "fi", "fr", "id", "it", "nl", "no", "pl", "pt", "ro", "sv", "sw", "tl", "tr")

_SNOWBALL = {
    "ar": "arabic", "da": "danish", "de": "german", "es": "spanish", "fi": "finnish", "fr": "french",
    "hu": "hungarian", "it": "italian", "nl": "dutch", "no": "norwegian", "pt": "portuguese", "ro": "romanian",
    "ru": "russian", "sv": "swedish",
}  # fmt: skip
_DIALECTS = {"wuu": "zh", "yue": "zh", "nn": "no", "ary": "ar", "arz": "ar", "pcm": "en"}
# scikit-learn's English list holds these too, but they say what a text is about.
_CONTENT_WORDS = """amount bill bottom call cry detail empty fill fire front interest mill mine move name
    serious show side system thick thin top"""
_ALSO_FOREIGN = "a i me no in an so was do on also am de s t"  # English stop words that other languages have too
_CONTRACTIONS = """i'm i've i'd i'll you're you've you'd you'll we're we've we'd we'll they're they've they'd
    they'll he'd he'll she'd she'll it'd it'll isn't aren't wasn't weren't don't doesn't didn't won't wouldn't
    can't couldn't shouldn't haven't hasn't hadn't im ive dont doesnt didnt does did doing having just s t"""


@cache
def stop_words(language: str) -> frozenset[str]:
    if language != "en":
        entries = map(split_words, stopwordsiso.stopwords(language))
        listed = frozenset(words[0] for words in entries if len(words) == 1)
        # ICU keeps a Chinese pronoun and its possessive particle together.
        return listed | {f"{word}的" for word in listed} if language == "zh" else listed
    # stopwordsiso's English list is so long that it would remove "computer", "problem" and "world".
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return (frozenset(ENGLISH_STOP_WORDS) - set(_CONTENT_WORDS.split())) | set(_CONTRACTIONS.split())


@cache
def stemmer(language: str) -> Callable[[str], str]:
    """A function that stems a word of this language, or that leaves it as it is if there is no stemmer."""
    if language != "en" and language not in _SNOWBALL:
        return str
    from nltk.stem import PorterStemmer, SnowballStemmer

    chosen = PorterStemmer() if language == "en" else SnowballStemmer(_SNOWBALL[language])
    return lru_cache(maxsize=2**18)(chosen.stem)


def detect_language(words: Sequence[str]) -> str:
    """Detect the language of most of a corpus, from a sample of its words in order.

    Long stretches of the sample vote, as one short text is too little to tell by.
    """
    is_ascii = all(map(str.isascii, words))

    def is_bare_english(language: str) -> bool:
        """Whether the words may be English keywords mistaken for this language: ASCII, with few of its stop words."""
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


def foreign_share(texts: Sequence[Sequence[str]]) -> float:
    """The share of these texts that are not English, or 0 if it is under `MIN_FOREIGN_SHARE`.

    The identifier is slow to load, and a poor judge of a short text. So it sees only the texts that have a word outside
    ASCII, or more of another language's stop words than of English ones, and it must confirm that they are foreign.
    """
    english = stop_words("en") - set(_ALSO_FOREIGN.split())
    other_stop_lists = [stopwordsiso.stopwords(language) - stop_words("en") for language in _IN_LATIN_SCRIPT]

    def lead(words: Sequence[str]) -> int:
        foreign_signs = max(len(other.intersection(words)) for other in other_stop_lists) + sum(
            not word.isascii() for word in words
        )
        return foreign_signs - len(english.intersection(words))

    leads = list(map(lead, texts))
    suspects = [" ".join(words) for words, margin in zip(texts, leads, strict=True) if margin > 0]
    # Bare English keywords often have one foreign stop word, and seldom two.
    is_clearly_foreign = [
        margin > 1 or not "".join(words).isascii() for words, margin in zip(texts, leads, strict=True)
    ]
    if (
        not suspects
        or len(suspects) < MIN_FOREIGN_SHARE * len(texts)
        or sum(is_clearly_foreign) < MIN_FOREIGN_SHARE * len(texts) / 2
    ):
        return 0.0
    ranks = (dict(_identifier().rank(text)) for text in suspects)
    share = sum(max(scores.values()) - scores["en"] > MIN_LOG_PROBABILITY_LEAD for scores in ranks) / len(texts)
    return round(share, 3) if share >= MIN_FOREIGN_SHARE else 0.0


def unload_identifier() -> None:
    """Free the language identifier's 75 MB, for a process that has other work ahead."""
    _identifier.cache_clear()


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)
