"""The settings of attention clustering."""

from typing import Annotated, Literal, get_args

from pydantic import Field, PositiveFloat, PositiveInt

from shoal.device import Device
from shoal.settings.section import Section

Algorithm = Literal["kmeans", "agglomerative", "dbscan", "mean_shift", "birch", "affinity", "minibatch_kmeans"]
ALGORITHMS: tuple[Algorithm, ...] = get_args(Algorithm)

Share = Annotated[float, Field(ge=0, lt=1)]


class AttentionSettings(Section):
    """The settings of `attention`, which trains a network on the labelled texts and clusters its document vectors."""

    recipe: Literal["tuned", "paper"] = "tuned"
    """How the network starts and is trained. `tuned` suits a few labelled texts for each label, and `paper` is the
    plain network of Singh 2021.
    """
    algorithm: Algorithm = "kmeans"
    """The scikit-learn algorithm that clusters the document vectors. `dbscan`, `mean_shift` and `affinity` ignore k,
    and choose their own number of clusters.
    """
    hidden: PositiveInt = 64
    """The size of the LSTMs' state in each direction. A text's vector has twice as many dimensions."""
    epochs: PositiveInt = 20
    """The most passes over the labelled texts."""
    patience: PositiveInt = 2
    """Training stops after this many epochs without a better loss on the validation texts."""
    validation: Share = 0.1
    """The share of the labelled texts that is held out to decide when training stops. With 0, every epoch is run."""
    batch_size: PositiveInt = 64
    """The most texts in each training step."""
    learning_rate: PositiveFloat = 0.003
    """The step size of the Adam optimiser."""
    dropout: Share = 0.4
    """The share of the word vectors' entries that is dropped at random in training. Only the `tuned` recipe uses it."""
    device: Device = "auto"
    """Where training runs: `cpu`, `cuda` or `mps`. `auto` takes an NVIDIA GPU if one works, and otherwise the CPU."""
