"""Find the words of a corpus that are people's names, so that no name or point holds one."""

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
NEAREST = 3  # examples of each kind, by which a word is judged
LIKE_A_NAME = 0.37  # in cosine, for a word with a capital. Any two words have a little less in common.
SURELY_A_NAME = 0.5  # for a word that people type in lower case
TITLE_CASE = 0.2  # Where more of the words have a capital, as in German, a capital is no sign of a name.

_WORD = regex.compile(r"(?<=[\p{L},] )(\p{L}+)|(\p{L}+)")  # The first group is a word within a sentence.
_TITLED = regex.compile(r"\b(?i:dr|mr|mrs|ms|miss|prof|herrn?|frau|mme|sr|sra)\b\.? ?(\p{Lu}\p{Ll}+)")


@lru_cache(maxsize=1)  # The review app asks again after each correction.
def _count_spellings(texts: tuple[str, ...]) -> tuple[Counter[str], ...]:
    """Each word's uses: in lower case; with a capital within a sentence; at its opening; and after a title."""
    small, within, opening, titled = (Counter[str]() for _ in range(4))
    for text in (text for text in texts if not text.isupper()):
        titled.update(word.lower() for word in _TITLED.findall(text))
        for inner, first in _WORD.findall(text):
            word = inner or first
            (small if not word[0].isupper() else within if inner else opening)[word.lower()] += 1
    return small, within, opening, titled


class PersonalNames:
    """A name follows a title, or the encoder finds it more like names than like things. A capital makes that easier.

    Without an encoder, every word that has its capital within sentences counts as one, unless capitals are common.
    """

    def __init__(self, texts: Iterable[str], tokenizer: Tokenizer, embed: Embed | None) -> None:
        self._embed, self._tokenizer, self._verdicts = embed, tokenizer, dict[str, bool]()
        small, within, opening, titled = _count_spellings(tuple(texts))
        capitals = within + opening
        self._titled = {word for word, uses in titled.items() if 3 * uses >= capitals[word] + small[word]}
        if embed:
            self._suspects = {word for word in capitals if within[word] >= small[word]}
        elif within.total() > TITLE_CASE * (small.total() + within.total()):
            self._suspects = set()
        else:
            self._suspects = {word for word, uses in within.items() if uses > small[word] and len(word) > 1}

    def among(self, words: Collection[str]) -> set[str]:
        """The words are in lower case."""
        new = sorted({word for word in words if len(word) > 1 and self._tokenizer.term(word)} - self._verdicts.keys())
        if self._embed and new:
            vectors = self._embed([word.title() for word in new])
            people, things = (
                np.sort(vectors @ self._embed(kind).T)[:, -NEAREST:].mean(axis=1) for kind in (PEOPLE, THINGS)
            )
            least = [LIKE_A_NAME if word in self._suspects else SURELY_A_NAME for word in new]
            self._verdicts |= zip(new, (people > np.maximum(things, least)).tolist(), strict=True)
        found = {word for word in words if self._verdicts.get(word)} if self._embed else self._suspects
        return (found | self._titled).intersection(words)
