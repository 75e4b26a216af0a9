"""Start ARL from k-means, train it, and keep its last good epoch."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median

import numpy as np
from scipy import sparse

from shoal.arrays import Floats
from shoal.device import resolve_device
from shoal.methods.arl.rule import Trainer, plan_epoch
from shoal.methods.arl.settings import ArlAdvSettings, ArlSettings
from shoal.methods.core.centres import kmeans, mean_vectors
from shoal.methods.core.contract import Epoch, Features, Fit, Method, Model, Problem
from shoal.methods.core.evidence import evidence
from shoal.methods.core.seeds import each_seed
from shoal.progress import Advance, progress
from shoal.text.tfidf import word_shares
from shoal.vectors.geometry import unit


@dataclass(frozen=True)
class ArlModel(Model):
    words: Floats  # (words, dim)
    clusters: Floats  # (clusters, dim)

    @property
    def k(self) -> int:
        return len(self.clusters)

    @cached_property
    def word_logits(self) -> Floats:
        """A text's logits are the mean of its words'. They are scaled by the clusters' mean square length."""
        return np.asarray(self.words @ self.clusters.T / max(np.square(self.clusters).sum() / self.k, 1e-12))

    def scores(self, features: Features) -> Floats:
        return np.asarray(word_shares(features.tokens.counts) @ self.word_logits)

    def text_vectors(self, features: Features) -> Floats:
        return np.asarray(word_shares(features.tokens.counts) @ self.words)

    def word_scores(self) -> Floats:
        return unit(self.clusters) @ unit(self.words).T


def fit(problem: Problem, settings: ArlSettings, seeds: Sequence[int]) -> list[Fit]:
    device = resolve_device(settings.device)

    def fit_one(seed: int) -> Fit:
        return _train(starting_model(problem, settings.scale, seed), problem, settings, device, seed, advance)

    with progress("Training ARL", len(seeds) * settings.epochs) as advance:
        return each_seed(fit_one, seeds)


def starting_model(problem: Problem, scale: float, seed: int) -> ArlModel:
    """Centre the texts and give them, and the clusters, the length `scale`.

    The length sets how sharp the attention is, and what epsilon and the learning rate amount to.
    Fixing it lets one set of defaults serve every corpus.
    """
    assert problem.word_vectors is not None
    shares = word_shares(problem.features.tokens.counts)
    words = problem.word_vectors - (shares @ problem.word_vectors).mean(axis=0)
    texts = shares @ words
    words *= scale / max(np.linalg.norm(texts, axis=1).mean(), 1e-6)
    if problem.start is None:
        return ArlModel(words, scale * unit(kmeans(unit(texts), problem.weights, problem.k, seed)))
    clusters = scale * unit(mean_vectors(unit(texts), problem.weights, problem.start, problem.k))
    known = problem.start >= 0
    return ArlModel(_bend(words, shares[known], clusters[problem.start[known]]), clusters)


def _bend(words: Floats, shares: sparse.csr_array, targets: Floats, steps: int = 2) -> Floats:
    """Move each word by the mean gap between its texts and their targets, so that a refresh starts as the last ended.

    Starting each time from fresh word2vec vectors, and not from the last trained ones, keeps training from piling
    up over many refreshes. Many more steps would also fix the last fit's mistakes in place.
    """
    spread = (shares / np.maximum(shares.sum(axis=0), 1e-12)).T.tocsr()  # (words, texts): rows sum to 1
    for _ in range(steps):
        words = words + spread @ (targets - shares @ words)
    return words


def make_trainer(start: ArlModel, problem: Problem, settings: ArlSettings, device: str) -> Trainer:
    tokens = problem.features.tokens
    arguments = tokens.ids, tokens.offsets, problem.weights, start.words, start.clusters, settings.rule()
    if device == "cpu" and settings.backend == "auto":
        from shoal.methods.arl.kernel import NumbaTrainer

        return NumbaTrainer(*arguments)
    from shoal.methods.arl.reference import TorchTrainer

    return TorchTrainer(*arguments, device)


def _train(model: ArlModel, problem: Problem, settings: ArlSettings, device: str, seed: int, advance: Advance) -> Fit:
    """Train until the evidence drops too far below its best: the loss can fall while the clusters decay."""

    def measure(model: ArlModel, number: int, loss: float | None = None) -> Epoch:
        clusters = model.assign(problem.features)[0]
        return Epoch(number, clusters, evidence(problem.features.tokens.counts, clusters), loss)

    trainer, rng = make_trainer(model, problem, settings, device), np.random.default_rng(seed)
    epochs, kept, seconds = [measure(model, 0)], 0, []
    for number in range(1, settings.epochs + 1):
        started = time.thread_time()
        plan = plan_epoch(rng, len(problem.features), settings.negatives, model.clusters.shape, settings.rule())
        loss = trainer.run_epoch(plan)
        seconds.append(time.thread_time() - started)
        trained = ArlModel(*trainer.parameters())
        epochs.append(measure(trained, number, loss))
        best = max(epoch.evidence for epoch in epochs)
        if settings.tolerance is not None and epochs[-1].evidence < best - settings.tolerance * abs(best):
            break
        model, kept = trained, number
        advance(1)
    advance(settings.epochs - kept)
    return Fit(model, epochs, kept, median(seconds) if seconds else None)


ARL = Method(ArlSettings, ArlModel, fit, needs_word_vectors=True)
ARL_ADV = Method(ArlAdvSettings, ArlModel, fit, needs_word_vectors=True)
