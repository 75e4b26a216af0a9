"""Learn a corpus's vocabulary, and turn texts into tokens with it."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import chain

import numpy as np

from shoal.arrays import Ints
from shoal.progress import counted
from shoal.text.cleaning import Cleaner, learn_cleaner
from shoal.text.language import detect_language, foreign_share, stemmer, stop_words
from shoal.text.settings import PreprocessSettings
from shoal.text.tokens import Tokens
from shoal.text.words import split_sentences, split_words

MAX_EMPTIED_SHARE = 0.005  # of the distinct texts, that `min_count: auto` may leave without a word


@dataclass(frozen=True)
class Tokenizer:
    """Maps words to terms. It keeps its own stop list, so that a library's update cannot change a saved model."""

    language: str
    stop_words: frozenset[str]
    stem: bool

    @classmethod
    def for_language(cls, language: str, settings: PreprocessSettings) -> "Tokenizer":
        extra = {word for text in settings.extra_stop_words for word in split_words(text)}
        return cls(language, frozenset(extra | (stop_words(language) if settings.stop_words else set())), settings.stem)

    def term(self, word: str) -> str:
        """The term that stands for a word: its stem if stemming is on, or an empty string for a stop word."""
        if word in self.stop_words:
            return ""
        return stemmer(self.language)(word) if self.stem and "." not in word else word


@dataclass(frozen=True)
class Vocabulary:
    """The terms that were kept, in id order, each with its commonest spelling for people to read."""

    tokenizer: Tokenizer
    terms: list[str]
    spellings: list[str]
    cleaner: Cleaner = field(default_factory=Cleaner)  # The methods here take texts that it has cleaned.
    foreign: float = 0.0  # the share of an English corpus's texts that are in other languages

    def __len__(self) -> int:
        return len(self.terms)

    @cached_property
    def ids(self) -> dict[str, int]:
        return {term: index for index, term in enumerate(self.terms)}

    def encode(self, texts: Iterable[str]) -> Tokens:
        """Tokens for new texts. Words outside the vocabulary are left out."""
        terms = (map(self.tokenizer.term, split_words(text)) for text in texts)
        return Tokens.from_lists(([self.ids[t] for t in text if t in self.ids] for text in terms), len(self))

    def sentence_lengths(self, texts: Iterable[str], tokens: Tokens) -> Tokens:
        """The number of tokens in each sentence of each text, held as `Tokens`. Empty sentences are left out."""
        lengths = []
        for text, total in zip(texts, tokens.lengths, strict=True):
            by_sentence = [length for length in self.encode(split_sentences(text)).lengths.tolist() if length]
            # Markup that spans lines is read differently in pieces. Such a text is one sentence.
            if sum(by_sentence) != total:
                by_sentence = [total] if total else []
            lengths.append(by_sentence)
        return Tokens.from_lists(lengths, 0)


def preprocess(texts: Collection[str], settings: PreprocessSettings) -> tuple[Vocabulary, Tokens]:
    """Clean the texts, learn their vocabulary, and turn them into tokens."""
    cleaner = learn_cleaner(texts, len(texts)) if settings.clean else Cleaner()
    return learn_vocabulary(map(cleaner, texts), settings, cleaner)


def learn_vocabulary(texts: Iterable[str], settings: PreprocessSettings, cleaner: Cleaner) -> tuple[Vocabulary, Tokens]:
    """Learn the vocabulary of texts that `cleaner` has already cleaned, and return it with their tokens.

    The steps: lower-case, drop stop words, stem, and drop rare terms (Zhang et al. 2021, section 5.1).
    """
    words, word_tokens = _number_words(texts)
    sample = _sample(words, word_tokens)
    language = detect_language(list(chain(*sample))) if settings.language == "auto" else settings.language
    tokenizer = Tokenizer.for_language(language, settings)
    word_terms = [tokenizer.term(word) for word in words]
    word_counts = np.bincount(word_tokens.ids, minlength=len(words))

    term_counts: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for word in np.argsort(-word_counts, kind="stable"):
        if term := word_terms[word]:
            term_counts[term] += word_counts[word]
            spellings.setdefault(term, words[word])

    min_count = settings.min_count
    if min_count == "auto":
        min_count = _auto_min_count(word_tokens, np.array([term_counts[term] for term in word_terms], np.int64))
    terms = sorted(term for term, count in term_counts.items() if count >= min_count)
    vocabulary = Vocabulary(
        tokenizer,
        terms,
        [spellings[term] for term in terms],
        cleaner,
        foreign_share(sample) if language == "en" else 0.0,
    )
    new_ids = np.array([vocabulary.ids.get(term, -1) for term in word_terms], np.int32)
    return vocabulary, word_tokens.renumber(new_ids, len(terms))


def _number_words(texts: Iterable[str]) -> tuple[list[str], Tokens]:
    """Split the texts into words, and return the distinct words and each text as ids into that list."""
    ids: dict[str, int] = {}

    @lru_cache(maxsize=2**12)
    def encode(text: str) -> list[int]:
        return [ids.setdefault(word, len(ids)) for word in split_words(text)]

    tokens = Tokens.from_lists(map(encode, counted("Splitting texts", texts)), 0)
    return list(ids), replace(tokens, n_words=len(ids))


def _sample(words: list[str], tokens: Tokens) -> list[list[str]]:
    """The opening words of distinct texts from all over the corpus."""
    rows = tokens.distinct()[0]
    return [[words[word] for word in text[:50]] for text in tokens.take(rows[:: 1 + len(rows) // 500])]


def _auto_min_count(tokens: Tokens, counts: Ints) -> int:
    """The highest `min_count`, up to 3, that leaves nearly every distinct text with a word."""
    distinct = tokens.take(tokens.distinct()[0])
    commonest = np.maximum.reduceat(counts[distinct.ids], distinct.offsets[:-1])
    commonest = commonest[commonest > 0]
    return next(
        min_count for min_count in (3, 2, 1) if np.sum(commonest < min_count) <= MAX_EMPTIED_SHARE * len(commonest)
    )
