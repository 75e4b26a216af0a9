"""The settings of attention clustering."""

from typing import Literal, get_args

from pydantic import PositiveInt

from shoal.methods.core.device import Device
from shoal.section import Section

Algorithm = Literal["kmeans", "agglomerative", "dbscan", "mean_shift", "birch", "affinity", "minibatch_kmeans"]
ALGORITHMS: tuple[Algorithm, ...] = get_args(Algorithm)


class AttentionSettings(Section):
    recipe: Literal["tuned", "paper"] = "tuned"
    algorithm: Algorithm = "kmeans"
    epochs: PositiveInt = 30
    device: Device = "auto"
