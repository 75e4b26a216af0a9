"""The training that DEC, STC and VaDE share: pretrain an autoencoder, run k-means on its codes, and refine both.

A code here is the encoder's output for a text. DEC and STC refine by self-training, and VaDE as a variational
autoencoder.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from shoal.arrays import Floats, Ints
from shoal.device import resolve_device
from shoal.methods.baselines.neural.layers import Bag, Mlp, arrays_of, batches, descend, drop, to_device
from shoal.methods.baselines.neural.network import (
    AutoencoderSettings,
    EmbeddingModel,
    Inputs,
    SelfTrainingSettings,
    count_steps,
)
from shoal.methods.centres import evidence, kmeans, mean_vectors
from shoal.methods.contract import Epoch, Fit, Problem
from shoal.methods.resources import each_torch_seed, require_memory
from shoal.progress import progress

S = TypeVar("S", bound=AutoencoderSettings)

KMEANS_TEXTS = 20_000  # On a larger corpus, k-means sees a sample.
RECORDED_EPOCHS = 4  # the most epochs to record after the start, as each costs a pass over the texts


class Autoencoder(nn.Module):
    """A denoising autoencoder of dense layers, whose decoder mirrors its encoder."""

    def __init__(self, inputs: int, settings: AutoencoderSettings, seed: int, device: str) -> None:
        super().__init__()
        self.settings, self.device = settings, device
        self.generator = torch.Generator().manual_seed(seed)  # on the CPU, so every device gets the same noise
        sizes = [inputs, *settings.hidden, settings.dimensions]
        self.encoder = Mlp(sizes, self.generator)
        self.decoder = Mlp(sizes[::-1], self.generator)
        self.to(device)

    def encode(self, inputs: Inputs) -> Tensor:
        return self.encoder.forward(to_device(inputs, self.device))

    def squared_error(self, codes: Tensor, inputs: Inputs) -> Tensor:
        """The reconstruction error of the codes: summed within a text, and averaged over the texts."""
        targets = torch.as_tensor(inputs if isinstance(inputs, np.ndarray) else inputs.toarray(), device=self.device)
        return functional.mse_loss(self.decoder(codes), targets, reduction="sum") / len(targets)

    def denoising_loss(self, inputs: Inputs) -> Tensor:
        clean = to_device(inputs, self.device)
        corrupt = partial(drop, share=self.settings.dropout, generator=self.generator)
        noisy = clean._replace(values=corrupt(clean.values)) if isinstance(clean, Bag) else corrupt(clean)
        return self.squared_error(self.encoder(noisy), inputs)

    def pretrain(self, inputs: Inputs, batches: Iterable[Ints]) -> Iterator[Tensor]:
        """Take a step for each batch, and yield its loss."""
        optimiser = torch.optim.Adam(self.parameters(), self.settings.pretrain_learning_rate, fused=True)
        for rows in batches:
            yield descend(optimiser, self.denoising_loss(inputs[rows]))


def log_assignments(codes: Tensor, centres: Tensor) -> Tensor:
    """The log of each text's soft assignment to each cluster: (texts, clusters).

    The kernel is Student's t with one degree of freedom, normalised over the clusters (Xie et al. 2016, eq. 1).
    """
    distances = codes.square().sum(dim=1, keepdim=True) - 2 * codes @ centres.T + centres.square().sum(dim=1)
    return torch.log_softmax(-torch.log1p(distances.clamp_min(0)), dim=1)


def sharpen(assignments: Tensor, repeats: Tensor) -> Tensor:
    """The targets of self-training: squared assignments, divided by the clusters' soft sizes (eq. 3).

    Text i counts `repeats[i]` times in those sizes.
    """
    odds = assignments.square() / (repeats @ assignments)  # (texts, clusters)
    return odds / odds.sum(dim=1, keepdim=True)


class SelfTraining:
    """Self-training on Student-t assignments (Xie, Girshick and Farhadi, ICML 2016)."""

    def __init__(self, autoencoder: Autoencoder, centres: Floats, settings: SelfTrainingSettings) -> None:
        self.autoencoder, self.settings = autoencoder, settings
        self.centres = nn.Parameter(torch.tensor(centres, device=autoencoder.device))

    def assign(self, inputs: Inputs) -> Tensor:
        return log_assignments(self.autoencoder.encode(inputs), self.centres)

    @torch.no_grad()
    def targets(self, inputs: Inputs, rows: Ints) -> Tensor:
        distinct, inverse, repeats = np.unique(rows, return_inverse=True, return_counts=True)
        assignments = self.assign(inputs[distinct]).exp()
        return sharpen(assignments, assignments.new_tensor(repeats))[torch.as_tensor(inverse)]

    def loss(self, inputs: Inputs, targets: Tensor) -> Tensor:
        """The KL divergence KL(targets, assignments) (eq. 2)."""
        return functional.kl_div(self.assign(inputs), targets, reduction="batchmean")

    def steps(self, inputs: Inputs, batches: Iterator[Ints]) -> Iterator[Tensor]:
        """Take a step for each batch, and yield its loss."""
        parameters = [*self.autoencoder.encoder.parameters(), self.centres]
        optimiser = torch.optim.SGD(parameters, self.settings.learning_rate, self.settings.momentum, fused=True)
        while interval := list(islice(batches, self.settings.target_interval)):
            # Only the texts that come before the next update get targets, so a step costs the same for any corpus.
            targets = self.targets(inputs, np.concatenate(interval))
            for rows, batch_targets in zip(interval, targets.chunk(len(interval)), strict=True):
                yield descend(optimiser, self.loss(inputs[rows], batch_targets))

    def arrays(self) -> dict[str, NDArray[Any]]:
        return arrays_of(self.autoencoder.encoder, "encoder") | {"centres": self.centres.numpy(force=True).copy()}


class Mixture(nn.Module):
    """VaDE's prior: a mixture of Gaussians with diagonal covariances, which start with equal shares and variance 1."""

    def __init__(self, centres: Floats) -> None:
        super().__init__()
        self.centres = nn.Parameter(torch.tensor(centres))  # (clusters, dimensions)
        self.log_variances = nn.Parameter(torch.zeros(centres.shape))
        self.logits = nn.Parameter(torch.zeros(len(centres)))

    def log_joint(self, means: Tensor, variances: Tensor | float = 0.0) -> Tensor:
        """The mean of log p(z, c) over a Gaussian z, without the 2 pi that cancels: (texts, clusters)."""
        precisions = torch.exp(-self.log_variances)
        distances = (means.square() + variances) @ precisions.T - 2 * means @ (self.centres * precisions).T
        offsets = (self.centres.square() * precisions + self.log_variances).sum(dim=1)
        return torch.log_softmax(self.logits, dim=0) - (distances + offsets) / 2

    def divergence(self, means: Tensor, log_variances: Tensor, codes: Tensor) -> Tensor:
        """KL(q(z, c | x), p(z, c)), with q(c | x) = p(c | z) at the drawn codes (eq. 12 and 16): (texts,)."""
        log_posterior = torch.log_softmax(self.log_joint(codes), dim=1)  # (texts, clusters)
        by_cluster = log_posterior - self.log_joint(means, log_variances.exp())
        return (log_posterior.exp() * by_cluster).sum(dim=1) - (1 + log_variances).sum(dim=1) / 2


