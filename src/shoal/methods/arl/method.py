"""Start ARL from k-means, train it, and keep its last good epoch."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from statistics import median
from typing import Literal

import numpy as np
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from scipy import sparse

from shoal.arrays import Floats
from shoal.cores import parallel_map
from shoal.device import Device, resolve_device
from shoal.methods.arl.rule import AUTHORS, CLUSTERS, RANDOM, WORDS, Rule, Trainer, plan_epoch
from shoal.methods.centres import evidence, kmeans, mean_vectors, nearest_centres, rank_in_group
from shoal.methods.contract import Epoch, Features, Fit, Method, Model, Problem
from shoal.progress import progress
from shoal.settings.section import Section
from shoal.text.tfidf import word_shares
from shoal.vectors.geometry import unit

TEXTS_PER_CLUSTER = 50  # enough to place a cluster's centre
KMEANS_ROUNDS = 20  # of spherical k-means, in the quick start on a large corpus


class ArlSettings(Section):
    """The settings of `arl`. docs/methods/papers.md says where they differ from the paper's, and why."""

    sample: PositiveInt = 100_000
    """The most distinct texts to train on. A larger corpus is sampled, and all its texts are still assigned."""
    epochs: NonNegativeInt = 15
    """The most passes over the training texts. 0 keeps the clusters that training would start from."""
    tolerance: NonNegativeFloat | None = 0.01
    """Training stops when the evidence (how well the clusters explain the words) falls below its best by more than this
    share. `null` trains every epoch.
    """
    learning_rate: PositiveFloat = 0.015
    """The step size of the Adam optimiser, for both word vectors and cluster vectors."""
    batch_size: PositiveInt = 64
    """How many texts are in each training step."""
    negatives: PositiveInt = 16
    """How many random texts each text is contrasted with. One set of them serves a whole batch."""
    scale: PositiveFloat = 6.0
    """The starting length of the cluster vectors, and of the text vectors on average. Longer vectors make the attention
    sharper.
    """
    device: Device = "auto"
    """Where training runs: `cpu`, `cuda` or `mps`. `auto` takes an NVIDIA GPU if one works, and otherwise the CPU."""
    backend: Literal["auto", "torch"] = "auto"
    """Which implementation trains. `auto` is the compiled numba kernel on the CPU and torch elsewhere, and `torch`
    forces torch on the CPU too.
    """

    def rule(self) -> Rule:
        return Rule(
            alpha=0.0,
            word_rate=self.learning_rate,
            cluster_rate=self.learning_rate,
            batch_size=self.batch_size,
            negatives=self.negatives,
        )


class ArlAdvSettings(ArlSettings):
    """The settings of `arl_adv`, which is `arl` with an adversarial term in its loss."""

    alpha: NonNegativeFloat = 1.0
    """The weight of the adversarial term in the loss. 0 turns it off."""
    epsilon: NonNegativeFloat = 1.0
    """The length of the adversarial perturbation."""
    # The rest are the paper's ablations (section 5.2.2).
    train_words: bool = True
    """Whether training moves the word vectors."""
    train_clusters: bool = True
    """Whether training moves the cluster vectors."""
    ranking_loss: bool = True
    """Whether the loss asks a text to be nearer to its reconstruction from the clusters than to other texts."""
    pointwise_loss: bool = True
    """Whether the loss asks a text to be near its reconstruction from the clusters."""
    perturbation: Literal["clusters", "random", "words", "authors"] = "clusters"
    """What is perturbed: `clusters` and `words` move those vectors the way that raises the loss, and `random` moves the
    clusters at random. `authors` follows the authors' code, which normalises the whole matrix and steps the other way.
    """

    def rule(self) -> Rule:
        kinds = {"clusters": CLUSTERS, "random": RANDOM, "words": WORDS, "authors": AUTHORS}
        return Rule(
            alpha=self.alpha,
            epsilon=self.epsilon,
            perturbation=kinds[self.perturbation],
            ranking=float(self.ranking_loss),
            pointwise=float(self.pointwise_loss),
            word_rate=self.learning_rate if self.train_words else 0.0,
            cluster_rate=self.learning_rate if self.train_clusters else 0.0,
            batch_size=self.batch_size,
            negatives=self.negatives,
        )


