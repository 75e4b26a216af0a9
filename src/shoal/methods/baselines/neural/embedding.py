"""The settings and the model that DEC, STC and VaDE share. Nothing here imports torch."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from scipy import sparse

from shoal.arrays import Floats
from shoal.methods.baselines.neural.network import NetworkModel, NetworkSettings
from shoal.methods.contract import Features
from shoal.text.tfidf import inverse_frequencies, tfidf

Inputs: TypeAlias = Floats | sparse.csr_array
Share = Annotated[float, Field(ge=0, lt=1)]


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
