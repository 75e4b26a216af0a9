"""Name groups of texts by phrases of their own."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count
from math import log
from typing import NamedTuple

import regex

from shoal.arrays import Floats
from shoal.text.verdicts import VERDICTS
from shoal.text.vocabulary import Tokenizer, Vocabulary
from shoal.text.words import plain_text, split_words

SHORTLIST, WORDS = 30, 10  # names, and single words besides
SHARED = 0.5  # of the texts must pass a verdict, for it to be in their name
COMMON_TERM, COMMON_PHRASE = 0.2, 0.12  # Of the texts, so many have each term of a name, or all of it.
AMPLE = 20  # Among more texts than this, a phrase must recur.
BY_LENGTH = (0.42, 1, 0.95, 0.8, 0.6)  # in terms
OFTEN_NEGATED = 0.4
NAMELESS = "unnamed"

Terms = tuple[str, ...]
Sample = Sequence[tuple[str, float]]  # texts, each with a weight
MOST_WORDS, MOST_CHARACTERS = 5, 40
OPENING = 300  # characters of a text
NOT, TOO = "¬", "≫"  # terms of their own, for words that stop lists hold but that turn a phrase's meaning
REACH = 4  # words that one of them governs

_NEGATIONS = """no not never cannot cant wont dont doesnt didnt isnt arent wasnt hasnt havent couldnt unable without
    nicht kein keine keinen ohne pas sans não nao sem senza niet geen не нет без 不 没 没有 无法 不能"""
TURNS = dict.fromkeys(_NEGATIONS.split(), NOT) | dict.fromkeys(["too", "trop", "demasiado", "troppo", "слишком"], TOO)
PARTICLES = frozenset({"in", "out", "up", "off", "down"})  # log in, sign up
# After a particle, these show that it was a preposition.
DETERMINERS = frozenset({"a", "an", "the", "my", "your", "our", "their", "this", "that", "it", "of"})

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
_MARK_OF_PRIVATE = regex.compile(
    r"[@\d\[]|://|\.\S|(?i:xx|redacted|\brt\b)"
)  # Most texts have none, which is much quicker to see.
_CLAUSE_END = regex.compile(r"[^\w\s'.+#-]+|\.{2,}|\.(?!\w)|\s[-+#]+|-+\s|\b\d+\b")


@dataclass(frozen=True)
class Name:
    wording: str
    terms: frozenset[str]
    score: float
    share: float = 0  # of the texts have it

    @property
    def is_subject(self) -> bool:
        """Short, and with no turn."""
        return len(self.terms) <= 2 and self.terms.isdisjoint([NOT, TOO]) and self.wording.count(" ") <= 2

    @property
    def is_neutral(self) -> bool:
        return all(kind.isdisjoint(self.wording.lower().split()) for kind in VERDICTS)


def rank_names(sample: Sample, vocabulary: Vocabulary, word_shares: Floats) -> list[Name]:
    """The best names for these texts. `word_shares` says how common each word is in the whole corpus.

    Phrases with the same terms, such as "can't find songs" and "cannot find a song", support each other.
    """
    support = defaultdict[Terms, float](float)
    with_term, negated = defaultdict[str, float](float), defaultdict[str, float](float)
    wordings = defaultdict[Terms, defaultdict[str, float]](lambda: defaultdict(float))
    verdicts = [0.0] * len(VERDICTS)
    for text, weight in sample:
        words = set(split_words(text[:OPENING]))
        verdicts = [so_far + weight * bool(kind & words) for so_far, kind in zip(verdicts, VERDICTS, strict=True)]
        phrases = sorted(find_phrases(text, vocabulary.tokenizer), key=lambda phrase: phrase.wholeness)
        for terms, phrase in {phrase.terms: phrase for phrase in phrases}.items():
            support[terms] += weight
            wordings[terms][phrase.wording] += weight * phrase.wholeness
        for term in {term for phrase in phrases for term in phrase.terms}:
            with_term[term] += weight
        for term in {term for phrase in phrases if NOT in phrase.terms for term in phrase.terms}:
            negated[term] += weight
    size = sum(weight for _, weight in sample)

    @cache
    def worth(term: str) -> float:
        """High if many of these texts have the term, and few others."""
        share = with_term[term] / size
        if term in (NOT, TOO):
            return share**2
        overall = word_shares[vocabulary.ids[term]] if term in vocabulary.ids else share
        return share * log(max(share / max(overall, 1e-9), 1.2))

    def score(terms: Terms) -> float:
        wholeness = sum(wordings[terms].values()) / support[terms]
        if NOT in terms:  # "No ads" must not name texts that complain of ads.
            subject = max((term for term in terms if term != NOT), key=worth)
            wholeness *= min(negated[subject] / with_term[subject] / OFTEN_NEGATED, 1) ** 2
        first, *others = sorted(map(worth, terms), reverse=True)
        backing = max(support[terms] - 1.4, 0.05) ** 0.4
        return float((first + 0.7 * sum(others)) * backing * wholeness * BY_LENGTH[len(terms) - 1])

    def word(terms: Terms) -> str:
        spellings = [vocabulary.spellings[vocabulary.ids[term]] for term in terms if term in vocabulary.ids]
        wording = _commonest(wordings[terms], spellings)
        # Each word has the capitals that it usually has, not those of one writer.
        for own in (wordings[(term,)] for term in terms if (term,) in wordings):
            for variant in own:
                usual = max((other for other in own if other.lower() == variant.lower()), key=own.__getitem__)
                wording = " ".join(usual if part == variant else part for part in wording.split(" "))
        return " ".join(map(_in_usual_case, wording.split(" ")))

    unshared = {word for kind, so in zip(VERDICTS, verdicts, strict=True) if so < SHARED * size for word in kind}

    def is_true(terms: Terms) -> bool:
        """A verdict or a turn must be that of most of the texts, and so must a lone letter, as in "vitamin D"."""
        words, rarest = next(iter(wordings[terms])).lower().split(), min(with_term[term] for term in terms) / size
        if words[0] in VAGUE or words[-1] in VAGUE or not unshared.isdisjoint(words):
            return False
        if NOT in terms or TOO in terms or any(len(term) == 1 and term.isascii() for term in terms):
            return rarest >= SHARED
        if any(negated[term] > with_term[term] / 2 for term in terms):  # "Fault" is no name for "cannot fault it".
            return False
        # "Free dessert" says more than texts on desserts do.
        return len(terms) == 1 or rarest >= COMMON_TERM or support[terms] >= COMMON_PHRASE * size

    recurring = [terms for terms, weight in support.items() if weight > 1 or len(sample) <= AMPLE] or list(support)
    ranked = sorted(list(filter(is_true, recurring)) or recurring, key=score, reverse=True)
    best = ranked[:SHORTLIST] + [terms for terms in ranked[SHORTLIST:] if len(terms) == 1][:WORDS]
    return [Name(word(terms), frozenset(terms), score(terms), support[terms] / size) for terms in best]


def _in_usual_case(word: str) -> str:
    """Some exports spoil the case, as in "advIce". "iPhone" and "PayPal" are as they should be."""
    return word.lower() if regex.fullmatch(r"\p{Ll}{2,}\p{Lu}\p{Ll}+|\p{Ll}I\p{Ll}+", word) else word


def quote_names(texts: Sequence[str]) -> list[Name]:
    """For texts with no word of content, such as "not at all": the texts themselves."""
    quotes = (quotable(text)[:MOST_CHARACTERS].strip(" ;.") for text in texts)
    return [Name(quote, frozenset([quote.casefold()]), 1) for quote in quotes if quote]


def choose_names(shortlists: Mapping[int, Sequence[Name]], others: Sequence[Name] = ()) -> dict[int, str]:
    """A new name for each group. Where two want the same words, the one that they suit better has them."""
    chosen = dict[int, str]()
    taken = {key for name in others for key in (name.terms, name.wording.casefold())}
    offers = [(name, group) for group, names in shortlists.items() for name in names]
    for name, group in sorted(offers, key=lambda offer: -offer[0].score):
        if group not in chosen and taken.isdisjoint([name.terms, name.wording.casefold()]):
            chosen[group] = name.wording
            taken |= {name.terms, name.wording.casefold()}
    for group, names in shortlists.items():
        if group not in chosen:
            stem = names[0].wording if names else NAMELESS
            numbered = (f"{stem} ({number})" if number > 1 else stem for number in count(1))
            chosen[group] = next(wording for wording in numbered if wording.casefold() not in taken)
            taken.add(chosen[group].casefold())
    return chosen


def _commonest(wordings: Mapping[str, float], spellings: Sequence[str]) -> str:
    """The commonest wording, leaning to the usual spellings of its words, with the capitals that it most often has."""
    folded = defaultdict[str, float](float)
    for wording, weight in wordings.items():
        folded[wording.lower()] += weight * 3 ** sum(spelling in wording.lower() for spelling in spellings)
    return max(wordings, key=lambda wording: (folded[wording.lower()], "'" in wording, wordings[wording]))


class Phrase(NamedTuple):
    terms: tuple[str, ...]
    wording: str
    wholeness: float  # from 0 to 1: how little of its sense was left behind in the text


def find_phrases(text: str, tokenizer: Tokenizer) -> Iterator[Phrase]:
    """Runs of words within a clause, from a content word or a negation to a content word or its particle."""
    for clause in map(str.strip, _CLAUSE_END.split(quotable(text))):
        words, spans = _locate_words(clause)
        terms = [TURNS.get(word.replace("'", "")) or tokenizer.term(word) for word in words]
        is_english = tokenizer.language == "en"
        particles = {place for place in range(len(words)) if is_english and _is_particle(words, terms, place)}
        for first in (place for place, term in enumerate(terms) if term):
            for last in range(first, min(first + MOST_WORDS, len(words))):
                own = tuple(filter(None, terms[first : last + 1]))
                wording = clause[spans[first][0] : spans[last][1]]
                can_end = _has_content(terms[last]) or last in particles
                if can_end and len(wording) <= MOST_CHARACTERS and len(set(own)) == len(own):
                    opens_clause = first == 0 and wording[1:].islower()
                    wording = wording.lower() if opens_clause or text.isupper() else wording
                    yield Phrase(own, wording, _wholeness(words, terms, particles, first, last))


def quotable(text: str) -> str:
    """A text's opening on one line, with a semicolon for whatever could be a link, address, handle or phone number."""
    text = unicodedata.normalize("NFKC", text[: 2 * OPENING]).replace("’", "'")
    if len(text) > OPENING:
        text = text[:OPENING].rpartition(" ")[0] or text[:OPENING]
    return _without_private(plain_text(_without_private("; ".join(text.splitlines()))))


