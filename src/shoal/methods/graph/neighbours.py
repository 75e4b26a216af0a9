"""A graph that links each text to its nearest neighbours, by meaning and by words."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from shoal.arrays import Floats, Ints
from shoal.methods.centres import rank_in_group
from shoal.methods.contract import TEXTS_AT_ONCE, Features
from shoal.methods.graph.products import ON_CPU, Products
from shoal.text.tfidf import inverse_frequencies, tfidf
from shoal.vectors.geometry import centred, unit

WORD_SHARE = 0.25
CPU_SAMPLE = 30_000  # texts
MAX_NEIGHBOURS, LINKS = 15, 20_000  # A small corpus may have more, while its links stay this few.
PROJECTED = 256  # dimensions
MAX_ALIKE, ALIKE = 3, 0.5  # so many texts with the same words, and at least this cosine


@dataclass(frozen=True)
class Graph:
    vectors: Floats  # (texts, dimensions): centred, of unit length
    words: sparse.csr_array  # (texts, words): TF-IDF, of unit length
    links: sparse.csr_array  # (texts, texts): 2 where two texts chose each other, 1 where one did
    products: Products = ON_CPU

    @cached_property
    def walk(self) -> sparse.csr_array:
        """The odds of stepping from a text to each of its neighbours."""
        return sparse.csr_array(self.links / self.links.sum(axis=1)[:, None])

    @cached_property
    def near(self) -> Floats:
        """Each text's vector, averaged over two steps: its own noise is gone."""
        return unit(self.products.times(self.walk, self.products.times(self.walk, self.vectors)))

    @cached_property
    def far(self) -> Floats:
        """Averaged over eight: the texts of one topic now look alike, however many they are."""
        vectors = self.near
        for _ in range(6):
            vectors = self.products.times(self.walk, vectors)
        return vectors


def representatives(features: Features, least: int, most: int) -> Ints:
    """The rows to build a graph on, whatever the seed. A template with a thousand order numbers gets three."""
    groups = features.tokens.distinct()[1]
    shuffled = np.random.default_rng(0).permutation(len(features))
    by_group, ranks = rank_in_group(groups, shuffled)
    later = np.flatnonzero((ranks >= MAX_ALIKE) & (groups[by_group] >= 0))
    is_spare = np.zeros(len(features), bool)
    for block in np.split(later, range(TEXTS_AT_ONCE, len(later), TEXTS_AT_ONCE)):
        is_spare[by_group[block]] = _cosines(features, by_group[block], by_group[block - ranks[block]]) >= ALIKE
    # Where most texts with the same words differ in their vectors, the words are no template.
    is_spare &= np.bincount(groups + 1, is_spare)[groups + 1] >= (np.bincount(groups + 1)[groups + 1] - MAX_ALIKE) / 2
    wanted = max(least, min(most, int(np.sum(~is_spare))))
    return np.sort(shuffled[np.argsort(is_spare[shuffled], kind="stable")[:wanted]])


def _cosines(features: Features, these: Ints, those: Ints) -> Floats:
    """Between pairs of texts with the same words. A user's own vectors may hold much that the words do not."""
    if features.vectors is None:
        return np.ones(len(these))
    a, b = (unit(features.vectors[rows].astype(np.float32)) for rows in (these, those))
    return np.asarray((a * b).sum(axis=1))


def link_sample(
    features: Features, rows: Ints, word_share: float = WORD_SHARE, k: int | None = None, products: Products = ON_CPU
) -> Graph:
    """Compares every pair, so `rows` must be of a bounded size. That is done once, for the count and every fit."""
    sample, n = features.take(rows), len(rows)
    words, vectors = tfidf(sample.tokens.counts, inverse_frequencies(sample.tokens.counts)), _directions(sample)
    vectors = centred(vectors, vectors.mean(axis=0))
    if n == 1:
        return Graph(vectors, words, sparse.eye_array(1, dtype=np.float32, format="csr"))
    most = min(max(MAX_NEIGHBOURS, LINKS // n), n - 1)
    if (key := (rows.tobytes(), word_share, type(products))) not in features.neighbours:
        features.neighbours[key] = products.neighbours(vectors, words, word_share, most)
    # In a small corpus, a topic has too few texts for many neighbours, unless k says that the topics are broad.
    count = min(max(round(math.sqrt(n) / 5), n // (4 * k) if k else 0, 3), most)
    chosen = features.neighbours[key][:, :count]
    starts = np.arange(n + 1) * count
    links = sparse.csr_array((np.ones(chosen.size, np.float32), chosen.flatten(), starts), (n, n))
    return Graph(vectors, words, links + links.T, products)


def _directions(features: Features) -> Floats:
    """A method without an encoder makes do with a random projection of TF-IDF."""
    if features.vectors is not None:
        return unit(features.vectors.astype(np.float32))
    counts = features.tokens.counts[:, np.unique(features.tokens.ids)]
    directions = np.random.default_rng(0).standard_normal((counts.shape[1], PROJECTED), np.float32)
    return unit(tfidf(counts, inverse_frequencies(counts)) @ directions)
