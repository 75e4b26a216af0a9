"""The course that DEC, STC and VaDE share: pretrain an autoencoder, run k-means on its codes, and refine both."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from shoal.arrays import Floats, Ints
from shoal.device import resolve_device
from shoal.methods.baselines.neural.embedding import AutoencoderSettings, EmbeddingModel, Inputs
from shoal.methods.baselines.neural.layers import Bag, Mlp, arrays_of, batches, descend, to_device
from shoal.methods.baselines.neural.network import count_steps
from shoal.methods.centres import evidence, kmeans, mean_vectors
from shoal.methods.contract import Epoch, Fit, Problem
from shoal.methods.resources import each_torch_seed, require_memory
from shoal.progress import progress

S = TypeVar("S", bound=AutoencoderSettings)

KMEANS_TEXTS = 20_000  # On a larger corpus, k-means sees a sample.
RECORDED_EPOCHS = 4  # Each costs a pass over the texts.


class Autoencoder(nn.Module):
    def __init__(self, inputs: int, settings: AutoencoderSettings, seed: int, device: str) -> None:
        super().__init__()
        self.settings, self.device = settings, device
        self.generator = torch.Generator().manual_seed(seed)  # on the CPU, so every device gets the same noise
        sizes = [inputs, *settings.hidden, settings.dimensions]
        self.encoder, self.decoder = Mlp(sizes, self.generator), Mlp(sizes[::-1], self.generator)
        self.to(device)

    def encode(self, inputs: Inputs) -> Tensor:
        return self.encoder.forward(to_device(inputs, self.device))

    def squared_error(self, codes: Tensor, inputs: Inputs) -> Tensor:
        """How badly the codes decode to the inputs: summed over a text, and averaged over the texts."""
        targets = torch.as_tensor(inputs if isinstance(inputs, np.ndarray) else inputs.toarray(), device=self.device)
        return functional.mse_loss(self.decoder(codes), targets, reduction="sum") / len(targets)

    def denoising_loss(self, inputs: Inputs) -> Tensor:
        clean = to_device(inputs, self.device)
        noisy = clean._replace(values=self._drop(clean.values)) if isinstance(clean, Bag) else self._drop(clean)
        return self.squared_error(self.encoder(noisy), inputs)

    def pretrain(self, inputs: Inputs, batches: Iterable[Ints]) -> Iterator[Tensor]:
        """Take a step for each batch, and yield its loss."""
        optimiser = torch.optim.Adam(self.parameters(), self.settings.pretrain_learning_rate, fused=True)
        for rows in batches:
            yield descend(optimiser, self.denoising_loss(inputs[rows]))

    def _drop(self, values: Tensor) -> Tensor:
        kept = torch.rand(values.shape, generator=self.generator) >= self.settings.dropout
        return values * kept.to(self.device) / (1 - self.settings.dropout)


class Refiner(Protocol):
    """The phase that trains the encoder and the clusters together."""

    def steps(self, inputs: Inputs, batches: Iterator[Ints]) -> Iterator[Tensor]:
        """Take a step for each batch, and yield its loss."""

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The encoder and the clusters as they now are."""


def fit_embedding(
    name: str,
    reader: EmbeddingModel,
    refiner: Callable[[Autoencoder, Floats, S], Refiner],
    problem: Problem,
    settings: S,
    seeds: Sequence[int],
) -> list[Fit]:
    """`reader` is the model before training: it has only the arrays that make its inputs."""
    device, texts = resolve_device(settings.device), len(problem.features)
    require_memory(_bytes_needed(reader, problem, settings, len(seeds)), name)
    inputs = reader.inputs(problem.features)
    pretrain_steps, steps = (
        count_steps(most, settings.epochs, texts, settings.batch_size)
        for most in (settings.pretrain_steps, settings.steps)
    )
    epochs_per_step = min(settings.batch_size / texts, 1)
    # The last step of each epoch that is recorded, by the epoch's number.
    ends = {max(round(step * epochs_per_step), 1): step for step in _spread(steps)}

    def fit_one(seed: int) -> Fit:
        rng, autoencoder = np.random.default_rng(seed), Autoencoder(inputs.shape[1], settings, seed, device)
        for _ in autoencoder.pretrain(inputs, batches(problem.weights, settings.batch_size, pretrain_steps, rng)):
            advance(1)
        codes = type(reader)(arrays_of(autoencoder.encoder, "encoder")).run_mlp("encoder", inputs)
        training = refiner(autoencoder, _first_centres(codes, problem, settings.restarts, rng), settings)
        losses = training.steps(inputs, batches(problem.weights, settings.batch_size, steps, rng))

        epochs, done, seconds = [], 0, 0.0
        for number, end in {0: 0, **ends}.items():
            began, total = time.thread_time(), 0.0
            for _ in range(done, end):
                total += next(losses).item()
                advance(1)
            seconds += time.thread_time() - began
            model = type(reader)(reader.arrays | training.arrays())
            clusters, loss = model.assign(problem.features)[0], total / (end - done) if end else None
            epochs.append(Epoch(number, clusters, evidence(problem.features.tokens.counts, clusters), loss))
            done = end
        return Fit(model, epochs, epochs[-1].number, seconds / (steps * epochs_per_step) if steps else None)

    with progress(f"Training {name}", len(seeds) * (pretrain_steps + steps)) as advance:
        return each_torch_seed(fit_one, seeds)


def _spread(steps: int) -> list[int]:
    return [step for part in range(1, RECORDED_EPOCHS + 1) if (step := steps * part // RECORDED_EPOCHS)]


def _first_centres(codes: Floats, problem: Problem, restarts: int, rng: np.random.Generator) -> Floats:
    if problem.start is not None:
        return mean_vectors(codes, problem.weights, problem.start, problem.k)
    rows = rng.permutation(len(codes))[: max(KMEANS_TEXTS, 10 * problem.k)]
    return kmeans(codes[rows], problem.weights[rows], problem.k, int(rng.integers(2**31)), restarts)


def _bytes_needed(reader: EmbeddingModel, problem: Problem, settings: AutoencoderSettings, seeds: int) -> int:
    """Roughly: the inputs if they are dense, and each seed's codes, assignments, weights and moments."""
    texts, example = len(problem.features), reader.inputs(problem.features.take(np.arange(1)))
    sizes = [example.shape[1], *settings.hidden, settings.dimensions]
    dense = 3 * texts * sizes[0] if isinstance(example, np.ndarray) else 0
    weights = 8 * int(np.dot(sizes[:-1], sizes[1:]))
    assignments = 3 * min(texts, KMEANS_TEXTS) * (problem.k + max(sizes[1:]))
    return 4 * (dense + seeds * (2 * texts * settings.dimensions + assignments + weights))