class VariationalTraining:
    """A variational autoencoder whose prior is a mixture of Gaussians (Jiang et al., IJCAI 2017)."""

    def __init__(self, autoencoder: Autoencoder, centres: Floats, settings: AutoencoderSettings) -> None:
        self.autoencoder, self.settings = autoencoder, settings
        self.mixture = Mixture(centres).to(autoencoder.device)
        # The pretrained outputs are the means. As many again give the log variances, from zero.
        for parameters in autoencoder.encoder.weights, autoencoder.encoder.biases:
            last = parameters[-1].detach()
            parameters[-1] = nn.Parameter(torch.cat([last, torch.zeros_like(last)], dim=-1))

    def loss(self, inputs: Inputs) -> Tensor:
        """Minus the evidence lower bound, from one draw for each text."""
        means, log_variances = self.autoencoder.encode(inputs).chunk(2, dim=1)  # (batch, dimensions) each
        noise = torch.randn(means.shape, generator=self.autoencoder.generator).to(means.device)
        codes = means + torch.exp(log_variances / 2) * noise
        divergence = self.mixture.divergence(means, log_variances, codes).mean()
        return self.autoencoder.squared_error(codes, inputs) + divergence

    def steps(self, inputs: Inputs, batches: Iterator[Ints]) -> Iterator[Tensor]:
        """Take a step for each batch, and yield its loss."""
        parameters = [*self.autoencoder.parameters(), *self.mixture.parameters()]
        optimiser = torch.optim.Adam(parameters, self.settings.learning_rate, fused=True)
        for rows in batches:
            yield descend(optimiser, self.loss(inputs[rows]))

    def arrays(self) -> dict[str, NDArray[Any]]:
        return arrays_of(self.autoencoder.encoder, "encoder") | arrays_of(self.mixture)


