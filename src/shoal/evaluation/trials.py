"""Represent and cluster the texts of one split, beside two controls that learn nothing from labels."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from shoal.arrays import Floats, Ints
from shoal.evaluation.scores import silhouette
from shoal.evaluation.splits import Split
from shoal.methods.attention.method import ATTENTION, cluster_vectors
from shoal.methods.baselines.kmeans import KMEANS_TFIDF, KMeansSettings
from shoal.methods.contract import Features
from shoal.methods.fitting import fit_corpus
from shoal.settings.section import Section
from shoal.text.tfidf import inverse_frequencies, tfidf
from shoal.vectors.settings import Doc2VecSettings
from shoal.vectors.word2vec import train_doc2vec


class Trial(NamedTuple):
    """The clusters that one algorithm or control found in a split, and their silhouette."""

    algorithm: str
    clusters: Ints
    silhouette: float | None


def represent(split: Split, corpus: Features, word_vectors: Floats | None, settings: Section, seed: int) -> Floats:
    """The vectors of the texts to cluster, from a model that has seen only the split's rows."""
    features = corpus.take(np.concatenate([split.trained, split.clustered]))
    if isinstance(settings, Doc2VecSettings):
        return train_doc2vec(features.tokens, settings, seed)[len(split.trained) :]
    labels = np.concatenate([split.labels, np.full(len(split.clustered), -1)])
    (outcome,) = fit_corpus(ATTENTION, settings, features, split.k, [seed], word_vectors, labels)
    return np.asarray(outcome.clustering.model.text_vectors(corpus.take(split.clustered)))


def try_algorithms(algorithms: Sequence[str], vectors: Floats, k: int, seed: int) -> Iterator[Trial]:
    """Cluster the vectors once with each algorithm."""
    for algorithm in dict.fromkeys(algorithms):
        clusters = cluster_vectors(algorithm, vectors, k, seed)
        yield Trial(algorithm, clusters, silhouette(vectors, clusters))


def try_controls(split: Split, corpus: Features, seed: int) -> Iterator[Trial]:
    """Cluster a split's texts by the two controls: k-means on TF-IDF, and random assignment.

    Both have their silhouette on TF-IDF, so they are the same whatever they are compared with.
    """
    tokens = corpus.tokens.take(split.clustered)
    vectors = tfidf(tokens.counts, inverse_frequencies(tokens.counts))
    (outcome,) = fit_corpus(KMEANS_TFIDF, KMeansSettings(), Features(tokens), split.k, [seed])
    random = np.random.default_rng(seed).integers(split.k, size=len(tokens))
    for name, clusters in (("kmeans_tfidf", outcome.clusters), ("random", random)):
        yield Trial(name, clusters, silhouette(vectors, clusters))
