"""`-k auto`: how many clusters a corpus has, for any method."""

import math
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from shoal.arrays import Floats, Ints
from shoal.cores import on_every_core
from shoal.methods.centres import renumber
from shoal.methods.contract import Features
from shoal.methods.graph.neighbours import Graph, link_texts, representatives
from shoal.methods.graph.pieces import cut_into_pieces, merge_by_meaning, merit, silhouette
from shoal.text.tfidf import inverse_frequencies, tfidf
from shoal.vectors.geometry import centred, unit

SAMPLE, JUDGES, TRIES = 12_000, 2000, 4
PROJECTED = 256  # dimensions
AS_GOOD, FEW, CLEARLY_APART = 0.005, 16, 0.15


def count_clusters(features: Features) -> int:
    """The level at which merged pieces stand apart best, over a few tries. The run's seed plays no part."""
    sample = features.take(representatives(features, 1, SAMPLE))
    most = min(round(2 * math.sqrt(len(sample))), len(sample) // 3)
    if most < 2:
        return 1
    levels = np.unique(np.geomspace(2, most, 40).round().astype(int))
    with threadpool_limits(1):
        vectors = _vectors(sample)
        graph = link_texts(centred(vectors, vectors.mean(axis=0)), sample.tokens.counts)
        rng = np.random.default_rng(0)
        tries = on_every_core(partial(_measure, graph, vectors, levels), rng.spawn(TRIES))
        silhouettes, merits = np.mean(list(tries), axis=0).T
    level = int(merits.argmax())
    # Where the texts form a continuum, the finest of the good levels says most, and a few broad clusters say little.
    while level + 1 < len(levels) and merits[level + 1] > merits.max() - AS_GOOD:
        level += 1
    return max(int(levels[level]), min(FEW, most // 4) if silhouettes[level] < CLEARLY_APART else 1)


def _vectors(features: Features) -> Floats:
    """A method without an encoder makes do with a random projection of TF-IDF."""
    if features.vectors is not None:
        return unit(features.vectors.astype(np.float32))
    counts = features.tokens.counts[:, np.unique(features.tokens.ids)]
    directions = np.random.default_rng(0).standard_normal((counts.shape[1], PROJECTED), np.float32)
    return unit(tfidf(counts, inverse_frequencies(counts)) @ directions)


def _measure(graph: Graph, vectors: Floats, levels: Ints, rng: np.random.Generator) -> Floats:
    """Each level's silhouette and merit: (levels, 2).

    `vectors` are not centred, which would make a topic that holds most of the texts look loose.
    """
    pieces = cut_into_pieces(graph, int(levels[-1]), rng)
    judges, measures = rng.permutation(len(pieces))[:JUDGES], {}
    for done, groups in enumerate(merge_by_meaning(graph, pieces)):
        if (k := len(groups) - done) in levels:
            clusters = renumber(groups)[pieces]
            apart = silhouette(vectors, clusters, judges)
            measures[k] = apart, merit(apart, graph, clusters)
    return np.array([measures[k] for k in levels])
