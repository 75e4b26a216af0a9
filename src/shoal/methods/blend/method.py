"""Blend: draft clusters on a graph of meaning and words, then let a linear model refine them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Annotated, Any, Literal, Self

import numpy as np
import psutil
from numpy.typing import NDArray
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt
from scipy import sparse
from threadpoolctl import ThreadpoolController, threadpool_limits

from shoal.arrays import Floats, Ints
from shoal.cores import parallel_map, usable_cores
from shoal.device import Device, on_device, resolve_device
from shoal.methods.blend.evidence import Meaning, Texts, Words
from shoal.methods.centres import membership
from shoal.methods.contract import Features, Fit, Method, Model, Problem
from shoal.methods.graph.levels import Sizes, draft_clusters
from shoal.methods.graph.neighbours import CPU_SAMPLE, WORD_SHARE, build_graph, sample_graph_rows
from shoal.methods.graph.pieces import count_pieces
from shoal.methods.graph.products import ON_CPU, Products
from shoal.methods.resources import require_memory
from shoal.progress import progress
from shoal.settings.section import Section
from shoal.vectors.geometry import centred, unit

GPU_SAMPLE = 200_000  # the most texts that `sample: auto` takes on a GPU
BYTES_PER_TEXT = 12_000  # for its vector, in the graph's several forms
NEAR_TIE = 1e-3  # Scores this close are settled on the CPU. The gap is far more than a GPU's rounding.
DRAFT_ROUNDS = 2  # of refinement for each draft, before the drafts vote
VOTING_ROUNDS = 4  # of k-means in `consensus`
SCORE_SCALE = 20.0  # The model's scores are divided by this, so that a lead of 1 is a wide one.
MAX_BIDS_PER_CLUSTER = 20  # in the auction that fills empty clusters


class BlendSettings(Section):
    """The settings of `blend`, the default method."""

    sample: Annotated[int, Field(ge=100)] | Literal["auto"] = "auto"
    """The most texts to fit on, though never under five for each cluster; the rest are then assigned. `auto` is 30,000
    on the CPU, and up to 200,000 on a GPU.
    """
    word_share: Annotated[float, Field(ge=0, le=1)] = WORD_SHARE
    """How much shared words count, against sentence vectors, in finding a text's nearest neighbours. 0 uses only the
    vectors, and 1 only the words.
    """
    sizes: Sizes = "auto"
    """What cluster sizes to expect: `even` for topics of similar size, or `uneven` for large topics among small ones.
    `auto` measures this on the corpus.
    """
    drafts: PositiveInt = 5
    """How many draft clusterings are made. They vote, which steadies the result, above all on a small corpus."""
    rounds: NonNegativeInt = 15
    """The most rounds of refinement, in each of which every text moves to its best cluster. 0 skips them."""
    meaning_weight: NonNegativeFloat = 30.0
    """How much a text's sentence vector counts when the text is assigned to a cluster. 0 ignores it."""
    word_weight: NonNegativeFloat = 3.0
    """How much a text's words count when the text is assigned to a cluster. 0 ignores them."""
    device: Device = "auto"
    """Where the method runs: `cpu`, `cuda` or `mps`. `auto` takes an NVIDIA GPU if one works, and otherwise the CPU."""


