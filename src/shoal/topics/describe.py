"""Describe each cluster by its own texts, whatever method made it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from shoal.arrays import Floats, Ints
from shoal.text.tfidf import inverse_frequencies, tfidf
from shoal.text.tokens import Tokens
from shoal.text.words import plain_text
from shoal.topics.settings import DescribeSettings

WORDS_IN_NAME, LONGEST_QUOTE = 3, 30


@dataclass(frozen=True)
class DistinctTexts:
    """A corpus with each text that has a cluster counted once."""

    rows: Ints  # ascending
    copies: Ints
    counts: sparse.csr_array  # (texts, words)
    vectors: sparse.csr_array  # TF-IDF, of unit length

    def vectors_of(self, rows: Ints) -> sparse.csr_array:
        return self.vectors[np.searchsorted(self.rows, rows)]


@dataclass(frozen=True)
class Description:
    cluster: int
    name: str
    size: int
    words: Ints  # the keywords' ids
    keywords: list[str]
    examples: list[str]
    borderline: list[str]


def distinct_texts(texts: Sequence[str], tokens: Tokens, clusters: Ints) -> DistinctTexts:
    """Texts are copies if they share their cluster and their words or, having no words, read the same."""
    keys, spelt = tokens.distinct()[1], dict[str, int]()
    for row in np.flatnonzero((keys < 0) & (clusters >= 0)).tolist():
        keys[row] = len(keys) + spelt.setdefault(plain_text(texts[row]).casefold(), len(spelt))
    kept = np.flatnonzero(keys >= 0)
    pairs = keys[kept] * (int(clusters.max()) + 2) + clusters[kept]
    _, first, copies = np.unique(pairs, return_index=True, return_counts=True)
    order = np.argsort(first)
    rows = kept[first[order]]
    counts = tokens.take(rows).counts
    return DistinctTexts(rows, copies[order], counts, tfidf(counts, inverse_frequencies(counts)))


def describe_clusters(
    texts: Sequence[str],
    distinct: DistinctTexts,
    spellings: Sequence[str],
    clusters: Ints,
    confidence: Floats,
    settings: DescribeSettings,
) -> Iterator[Description]:
    """Copies of a text add to its cluster's size, and not to its keywords.

    A cluster whose texts mostly have no keyword, such as "nothing" and "not at all", is named after its commonest.
    """
    overall = np.bincount(distinct.counts.indices, minlength=len(spellings)) / len(distinct.rows)
    order = np.argsort(clusters[distinct.rows], kind="stable")
    ordered = clusters[distinct.rows[order]]
    for cluster, size in zip(*np.unique(clusters[clusters >= 0], return_counts=True), strict=True):
        members = order[ordered.searchsorted(cluster) : ordered.searchsorted(cluster, "right")]
        words = rank_words(distinct.counts[members], overall)[: settings.keywords]
        keywords = [spellings[word] for word in words]
        copies = distinct.copies[members]
        if 2 * copies[distinct.counts[members].sum(axis=1) == 0].sum() > size:
            ranked = distinct.rows[members[np.argsort(-copies, kind="stable")]]
            name = [plain_text(texts[row])[:LONGEST_QUOTE] for row in ranked[:WORDS_IN_NAME]]
        else:
            ranked, name = distinct.rows[members[rank_texts(distinct.vectors[members])]], keywords[:WORDS_IN_NAME]
        typical, others = np.split(ranked, [settings.examples])
        # Of texts that are equally uncertain, the least typical comes first.
        borderline = others[::-1][np.argsort(confidence[others[::-1]], kind="stable")[: settings.examples]]
        yield Description(
            cluster=int(cluster),
            name=", ".join(name),
            size=int(size),
            words=words,
            keywords=keywords,
            examples=[texts[row] for row in typical],
            borderline=[texts[row] for row in borderline],
        )


def rank_words(counts: sparse.csr_array, overall: Floats) -> Ints:
    """A cluster's words, by p log(p / q): p is the share of its texts with the word, q that of all texts."""
    words, texts_with_word = np.unique(counts.indices, return_counts=True)
    share = texts_with_word / counts.shape[0]
    return np.asarray(words[np.lexsort([-share, -share * np.log(share / overall[words])])])


def rank_texts(vectors: sparse.csr_array) -> Ints:
    """A cluster's texts, from the nearest to its centre to the farthest."""
    return np.argsort(-(vectors @ vectors.sum(axis=0)), kind="stable")
