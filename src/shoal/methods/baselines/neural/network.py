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

ROWS_AT_ONCE = 128

Inputs: TypeAlias = Floats | sparse.csr_array
Share = Annotated[float, Field(ge=0, lt=1)]


class NetworkSettings(Section):
    """The settings that all the neural baselines share."""

    device: Device = "auto"
    """Where training runs: `cpu`, `cuda` or `mps`. `auto` takes an NVIDIA GPU if one works, and otherwise the CPU."""


@dataclass(frozen=True)
class NetworkModel(ArraysModel):
    """A trained network with cluster centres among its outputs. It runs from plain arrays, on the CPU."""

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
    """Apply `function` to the rows in blocks, in such a way that a row's result is the same alone or in a batch.

    Dense rows come as a stack of one-row matrices, (rows, 1, columns), and the result is such a stack. Each row then
    has a product of its own: in a shared one, even of a fixed shape, BLAS rounds a row by its position.
    """
    blocks = (inputs[start : start + ROWS_AT_ONCE] for start in range(0, max(inputs.shape[0], 1), ROWS_AT_ONCE))
    return np.concatenate([function(_stack(block))[:, 0] for block in blocks])


def _stack(rows: Any) -> Any:
    """Turn dense rows into a stack of one-row matrices. Sparse rows and stacks are left as they are."""
    return rows if sparse.issparse(rows) or rows.ndim == 3 else np.ascontiguousarray(rows)[:, None]


def count_steps(steps: int, epochs: int, texts: int, batch_size: int) -> int:
    """The number of steps to train for: the limit of steps or that of epochs, whichever comes first."""
    return min(steps, epochs * -(-texts // batch_size))


class AutoencoderSettings(NetworkSettings):
    """The settings that `dec`, `stc` and `vade` share. Each pretrains an autoencoder, and then refines its clusters."""

    hidden: tuple[PositiveInt, ...] = (500,)
    """The sizes of the encoder's hidden layers, which the decoder mirrors."""
    dimensions: PositiveInt = 80
    """The size of the encoder's output, in which the texts are clustered."""
    dropout: Share = 0.2
    """The share of the input that is dropped at random in pretraining. 0 drops nothing."""
    batch_size: PositiveInt = 128
    """How many texts are in each training step."""
    pretrain_steps: NonNegativeInt = 500
    """The most steps of the first phase, which trains the autoencoder alone. 0 skips it."""
    pretrain_learning_rate: PositiveFloat = 0.001
    """The step size of the Adam optimiser in pretraining."""
    restarts: PositiveInt = 3
    """How many times k-means runs between the two phases, to find the first centres. The tightest result is kept."""
    steps: NonNegativeInt = 4000
    """The most steps of the second phase, which trains the encoder and the clusters together. 0 skips it."""
    learning_rate: PositiveFloat = 0.1
    """The optimiser's step size in the second phase, after pretraining."""
    epochs: PositiveInt = 50
    """The most passes over the texts in each phase. On a small corpus, this ends a phase before its limit of steps."""


class SelfTrainingSettings(AutoencoderSettings):
    """The settings that `dec` and `stc` share, whose second phase is self-training."""

    momentum: Share = 0.9
    """The momentum of gradient descent in self-training."""
    target_interval: PositiveInt = 140
    """How many steps of self-training pass between updates of its target assignments."""


@dataclass(frozen=True)
class EmbeddingModel(NetworkModel):
    """A model made of an `encoder`, and of `centres` among the encoder's outputs: (clusters, dimensions)."""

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
    """A model whose encoder reads the TF-IDF of the commonest `words`, scaled to a mean square of 1, as in DEC."""

    def inputs(self, features: Features) -> sparse.csr_array:
        words = self.arrays["words"]
        return tfidf(features.tokens.counts[:, words], self.arrays["idf"]) * np.float32(len(words) ** 0.5)


def common_words(counts: sparse.csr_array, max_words: int) -> dict[str, NDArray[Any]]:
    """Choose the commonest words, and return the arrays that `CommonWordsModel.inputs` needs."""
    idf = inverse_frequencies(counts)
    words = np.sort(np.argsort(idf, kind="stable")[:max_words])
    return {"words": words, "idf": idf[words]}
