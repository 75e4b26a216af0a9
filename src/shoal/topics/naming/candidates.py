"""List the phrases that could name a group of texts: those that several people wrote, and that are true of most."""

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
from shoal.text.phrases import (
    MAX_CHARACTERS,
    NOT,
    OPENING_CHARACTERS,
    TOO,
    VAGUE,
    find_phrases,
    in_usual_case,
    quotable,
)
from shoal.text.verdicts import VERDICTS
from shoal.text.vocabulary import Vocabulary
from shoal.text.words import split_words
from shoal.topics.naming.general import OTHER

MAX_PHRASES = 20  # names of several terms on a shortlist
MAX_SINGLE_WORDS = 8  # names of one term on a shortlist
MIN_VERDICT_SHARE = 0.5  # A name may praise, blame, wish or negate only if this share of the texts do.
MIN_TERM_SHARE = 0.2  # Each term of a longer name must be in this share of the texts,
MIN_PHRASE_SHARE = 0.12  # or else the whole name must be in this share.
MIN_SUBJECT_SHARE = 0.25  # of a group's texts must have a phrase, for it to be used in a theme's name
LENGTH_WEIGHTS = (0.42, 1, 0.95, 0.8, 0.6)  # multiply the score of a name of 1, 2, ... terms
MIN_NEGATED_SHARE = 0.4  # A negated name is penalised if fewer of the texts with its subject negate that.
MIN_WHOLENESS = 0.2  # A use of a phrase that is less whole does not count its writer as one of the phrase's people.

_NO_NOUN = re.compile(r"(\w\w[^e]ed|\w{3}[^i]ly|'d)$")

Terms = tuple[str, ...]


class SampledText(NamedTuple):
    """A distinct text in the sample from which names are drawn."""

    text: str
    weight: float  # grows with the number of its duplicates
    people: frozenset[int]  # up to two of those who wrote it, which is all that a name needs


@dataclass(frozen=True)
class Name:
    """A candidate name for a cluster or a theme."""

    wording: str
    terms: frozenset[str]
    score: float
    wholeness: float = 1  # from 0 to 1: how well it stands without the words around it
    share: float = 0  # of the group's texts that have it

    @property
    def is_subject(self) -> bool:
        """Whether this could name a theme: it is short, whole, common, not negated, and no verb such as "listened"."""
        return (
            self.wording.count(" ") <= 2
            and self.wholeness >= 0.5
            and self.share >= MIN_SUBJECT_SHARE
            and self.terms.isdisjoint([NOT, TOO])
            and not _NO_NOUN.search(self.wording)
        )


