"""Name groups of texts by phrases of their own."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from heapq import nlargest
from itertools import count
from math import log

from shoal.arrays import Floats
from shoal.text.vocabulary import Vocabulary
from shoal.topics.phrases import MOST_CHARACTERS, NOT, TOO, find_phrases, quotable

SHORTLIST = 30
BY_LENGTH = (0.42, 1, 0.95, 0.8, 0.6)  # in terms
OFTEN_NEGATED = 0.4
NAMELESS = "unnamed"

Terms = tuple[str, ...]
Sample = Sequence[tuple[str, float]]  # texts, each with a weight


@dataclass(frozen=True)
class Name:
    wording: str
    terms: frozenset[str]
    score: float
    share: float = 0  # of the texts have it


def rank_names(sample: Sample, vocabulary: Vocabulary, word_shares: Floats) -> list[Name]:
    """The best names for these texts. `word_shares` says how common each word is in the whole corpus.

    Phrases with the same terms, such as "can't find songs" and "cannot find a song", support each other.
    """
    support = defaultdict[Terms, float](float)
    with_term, negated = defaultdict[str, float](float), defaultdict[str, float](float)
    wordings = defaultdict[Terms, defaultdict[str, float]](lambda: defaultdict(float))
    for text, weight in sample:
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
        return wording

    best = nlargest(SHORTLIST, support, key=score)
    return [Name(word(terms), frozenset(terms), score(terms), support[terms] / size) for terms in best]


def quote_names(texts: Sequence[str]) -> list[Name]:
    """For texts with no word of content, such as "not at all": the texts themselves."""
    quotes = (quotable(text)[:MOST_CHARACTERS].strip(" ;.") for text in texts)
    return [Name(quote, frozenset([quote.casefold()]), 1) for quote in quotes if quote]


def choose_names(shortlists: Mapping[int, Sequence[Name]]) -> dict[int, str]:
    """A different name for each group. Where two want the same words, the one that they suit better has them."""
    chosen, taken = dict[int, str](), set[frozenset[str] | str]()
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
