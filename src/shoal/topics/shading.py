"""Highlight the words of a text, as it was typed, by a model's attention weights."""

from collections.abc import Callable, Iterator
from typing import Any

from shoal.arrays import Floats
from shoal.text.vocabulary import Vocabulary
from shoal.text.words import split_sentences, split_words

Attention = Callable[[str], tuple[Floats, Floats] | None]  # a text's weights, by word and by sentence


def shade(text: str, vocabulary: Vocabulary, word_weights: Floats, sentence_weights: Floats) -> list[dict[str, Any]]:
    """Split a text into sentences, and those into pieces, each with its attention weight.

    Weights are scaled so that the largest is 1: among the sentences, and among the words of one sentence.
    """
    sentences = split_sentences(text)
    lengths = vocabulary.encode(sentences).lengths
    if (lengths.sum(), (lengths > 0).sum()) != (len(word_weights), len(sentence_weights)):
        sentences, lengths = [text], vocabulary.encode([text]).lengths
    shaded, start, weights = [], 0, iter(_scaled(sentence_weights))
    for sentence, length in zip(sentences, lengths, strict=True):
        pieces = _pieces(sentence, vocabulary, iter(_scaled(word_weights[start : start + length])))
        shaded.append({"weight": next(weights) if length else 0.0, "pieces": [p for p in pieces if p["text"]]})
        start += length
    return shaded


def unshaded(text: str) -> list[dict[str, Any]]:
    """A text in the form that `shade` returns, with no highlights."""
    return [{"weight": 0.0, "pieces": [{"text": text, "weight": 0.0}]}]


def _pieces(sentence: str, vocabulary: Vocabulary, weights: Iterator[float]) -> Iterator[dict[str, Any]]:
    """Cut a sentence into its weighted words and the stretches between them, which have weight 0."""
    lowered = "".join(character.lower()[0] for character in sentence)
    written = searched = 0
    for word in split_words(sentence):
        weight = next(weights) if vocabulary.tokenizer.term(word) in vocabulary.ids else 0.0
        # A word that normalising has changed is not found, and stays unshaded.
        if (start := lowered.find(word, searched)) >= 0:
            searched = start + len(word)
            if weight:
                yield {"text": sentence[written:start], "weight": 0.0}
                yield {"text": sentence[start:searched], "weight": weight}
                written = searched
    yield {"text": sentence[written:], "weight": 0.0}


def _scaled(weights: Floats) -> list[float]:
    return list((weights / weights.max(initial=1e-12)).tolist())
