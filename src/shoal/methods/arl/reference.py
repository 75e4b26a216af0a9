"""ARL-Adv in torch: the definition of the method, and the GPU path. It needs only torch and numpy.

Every tensor leads with a dimension of seeds. Nothing crosses it, so each seed trains as it would alone.
"""

from collections.abc import Callable, Sequence
from types import EllipsisType
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from shoal.arrays import Floats, Ints
from shoal.methods.arl.bags import Bags
from shoal.methods.arl.rule import ADAM_DECAY_1, ADAM_DECAY_2, ADAM_EPSILON, AUTHORS, RANDOM, TINY, WORDS, Plan, Rule


class Step(NamedTuple):
    """The inputs of one training step: the rows of its texts and negatives, and the noise of a random perturbation."""

    batch: Tensor  # (seeds, batch)
    negatives: Tensor  # (seeds, negatives)
    noise: Tensor  # (seeds, clusters, dim), or empty


def unit(vectors: Tensor) -> Tensor:
    return functional.normalize(vectors, dim=-1, eps=TINY)


def reconstruct(texts: Tensor, clusters: Tensor, reach: float) -> Tensor:
    """Rebuild each text as its attention-weighted mix of clusters (Zhang et al. 2021, eq. 3-4)."""
    logits = texts @ clusters.mT  # (seeds, batch, clusters)
    out_of_reach = logits < logits.amax(dim=-1, keepdim=True) - reach
    return torch.softmax(logits.masked_fill(out_of_reach, -torch.inf), dim=-1) @ clusters  # (seeds, batch, dim)


def objective(
    texts: Tensor, negatives: Tensor, clusters: Tensor, weights: Tensor, others: Tensor, rule: Rule
) -> Tensor:
    """The objective J: a text should be near its reconstruction, and nearer to it than to other texts (eq. 5-8)."""
    cosine = (unit(texts) * unit(reconstruct(texts, clusters, rule.reach))).sum(dim=-1)  # (seeds, batch)
    rivals = unit(texts) @ unit(negatives).mT  # (seeds, batch, negatives)
    ranking = (torch.relu(1 - cosine[..., None] + rivals) * others).mean(dim=-1)
    return ((rule.ranking * ranking - rule.pointwise * cosine) * weights).sum(dim=-1)  # (seeds,)


def adversarial_loss(
    j: Callable[[Tensor, Tensor], Tensor], words: Tensor, clusters: Tensor, noise: Tensor, rule: Rule
) -> Tensor:
    """The loss J(C) + alpha J(C + delta), where delta moves each cluster epsilon uphill (eq. 11 and 13)."""
    clean = j(words, clusters)
    if rule.alpha == 0:
        return clean
    (uphill,) = torch.autograd.grad(clean.sum(), words if rule.perturbation == WORDS else clusters, retain_graph=True)
    if rule.perturbation == WORDS:
        return clean + rule.alpha * j(words + rule.epsilon * unit(uphill), clusters)
    if rule.perturbation == AUTHORS:
        direction = -uphill / uphill.norm(dim=(-2, -1), keepdim=True).clamp(min=TINY)
    else:
        direction = unit(noise if rule.perturbation == RANDOM else uphill)
    return clean + rule.alpha * j(words, clusters + rule.epsilon * direction)


class RowAdam:
    """Adam that leaves the rows outside a batch, and their moments, as they are."""

    def __init__(self, values: Tensor, learning_rate: float) -> None:
        self.values = values
        self.learning_rate = learning_rate
        self.steps = values.new_zeros(())
        self.mean, self.square = torch.zeros_like(values), torch.zeros_like(values)

    def step(self, gradient: Tensor, rows: tuple[Tensor, ...] | EllipsisType = ...) -> None:
        """Update `values[rows]`, given the gradient of those rows alone."""
        self.steps += 1
        self.mean[rows] = mean = self.mean[rows].lerp(gradient, 1 - ADAM_DECAY_1)
        self.square[rows] = square = self.square[rows].lerp(gradient**2, 1 - ADAM_DECAY_2)
        rate = self.learning_rate / (1 - ADAM_DECAY_1**self.steps)
        self.values[rows] -= rate * mean / ((square / (1 - ADAM_DECAY_2**self.steps)).sqrt() + ADAM_EPSILON)


