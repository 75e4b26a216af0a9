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
    """The settings of `stcc`."""

    reduction: Literal["average", "lsa"] = "average"
    """What the binary codes that the network learns are made from. `average` is a text's TF-IDF-weighted mean word
    vector, and `lsa` is latent semantic analysis of its TF-IDF.
    """
    feature_maps: tuple[PositiveInt, PositiveInt] = (32, 16)
    """How many feature maps the first and the second convolutional layer have."""
    kernel_width: PositiveInt = 3
    """How many neighbouring positions each convolution spans."""
    k_max: PositiveInt = 5
    """How many of each feature map's largest values the last pooling layer keeps."""
    dropout: Share = 0.5
    """The share of the network's features that is dropped at random in training."""
    max_words: PositiveInt = 100
    """The most words of a text that the network reads, which bounds the cost of a step."""
    learning_rate: PositiveFloat = 5e-3
    """The step size of the Adam optimiser."""
    batch_size: PositiveInt = 100
    """How many texts are in each training step."""
    steps: PositiveInt = 1000
    """The most training steps. Training ends at this limit or at `epochs`, whichever comes first."""
    epochs: PositiveInt = 20
    """The most passes over the texts. Training ends at this limit or at `steps`, whichever comes first."""


@dataclass(frozen=True)
class StccModel(NetworkModel):
    """A fitted STCC: its CNN as plain arrays, and k-means centres among the CNN's features."""

    def text_vectors(self, features: Features) -> Floats:
        """The CNN's features at unit length. Texts of one length go through together, so none is padded."""
        ids, lengths = leading_words(features.tokens, self.arrays["max_words"].item())
        vectors = np.zeros((len(ids), self.arrays["k_max"].item() * len(self.arrays["cnn.biases.1"])), np.float32)
        for length in np.unique(lengths[lengths > 0]):
            rows = np.flatnonzero(lengths == length)
            for block in np.split(rows, range(TEXTS_AT_ONCE, len(rows), TEXTS_AT_ONCE)):
                outputs = self._run_cnn(ids[block, :length])
                vectors[block, : outputs.shape[1]] = outputs
        return unit(vectors)

    def _run_cnn(self, ids: Ints) -> Floats:
        values, k = self.arrays["cnn.words"][ids], self.arrays["k_max"].item()  # (texts, words, dimensions)
        for layer, keep in enumerate([max(k, (ids.shape[1] + 1) // 2), k]):
            values = convolve(values, self.arrays[f"cnn.kernels.{layer}"]) + self.arrays[f"cnn.biases.{layer}"]
            values = np.tanh(k_max(values, keep))
        return np.asarray(values.reshape(len(ids), -1))


def leading_words(tokens: Tokens, max_words: int) -> tuple[Ints, Ints]:
    """Each text's first `max_words` words, padded with word 0, (texts, longest), and its unpadded length, (texts,)."""
    lengths = np.minimum(tokens.lengths, max_words)
    ids = np.zeros((len(tokens), lengths.max(initial=0)), np.int32)
    for position in range(ids.shape[1]):
        ids[lengths > position, position] = tokens.ids[tokens.offsets[:-1][lengths > position] + position]
    return ids, lengths


def convolve(values: Floats, kernel: Floats) -> Floats:
    """Wide convolution of (texts, places, inputs) with (maps, inputs, width): (texts, places + width - 1, maps)."""
    maps, inputs, width = kernel.shape
    windows = sliding_window_view(np.pad(values, [(0, 0), (width - 1, width - 1), (0, 0)]), width, axis=1)
    # One product for each text, since BLAS rounds a row differently by its place in a matrix.
    return np.ascontiguousarray(windows.reshape(len(values), -1, inputs * width)) @ kernel.reshape(maps, -1).T


def k_max(values: Floats, k: int) -> Floats:
    """Each map's `k` largest values, in the text's order (Kalchbrenner et al. 2014): (texts, up to k, maps)."""
    positions = np.sort(np.argsort(-values, axis=1, kind="stable")[:, :k], axis=1)
    return np.take_along_axis(values, positions, axis=1)


def binary_codes(problem: Problem, settings: StccSettings) -> Bools:
    """The bits that the CNN learns to predict: whether each coordinate of a reduced text is above its median.

    The reduction is the TF-IDF-weighted average of the word vectors, or LSA to `k` dimensions (Xu et al. 2017). The
    shape is (texts, bits).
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
    word_vectors = problem.word_vectors
    tokens = problem.features.tokens
    device = resolve_device(settings.device)
    bits = max(problem.k, word_vectors.shape[1])
    width = settings.k_max * settings.feature_maps[1]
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
