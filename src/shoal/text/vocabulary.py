"""Learn a corpus's vocabulary, and turn texts into tokens with it."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from shoal.arrays import Ints
from shoal.progress import progress
from shoal.text.language import stemmer, stop_words
from shoal.text.settings import PreprocessSettings
from shoal.text.tokens import Tokens
from shoal.text.words import split_words

MOST_EMPTIED = 0.005


@dataclass(frozen=True)
class Tokenizer:
    """Maps words to terms. It keeps its own stop list, so that a library's update cannot change a saved model."""

    stop_words: frozenset[str]
    stem: bool

    @classmethod
    def from_settings(cls, settings: PreprocessSettings) -> "Tokenizer":
        extra = {word for text in settings.extra_stop_words for word in split_words(text)}
        return cls(frozenset(extra | (stop_words() if settings.stop_words else set())), settings.stem)

    def words(self, text: str) -> list[str]:
        return [word for word in split_words(text) if word not in self.stop_words]

    def term(self, word: str) -> str:
        return _stems()(word) if self.stem and "." not in word else word


@lru_cache
def _stems() -> Callable[[str], str]:
    return lru_cache(maxsize=2**18)(stemmer())


@dataclass(frozen=True)
class Vocabulary:
    """The terms that were kept, in id order, each with its commonest spelling for people to read."""

    tokenizer: Tokenizer
    terms: list[str]
    spellings: list[str]

    def __len__(self) -> int:
        return len(self.terms)

    @cached_property
    def ids(self) -> dict[str, int]:
        return {term: index for index, term in enumerate(self.terms)}

    def encode(self, texts: Iterable[str]) -> Tokens:
        """Tokens for new texts. Words outside the vocabulary are left out."""
        terms = (map(self.tokenizer.term, self.tokenizer.words(text)) for text in texts)
        return Tokens.from_lists(([self.ids[t] for t in text if t in self.ids] for text in terms), len(self))


def preprocess(texts: Iterable[str], settings: PreprocessSettings) -> tuple[Vocabulary, Tokens]:
    """Lower-case, drop stop words, stem, and drop rare terms (Zhang et al. 2021, section 5.1)."""
    tokenizer = Tokenizer.from_settings(settings)
    words, word_tokens = _number_words(texts, tokenizer)
    word_counts = np.bincount(word_tokens.ids, minlength=len(words))

    term_counts: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for count, word in sorted(zip((-word_counts).tolist(), words, strict=True)):
        term_counts[tokenizer.term(word)] -= count
        spellings.setdefault(tokenizer.term(word), word)

    least = settings.min_count
    if least == "auto":
        counts = np.array([term_counts[tokenizer.term(word)] for word in words], np.int64)
        least = _harmless_min_count(word_tokens, counts)
    terms = sorted(term for term, count in term_counts.items() if count >= least)
    vocabulary = Vocabulary(tokenizer, terms, [spellings[term] for term in terms])
    new_ids = np.array([vocabulary.ids.get(tokenizer.term(word), -1) for word in words], np.int32)
    return vocabulary, word_tokens.renumber(new_ids, len(terms))


def _number_words(texts: Iterable[str], tokenizer: Tokenizer) -> tuple[list[str], Tokens]:
    ids: dict[str, int] = {}

    @lru_cache(maxsize=2**12)
    def encode(text: str) -> list[int]:
        return [ids.setdefault(word, len(ids)) for word in tokenizer.words(text)]

    lists = []
    with progress("Splitting texts") as advance:
        for text in texts:
            lists.append(encode(text))
            advance(1)
    return list(ids), Tokens.from_lists(lists, len(ids))


def _harmless_min_count(tokens: Tokens, counts: Ints) -> int:
    """The highest cut, up to 3, that leaves nearly every distinct text with a word."""
    distinct = tokens.take(tokens.distinct()[0])
    if len(distinct) == 0:
        return 1
    commonest = np.maximum.reduceat(counts[distinct.ids], distinct.offsets[:-1])
    return next(least for least in (3, 2, 1) if np.mean(commonest < least) <= MOST_EMPTIED)