@dataclass(frozen=True)
class ArlModel(Model):
    """A fitted ARL: a vector for each word and for each cluster. A text's vector is the mean of its words'."""

    words: Floats  # (words, dim)
    clusters: Floats  # (clusters, dim)

    @property
    def k(self) -> int:
        return len(self.clusters)

    @cached_property
    def word_logits(self) -> Floats:
        """Each word's logit for each cluster, divided by the clusters' mean squared length: (words, clusters).

        A text's logits are the mean of its words'.
        """
        return np.asarray(self.words @ self.clusters.T / max(np.square(self.clusters).sum() / self.k, 1e-12))

    def scores(self, features: Features) -> Floats:
        return np.asarray(word_shares(features.tokens.counts) @ self.word_logits)

    def text_vectors(self, features: Features) -> Floats:
        return np.asarray(word_shares(features.tokens.counts) @ self.words)

    def word_scores(self) -> Floats:
        return unit(self.clusters) @ unit(self.words).T


class History:
    """Records one seed's epochs, and stops it when the evidence drops too far below its best.

    The loss is no guide to stopping, as it can fall while the clusters decay.
    """

    def __init__(self, start: ArlModel, features: Features, tolerance: float | None) -> None:
        self.features, self.tolerance = features, tolerance
        self.model, self.kept, self.has_stopped = start, 0, False
        self.epochs: list[Epoch] = []
        self.seconds: list[float] = []
        self.add(start)

    def add(self, model: ArlModel, loss: float | None = None) -> None:
        clusters = model.assign(self.features)[0]
        epoch = Epoch(len(self.epochs), clusters, evidence(self.features.tokens.counts, clusters), loss)
        self.epochs.append(epoch)
        best = max(earlier.evidence for earlier in self.epochs)
        self.has_stopped = self.tolerance is not None and epoch.evidence < best - self.tolerance * abs(best)
        if not self.has_stopped:
            self.model, self.kept = model, epoch.number

    def fit(self) -> Fit:
        return Fit(self.model, self.epochs, self.kept, median(self.seconds) if self.seconds else None)


def fit(problem: Problem, settings: ArlSettings, seeds: Sequence[int]) -> list[Fit]:
    device = resolve_device(settings.device)
    rule = settings.rule()
    sample = draw_sample(problem, settings.sample)
    corpus = sample.features.tokens.ids, sample.features.tokens.offsets, sample.weights

    def train(trainer: Trainer, indices: Sequence[int]) -> list[Fit]:
        """Train a group of seeds. One that has stopped stays in the batch, unused, so that no shape changes."""
        rngs = [np.random.default_rng(seeds[index]) for index in indices]
        histories = [History(ArlModel(words, starts[index]), problem.features, settings.tolerance) for index in indices]
        epochs_left = settings.epochs
        while epochs_left and not all(history.has_stopped for history in histories):
            started = time.thread_time()
            losses = trainer.run_epoch([plan_epoch(rng, len(sample.features), starts.shape[1:], rule) for rng in rngs])
            seconds = (time.thread_time() - started) / len(indices) * len(problem.features) / len(sample.features)
            for index, history in enumerate(histories):
                if not history.has_stopped:
                    history.add(ArlModel(*trainer.parameters(index)), losses[index])
                    history.seconds.append(seconds)
            epochs_left -= 1
            advance(len(indices))
        advance(epochs_left * len(indices))
        return [history.fit() for history in histories]

    def by_kernel(index: int) -> list[Fit]:
        from shoal.methods.arl.kernel import NumbaTrainer

        return train(NumbaTrainer(*corpus, words, starts[[index]], rule), [index])

    def by_torch() -> Iterator[list[Fit]]:
        from shoal.methods.arl.bags import one_thread, seed_groups
        from shoal.methods.arl.reference import TorchTrainer

        with one_thread():
            for indices in seed_groups(*corpus[:2], len(words), starts.shape, rule, device):
                yield train(TorchTrainer(*corpus, words, starts[indices], rule, device), indices)

    with progress("Training ARL", len(seeds) * settings.epochs) as advance:
        words, starts = starting_vectors(sample, settings.scale, seeds, quick=sample is not problem)
        is_compiled = device == "cpu" and settings.backend == "auto"
        groups = parallel_map(by_kernel, range(len(seeds))) if is_compiled else by_torch()
        return [fit for group in groups for fit in group]