def fit_embedding(
    name: str,
    reader: EmbeddingModel,
    refiner: Callable[[Autoencoder, Floats, S], SelfTraining | VariationalTraining],
    problem: Problem,
    settings: S,
    seeds: Sequence[int],
) -> list[Fit]:
    """Fit DEC, STC or VaDE: pretrain, find the first centres, and refine.

    `reader` is the model before training, with only the arrays that make its inputs. A `refiner` trains the encoder and
    the clusters together.
    """
    device, n_texts = resolve_device(settings.device), len(problem.features)
    require_memory(_bytes_needed(reader, problem, settings, len(seeds)), name)
    inputs = reader.inputs(problem.features)
    pretrain_steps, steps = (
        count_steps(max_steps, settings.epochs, n_texts, settings.batch_size)
        for max_steps in (settings.pretrain_steps, settings.steps)
    )
    epochs_per_step = min(settings.batch_size / n_texts, 1)
    recorded = [steps * part // RECORDED_EPOCHS for part in range(1, RECORDED_EPOCHS + 1)]
    # The last step of each epoch that is recorded, by the epoch's number.
    ends = {max(round(step * epochs_per_step), 1): step for step in recorded if step}

    def fit_one(seed: int) -> Fit:
        rng = np.random.default_rng(seed)
        autoencoder = Autoencoder(inputs.shape[1], settings, seed, device)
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
            clusters = model.assign(problem.features)[0]
            loss = total / (end - done) if end else None
            epochs.append(Epoch(number, clusters, evidence(problem.features.tokens.counts, clusters), loss))
            done = end
        return Fit(model, epochs, epochs[-1].number, seconds / (steps * epochs_per_step) if steps else None)

    with progress(f"Training {name}", len(seeds) * (pretrain_steps + steps)) as advance:
        return each_torch_seed(fit_one, seeds, settings.device)


def _first_centres(codes: Floats, problem: Problem, restarts: int, rng: np.random.Generator) -> Floats:
    if problem.start is not None:
        return mean_vectors(codes, problem.weights, problem.start, problem.k)
    rows = rng.permutation(len(codes))[: max(KMEANS_TEXTS, 10 * problem.k)]
    return kmeans(codes[rows], problem.weights[rows], problem.k, int(rng.integers(2**31)), restarts)


def _bytes_needed(reader: EmbeddingModel, problem: Problem, settings: AutoencoderSettings, n_seeds: int) -> int:
    """Estimate a fit's memory: any dense inputs, and each seed's codes, assignments, weights and moments."""
    n_texts = len(problem.features)
    example = reader.inputs(problem.features.take(np.arange(1)))
    sizes = [example.shape[1], *settings.hidden, settings.dimensions]
    dense = 3 * n_texts * sizes[0] if isinstance(example, np.ndarray) else 0
    weights = 8 * int(np.dot(sizes[:-1], sizes[1:]))
    assignments = 3 * min(n_texts, KMEANS_TEXTS) * (problem.k + max(sizes[1:]))
    return 4 * (dense + n_seeds * (2 * n_texts * settings.dimensions + assignments + weights))
