"""Name groups of texts by phrases of their own."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from math import log

from shoal.arrays import Floats
from shoal.text.vocabulary import Vocabulary
from shoal.topics.phrases import MOST_CHARACTERS, find_phrases, without_addresses

SHORTLIST = 30
NAMELESS = "unnamed"

Sample = Sequence[tuple[str, float]]  # texts, each with a weight


@dataclass(frozen=True)
class Name:
    wording: str
    terms: frozenset[str]
    score: float


def rank_names(sample: Sample, vocabulary: Vocabulary, word_shares: Floats) -> list[Name]:
    """The best names for these texts. `word_shares` says how common each word is in the whole corpus."""
    support, whole = Counter[tuple[tuple[str, ...], bool]](), Counter[tuple[tuple[str, ...], bool]]()
    wordings = defaultdict(Counter[str])
    for text, weight in sample:
        found = {(phrase.terms, phrase.negated): phrase for phrase in find_phrases(text, vocabulary.tokenizer)}
        for key, phrase in found.items():
            support[key] += weight
            whole[key] += weight * phrase.whole
            wordings[key][phrase.wording] += weight
    size = sum(weight for _, weight in sample)

    def worth(term: str) -> float:
        share = support[(term,), False] / size
        overall = word_shares[vocabulary.ids[term]] if term in vocabulary.ids else 0
        return share * log(1 + share / max(overall, share / 50)) if share else 0

    names = []
    for key, texts in support.items():
        terms, negated = key
        worths = sorted(map(worth, terms), reverse=True)
        length = len(terms) + negated
        score = sum(worths) * texts**0.35 * (0.5 + 0.5 * whole[key] / texts)
        score *= (0.35, 1, 1, 0.8, 0.6)[length - 1] * (1 if texts > 1.5 else 0.4)
        names.append((score, key))
    names.sort(key=lambda pair: -pair[0])
    return [Name(_commonest(wordings[key]), frozenset(key[0]), score) for score, key in names[:SHORTLIST]]


def quote_names(sample: Sample) -> list[Name]:
    """For texts with no word of content, such as "not at all": the texts themselves."""
    quotes = (without_addresses(text)[:MOST_CHARACTERS].strip() for text, _ in sample[:SHORTLIST])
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


def _commonest(wordings: Counter[str]) -> str:
    folded = Counter[str]()
    for wording, weight in wordings.items():
        folded[wording.lower()] += weight
    return folded.most_common(1)[0][0]
