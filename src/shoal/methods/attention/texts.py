"""Texts as the network reads them: sentences of words, with long ones cut short."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shoal.arrays import Bools, Ints
from shoal.methods.core.contract import Features

MOST_WORDS = 100  # of a sentence
MOST_SENTENCES = 50  # of a text


@dataclass(frozen=True)
class Texts:
    words: Ints  # (tokens,), end to end
    sentence_lengths: Ints  # (sentences,), in words
    text_lengths: Ints  # (texts,), in sentences
    # Which of the features' tokens and sentences are within the caps.
    kept_words: Bools
    kept_sentences: Bools

    @classmethod
    def of(cls, features: Features) -> Self:
        if features.sentences is None:
            raise ValueError("The attention network needs the sentences of each text: use Method.features.")
        lengths, counts = features.sentences.ids, features.sentences.lengths
        sentences = _places(counts) < MOST_SENTENCES
        words = (_places(lengths) < MOST_WORDS) & np.repeat(sentences, lengths)
        capped = np.minimum(lengths[sentences], MOST_WORDS, dtype=np.int64), np.minimum(counts, MOST_SENTENCES)
        return cls(features.tokens.ids[words], *capped, words, sentences)


def _places(lengths: Ints) -> Ints:
    """Each item's place in its own sequence: lengths 2 and 3 give 0, 1, 0, 1, 2."""
    return np.asarray(np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths))