def rank_names(sample: Sequence[SampledText], vocabulary: Vocabulary, word_shares: Floats) -> list[Name]:
    """The best names for these texts. `word_shares` says how common each word is in the whole corpus.

    Phrases with the same terms, such as "can't find songs" and "cannot find a song", support each other.
    """
    support = defaultdict[Terms, float](float)  # the weight of the texts that have each phrase
    with_term = defaultdict[str, float](float)  # the weight of the texts that have each term
    negated = defaultdict[str, float](float)  # the weight of those that have it in a negated phrase
    wordings = defaultdict[Terms, defaultdict[str, float]](lambda: defaultdict(float))
    verdicts = [0.0] * len(VERDICTS)  # the weight of the texts that praise, that blame and that wish
    writers = defaultdict[str, set[int]](set)
    for text, weight, people in sample:
        words = set(split_words(text[:OPENING_CHARACTERS]))
        verdicts = [so_far + weight * bool(kind & words) for so_far, kind in zip(verdicts, VERDICTS, strict=True)]
        phrases = sorted(find_phrases(text, vocabulary.tokenizer), key=lambda phrase: phrase.wholeness)
        for terms, phrase in {phrase.terms: phrase for phrase in phrases}.items():
            support[terms] += weight
            wordings[terms][phrase.wording] += weight * phrase.wholeness
            if phrase.wholeness >= MIN_WHOLENESS:
                writers[phrase.wording.lower()] |= people
        for term in {term for phrase in phrases for term in phrase.terms}:
            with_term[term] += weight
        for term in {term for phrase in phrases if NOT in phrase.terms for term in phrase.terms}:
            negated[term] += weight
    size = sum(one.weight for one in sample)
    # Each phrase's wordings that enough people wrote.
    shared = {
        terms: common
        for terms, variants in wordings.items()
        if (common := {one: weight for one, weight in variants.items() if len(writers[one.lower()]) >= MIN_PEOPLE})
    }

    def wholeness_of(terms: Terms) -> float:
        return sum(wordings[terms].values()) / support[terms]

    @cache
    def worth(term: str) -> float:
        """A term's value in a name, which is high if many of these texts have it and few others do."""
        share = with_term[term] / size
        if term in (NOT, TOO):
            return share**2
        overall = word_shares[vocabulary.ids[term]] if term in vocabulary.ids else share
        return share * log(max(share / max(overall, 1e-9), 1.2))

    def score(terms: Terms) -> float:
        wholeness = wholeness_of(terms)
        if NOT in terms:  # "No ads" must not name texts that complain of ads.
            subject = max((term for term in terms if term != NOT), key=worth)
            wholeness *= min(negated[subject] / with_term[subject] / MIN_NEGATED_SHARE, 1) ** 2
        first, *others = sorted(map(worth, terms), reverse=True)
        backing = max(support[terms] - 1.4, 0.05) ** 0.4
        return float((first + 0.7 * sum(others)) * backing * wholeness * LENGTH_WEIGHTS[len(terms) - 1])

    def wording_of(terms: Terms) -> str:
        spellings = [vocabulary.spellings[vocabulary.ids[term]] for term in terms if term in vocabulary.ids]
        wording = _commonest(shared[terms], spellings)
        # Each word has the capitals that it usually has, not those of one writer.
        for variants in (wordings[(term,)] for term in terms if (term,) in wordings):
            for variant in variants:
                usual = max((other for other in variants if other.lower() == variant.lower()), key=variants.__getitem__)
                wording = " ".join(usual if part == variant else part for part in wording.split(" "))
        return in_usual_case(wording)

    minority_verdict_words = {
        word
        for kind, weight_of_kind in zip(VERDICTS, verdicts, strict=True)
        if weight_of_kind < MIN_VERDICT_SHARE * size
        for word in kind
    }

    def is_true(terms: Terms) -> bool:
        """Whether a phrase is true of the group.

        Most of the texts must share its verdict, negation or "too", or its lone letter, as in "vitamin D".
        """
        words = next(iter(wordings[terms])).lower().split()
        rarest_share = min(with_term[term] for term in terms) / size
        if words[0] in VAGUE or words[-1] in VAGUE or not minority_verdict_words.isdisjoint(words):
            return False
        if NOT in terms or TOO in terms or any(len(term) == 1 and term.isascii() for term in terms):
            return rarest_share >= MIN_VERDICT_SHARE
        if any(negated[term] > with_term[term] / 2 for term in terms):  # "Fault" is no name for "cannot fault it".
            return False
        # "Free dessert" says more than texts on desserts do.
        return len(terms) == 1 or rarest_share >= MIN_TERM_SHARE or support[terms] >= MIN_PHRASE_SHARE * size

    ranked = sorted(filter(is_true, shared), key=score, reverse=True)
    longer = [terms for terms in ranked if len(terms) > 1]
    single = [terms for terms in ranked if len(terms) <= 1]
    best = sorted(longer[:MAX_PHRASES] + single[:MAX_SINGLE_WORDS], key=score, reverse=True)
    return [
        Name(wording_of(terms), frozenset(terms), score(terms), wholeness_of(terms), support[terms] / size)
        for terms in best
    ]


def quote_names(sample: Sequence[SampledText]) -> list[Name]:
    """Names for texts that have no content word, such as "not at all": the commonest of the texts themselves."""
    common = sorted((one for one in sample if len(one.people) >= MIN_PEOPLE), key=lambda one: -one.weight)
    quotes = (quotable(one.text)[:MAX_CHARACTERS].strip(" ;.") for one in common[:MAX_PHRASES])
    return [Name(quote, frozenset([quote.casefold()]), 1) for quote in quotes if quote]


def choose_names(shortlists: Mapping[int, Sequence[Name]], others: Collection[str] = ()) -> dict[int, str]:
    """Give each group a different name from its shortlist, and none of the `others`.

    Where two groups want one name, the higher score wins. A group with no name left gets a numbered one.
    """
    chosen = dict[int, str]()
    taken: set[object] = {name.casefold() for name in others}
    candidates = [(name, group) for group, names in shortlists.items() for name in names]
    for name, group in sorted(candidates, key=lambda candidate: -candidate[0].score):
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
    """The commonest wording, favouring the usual spellings of its words, with the capitals that it most often has."""
    folded = defaultdict[str, float](float)
    for wording, weight in wordings.items():
        folded[wording.lower()] += weight * 3 ** sum(spelling in wording.lower() for spelling in spellings)
    return max(wordings, key=lambda wording: (folded[wording.lower()], "'" in wording, wordings[wording]))