@dataclass(frozen=True)
class BlendModel(Model):
    """A fitted blend: one linear layer over a text's vector and its words."""

    mean: Floats  # (dimensions,)
    by_meaning: Floats  # (dimensions, clusters)
    words: Ints  # the ids of the words that it knows
    by_word: Floats  # (words, clusters)
    bias: Floats  # (clusters,)
    device: str = "cpu"  # where it assigns; not saved

    @property
    def k(self) -> int:
        return len(self.bias)

    def on(self, device: str) -> Self:
        return replace(self, device=device)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """The arrays to save, with the words' weights in half precision if that loses nothing.

        A fit rounds them so, but a model from an earlier release has them in full.
        """
        half = self.by_word.astype(np.float16)
        return super().to_arrays() | {"by_word": half if np.array_equal(half, self.by_word) else self.by_word}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        return super().from_arrays({**arrays, "by_word": arrays["by_word"].astype(np.float32)})

    def scores(self, features: Features) -> Floats:
        return on_device(self.device, partial(self._scores_on, features))

    def _scores_on(self, features: Features, device: str) -> Floats:
        if device == "cpu":
            return self._exact_scores(features)
        times = products_on(device).times
        by_meaning = times(self.text_vectors(features), self.by_meaning)
        scores = by_meaning + times(presence(features, self.words), self.by_word) + self.bias
        # The CPU settles near-ties, so that the same vector gets the same cluster on every device.
        is_near_best = scores > scores.max(axis=1, keepdims=True) - NEAR_TIE
        tied_rows = np.flatnonzero(is_near_best.sum(axis=1) > 1)
        scores[tied_rows] = self._exact_scores(features.take(tied_rows))
        return np.asarray(scores)

    def _exact_scores(self, features: Features) -> Floats:
        """The scores on the CPU, where a text's scores are the same to the last bit in any batch."""
        with _blas().limit(limits=1):  # One product for each text, on one thread, always rounds alike.
            by_meaning = (self.text_vectors(features)[:, None] @ self.by_meaning)[:, 0]
        return np.asarray(by_meaning + presence(features, self.words) @ self.by_word + self.bias)

    def text_vectors(self, features: Features) -> Floats:
        return centred(directions(features), self.mean)

    def with_no_empty_cluster(self, features: Features) -> Self:
        """This model, with biases raised so that every cluster wins at least one of these texts.

        As in an auction, each empty cluster in turn bids just enough to win one text. Texts that the model cannot tell
        apart move together. If too few differ, the bids that filled most clusters are kept.
        """
        if len(np.unique(self.assign(features)[0])) == self.k:
            return self
        scores, bids = self._exact_scores(features).astype(np.float64), np.zeros(self.k)
        winners, best = scores.argmax(axis=1), scores.max(axis=1)
        most_filled, best_bids = 0, bids.copy()
        for _ in range(MAX_BIDS_PER_CLUSTER * self.k):
            sizes = np.bincount(winners, minlength=self.k)
            filled = int(np.count_nonzero(sizes))
            if filled > most_filled:
                most_filled, best_bids = filled, bids.copy()
            if filled == self.k:
                break
            cluster = sizes.argmin()
            gaps = np.unique(best - scores[:, cluster])
            bids[cluster] = gaps[0] + 0.99 * (gaps[1] - gaps[0] if len(gaps) > 1 else 1)
            won = scores[:, cluster] + bids[cluster] > best
            winners[won], best[won] = cluster, scores[won, cluster] + bids[cluster]
        return replace(self, bias=(self.bias + best_bids).astype(np.float32))


@cache
def _blas() -> ThreadpoolController:
    """The controller of BLAS's threads, cached because finding the libraries takes longer than scoring a text."""
    return ThreadpoolController().select(user_api="blas")


def products_on(device: str) -> Products:
    """The implementation of the matrix products for this device."""
    if device == "cpu":
        return ON_CPU
    from shoal.methods.graph.gpu_products import GpuProducts

    return GpuProducts(device)


