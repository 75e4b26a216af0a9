"""Describe each cluster by its own texts, whatever method made it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from shoal.arrays import Floats, Ints
from shoal.text.tfidf import inverse_frequencies, tfidf
from shoal.text.tokens import Tokens
from shoal.topics.settings import DescribeSettings

WORDS_IN_NAME = 3


@dataclass(frozen=True)
class Description:
    cluster: int
    name: str
    size: int
    keywords: list[str]
    examples: list[str]


def describe_clusters(
    texts: Sequence[str], tokens: Tokens, spellings: Sequence[str], clusters: Ints, settings: DescribeSettings
) -> Iterator[Description]:
    """Copies of a text add to its cluster's size, and to nothing else."""
    rows = tokens.distinct()[0]
    counts = tokens.take(rows).counts
    idf = inverse_frequencies(counts)
    vectors = tfidf(counts, idf)
    overall = np.bincount(counts.indices, minlength=tokens.n_words) / len(rows)
    for cluster, size in zip(*np.unique(clusters[clusters >= 0], return_counts=True), strict=True):
        members = np.flatnonzero(clusters[rows] == cluster)
        keywords = [spellings[word] for word in rank_words(counts[members], overall)[: settings.keywords]]
        typical = rows[members[rank_texts(vectors[members])[: settings.examples]]]
        name = ", ".join(keywords[:WORDS_IN_NAME])
        yield Description(int(cluster), name, int(size), keywords, [texts[row] for row in typical])


def rank_words(counts: sparse.csr_array, overall: Floats) -> Ints:
    """A cluster's words, by p log(p / q): p is the share of its texts with the word, q that of all texts."""
    words, texts_with_word = np.unique(counts.indices, return_counts=True)
    share = texts_with_word / counts.shape[0]
    return np.asarray(words[np.lexsort([-share, -share * np.log(share / overall[words])])])


def rank_texts(vectors: sparse.csr_array) -> Ints:
    """A cluster's texts, from the nearest to its centre to the farthest."""
    return np.argsort(-(vectors @ vectors.sum(axis=0)), kind="stable")
