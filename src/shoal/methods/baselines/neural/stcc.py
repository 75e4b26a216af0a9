"""STCC: k-means on the features of a CNN that learns to predict each text's binary code (Xu et al. 2015, 2017)."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import PositiveFloat, PositiveInt

from shoal.arrays import Bools, Floats, Ints
from shoal.device import resolve_device
from shoal.methods.baselines.neural.network import NetworkModel, NetworkSettings, Share, count_steps
from shoal.methods.centres import kmeans
from shoal.methods.contract import Features, Fit, Method, Problem
from shoal.methods.resources import each_torch_seed, require_memory
from shoal.progress import progress
from shoal.text.tfidf import inverse_frequencies, tfidf, word_shares
from shoal.text.tokens import Tokens
from shoal.vectors.geometry import unit

TEXTS_AT_ONCE = 128


class StccSettings(NetworkSettings):
    reduction: Literal["average", "lsa"] = "average"  # what the binary codes are made from
    feature_maps: tuple[PositiveInt, PositiveInt] = (32, 16)
    kernel_width: PositiveInt = 3
    k_max: PositiveInt = 5
    dropout: Share = 0.5
    max_words: PositiveInt = 100  # The network reads no further into a text, which bounds the cost of a step.
    learning_rate: PositiveFloat = 5e-3
    batch_size: PositiveInt = 100
    steps: PositiveInt = 1000
    epochs: PositiveInt = 20  # Training ends at whichever limit comes first.


@dataclass(frozen=True)
class StccModel(NetworkModel):
    def text_vectors(self, features: Features) -> Floats:
        """The CNN's features at unit length. Texts of one length go through together, so none is padded."""
        ids, lengths = leading_words(features.tokens, self.arrays["max_words"].item())
        vectors = np.zeros((len(ids), self.arrays["k_max"].item() * len(self.arrays["cnn.biases.1"])), np.float32)
        for length in np.unique(lengths[lengths > 0]):
            rows = np.flatnonzero(lengths == length)
            for block in np.split(rows, range(TEXTS_AT_ONCE, len(rows), TEXTS_AT_ONCE)):
                found = self._run_cnn(ids[block, :length])
                vectors[block, : found.shape[1]] = found
        return unit(vectors)

    def _run_cnn(self, ids: Ints) -> Floats:
        values, k = self.arrays["cnn.words"][ids], self.arrays["k_max"].item()  # (texts, words, dimensions)
        for layer, keep in enumerate([max(k, (ids.shape[1] + 1) // 2), k]):
            values = convolve(values, self.arrays[f"cnn.kernels.{layer}"]) + self.arrays[f"cnn.biases.{layer}"]
            values = np.tanh(k_max(values, keep))
        return np.asarray(values.reshape(len(ids), -1))


def leading_words(tokens: Tokens, most: int) -> tuple[Ints, Ints]:
    """Each text's first `most` words, padded with word 0: (texts, longest), and how many are its own: (texts,)."""
    lengths = np.minimum(tokens.lengths, most)
    ids = np.zeros((len(tokens), lengths.max(initial=0)), np.int32)
    for place in range(ids.shape[1]):
        ids[lengths > place, place] = tokens.ids[tokens.offsets[:-1][lengths > place] + place]
    return ids, lengths


def convolve(values: Floats, kernel: Floats) -> Floats:
    """Wide convolution of (texts, places, inputs) with (maps, inputs, width): (texts, places + width - 1, maps)."""
    maps, inputs, width = kernel.shape
    windows = sliding_window_view(np.pad(values, [(0, 0), (width - 1, width - 1), (0, 0)]), width, axis=1)
    # One product for each text, since BLAS rounds a row differently by its place in a matrix.
    return np.ascontiguousarray(windows.reshape(len(values), -1, inputs * width)) @ kernel.reshape(maps, -1).T


def k_max(values: Floats, k: int) -> Floats:
    """Each map's `k` largest values, in the text's order (Kalchbrenner et al. 2014): (texts, up to k, maps)."""
    places = np.sort(np.argsort(-values, axis=1, kind="stable")[:, :k], axis=1)
    return np.take_along_axis(values, places, axis=1)


def binary_codes(problem: Problem, settings: StccSettings) -> Bools:
    """Whether each coordinate of the reduced text is above its median (Xu et al. 2017): (texts, bits).

    The reduction is the TF-IDF-weighted average of the word vectors, or LSA to `k` dimensions.
    """
    counts = problem.features.tokens.counts
    vectors = tfidf(counts, inverse_frequencies(counts))
    if settings.reduction == "lsa":
        from sklearn.utils.extmath import randomized_svd

        coordinates = randomized_svd(vectors, min(problem.k, *vectors.shape), random_state=0)[0]
    else:
        coordinates = word_shares(vectors) @ problem.word_vectors
    return np.asarray(coordinates > np.median(coordinates, axis=0))


def fit(problem: Problem, settings: StccSettings, seeds: Sequence[int]) -> list[Fit]:
    import torch
    from torch.nn import functional

    from shoal.methods.baselines.neural.layers import Cnn, Mlp, arrays_of, batches, descend, drop

    assert problem.word_vectors is not None
    word_vectors, tokens, device = problem.word_vectors, problem.features.tokens, resolve_device(settings.device)
    bits, width = max(problem.k, word_vectors.shape[1]), settings.k_max * settings.feature_maps[1]
    steps = count_steps(settings.steps, settings.epochs, len(tokens), settings.batch_size)
    require_memory(12 * len(tokens) * bits + len(seeds) * 20 * (word_vectors.size + len(tokens) * width), "STCC")
    codes = binary_codes(problem, settings)
    ids, lengths = leading_words(tokens, settings.max_words)
    limits = {"k_max": np.array([settings.k_max]), "max_words": np.array([settings.max_words])}

    def fit_one(seed: int) -> Fit:
        rng, generator = np.random.default_rng(seed), torch.Generator().manual_seed(seed)
        cnn = Cnn(word_vectors, settings.feature_maps, settings.kernel_width, settings.k_max, generator).to(device)
        output = Mlp([width, codes.shape[1]], generator).to(device)
        optimiser = torch.optim.Adam([*cnn.parameters(), *output.parameters()], settings.learning_rate, fused=True)
        started = time.thread_time()
        for rows in batches(problem.weights, settings.batch_size, steps, rng):
            batch = ids[rows, : lengths[rows].max()], lengths[rows]
            hidden = cnn(*(torch.as_tensor(part, device=device) for part in batch))  # (batch, width)
            logits = output(drop(hidden, settings.dropout, generator))  # (batch, bits)
            loss = functional.binary_cross_entropy_with_logits(logits, torch.as_tensor(codes[rows]).to(logits))
            descend(optimiser, loss)
            advance(1)
        seconds_per_step = (time.thread_time() - started) / steps

        arrays = limits | arrays_of(cnn, "cnn")
        centres = kmeans(StccModel(arrays).text_vectors(problem.features), problem.weights, problem.k, seed, restarts=5)
        steps_per_epoch = max(len(tokens) / settings.batch_size, 1)
        return Fit(StccModel(arrays | {"centres": centres}), seconds_per_epoch=seconds_per_step * steps_per_epoch)

    with progress("Training STCC", len(seeds) * steps) as advance:
        return each_torch_seed(fit_one, seeds, settings.device)


STCC = Method(StccSettings, StccModel, fit, needs_word_vectors=True)