def draw_sample(problem: Problem, size: int) -> Problem:
    """Sample the texts to train on. The sample is the same for every seed.

    On a refresh, every starting cluster adds some of its texts, so that no small cluster is lost.
    """
    size = max(size, problem.k)
    if len(problem.features) <= size:
        return problem
    shuffled = np.random.default_rng(0).permutation(len(problem.features))
    rows, start = np.sort(shuffled[:size]), problem.start
    if start is not None:
        by_cluster, ranks = rank_in_group(start, shuffled)
        rows = np.union1d(rows, by_cluster[ranks < TEXTS_PER_CLUSTER])
        start = start[rows]
    return replace(problem, features=problem.features.take(rows), weights=problem.weights[rows], start=start)


def starting_vectors(problem: Problem, scale: float, seeds: Sequence[int], quick: bool) -> tuple[Floats, Floats]:
    """The word vectors (words, dim) and cluster vectors (seeds, clusters, dim) that training starts from.

    The texts are centred, and they and the clusters get the length `scale`. The length sets how sharp the attention is,
    and what epsilon and the learning rate amount to. Fixing it lets one set of defaults serve every corpus.
    """
    assert problem.word_vectors is not None
    shares = word_shares(problem.features.tokens.counts)
    words = problem.word_vectors - (shares @ problem.word_vectors).mean(axis=0)
    texts = shares @ words
    words *= scale / max(np.linalg.norm(texts, axis=1).mean(), 1e-6)
    texts = unit(texts)
    if problem.start is None:
        centres = parallel_map(partial(_quick_kmeans if quick else kmeans, texts, problem.weights, problem.k), seeds)
        return words, scale * unit(np.stack(list(centres)))
    clusters = scale * unit(mean_vectors(texts, problem.weights, problem.start, problem.k))
    known = problem.start >= 0
    return _pull_words(words, shares[known], clusters[problem.start[known]]), np.stack([clusters] * len(seeds))


def _quick_kmeans(texts: Floats, weights: Floats, k: int, seed: int) -> Floats:
    """k-means on a few of the texts, then some rounds of spherical k-means on all of them."""
    sample = np.random.default_rng(seed).permutation(len(texts))[: TEXTS_PER_CLUSTER * k]
    centres = unit(kmeans(texts[sample], weights[sample], k, seed))
    for _ in range(KMEANS_ROUNDS):
        means = mean_vectors(texts, weights, nearest_centres(texts, centres), k)
        centres = np.where(means.any(axis=1, keepdims=True), unit(means), centres)
    return centres


def _pull_words(words: Floats, shares: sparse.csr_array, targets: Floats, steps: int = 2) -> Floats:
    """Move each word by the mean gap between its texts and their targets, so that a refresh starts as the last ended.

    Starting each time from fresh word2vec vectors, and not from the last trained ones, keeps training from piling
    up over many refreshes. Many more steps would also fix the last fit's mistakes in place.
    """
    spread = (shares / np.maximum(shares.sum(axis=0), 1e-12)).T.tocsr()  # (words, texts): rows sum to 1
    for _ in range(steps):
        words = words + spread @ (targets - shares @ words)
    return words


ARL = Method(ArlSettings, ArlModel, fit, needs_word_vectors=True)
ARL_ADV = Method(ArlAdvSettings, ArlModel, fit, needs_word_vectors=True)