def _without_private(text: str) -> str:
    return _PRIVATE.sub(";", text) if _MARK_OF_PRIVATE.search(text) else text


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


def _has_content(term: str) -> bool:
    return term not in ("", NOT, TOO)


def _is_particle(words: list[str], terms: list[str], place: int) -> bool:
    if not place or words[place] not in PARTICLES or not _has_content(terms[place - 1]):
        return False
    is_last = place + 1 == len(words)
    return words[place] != "in" or is_last or not (terms[place + 1] or words[place + 1] in DETERMINERS)


def _wholeness(words: list[str], terms: list[str], particles: set[int], first: int, last: int) -> float:
    wholeness = 0.85 ** max(terms[first : last + 1].count("") - 1, 0)
    # In a script without spaces, a lone character is often a piece of a word that the dictionary lacks.
    wholeness *= 0.5 ** sum(len(words[end]) == 1 and not words[end].isascii() for end in (first, last))
    if _has_content(terms[first]) and NOT in terms[max(first - REACH, 0) : first]:
        wholeness *= 0.4
    elif first and _has_content(terms[first]) and (terms[first - 1] or words[first - 1] == "how"):
        wholeness *= 0.6
    if last + 1 in particles:
        wholeness *= 0.4
    elif last + 1 < len(words):
        wholeness *= 0.6 if terms[last] and _has_content(terms[last + 1]) else 0.9
    return wholeness
