"""Find the words of a corpus that are people's names, so that no cluster's name or key point contains one."""

from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache

import numpy as np
import regex

from shoal.text.vocabulary import Tokenizer
from shoal.vectors.geometry import Embed

_PEOPLE = """Sarah John Emma David Priya Mohammed Maria Chen Karen Steve Lucy Tom Fatima Carlos Anna Peter Julie Kevin
    Helen Aisha Hans Sabine Pierre Yuki Olga Sue Smith Patel Jones Williams Garcia Müller Nguyen Johnson Obama McCain
    Rahul Sharma Kowalski Okafor Hussein Rossi Tanaka Ivanov Schmidt Dubois"""
_THINGS = """London Chicago Dallas Denver Boston Germany Iraq Africa Texas Apple Google Visa Delta United
    Amazon Monday March Christmas Ebola Alzheimer's NHS Parkinson's Internet English American Mastercard Android Ward
    Doctor Nurse Hospital Service Staff Manager Thanks Food God Government Arzt Stadt Kunde Leute Zeit Wasser Polizei
    President Muslim Mexican Mother Lady"""
PEOPLE, THINGS = _PEOPLE.split(), _THINGS.split()
NEAREST_EXAMPLES = 3  # A word is judged by its mean cosine with this many of PEOPLE, and as many of THINGS.
MIN_COSINE_IF_CAPITALISED = 0.37  # for a word to be a name. Any two words have a little less in common.
MIN_COSINE_IF_LOWER_CASE = 0.5  # the same, for a word that people type in lower case
MAX_CAPITALISED_SHARE = 0.2  # Where more of the words have a capital, as in German, a capital is no sign of a name.

_WORD = regex.compile(r"(?<=[\p{L},] )(\p{L}+)|(\p{L}+)")  # The first group is a word within a sentence.
_TITLE = r"(?:dr|mr|mrs|ms|miss|prof|herrn?|frau|mme|sr|sra)\b\.? ?|(?:doctor|nurse) (?!practitioner|specialist)"
TITLED = regex.compile(rf"\b(?i:{_TITLE})(\p{{Lu}}\p{{Ll}}+)")


@lru_cache(maxsize=1)  # The review app asks again after each correction.
def _count_spellings(texts: tuple[str, ...]) -> tuple[Counter[str], ...]:
    """Count each word's uses: in lower case; capitalised within a sentence; capitalised at its start; after a title."""
    lower, within, opening, titled = (Counter[str]() for _ in range(4))
    for text in (text for text in texts if not text.isupper()):
        titled.update(word.lower() for word in TITLED.findall(text))
        for inner, first in _WORD.findall(text):
            word = inner or first
            counter = lower if not word[0].isupper() else within if inner else opening
            counter[word.lower()] += 1
    return lower, within, opening, titled


class PersonalNames:
    """Tells which words of a corpus are people's names.

    A word is a name if it follows a title, or if the encoder finds it more like names than like things. A capital
    lowers the threshold. With no encoder, any word that is mostly capitalised within sentences is a name, unless
    capitals are common.
    """

    def __init__(self, texts: Iterable[str], tokenizer: Tokenizer, embed: Embed | None) -> None:
        self._embed, self._tokenizer, self._is_name = embed, tokenizer, dict[str, bool]()
        lower, within, opening, titled = _count_spellings(tuple(texts))
        capitals = within + opening
        self._titled = {word for word, uses in titled.items() if 3 * uses >= capitals[word] + lower[word]}
        if embed:
            self._capitalised = {word for word in capitals if within[word] >= lower[word]}
        elif within.total() > MAX_CAPITALISED_SHARE * (lower.total() + within.total()):
            self._capitalised = set()
        else:
            self._capitalised = {word for word, uses in within.items() if uses > lower[word] and len(word) > 1}

    def among(self, words: Collection[str]) -> set[str]:
        """Those of these lower-case words that are names."""
        new = sorted({word for word in words if len(word) > 1 and self._tokenizer.term(word)} - self._is_name.keys())
        if self._embed and new:
            vectors = self._embed([word.title() for word in new])
            people, things = (
                np.sort(vectors @ self._embed(kind).T)[:, -NEAREST_EXAMPLES:].mean(axis=1) for kind in (PEOPLE, THINGS)
            )
            thresholds = [
                MIN_COSINE_IF_CAPITALISED if word in self._capitalised else MIN_COSINE_IF_LOWER_CASE for word in new
            ]
            self._is_name |= zip(new, (people > np.maximum(things, thresholds)).tolist(), strict=True)
        found = {word for word in words if self._is_name.get(word)} if self._embed else self._capitalised
        return (found | self._titled).intersection(words)
