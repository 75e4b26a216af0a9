"""k-means, and Ward's hierarchical clustering, on the principal components of TF-IDF."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import PositiveInt
from scipy import sparse
from threadpoolctl import threadpool_limits

from shoal.arrays import Bools, Floats, Ints
from shoal.methods.centres import kmeans, kmeans_from, mean_vectors
from shoal.methods.contract import Features, Fit, Method, Model, Problem
from shoal.methods.resources import each_seed, require_memory
from shoal.progress import progress
from shoal.settings.section import Section
from shoal.text.tfidf import inverse_frequencies, tfidf
from shoal.text.tokens import Tokens


class PcaSettings(Section):
    """The settings of `hieclu`, which `kmeans_pca` extends."""

    dimensions: PositiveInt = 200
    """How many principal components of TF-IDF the texts are clustered on."""


class KMeansPcaSettings(PcaSettings):
    """The settings of `kmeans_pca`."""

    restarts: PositiveInt = 2
    """How many times k-means runs from new starting centres. The tightest result is kept."""


@dataclass(frozen=True)
class PcaModel(Model):
    """A fitted k-means on the principal components of TF-IDF."""

    idf: Floats  # (words,)
    axes: Floats  # (words, dimensions)
    origin: Floats  # (dimensions,): the mean text, along the axes
    # The centres are kept in the space of words, so that scoring is one sparse product.
    centres: Floats  # (words, clusters)
    offsets: Floats  # (clusters,): the part of the squared distance that depends only on the centre

    @property
    def k(self) -> int:
        return len(self.offsets)

    def scores(self, features: Features) -> Floats:
        """Minus the squared distance to each centre, up to a constant for each text."""
        return np.asarray(2 * (tfidf(features.tokens.counts, self.idf) @ self.centres) - self.offsets)

    def text_vectors(self, features: Features) -> Floats:
        return np.asarray(tfidf(features.tokens.counts, self.idf) @ self.axes - self.origin)

    def word_scores(self) -> Floats:
        return self.centres.T


@dataclass(frozen=True)
class HieCluModel(Model):
    """A fitted hierarchical clustering: a table from each text's hash to its cluster.

    A tree has no place for a new text, so any text that it was not built from gets cluster -1.
    """

    hashes: Ints  # (texts,), ascending
    clusters: Ints  # (texts,)
    confidence: Floats  # (texts,)

    @property
    def k(self) -> int:
        return int(self.clusters.max()) + 1

    def scores(self, features: Features) -> Floats:
        """A score of 1 for a known text's cluster, and 0 everywhere else."""
        return np.asarray(self.assign(features)[0][:, None] == np.arange(self.k), np.float32)

    def assign(self, features: Features, allowed: Bools | None = None) -> tuple[Ints, Floats]:
        hashes = hash_texts(features.tokens)
        rows = np.searchsorted(self.hashes, hashes) % len(self.hashes)
        known = self.hashes[rows] == hashes
        if allowed is not None:
            known &= allowed[self.clusters[rows]]
        return np.where(known, self.clusters[rows], -1), np.where(known, self.confidence[rows], 0)


def fit_kmeans(problem: Problem, settings: KMeansPcaSettings, seeds: Sequence[int]) -> list[Fit]:
    idf, axes, origin, vectors = principal_components(problem.features.tokens.counts, settings.dimensions)

    def fit_one(seed: int) -> Fit:
        if problem.start is None:
            centres = kmeans(vectors, problem.weights, problem.k, seed, settings.restarts)
        else:
            centres = kmeans_from(vectors, problem.weights, problem.start, problem.k)
        advance(1)
        offsets = np.sum(centres * (centres + 2 * origin), axis=1)
        return Fit(PcaModel(idf, axes, origin, axes @ centres.T, offsets))

    with progress("Running k-means", len(seeds)) as advance:
        return each_seed(fit_one, seeds)


