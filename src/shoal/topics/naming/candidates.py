"""List the phrases that could name a group of texts: those that several people wrote, and that most would agree to."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count
from math import log
from typing import NamedTuple

from shoal.arrays import Floats
from shoal.text.clauses import MIN_PEOPLE
from shoal.text.phrases import MAX_CHARACTERS, NOT, OPENING, TOO, VAGUE, find_phrases, in_usual_case, quotable
from shoal.text.verdicts import VERDICTS
from shoal.text.vocabulary import Vocabulary
from shoal.text.words import split_words
from shoal.topics.naming.general import OTHER

PHRASES, WORDS = 20, 8  # that are listed
SHARED = 0.5  # of the texts must pass a verdict, for it to be in their name
COMMON_TERM, COMMON_PHRASE = 0.2, 0.12  # Of the texts, so many have each term of a name, or all of it.
COMMON_SUBJECT = 0.25  # of a theme's texts have its name
BY_LENGTH = (0.42, 1, 0.95, 0.8, 0.6)  # in terms
OFTEN_NEGATED = 0.4
TORN = 0.2  # A phrase that is less whole is no name.

_NO_NOUN = re.compile(r"(\w\w[^e]ed|\w{3}[^i]ly|'d)$")

Terms = tuple[str, ...]


class Sampled(NamedTuple):
    text: str
    weight: float
    people: frozenset[int]  # who wrote it; two of them are enough


@dataclass(frozen=True)
class Name:
    wording: str
    terms: frozenset[str]
    score: float
    wholeness: float = 1  # from 0 to 1: how well it stands without the words around it
    share: float = 0  # of the texts have it

    @property
    def is_subject(self) -> bool:
        """Short, whole, common, with no negation, and not a verb such as "listened"."""
        return (
            self.wording.count(" ") <= 2
            and self.wholeness >= 0.5
            and self.share >= COMMON_SUBJECT
            and self.terms.isdisjoint([NOT, TOO])
            and not _NO_NOUN.search(self.wording)
        )


def rank_names(sample: Sequence[Sampled], vocabulary: Vocabulary, word_shares: Floats) -> list[Name]:
    """The best names for these texts. `word_shares` says how common each word is in the whole corpus.

    Phrases with the same terms, such as "can't find songs" and "cannot find a song", support each other.
    """
    support = defaultdict[Terms, float](float)
    with_term, negated = defaultdict[str, float](float), defaultdict[str, float](float)
    wordings = defaultdict[Terms, defaultdict[str, float]](lambda: defaultdict(float))
    verdicts = [0.0] * len(VERDICTS)
    users = defaultdict[str, set[int]](set)
    for text, weight, people in sample:
        words = set(split_words(text[:OPENING]))
        verdicts = [so_far + weight * bool(kind & words) for so_far, kind in zip(verdicts, VERDICTS, strict=True)]
        phrases = sorted(find_phrases(text, vocabulary.tokenizer), key=lambda phrase: phrase.wholeness)
        for terms, phrase in {phrase.terms: phrase for phrase in phrases}.items():
            support[terms] += weight
            wordings[terms][phrase.wording] += weight * phrase.wholeness
            if phrase.wholeness >= TORN:
                users[phrase.wording.lower()] |= people
        for term in {term for phrase in phrases for term in phrase.terms}:
            with_term[term] += weight
        for term in {term for phrase in phrases if NOT in phrase.terms for term in phrase.terms}:
            negated[term] += weight
    size = sum(one.weight for one in sample)
    shared = {
        terms: some
        for terms, own in wordings.items()
        if (some := {one: weight for one, weight in own.items() if len(users[one.lower()]) >= MIN_PEOPLE})
    }

    def wholeness_of(terms: Terms) -> float:
        return sum(wordings[terms].values()) / support[terms]

    @cache
    def worth(term: str) -> float:
        """High if many of these texts have the term, and few others."""
        share = with_term[term] / size
        if term in (NOT, TOO):
            return share**2
        overall = word_shares[vocabulary.ids[term]] if term in vocabulary.ids else share
        return share * log(max(share / max(overall, 1e-9), 1.2))

    def score(terms: Terms) -> float:
        wholeness = wholeness_of(terms)
        if NOT in terms:  # "No ads" must not name texts that complain of ads.
            subject = max((term for term in terms if term != NOT), key=worth)
            wholeness *= min(negated[subject] / with_term[subject] / OFTEN_NEGATED, 1) ** 2
        first, *others = sorted(map(worth, terms), reverse=True)
        backing = max(support[terms] - 1.4, 0.05) ** 0.4
        return float((first + 0.7 * sum(others)) * backing * wholeness * BY_LENGTH[len(terms) - 1])

    def word(terms: Terms) -> str:
        spellings = [vocabulary.spellings[vocabulary.ids[term]] for term in terms if term in vocabulary.ids]
        wording = _commonest(shared[terms], spellings)
        # Each word has the capitals that it usually has, not those of one writer.
        for own in (wordings[(term,)] for term in terms if (term,) in wordings):
            for variant in own:
                usual = max((other for other in own if other.lower() == variant.lower()), key=own.__getitem__)
                wording = " ".join(usual if part == variant else part for part in wording.split(" "))
        return in_usual_case(wording)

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

    ranked = sorted(filter(is_true, shared), key=score, reverse=True)
    longer, single = ([terms for terms in ranked if (len(terms) > 1) == is_long] for is_long in (True, False))
    best = sorted(longer[:PHRASES] + single[:WORDS], key=score, reverse=True)
    return [
        Name(word(terms), frozenset(terms), score(terms), wholeness_of(terms), support[terms] / size) for terms in best
    ]


def quote_names(sample: Sequence[Sampled]) -> list[Name]:
    """For texts with no word of content, such as "not at all": the commonest of the texts themselves."""
    common = sorted((one for one in sample if len(one.people) >= MIN_PEOPLE), key=lambda one: -one.weight)
    quotes = (quotable(one.text)[:MAX_CHARACTERS].strip(" ;.") for one in common[:PHRASES])
    return [Name(quote, frozenset([quote.casefold()]), 1) for quote in quotes if quote]


def choose_names(shortlists: Mapping[int, Sequence[Name]], others: Collection[str] = ()) -> dict[int, str]:
    """A new name for each group. Where two want the same words, the one that they suit better has them."""
    chosen = dict[int, str]()
    taken: set[object] = {name.casefold() for name in others}
    offers = [(name, group) for group, names in shortlists.items() for name in names]
    for name, group in sorted(offers, key=lambda offer: -offer[0].score):
        if group not in chosen and taken.isdisjoint([name.terms, name.wording.casefold()]):
            chosen[group] = name.wording
            taken |= {name.terms, name.wording.casefold()}
    for group, names in shortlists.items():
        if group not in chosen:
            stem = names[0].wording if names else OTHER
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
