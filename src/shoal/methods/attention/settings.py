"""The settings of attention clustering."""

from typing import Annotated, Literal, get_args

from pydantic import Field, PositiveFloat, PositiveInt

from shoal.device import Device
from shoal.settings.section import Section

Algorithm = Literal["kmeans", "agglomerative", "dbscan", "mean_shift", "birch", "affinity", "minibatch_kmeans"]
ALGORITHMS: tuple[Algorithm, ...] = get_args(Algorithm)

Share = Annotated[float, Field(ge=0, lt=1)]


class AttentionSettings(Section):
    recipe: Literal["tuned", "paper"] = "tuned"
    algorithm: Algorithm = "kmeans"
    hidden: PositiveInt = 64  # in each direction, so a text's vector has twice as many dimensions
    epochs: PositiveInt = 20  # at most
    patience: PositiveInt = 2  # epochs without a better loss on the validation slice
    validation: Share = 0.1  # of the labelled texts; with 0, every epoch is run
    batch_size: PositiveInt = 64
    learning_rate: PositiveFloat = 0.003
    dropout: Share = 0.4  # of the word vectors, in the tuned recipe
    device: Device = "auto"
