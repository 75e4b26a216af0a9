"""Find the phrases of a text that could stand alone, as a name does. None holds an address or a number."""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from shoal.text.parts import Span
from shoal.text.vocabulary import Tokenizer
from shoal.text.words import plain_text, split_words

MAX_WORDS = 5
MAX_CHARACTERS = 40
OPENING_CHARACTERS = 300  # Phrases come from this many characters at the start of a text.
# Negations and "too" are stop words, but they change a phrase's meaning, so each kind gets a term of its own.
NOT = "¬"
TOO = "≫"
NEGATION_SCOPE = 4  # how many of the following words a negation applies to

_NEGATIONS = """no not never cannot cant wont dont doesnt didnt isnt arent wasnt hasnt havent couldnt unable without
    nicht kein keine keinen ohne pas sans não nao sem senza niet geen не нет без 不 没 没有 无法 不能"""
POLARITY_TERMS = dict.fromkeys(_NEGATIONS.split(), NOT) | dict.fromkeys(
    ["too", "trop", "demasiado", "troppo", "слишком"], TOO
)
PARTICLES = frozenset({"in", "out", "up", "off", "down"})  # log in, sign up
# One of these after "in" shows that it is a preposition, and not a particle.
DETERMINERS = frozenset({"a", "an", "the", "my", "your", "our", "their", "this", "that", "it", "of"})

_CONJUNCTIONS = frozenset({"but", "because", "which", "if", "when", "so", "as"})  # A phrase does not run across these.

# Words that stop lists let through, and that are the subject of nothing.
_VAGUE = """able absolutely actually already also always anyone anything around asked away begin bit came come coming
    could definitely done either else enough even ever every everyone everything extremely far feel felt gave get gets
    getting give given go goes going gone got guys honestly however just kept knew know knows let like little look
    looked looks lot lots made make makes making many may maybe might mind much must need needed needs ok okay one
    ones possible pretty put quite rather really said say says see seem seemed seems since someone something still
    stuff sure take taken tell thing things think though thought told took tried try trying use used using want wanted
    wants way well went whatsoever whilst would yes yet"""
VAGUE = frozenset(_VAGUE.split())

