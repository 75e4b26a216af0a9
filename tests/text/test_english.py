"""English stems and stop words, against the libraries that they follow."""

import random
import re
from pydoc_data.topics import topics

from nltk.stem import PorterStemmer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from shoal.text.language import stop_words
from shoal.text.porter import stem

ENDINGS = """s ss ies sses ed ied eed ing y ly at bl iz ational tional enci anci izer bli alli entli eli ousli ization
    ation ator alism iveness fulness ousness aliti iviti biliti fulli logi icate ative alize iciti ical ful ness al ance
    ence er ic able ible ant ement ment ent ion sion ou ism ate iti ous ive ize e ll"""
IRREGULAR = "sky skies dying lying tying news inning innings outing outings canning cannings howe"
CONTENT_WORDS = """amount bill bottom call cry detail empty fill fire front interest mill mine move name serious show
    side system thick thin top"""


def test_stems_are_nltks():
    rng, parts = random.Random(0), [*ENDINGS.split(), *"aeiouybclstwxzpé" * 4]
    made_up = ["".join(rng.choices(parts, k=rng.randint(1, 5))) for _ in range(10_000)]
    words = {
        *re.findall("[a-z]+", " ".join(topics.values())),
        *IRREGULAR.split(),
        "proceed",
        "exceed",
        "succeed",
        *made_up,
    }
    expected = PorterStemmer().stem
    assert [word for word in words if stem(word) != expected(word)] == []


def test_stop_words_are_scikit_learns_less_those_that_say_what_a_text_is_about():
    assert ENGLISH_STOP_WORDS - stop_words("en") == set(CONTENT_WORDS.split())
