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

WORD_SHARE = 0.25  # the weight of TF-IDF in the similarity of two texts; their vectors have the rest
CPU_SAMPLE = 30_000  # the texts that a graph is built on by default, on the CPU
MAX_NEIGHBOURS = 15  # of a text
SMALL_CORPUS_LINKS = 20_000  # A small corpus may exceed MAX_NEIGHBOURS while it has at most this many links.
PROJECTED_DIMENSIONS = 256  # of the random projection of TF-IDF, for a method without an encoder

# Near-duplicates are texts with the same words and similar vectors.
MAX_NEAR_DUPLICATES = 3  # of one text, in the sample
MIN_NEAR_DUPLICATE_COSINE = 0.5


@dataclass(frozen=True)
class Graph:
    """A sample of texts, with the links between nearest neighbours."""

    vectors: Floats  # (texts, dimensions): centred, of unit length
    words: sparse.csr_array  # (texts, words): TF-IDF, of unit length
    links: sparse.csr_array  # (texts, texts): 2 where two texts chose each other, 1 where one did
    products: Products = ON_CPU

    @cached_property
    def walk(self) -> sparse.csr_array:
        """The probability that a random walk steps from a text to each of its neighbours: (texts, texts)."""
        return sparse.csr_array(self.links / self.links.sum(axis=1)[:, None])

    @cached_property
    def near(self) -> Floats:
        """Each text's vector, averaged over two steps of the walk, which removes the text's own noise."""
        return unit(self.products.times(self.walk, self.products.times(self.walk, self.vectors)))

    @cached_property
    def far(self) -> Floats:
        """Each text's vector, averaged over eight steps, after which the texts of a topic of any size look alike."""
        vectors = self.near
        for _ in range(6):
            vectors = self.products.times(self.walk, vectors)
        return vectors


def sample_graph_rows(features: Features, min_rows: int, max_rows: int) -> Ints:
    """Sample the rows to build a graph on. The sample is the same for every seed.

    Near-duplicates are capped, so a template with a thousand order numbers gets three rows.
    """
    groups = features.tokens.distinct()[1]
    shuffled = np.random.default_rng(0).permutation(len(features))
    by_group, ranks = rank_in_group(groups, shuffled)
    later = np.flatnonzero((ranks >= MAX_NEAR_DUPLICATES) & (groups[by_group] >= 0))
    is_spare = np.zeros(len(features), bool)
    for block in np.split(later, range(TEXTS_AT_ONCE, len(later), TEXTS_AT_ONCE)):
        first_in_group = by_group[block - ranks[block]]
        is_spare[by_group[block]] = _cosines(features, by_group[block], first_in_group) >= MIN_NEAR_DUPLICATE_COSINE
    # Where most texts with the same words differ in their vectors, the words are no template.
    group_sizes = np.bincount(groups + 1)[groups + 1]
    spare_in_group = np.bincount(groups + 1, is_spare)[groups + 1]
    is_spare &= spare_in_group >= (group_sizes - MAX_NEAR_DUPLICATES) / 2
    wanted = max(min_rows, min(max_rows, int(np.sum(~is_spare))))
    return np.sort(shuffled[np.argsort(is_spare[shuffled], kind="stable")[:wanted]])


def _cosines(features: Features, these: Ints, those: Ints) -> Floats:
    """The cosine of each pair of texts that have the same words, or 1 if there are no vectors.

    A user's own vectors may hold much that the words do not.
    """
    if features.vectors is None:
        return np.ones(len(these))
    a, b = (unit(features.vectors[rows].astype(np.float32)) for rows in (these, those))
    return np.asarray((a * b).sum(axis=1))


def build_graph(
    features: Features,
    rows: Ints,
    word_share: float = WORD_SHARE,
    k: int | None = None,
    products: Products = ON_CPU,
    neighbours: int | None = None,
) -> Graph:
    """Build the graph of nearest neighbours on these rows.

    Every pair is compared, so the rows must be bounded in number. The neighbours are cached in `features`, so that `-k
    auto` and every fit share the work. Unless `neighbours` is given, their number follows the corpus's size and `k`.
    """
    sample, n = features.take(rows), len(rows)
    words = tfidf(sample.tokens.counts, inverse_frequencies(sample.tokens.counts))
    vectors = _directions(sample)
    vectors = centred(vectors, vectors.mean(axis=0))
    if n == 1:
        return Graph(vectors, words, sparse.eye_array(1, dtype=np.float32, format="csr"))
    max_count = min(neighbours or max(MAX_NEIGHBOURS, SMALL_CORPUS_LINKS // n), n - 1)
    key = rows.tobytes(), word_share, type(products), max_count
    if key not in features.neighbours:
        features.neighbours[key] = products.neighbours(vectors, words, word_share, max_count)
    # In a small corpus, a topic has too few texts for many neighbours, unless k says that the topics are broad.
    count = min(neighbours or max(round(math.sqrt(n) / 5), n // (4 * k) if k else 0, 3), max_count)
    chosen = features.neighbours[key][:, :count]
    starts = np.arange(n + 1) * count
    links = sparse.csr_array((np.ones(chosen.size, np.float32), chosen.flatten(), starts), (n, n))
    return Graph(vectors, words, links + links.T, products)


def _directions(features: Features) -> Floats:
    """The texts' vectors at unit length. A method without an encoder gets a random projection of TF-IDF."""
    if features.vectors is not None:
        return unit(features.vectors.astype(np.float32))
    counts = features.tokens.counts[:, np.unique(features.tokens.ids)]
    directions = np.random.default_rng(0).standard_normal((counts.shape[1], PROJECTED_DIMENSIONS), np.float32)
    return unit(tfidf(counts, inverse_frequencies(counts)) @ directions)
