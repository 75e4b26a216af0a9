"""Self-training on Student-t assignments (Xie, Girshick and Farhadi, ICML 2016), for DEC and STC."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from shoal.arrays import Floats, Ints
from shoal.methods.baselines.neural.autoencoder import Autoencoder
from shoal.methods.baselines.neural.embedding import Inputs, SelfTrainingSettings
from shoal.methods.baselines.neural.layers import arrays_of, descend


def log_assignments(codes: Tensor, centres: Tensor) -> Tensor:
    """Student's t with one degree of freedom, normalised over the clusters (eq. 1): (texts, clusters)."""
    distances = codes.square().sum(dim=1, keepdim=True) - 2 * codes @ centres.T + centres.square().sum(dim=1)
    return torch.log_softmax(-torch.log1p(distances.clamp_min(0)), dim=1)


def sharpen(assignments: Tensor, repeats: Tensor) -> Tensor:
    """The targets: squared assignments over the clusters' soft sizes (eq. 3). Text i counts `repeats[i]` times."""
    odds = assignments.square() / (repeats @ assignments)  # (texts, clusters)
    return odds / odds.sum(dim=1, keepdim=True)


class SelfTraining:
    def __init__(self, autoencoder: Autoencoder, centres: Floats, settings: SelfTrainingSettings) -> None:
        self.autoencoder, self.settings = autoencoder, settings
        self.centres = nn.Parameter(torch.tensor(centres, device=autoencoder.device))

    def assign(self, inputs: Inputs) -> Tensor:
        return log_assignments(self.autoencoder.encode(inputs), self.centres)

    @torch.no_grad()
    def targets(self, inputs: Inputs, rows: Ints) -> Tensor:
        distinct, places, repeats = np.unique(rows, return_inverse=True, return_counts=True)
        assignments = self.assign(inputs[distinct]).exp()
        return sharpen(assignments, assignments.new_tensor(repeats))[torch.as_tensor(places)]

    def loss(self, inputs: Inputs, targets: Tensor) -> Tensor:
        """KL(targets, assignments) (eq. 2)."""
        return functional.kl_div(self.assign(inputs), targets, reduction="batchmean")

    def steps(self, inputs: Inputs, batches: Iterator[Ints]) -> Iterator[Tensor]:
        parameters = [*self.autoencoder.encoder.parameters(), self.centres]
        optimiser = torch.optim.SGD(parameters, self.settings.learning_rate, self.settings.momentum, fused=True)
        while interval := list(islice(batches, self.settings.target_interval)):
            # Only the texts that come before the next update get targets, so a step costs the same for any corpus.
            targets = self.targets(inputs, np.concatenate(interval))
            for rows, own_targets in zip(interval, targets.chunk(len(interval)), strict=True):
                yield descend(optimiser, self.loss(inputs[rows], own_targets))

    def arrays(self) -> dict[str, NDArray[Any]]:
        return arrays_of(self.autoencoder.encoder, "encoder") | {"centres": self.centres.numpy(force=True).copy()}
