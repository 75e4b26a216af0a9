"""A trained network as plain arrays, and the settings and model that DEC, STC and VaDE share. It needs no torch."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from scipy import sparse

from shoal.arrays import Floats
from shoal.device import Device
from shoal.methods.contract import ArraysModel, Features
from shoal.settings.section import Section
from shoal.text.tfidf import inverse_frequencies, tfidf

BLOCK = 128

Inputs: TypeAlias = Floats | sparse.csr_array
Share = Annotated[float, Field(ge=0, lt=1)]


class NetworkSettings(Section):
    device: Device = "auto"


@dataclass(frozen=True)
class NetworkModel(ArraysModel):
    @abstractmethod
    def text_vectors(self, features: Features) -> Floats:
        """The network's outputs, among which the `centres` lie."""

    def scores(self, features: Features) -> Floats:
        """Minus the squared distance to each centre."""
        vectors, centres = self.text_vectors(features), self.arrays["centres"]
        products = in_blocks(lambda block: block @ centres.T, vectors)
        return np.asarray(2 * products - np.square(centres).sum(axis=1) - np.square(vectors).sum(axis=1, keepdims=True))

    def run_mlp(self, name: str, inputs: Floats | sparse.csr_array, slope: float = 0.0) -> Floats:
        """Run the `layers.Mlp` that `layers.arrays_of` saved under `name`: (texts, outputs)."""
        depth = sum(key.startswith(f"{name}.weights.") for key in self.arrays)

        def run(values: Floats | sparse.csr_array) -> Floats:
            for layer in range(depth):
                if layer:
                    values = np.maximum(values, slope * values)
                values = _stack(values @ self.arrays[f"{name}.weights.{layer}"])
                values += self.arrays[f"{name}.biases.{layer}"]
            return np.asarray(values)

        return in_blocks(run, inputs)


def in_blocks(function: Callable[[Any], Floats], inputs: NDArray[Any] | sparse.csr_array) -> Floats:
    """Apply `function` to `BLOCK` rows at a time, so that a row's result is the same alone or in a batch.

    Dense rows come as a stack of one-row matrices, (rows, 1, columns), and the result is such a stack. Each row
    then has a product of its own: in a shared one, even of a fixed shape, BLAS rounds a row by its position.
    """
    blocks = (inputs[start : start + BLOCK] for start in range(0, max(inputs.shape[0], 1), BLOCK))
    return np.concatenate([function(_stack(block))[:, 0] for block in blocks])


def _stack(rows: Any) -> Any:
    return rows if sparse.issparse(rows) or rows.ndim == 3 else np.ascontiguousarray(rows)[:, None]


def count_steps(steps: int, epochs: int, texts: int, batch_size: int) -> int:
    """Train for so many steps or so many epochs, whichever is less."""
    return min(steps, epochs * -(-texts // batch_size))


class AutoencoderSettings(NetworkSettings):
    hidden: tuple[PositiveInt, ...] = (500,)  # the encoder's layers, which the decoder mirrors
    dimensions: PositiveInt = 80
    dropout: Share = 0.2  # of the input, in pretraining
    batch_size: PositiveInt = 128
    pretrain_steps: NonNegativeInt = 500
    pretrain_learning_rate: PositiveFloat = 0.001
    restarts: PositiveInt = 3  # of the k-means between the two phases
    steps: NonNegativeInt = 4000
    learning_rate: PositiveFloat = 0.1
    epochs: PositiveInt = 50  # cuts either phase short on a small corpus


class SelfTrainingSettings(AutoencoderSettings):
    momentum: Share = 0.9
    target_interval: PositiveInt = 140  # steps between updates of the targets


@dataclass(frozen=True)
class EmbeddingModel(NetworkModel):
    """An `encoder`, and `centres` among its outputs: (clusters, dimensions)."""

    @abstractmethod
    def inputs(self, features: Features) -> Inputs:
        """What the encoder reads: (texts, inputs)."""

    def text_vectors(self, features: Features) -> Floats:
        # VaDE's encoder gives the log variances after the means.
        return self.run_mlp("encoder", self.inputs(features))[:, : self.arrays["centres"].shape[1]]

    def scores(self, features: Features) -> Floats:
        """The log of Student's t kernel (Xie et al. 2016, eq. 1)."""
        return np.asarray(-np.log1p(np.maximum(-super().scores(features), 0)))


@dataclass(frozen=True)
class CommonWordsModel(EmbeddingModel):
    """It reads the TF-IDF of the commonest `words`, scaled so that an input's mean square is 1, as DEC does."""

    def inputs(self, features: Features) -> sparse.csr_array:
        words = self.arrays["words"]
        return tfidf(features.tokens.counts[:, words], self.arrays["idf"]) * np.float32(len(words) ** 0.5)


def common_words(counts: sparse.csr_array, most: int) -> dict[str, NDArray[Any]]:
    """The arrays that `CommonWordsModel.inputs` needs."""
    idf = inverse_frequencies(counts)
    words = np.sort(np.argsort(idf, kind="stable")[:most])
    return {"words": words, "idf": idf[words]}
