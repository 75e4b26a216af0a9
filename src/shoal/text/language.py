"""Stop words and stems."""

from collections.abc import Callable

# scikit-learn's English list holds these too, but they say what a text is about.
_CONTENT_WORDS = """amount bill bottom call cry detail empty fill fire front interest mill mine move name
    serious show side system thick thin top"""
_CONTRACTIONS = """i'm i've i'd i'll you're you've you'd you'll we're we've we'd we'll they're they've they'd
    they'll he'd he'll she'd she'll it'd it'll isn't aren't wasn't weren't don't doesn't didn't won't wouldn't
    can't couldn't shouldn't haven't hasn't hadn't im ive dont doesnt didnt does did doing having just s t"""


def stop_words() -> set[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return (set(ENGLISH_STOP_WORDS) - set(_CONTENT_WORDS.split())) | set(_CONTRACTIONS.split())


def stemmer() -> Callable[[str], str]:
    from nltk.stem import PorterStemmer

    stem: Callable[[str], str] = PorterStemmer().stem
    return stem