class TorchTrainer:
    """The `Trainer` for any torch device, which trains all its seeds as one model.

    The corpus stays on the device. An epoch sends its plans there, and reads the losses back at its end.
    `step` takes no argument and keeps all its state in tensors that never move, as a CUDA graph requires.
    """

    def __init__(
        self, ids: Ints, offsets: Ints, weights: Floats, words: Floats, clusters: Floats, rule: Rule, device: str
    ) -> None:
        self.rule = rule
        self.device = device
        self.batch_size = min(rule.batch_size, len(weights))
        self.bags = Bags(ids, offsets, len(words), self.batch_size, rule.negatives, device)
        self.seeds = torch.arange(len(clusters), device=device)[:, None]
        # The empty text weighs nothing, and the blank word has no gradient.
        self.weights, start, self.clusters = (
            torch.tensor(array, dtype=torch.float32, device=device)
            for array in (np.append(weights, 0), np.pad(words, ((0, 1), (0, 0))), clusters)
        )
        self.words = start.repeat(len(clusters), 1, 1)
        self.word_adam = RowAdam(self.words, rule.word_rate)
        self.cluster_adam = RowAdam(self.clusters, rule.cluster_rate)
        seeds, k, dim = clusters.shape
        self.losses = self.clusters.new_zeros(seeds)  # summed over an epoch's steps
        self.inputs = Step(
            self.seeds.new_zeros(seeds, self.batch_size),
            self.seeds.new_zeros(seeds, rule.negatives),
            self.clusters.new_zeros(seeds, k, dim),
        )

    def run_epoch(self, plans: Sequence[Plan]) -> list[float]:
        return self.take_steps(self.send(plans)).tolist()

    def send(self, plans: Sequence[Plan]) -> list[Step]:
        """Copy an epoch's plans to the device, and cut them into steps. Empty texts pad the last batch."""
        order, negatives, noise = (torch.tensor(np.stack(x), device=self.device) for x in zip(*plans, strict=True))
        order = functional.pad(order, (0, -order.shape[1] % self.batch_size), value=self.bags.empty)
        return [
            Step(batch, negatives[:, step], noise[:, step : step + self.clusters.shape[1]])
            for step, batch in enumerate(order.split(self.batch_size, dim=1))
        ]

    def take_steps(self, steps: Sequence[Step]) -> Tensor:
        """Take the steps in turn, and return each seed's mean loss."""
        self.losses.zero_()
        for step in steps:
            for buffer, values in zip(self.inputs, step, strict=True):
                if values.numel():
                    buffer.copy_(values)
            self.step()
        return self.losses / len(steps)

    def step(self) -> None:
        """Take one training step on the batch that is in `self.inputs`."""
        batch, negatives, noise = self.inputs
        ids, shares = self.bags.lay_out(torch.cat([batch, negatives], dim=1))  # (seeds, width), (seeds, rows, width)
        weights = functional.normalize(self.weights[batch], p=1, dim=-1)
        others = batch[:, :, None] != negatives[:, None, :]

        def j(words: Tensor, clusters: Tensor) -> Tensor:
            texts, rivals = (shares @ words).split([self.batch_size, self.rule.negatives], dim=1)
            return objective(texts, rivals, clusters, weights, others, self.rule)

        words = self.words[self.seeds, ids].requires_grad_()
        clusters = self.clusters.detach().requires_grad_()
        losses = adversarial_loss(j, words, clusters, noise, self.rule)
        word_gradient, cluster_gradient = torch.autograd.grad(losses.sum(), [words, clusters])
        self.word_adam.step(word_gradient, (self.seeds, ids))
        self.cluster_adam.step(cluster_gradient)
        self.losses += losses.detach()

    def parameters(self, index: int) -> tuple[Floats, Floats]:
        return self.words[index, :-1].numpy(force=True).copy(), self.clusters[index].numpy(force=True).copy()
