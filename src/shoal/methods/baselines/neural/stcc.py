"""STCC: k-means on the features of a CNN that learns to predict each text's binary code (Xu et al. 2015, 2017)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field, PositiveFloat, PositiveInt

from shoal.arrays import Floats, Ints
from shoal.methods.baselines.neural.network import NetworkModel, NetworkSettings, nearness
from shoal.methods.core.contract import Features, Fit, Method, Problem
from shoal.text.tokens import Tokens
from shoal.vectors.geometry import unit

TEXTS_AT_ONCE = 128


class StccSettings(NetworkSettings):
    reduction: Literal["average", "lsa"] = "average"  # what the binary codes are made from
    feature_maps: tuple[PositiveInt, PositiveInt] = (32, 16)
    kernel_width: PositiveInt = 3
    k_max: PositiveInt = 5
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.5
    max_words: PositiveInt = 100  # The network reads no further into a text, which bounds the cost of a step.
    learning_rate: PositiveFloat = 5e-3
    batch_size: PositiveInt = 100
    steps: PositiveInt = 1000
    epochs: PositiveInt = 20  # Training ends at whichever limit comes first.


@dataclass(frozen=True)
class StccModel(NetworkModel):
    @property
    def k(self) -> int:
        return len(self.arrays["centres"])

    def scores(self, features: Features) -> Floats:
        return nearness(self.text_vectors(features), self.arrays["centres"])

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


def fit(problem: Problem, settings: StccSettings, seeds: Sequence[int]) -> list[Fit]:
    from shoal.methods.baselines.neural.stcc_training import train

    return train(problem, settings, seeds)


STCC = Method(StccSettings, StccModel, fit, needs_word_vectors=True)
