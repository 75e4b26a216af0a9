"""The phrases in a text that could stand alone as a name."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from shoal.text.vocabulary import Tokenizer
from shoal.text.words import plain_text, split_words

MOST_WORDS, MOST_CHARACTERS = 5, 40
OPENING = 300  # characters of a text

# Words that stop lists hold, but that turn a phrase's meaning. Apostrophes are left out.
_NEGATIONS = """no not never cannot cant wont dont doesnt didnt isnt arent wasnt couldnt without too
    nicht kein keine keinen ohne pas sans trop não nao sem sin non senza niet geen не нет без 不 没 没有 无法 不能"""
NEGATIONS = frozenset(_NEGATIONS.split())
PARTICLES = frozenset({"in", "out", "up", "off", "down"})  # log in, sign up
# After a particle, these show that it was a preposition.
DETERMINERS = frozenset({"a", "an", "the", "my", "your", "our", "their", "this", "that", "of", "to"})

_CLAUSE_END = regex.compile(r"[^\w\s'’.+#-]+|\.+(?!\w)|\.{2,}|\s[-+#]+|-+\s|\d{3,}|(?<!\w)\d+(?!\w)")
_ADDRESS = regex.compile(r"\S*(?:@|://|www\.|\w\.(?!(?:js|net)\b)[a-z]{2,}(?:/|\b))[!-~]*", regex.IGNORECASE)


class Phrase(NamedTuple):
    terms: tuple[str, ...]  # of the words that are not stop words
    negated: bool
    wording: str
    whole: bool  # no word with content adjoins it


def find_phrases(text: str, tokenizer: Tokenizer) -> Iterator[Phrase]:
    """Runs of words within a clause, from a content word or a negation to a content word or its particle."""
    for clause in _clauses(text[:OPENING].rpartition(" ")[0] or text[:OPENING] if len(text) > OPENING else text):
        words, spans = _locate_words(clause)
        bare = [word.replace("'", "") for word in words]
        terms = ["" if plain in NEGATIONS else tokenizer.term(word) for word, plain in zip(words, bare, strict=True)]
        terms.append("")  # what lies beyond either end
        ends = [bool(terms[place]) or _is_particle(bare, terms, place) for place in range(len(words))]
        for first in range(len(words)):
            if not terms[first] and bare[first] not in NEGATIONS:
                continue
            for last in range(first, min(first + MOST_WORDS, len(words))):
                wording = clause[spans[first][0] : spans[last][1]]
                content = tuple(filter(None, terms[first : last + 1]))
                if ends[last] and content and len(wording) <= MOST_CHARACTERS and len(set(content)) == len(content):
                    negated = not NEGATIONS.isdisjoint(bare[first : last + 1])
                    whole = not (terms[first] and terms[first - 1]) and not (terms[last] and terms[last + 1])
                    yield Phrase(content, negated, wording, whole)


def without_addresses(text: str) -> str:
    """A text's clauses on one line, without anything that could be a link, an address, a handle or a phone number."""
    return " ".join(" ".join(_clauses(text)).split())


def _clauses(text: str) -> list[str]:
    lines = (plain_text(_ADDRESS.sub(";", line) if "." in line or "@" in line else line) for line in text.splitlines())
    return [clause for line in lines for clause in _CLAUSE_END.split(line.replace("’", "'"))]


def _locate_words(clause: str) -> tuple[list[str], list[tuple[int, int]]]:
    """The words, and where each is written. One that normalising has changed ends the clause."""
    words, spans, end, lower = [], [], 0, clause.replace("İ", "i").lower()
    for word in split_words(clause):
        if (start := lower.find(word, end)) < 0:
            break
        end = start + len(word) + 2 * lower.startswith("'s", start + len(word))
        words.append(word)
        spans.append((start, end))
    return words, spans


def _is_particle(words: list[str], terms: list[str], place: int) -> bool:
    if words[place] not in PARTICLES or not terms[place - 1]:
        return False
    return words[place] != "in" or not (terms[place + 1] or DETERMINERS.intersection(words[place + 1 : place + 2]))