_PRIVATE = regex.compile(
    r"""
      \S*@\S*                                                      # e-mail address or handle
    | [!-~]*(?:://|[a-z0-9]\.(?!(?:js|net)\b)[a-z]{2,}\b)[!-~]*    # link, with or without its scheme
    | \[[^\[\]]{1,24}\](?!\() | \b(?:x{2,}|redacted|rt)\b           # placeholder
    | [a-z]*\+?\d(?:[\s()./-]{0,2}\d){4,}                          # phone number
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
# A quick test that spares most texts the slow pattern above.
_SIGN_OF_PRIVATE = regex.compile(r"[@\d\[]|://|\.\S|(?i:xx|redacted|\brt\b)")
_MISCAPITALISED = regex.compile(r"\b(?:\p{Ll}{2,}\p{Lu}\p{L}+|\p{Ll}I\p{Ll}+)\b")
_CLAUSE_END = regex.compile(r"[^\w\s'.+#&-]+|(?<!\w)['&]|['&](?!\w)|\.{2,}|\.(?!\w)|\s[-+#]+|-+\s|\b\d+\b")


class Phrase(NamedTuple):
    """A run of words that could serve as a name: its terms, and its wording in the text."""

    terms: tuple[str, ...]
    wording: str
    wholeness: float  # from 0 to 1: how well it keeps its sense without the words around it


def find_phrases(text: str, tokenizer: Tokenizer) -> Iterator[Phrase]:
    """Yield a text's phrases.

    Each lies within a clause, and runs from a content word or a negation to a content word or its particle.
    """
    is_english = tokenizer.language == "en"
    is_all_capitals = text.isupper()
    for clause, words, spans in find_clauses(text):
        terms, particles = terms_of(words, tokenizer), set[int]()
        if is_english and not PARTICLES.isdisjoint(words):
            particles = {index for index in range(len(words)) if _is_particle(words, terms, index)}
        for first in (index for index, term in enumerate(terms) if term):
            start, phrase_terms = spans[first][0], tuple[str, ...]()
            for last in range(first, min(first + MAX_WORDS, len(words))):
                term, end = terms[last], spans[last][1]
                if (
                    term in phrase_terms
                    or end - start > MAX_CHARACTERS
                    or (last > first and words[last - 1] in _CONJUNCTIONS)
                ):
                    break  # A longer run would fail too.
                if last > first and words[last - 1] == "and" and words[last] in DETERMINERS:
                    break  # In "friendly and the location", a new clause has begun.
                if term:
                    phrase_terms += (term,)
                if (_has_content(term) or last in particles) and is_uncut(clause, start, end):
                    wording = clause[start:end]
                    opens_clause = first == 0 and wording[1:].islower()
                    wording = wording.lower() if opens_clause or is_all_capitals else wording
                    yield Phrase(phrase_terms, wording, _wholeness(words, terms, particles, first, last))


def find_clauses(text: str) -> Iterator[tuple[str, list[str], list[Span]]]:
    """Yield each clause in a text's opening, with its words and their spans in the clause.

    Punctuation, a number or anything private, such as an address, ends a clause.
    """
    for clause in map(str.strip, _CLAUSE_END.split(quotable(text))):
        yield clause, *_locate_words(clause)


def is_uncut(clause: str, start: int, end: int) -> bool:
    """Whether a span cuts no compound word in two, as a piece of "A&E" or of "three-person" would."""
    return clause[start - 1 : start] not in ("-", "&") and clause[end : end + 1] not in ("-", "&")


def terms_of(words: Sequence[str], tokenizer: Tokenizer) -> list[str]:
    """The term of each word: `NOT`, `TOO` or its stem, or an empty string for a stop word."""
    return [POLARITY_TERMS.get(word.replace("'", "")) or tokenizer.term(word) for word in words]


def in_usual_case(wording: str) -> str:
    """Lower-case the words whose capitals an export has garbled, as in "advIce". "iPhone" and "PayPal" stay."""
    return _MISCAPITALISED.sub(lambda word: word[0].lower(), wording)


def quotable(text: str) -> str:
    """A text's opening on one line, with a semicolon for whatever could be a link, address, handle or phone number."""
    text = unicodedata.normalize("NFKC", text[: 2 * OPENING_CHARACTERS]).replace("’", "'")
    if len(text) > OPENING_CHARACTERS:
        text = text[:OPENING_CHARACTERS].rpartition(" ")[0] or text[:OPENING_CHARACTERS]
    return _without_private(plain_text(_without_private("; ".join(text.splitlines()))))


def _without_private(text: str) -> str:
    return _PRIVATE.sub(";", text) if _SIGN_OF_PRIVATE.search(text) else text


def _locate_words(clause: str) -> tuple[list[str], list[Span]]:
    """A clause's words, and the span of each. The list stops at the first word that normalising has changed."""
    lower = clause.replace("İ", "i").lower()
    words, spans, end = [], [], 0
    for word in split_words(clause):
        if (start := lower.find(word, end)) < 0:
            break
        end = start + len(word)
        if lower.startswith("'s", end):
            end += 2
        words.append(word)
        spans.append((start, end))
    return words, spans


def _has_content(term: str) -> bool:
    return term not in ("", NOT, TOO)


def _is_particle(words: list[str], terms: list[str], index: int) -> bool:
    """Whether a word belongs to the word before it, as "in" does in "log in"."""
    if not index or words[index] not in PARTICLES or not _has_content(terms[index - 1]):
        return False
    is_last = index + 1 == len(words)
    return words[index] != "in" or is_last or not (terms[index + 1] or words[index + 1] in DETERMINERS)


def _wholeness(words: list[str], terms: list[str], particles: set[int], first: int, last: int) -> float:
    """Score from 0 to 1 how well the words from `first` to `last` keep their sense out of context.

    The score falls for stop words inside them, and for a negation, a content word or a particle left just outside.
    """
    wholeness = 0.85 ** max(terms[first : last + 1].count("") - 1, 0)
    # In a script without spaces, a lone character is often a piece of a word that the dictionary lacks.
    wholeness *= 0.5 ** sum(len(words[end]) == 1 and not words[end].isascii() for end in (first, last))
    if _has_content(terms[first]) and NOT in terms[max(first - NEGATION_SCOPE, 0) : first]:
        wholeness *= 0.4
    elif (first and words[first - 1] in ("how", "what", "which") and last > first + 1) or (
        terms[first] == NOT and last > first and words[first + 1] in DETERMINERS
    ):  # These are fragments of a question.
        wholeness *= 0.1
    elif first and _has_content(terms[first]) and (terms[first - 1] or words[first - 1] == "how"):
        wholeness *= 0.6
    if last + 1 in particles:
        wholeness *= 0.4
    elif last + 1 < len(words):
        wholeness *= 0.6 if terms[last] and _has_content(terms[last + 1]) else 0.9
    return wholeness