def fit_hieclu(problem: Problem, settings: PcaSettings, seeds: Sequence[int]) -> list[Fit]:
    """Cluster the principal components by Ward's linkage.

    Nothing here is random, so one fit serves every seed. The weights are ignored, as SciPy's Ward takes none.
    """
    tokens = problem.features.tokens
    # SciPy holds two copies of the distances of all pairs, in doubles.
    require_memory(8 * len(tokens) ** 2, f"Hierarchical clustering of {len(tokens):,} distinct texts")
    *_, vectors = principal_components(tokens.counts, settings.dimensions)
    with progress("Building the tree"), threadpool_limits(1):
        clusters = ward(vectors, problem.k)
        confidence = _confidence(vectors, clusters, problem.k)
    hashes = hash_texts(tokens)
    order = np.argsort(hashes)
    return [Fit(HieCluModel(hashes[order], clusters[order], confidence[order]))] * len(seeds)


def principal_components(counts: sparse.csr_array, dimensions: int) -> tuple[Floats, Floats, Floats, Floats]:
    """Run PCA on TF-IDF. Return the `idf`, `axes` and `origin` of `PcaModel`, and the texts' coordinates."""
    from sklearn.decomposition import PCA

    require_memory(24 * min(dimensions, *counts.shape) * sum(counts.shape), "PCA")
    idf = inverse_frequencies(counts)
    rows = tfidf(counts, idf)
    mean = rows.mean(axis=0)
    with progress("Finding principal components"), threadpool_limits(1):
        if dimensions < min(rows.shape):
            components = PCA(dimensions, svd_solver="arpack", random_state=0).fit(rows).components_
        else:  # ARPACK cannot find all of them.
            components = np.linalg.svd(rows.toarray() - mean, full_matrices=False).Vh
        axes = np.ascontiguousarray(components.T)
        origin = mean @ axes
    return idf, axes, origin, rows @ axes - origin


def ward(vectors: Floats, k: int) -> Ints:
    """Each vector's cluster, when Ward's tree is cut at `k`.

    This matches scikit-learn's AgglomerativeClustering, which spends most of its time finding distances without BLAS.
    """
    from scipy.cluster.hierarchy import linkage
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial.distance import squareform
    from sklearn.metrics.pairwise import euclidean_distances

    n = len(vectors)
    if k == 1:
        return np.zeros(n, np.int32)
    distances = squareform(euclidean_distances(vectors), checks=False).astype(np.float64)
    children = linkage(distances, "ward")[: n - k, :2].astype(np.int32).ravel()  # Merge i makes node n + i.
    parents = np.repeat(np.arange(n, 2 * n - k), 2)
    forest = sparse.csr_array((np.ones(len(children)), (children, parents)), (2 * n - k, 2 * n - k))
    return np.asarray(connected_components(forest, directed=False)[1][:n])


def hash_texts(tokens: Tokens) -> Ints:
    """A 64-bit hash of each text's tokens, the same on every machine."""
    digests = (hashlib.blake2b(ids.astype("<i4").tobytes(), digest_size=8).digest() for ids in tokens)
    return np.frombuffer(b"".join(digests), "<i8")


def _confidence(vectors: Floats, clusters: Ints, k: int) -> Floats:
    """Each text's confidence: tanh of how much nearer it is to its cluster's mean than to any other, or else 0."""
    from sklearn.metrics.pairwise import euclidean_distances

    centres = mean_vectors(vectors, np.ones(len(clusters)), clusters, k)
    distances = euclidean_distances(vectors, centres, squared=True)
    own_cells = np.arange(len(clusters)), clusters
    own_distances = distances[own_cells]
    distances[own_cells] = np.inf
    return np.asarray(np.tanh(np.maximum(distances.min(axis=1) - own_distances, 0)), np.float32)


KMEANS_PCA = Method(KMeansPcaSettings, PcaModel, fit_kmeans)
HIECLU = Method(PcaSettings, HieCluModel, fit_hieclu, assigns=False)