def sample_size(settings: BlendSettings, device: str, k: int) -> int:
    """The most texts to fit on, which is never under five for each cluster.

    On a GPU, `auto` is limited by what fits in a quarter of the machine's own memory.
    """
    if settings.sample != "auto":
        return max(settings.sample, 5 * k)
    if device == "cpu":
        return max(CPU_SAMPLE, 5 * k)
    bytes_per_text = BYTES_PER_TEXT + min(usable_cores(), settings.drafts) * 16 * k
    return max(min(GPU_SAMPLE, psutil.virtual_memory().total // 4 // bytes_per_text), CPU_SAMPLE, 5 * k)


def directions(features: Features) -> Floats:
    """The texts' vectors, as floats of unit length."""
    assert features.vectors is not None
    return unit(features.vectors.astype(np.float32))


def presence(features: Features, words: Ints) -> sparse.csr_array:
    """A matrix with 1 where a text has one of these words: (texts, words)."""
    return features.tokens.counts[:, words].sign()


class Blender:
    """Fits a blend for each seed, on a sample and a graph that all seeds share."""

    def __init__(self, problem: Problem, settings: BlendSettings) -> None:
        device = resolve_device(settings.device)
        products = products_on(device)
        rows = sample_graph_rows(problem.features, problem.k, sample_size(settings, device, problem.k))
        if problem.start is not None:  # No cluster may be lost for want of a text in the sample.
            rows = np.union1d(rows, np.unique(problem.start, return_index=True)[1])
        # A draft holds several tables of pieces by pieces, and of texts by clusters.
        bytes_per_draft = 48 * count_pieces(len(rows), problem.k) ** 2 + 16 * len(rows) * problem.k
        require_memory(min(usable_cores(), settings.drafts) * bytes_per_draft, f"Drafting {problem.k:,} clusters")
        self.k = problem.k
        self.settings = settings
        self.features = problem.features.take(rows)
        self.start = None if problem.start is None else problem.start[rows]
        self.mean = directions(self.features).mean(axis=0)
        self.words = np.unique(self.features.tokens.ids)
        if self.start is None:  # Only drafts need the graph, which is most of the work.
            self.graph = build_graph(problem.features, rows, settings.word_share, self.k, products)
        vectors = self.graph.vectors if self.start is None else centred(directions(self.features), self.mean)
        self.texts = Texts(vectors, presence(self.features, self.words), problem.weights[rows], products)

    def fit(self, seed: int) -> Fit:
        clusters = self._draft(seed) if self.start is None else self._complete(self.start)
        model = self._model(self.texts, self._refine(clusters, self.settings.rounds))
        return Fit(model.with_no_empty_cluster(self.features))

    def _draft(self, seed: int) -> Ints:
        """The first clusters of a new fit: the consensus of the drafts that are cut from the graph."""
        seeds = np.random.default_rng(seed).spawn(self.settings.drafts)
        drafts = draft_clusters(self.graph, self.k, self.settings.sizes, seeds)
        return consensus(list(parallel_map(partial(self._refine, rounds=DRAFT_ROUNDS, is_draft=True), drafts)))

    def _complete(self, start: Ints) -> Ints:
        """The first clusters of a refresh: `start`, with its undecided texts assigned by a model of the others."""
        known = np.flatnonzero(start >= 0)
        texts = Texts(self.texts.vectors[known], self.texts.words[known], self.texts.weights[known])
        return np.where(start >= 0, start, self._model(texts, start[known]).assign(self.features)[0])

    def _refine(self, clusters: Ints, rounds: int, is_draft: bool = False) -> Ints:
        """Move each text to the cluster that the other texts choose for it."""
        for _ in range(rounds):
            scores = self.settings.meaning_weight * Meaning(self.texts, clusters).held_out()
            scores += self.settings.word_weight * Words(self.texts, clusters).held_out()
            if is_draft:
                # A text's neighbours count as much as it does. Size is ignored, or a cluster of leftovers would grow.
                scores += self.texts.products.times(self.graph.walk, scores)
            else:
                scores += np.log(np.bincount(clusters, self.texts.weights))
            before = clusters
            clusters = keep_every_cluster(clusters, scores.argmax(axis=1))
            if np.array_equal(before, clusters):
                break
        return clusters

    def _model(self, texts: Texts, clusters: Ints) -> BlendModel:
        """Build the linear model of these clusters. It scores as `_refine` does, but with no text left out."""

        def scaled(scores: Floats) -> Floats:
            return np.ascontiguousarray(scores / SCORE_SCALE, np.float32)

        # The words' weights are most of the model, which every version stores.
        by_word = scaled(self.settings.word_weight * Words(texts, clusters).coefficients).astype(np.float16)
        return BlendModel(
            mean=self.mean,
            by_meaning=scaled(self.settings.meaning_weight * Meaning(texts, clusters).coefficients),
            words=self.words,
            by_word=by_word.astype(np.float32),
            bias=scaled(np.log(np.bincount(clusters, texts.weights))),
            device=self.settings.device,
        )


def consensus(drafts: Sequence[Ints]) -> Ints:
    """Combine several drafts into one partition, by k-means on the clusters that they gave each text.

    k-means starts from each draft in turn, and the tightest result wins.
    """
    ballots = sparse.csr_array(sparse.vstack([membership(clusters) for clusters in drafts]).T)

    def settle(clusters: Ints) -> tuple[float, Ints]:
        for _ in range(VOTING_ROUNDS):
            centres = (membership(clusters) @ ballots).toarray() / np.bincount(clusters)[:, None].astype(np.float32)
            scores = 2 * (ballots @ centres.T) - np.square(centres).sum(axis=1)
            clusters = keep_every_cluster(clusters, scores.argmax(axis=1))
        return float(scores.max(axis=1).sum()), clusters

    return max(map(settle, drafts), key=lambda result: result[0])[1]


def keep_every_cluster(before: Ints, after: Ints) -> Ints:
    """The clusters `after` a move, except that the texts of a cluster that would be left empty stay in it."""
    while (is_empty := np.bincount(after, minlength=before.max() + 1) == 0).any():
        after = np.where(is_empty[before], before, after)
    return after


def fit(problem: Problem, settings: BlendSettings, seeds: Sequence[int]) -> list[Fit]:
    fits = []
    # Sums that BLAS spreads over threads round differently from one machine's core count to another's.
    with threadpool_limits(1), progress("Clustering", 1 + len(seeds)) as advance:
        blender = Blender(problem, settings)
        for seed in seeds:
            advance(1)
            fits.append(blender.fit(seed))
    return fits


BLEND = Method(BlendSettings, BlendModel, fit, needs_text_vectors=True)
