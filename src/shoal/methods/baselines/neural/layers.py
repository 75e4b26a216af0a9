"""The torch layers, networks and batches of the neural methods.

All draw only from a seed's own random generators, since seeds run side by side in threads.
"""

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
    """A multilayer perceptron of the given sizes, input first, with a ReLU between layers that leaks by `slope`.

    Its weights are drawn on the CPU, so a seed gives the same start on every device.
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
    """Apply dropout with a seed's own generator. Torch's dropout draws from one that all threads share."""
    kept = torch.rand(values.shape, generator=generator) >= share
    return values * kept.to(values.device) / (1 - share)


def descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> Tensor:
    """Take one optimiser step, without working out the gradients of weights that this optimiser does not move."""
    optimiser.zero_grad()
    loss.backward(inputs=optimiser.param_groups[0]["params"])
    optimiser.step()
    return loss.detach()


def arrays_of(module: nn.Module, name: str = "") -> dict[str, NDArray[Any]]:
    """A copy of the module's state for an `ArraysModel`, with `name.` before each key if it has a name."""
    return {key: value.cpu().numpy().copy() for key, value in module.state_dict(prefix=name and f"{name}.").items()}


def batches(weights: Floats, size: int, steps: int, rng: np.random.Generator) -> Iterator[Ints]:
    """Yield the rows of `steps` batches, each of `min(size, texts)` rows.

    In each shuffled pass a text comes as often as its weight says, on average, so losses need no weights.
    """
    size, queue = min(size, len(weights)), np.empty(0, np.int64)
    for _ in range(steps):
        while len(queue) < size:
            repeats = (weights / weights.mean() + rng.random(len(weights))).astype(np.int64)
            queue = np.concatenate([queue, rng.permutation(np.repeat(np.arange(len(weights)), repeats))])
        rows, queue = queue[:size], queue[size:]
        yield rows


class Cnn(nn.Module):
    """STCC's dynamic CNN (Kalchbrenner et al. 2014) on padded batches. `StccModel` is the same network without torch.

    Each of its two layers is a wide convolution, k-max pooling and tanh. The word vectors are trained too.
    """

    def __init__(
        self, word_vectors: Floats, maps: Sequence[int], width: int, k: int, generator: torch.Generator
    ) -> None:
        super().__init__()
        self.k = k
        self.words = nn.Parameter(torch.tensor(word_vectors, dtype=torch.float32))
        self.kernels = nn.ParameterList(
            nn.init.xavier_uniform_(torch.empty(outputs, inputs, width), generator=generator)
            for inputs, outputs in pairwise([word_vectors.shape[1], *maps])
        )
        self.biases = nn.ParameterList(torch.zeros(outputs) for outputs in maps)

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """The features (batch, k * maps) of padded texts (batch, longest). Nothing past a text's length counts."""
        values = functional.embedding(ids, self.words).transpose(1, 2) * within(lengths, ids.shape[1])
        # The first layer keeps half of a long text.
        keeps = ((lengths + 1) // 2).clamp(min=self.k), torch.full_like(lengths, self.k)
        for kernel, bias, keep in zip(self.kernels, self.biases, keeps, strict=True):
            overhang = kernel.shape[2] - 1
            values = functional.conv1d(values, kernel, bias, padding=overhang)  # (batch, maps, places)
            values = torch.tanh(masked_k_max(values, lengths + overhang, keep))
            lengths = torch.minimum(lengths + overhang, keep)
        return functional.pad(values, (0, self.k - values.shape[2])).transpose(1, 2).flatten(1)


def within(lengths: Tensor, places: int) -> Tensor:
    """A mask of the positions that lie inside each text: (batch, 1, places)."""
    return torch.arange(places, device=lengths.device) < lengths[:, None, None]


def masked_k_max(values: Tensor, lengths: Tensor, keep: Tensor) -> Tensor:
    """k-max pooling of padded texts: the `keep` largest of each text's values, in its order, and then zeros."""
    places, keep = values.shape[2], torch.minimum(keep, lengths)
    masked = values.detach().masked_fill(~within(lengths, places), -torch.inf)
    kept = within(keep, int(keep.max()))
    largest = masked.argsort(dim=2, descending=True, stable=True)[:, :, : kept.shape[2]]
    return values.gather(2, largest.masked_fill(~kept, places - 1).sort(dim=2).values) * kept


class Gan(nn.Module):
    """ClusterGAN's generator, critic and encoder, and their losses."""

    def __init__(
        self, dimensions: int, noise: int, k: int, hidden: Sequence[int], slope: float, random: torch.Generator
    ) -> None:
        super().__init__()
        self.noise, self.k, self.random = noise, k, random
        self.generator = Mlp([noise + k, *hidden, dimensions], random, slope)
        self.critic = Mlp([dimensions, *hidden, 1], random, slope)
        self.encoder = Mlp([dimensions, *hidden, noise + k], random, slope)

    def draw_latent(self, size: int, scale: float) -> Tensor:
        """Draw the generator's inputs, each Gaussian noise and then a one-hot cluster: (size, noise + k)."""
        noise = scale * torch.randn(size, self.noise, generator=self.random)
        return torch.hstack([noise, functional.one_hot(torch.randint(self.k, (size,), generator=self.random), self.k)])

    def critic_loss(self, real: Tensor, latent: Tensor, shares: Tensor, gradient_penalty: float) -> Tensor:
        """The WGAN-GP loss (Gulrajani et al. 2017, eq. 3). The slope is taken `shares` of the way from real to fake."""
        with torch.no_grad():
            fake = self.generator(latent)  # (batch, dimensions)
        real_scores, fake_scores = self.critic(torch.vstack([real, fake])).chunk(2)
        between = torch.lerp(real, fake, shares).requires_grad_()
        (slopes,) = torch.autograd.grad(self.critic(between).sum(), between, create_graph=True)
        penalty = (torch.linalg.vector_norm(slopes, dim=1) - 1).square().mean()
        loss: Tensor = fake_scores.mean() - real_scores.mean() + gradient_penalty * penalty
        return loss

    def generator_loss(self, latent: Tensor, noise_recovery: float, cluster_recovery: float) -> Tensor:
        """The loss for fooling the critic, and for recovering both parts of the latent (Mukherjee et al. 2019)."""
        fake, parts = self.generator(latent), [self.noise, self.k]
        noise, clusters = torch.split(latent, parts, dim=1)
        recovered_noise, logits = torch.split(self.encoder(fake), parts, dim=1)
        loss: Tensor = (
            -self.critic(fake).mean()
            + noise_recovery * functional.mse_loss(recovered_noise, noise)
            + cluster_recovery * functional.cross_entropy(logits, clusters)
        )
        return loss
