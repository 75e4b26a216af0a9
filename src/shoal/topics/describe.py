"""Describe each cluster by its own texts, whatever method made it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from shoal.arrays import Floats, Ints
from shoal.progress import progress
from shoal.text.vocabulary import Vocabulary
from shoal.topics.distinct import DistinctTexts, spread
from shoal.topics.examples import rank_examples
from shoal.topics.names import SHORTLIST, Name, choose_names, quote_names, rank_names
from shoal.topics.settings import DescribeSettings

NAMING_SAMPLE = 200  # texts


@dataclass(frozen=True)
class Description:
    cluster: int
    name: str
    size: int
    keywords: list[str]
    examples: list[str]
    borderline: list[str]


def describe_clusters(
    texts: Sequence[str],
    distinct: DistinctTexts,
    vocabulary: Vocabulary,
    clusters: Ints,
    confidence: Floats,
    settings: DescribeSettings,
) -> list[Description]:
    """In order of id. Copies of a text add to its cluster's size, and not to its keywords."""
    members, shortlists, ranked = distinct.members(clusters), {}, {}
    with progress("Describing", len(members)) as advance:
        for cluster, places in members.items():
            ranked[cluster] = rank_examples(texts, distinct, places)
            shortlists[cluster] = shortlist(texts, distinct, places, vocabulary)
            advance(1)
    names, descriptions = choose_names(shortlists), []
    for cluster, places in members.items():
        words = rank_words(distinct.counts[places], distinct.word_shares)[: settings.keywords]
        typical, others = np.split(distinct.rows[ranked[cluster]], [settings.examples])
        # Of texts that are equally uncertain, the least typical comes first.
        borderline = others[::-1][np.argsort(confidence[others[::-1]], kind="stable")[: settings.examples]]
        descriptions.append(
            Description(
                cluster=cluster,
                name=names[cluster],
                size=int(distinct.copies[places].sum()),
                keywords=[vocabulary.spellings[word] for word in words],
                examples=[texts[row] for row in typical],
                borderline=[texts[row] for row in borderline],
            )
        )
    return descriptions


def shortlist(texts: Sequence[str], distinct: DistinctTexts, places: Ints, vocabulary: Vocabulary) -> list[Name]:
    """Names for some texts. If they mostly have no keyword, such as "not at all", the commonest is quoted."""
    if distinct.is_wordless(places):
        commonest = places[np.argsort(-distinct.copies[places], kind="stable")[:SHORTLIST]]
        return quote_names([texts[row] for row in distinct.rows[commonest]])
    places = spread(places, NAMING_SAMPLE)
    weights = 1 + np.log(distinct.copies[places])
    sample = [(texts[row], weight) for row, weight in zip(distinct.rows[places], weights.tolist(), strict=True)]
    return rank_names(sample, vocabulary, distinct.word_shares)


def rank_words(counts: sparse.csr_array, overall: Floats) -> Ints:
    """A cluster's words, by p log(p / q): p is the share of its texts with the word, q that of all texts."""
    words, texts_with_word = np.unique(counts.indices, return_counts=True)
    share = texts_with_word / counts.shape[0]
    return np.asarray(words[np.lexsort([-share, -share * np.log(share / overall[words])])])
