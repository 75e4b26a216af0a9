"""Layers and batches that draw only from a seed's own generators, since seeds run side by side in threads."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from shoal.arrays import Floats, Ints


class Bag(NamedTuple):
    """Sparse rows, as `embedding_bag` takes them."""

    ids: Tensor  # (entries,)
    offsets: Tensor  # (rows,)
    values: Tensor  # (entries,)


def to_device(rows: Floats | sparse.csr_array, device: str) -> Tensor | Bag:
    if isinstance(rows, np.ndarray):
        return torch.as_tensor(rows, dtype=torch.float32, device=device)
    ids, offsets = (torch.as_tensor(part, dtype=torch.int64, device=device) for part in (rows.indices, rows.indptr))
    return Bag(ids, offsets[:-1], torch.as_tensor(rows.data, dtype=torch.float32, device=device))


class Mlp(nn.Module):
    """Dense layers of the given sizes, input first, with a ReLU between them that leaks by `slope`.

    It starts on the CPU, so a seed gives the same start on every device.
    """

    def __init__(self, sizes: Sequence[int], generator: torch.Generator, slope: float = 0.0) -> None:
        super().__init__()
        self.slope = slope
        # (inputs, outputs), so that a sparse input picks rows.
        self.weights = nn.ParameterList(
            nn.init.xavier_uniform_(torch.empty(shape), generator=generator) for shape in pairwise(sizes)
        )
        self.biases = nn.ParameterList(torch.zeros(size) for size in sizes[1:])

    def forward(self, inputs: Tensor | Bag) -> Tensor:
        (weight, bias), *later = zip(self.weights, self.biases, strict=True)
        values: Tensor
        if isinstance(inputs, Bag):
            ids, offsets, shares = inputs
            values = functional.embedding_bag(ids, weight, offsets, mode="sum", per_sample_weights=shares) + bias
        else:
            values = torch.addmm(bias, inputs, weight)
        for weight, bias in later:
            values = torch.addmm(bias, functional.leaky_relu(values, self.slope), weight)
        return values  # (batch, outputs)


def drop(values: Tensor, share: float, generator: torch.Generator) -> Tensor:
    """Dropout from a seed's own generator: torch's draws from one that all threads share."""
    kept = torch.rand(values.shape, generator=generator) >= share
    return values * kept.to(values.device) / (1 - share)


def descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> Tensor:
    """One step, without working out the gradients of weights that this optimiser does not move."""
    optimiser.zero_grad()
    loss.backward(inputs=optimiser.param_groups[0]["params"])
    optimiser.step()
    return loss.detach()


def arrays_of(module: nn.Module, name: str) -> dict[str, NDArray[Any]]:
    """A copy of the module's state for a `NetworkModel`, with `name.` before each key."""
    return {f"{name}.{key}": value.cpu().numpy().copy() for key, value in module.state_dict().items()}


def batches(weights: Floats, size: int, steps: int, rng: np.random.Generator) -> Iterator[Ints]:
    """The rows of `steps` batches, each of `min(size, texts)` rows.

    In each shuffled pass a text comes as often as its weight says, on average, so losses need no weights.
    """
    size, queue = min(size, len(weights)), np.empty(0, np.int64)
    for _ in range(steps):
        while len(queue) < size:
            repeats = (weights / weights.mean() + rng.random(len(weights))).astype(np.int64)
            queue = np.concatenate([queue, rng.permutation(np.repeat(np.arange(len(weights)), repeats))])
        rows, queue = queue[:size], queue[size:]
        yield rows
