"""Where training starts: standardised word vectors, and clusters from k-means or from the last fit."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse

from shoal.arrays import Floats
from shoal.cores import on_every_core
from shoal.methods.centres import kmeans, mean_vectors, nearest_centres, rank_in_group
from shoal.methods.contract import Problem
from shoal.text.tfidf import word_shares
from shoal.vectors.geometry import unit

TEXTS_A_CLUSTER = 50  # enough to place its centre
ROUNDS = 20


def draw_sample(problem: Problem, size: int) -> Problem:
    """The texts to train on, whatever the seed. On a refresh, small clusters add theirs, so that none is lost."""
    size = max(size, problem.k)
    if len(problem.features) <= size:
        return problem
    shuffled = np.random.default_rng(0).permutation(len(problem.features))
    rows, start = np.sort(shuffled[:size]), problem.start
    if start is not None:
        by_cluster, ranks = rank_in_group(start, shuffled)
        rows = np.union1d(rows, by_cluster[ranks < TEXTS_A_CLUSTER])
        start = start[rows]
    return replace(problem, features=problem.features.take(rows), weights=problem.weights[rows], start=start)


def starting_vectors(problem: Problem, scale: float, seeds: Sequence[int], quick: bool) -> tuple[Floats, Floats]:
    """The words (words, dim), which all seeds share, and the clusters (seeds, clusters, dim).

    The texts are centred, and they and the clusters get the length `scale`. The length sets how sharp the attention
    is, and what epsilon and the learning rate amount to. Fixing it lets one set of defaults serve every corpus.
    """
    assert problem.word_vectors is not None
    shares = word_shares(problem.features.tokens.counts)
    words = problem.word_vectors - (shares @ problem.word_vectors).mean(axis=0)
    texts = shares @ words
    words *= scale / max(np.linalg.norm(texts, axis=1).mean(), 1e-6)
    texts = unit(texts)
    if problem.start is None:
        centres = on_every_core(partial(_quick_kmeans if quick else kmeans, texts, problem.weights, problem.k), seeds)
        return words, scale * unit(np.stack(list(centres)))
    clusters = scale * unit(mean_vectors(texts, problem.weights, problem.start, problem.k))
    known = problem.start >= 0
    return _bend(words, shares[known], clusters[problem.start[known]]), np.stack([clusters] * len(seeds))


def _quick_kmeans(texts: Floats, weights: Floats, k: int, seed: int) -> Floats:
    """k-means on a few of the texts, then some rounds of spherical k-means on all of them."""
    few = np.random.default_rng(seed).permutation(len(texts))[: TEXTS_A_CLUSTER * k]
    centres = unit(kmeans(texts[few], weights[few], k, seed))
    for _ in range(ROUNDS):
        means = mean_vectors(texts, weights, nearest_centres(texts, centres), k)
        centres = np.where(means.any(axis=1, keepdims=True), unit(means), centres)
    return centres


def _bend(words: Floats, shares: sparse.csr_array, targets: Floats, steps: int = 2) -> Floats:
    """Move each word by the mean gap between its texts and their targets, so that a refresh starts as the last ended.

    Starting each time from fresh word2vec vectors, and not from the last trained ones, keeps training from piling
    up over many refreshes. Many more steps would also fix the last fit's mistakes in place.
    """
    spread = (shares / np.maximum(shares.sum(axis=0), 1e-12)).T.tocsr()  # (words, texts): rows sum to 1
    for _ in range(steps):
        words = words + spread @ (targets - shares @ words)
    return words
