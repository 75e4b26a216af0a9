"""Find the texts that fit no cluster well."""

from functools import cache

import numpy as np

from shoal.arrays import Floats, Ints
from shoal.progress import counted, progress
from shoal.text.vocabulary import Vocabulary
from shoal.text.words import split_words
from shoal.topics.distinct import DistinctTexts, Texts, blocks, cluster_sums, products

ONE_IN = 10  # No more of the distinct texts than this can be called unusual.
ENOUGH_WORDS = 6
CONTENDERS = 100  # for each text that is listed


def find_unusual(
    texts: Texts, distinct: DistinctTexts, vocabulary: Vocabulary, clusters: Ints, count: int, spare: int = 0
) -> tuple[Ints, Floats]:
    """At most `count` rows and `spare` more, the most unusual first, and their scores from 0 to 1."""
    count = most_unusual(distinct, count)
    if not count:
        return np.zeros(0, np.int64), np.zeros(0)
    rows, fit = distinct.rows, best_fit(distinct, clusters)
    if distinct.encodings is None:
        fit *= _shares_known(texts, distinct, vocabulary)
    contenders = np.argsort(fit, kind="stable")[: CONTENDERS * count]
    # A text of a word or two is far from every centre just because it says so little.
    lengths = np.array([len(set(split_words(texts[row]))) for row in rows[contenders]])
    scores = (1 - fit[contenders]) * np.minimum(lengths / ENOUGH_WORDS, 1) ** 0.25
    best = np.argsort(-scores, kind="stable")[: count + spare]
    return rows[contenders[best]], scores[best]


def most_unusual(distinct: DistinctTexts, wanted: int) -> int:
    return min(wanted, len(distinct.rows) // ONE_IN)


def best_fit(distinct: DistinctTexts, clusters: Ints) -> Floats:
    """Each distinct text's cosine with the nearest centre, once the text is taken out of its own cluster."""
    ids, sums = cluster_sums(distinct, clusters, distinct.directions)
    squares, fits = (sums * sums).sum(axis=1), []
    with progress("Finding unusual texts", len(distinct.rows)) as advance:
        for block in blocks(distinct.rows):
            points = distinct.directions(block)
            own = np.arange(len(block)), ids.searchsorted(clusters[block])
            dots, itself = products(points, sums), (points * points).sum(axis=1)
            cosines = dots / _root(squares)
            cosines[own] = (dots[own] - itself) / _root(squares[own[1]] - 2 * dots[own] + itself)
            fits.append(cosines.max(axis=1))
            advance(len(block))
    return np.asarray(np.concatenate(fits).clip(0, 1))


def _root(squares: Floats) -> Floats:
    """The floor makes the cosine 0 where a cluster has nothing left but rounding error."""
    return np.sqrt(np.maximum(squares, 1e-2))


def _shares_known(texts: Texts, distinct: DistinctTexts, vocabulary: Vocabulary) -> Floats:
    """TF-IDF does not see the words that were too rare for the vocabulary, which are the most unusual of all."""
    is_term = cache(lambda word: bool(vocabulary.tokenizer.term(word)))
    terms = [sum(map(is_term, split_words(texts[row]))) for row in counted("Reading texts", distinct.rows.tolist())]
    return np.asarray(distinct.counts.sum(axis=1) / np.maximum(terms, 1))
