"""ARL-Adv in torch: the definition of the method, and the GPU path. It needs only torch and numpy."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from shoal.arrays import Floats, Ints
from shoal.methods.arl.rule import ADAM_DECAY_1, ADAM_DECAY_2, ADAM_EPSILON, AUTHORS, RANDOM, TINY, WORDS, Plan, Rule

Step = tuple[Tensor, Tensor, Tensor, int]  # texts, negatives, noise, and the length of the longest text


def unit(vectors: Tensor) -> Tensor:
    return functional.normalize(vectors, dim=-1, eps=TINY)


def reconstruct(texts: Tensor, clusters: Tensor, reach: float) -> Tensor:
    """Rebuild each text as its attention-weighted mix of clusters (Zhang et al. 2021, eq. 3-4)."""
    logits = texts @ clusters.T  # (batch, clusters)
    out_of_reach = logits < logits.amax(dim=-1, keepdim=True) - reach
    return torch.softmax(logits.masked_fill(out_of_reach, -torch.inf), dim=-1) @ clusters  # (batch, dim)


def objective(
    texts: Tensor, negatives: Tensor, clusters: Tensor, weights: Tensor, others: Tensor, rule: Rule
) -> Tensor:
    """J: a text should be near its reconstruction, and nearer to it than to other texts (eq. 5-8)."""
    own = (unit(texts) * unit(reconstruct(texts, clusters, rule.reach))).sum(dim=-1)  # (batch,)
    rivals = unit(texts) @ unit(negatives).T  # (batch, negatives)
    ranking = (torch.relu(1 - own[:, None] + rivals) * others).mean(dim=-1)
    return (rule.ranking * ranking - rule.pointwise * own) @ weights


def adversarial_loss(
    j: Callable[[Tensor, Tensor], Tensor], words: Tensor, clusters: Tensor, noise: Tensor, rule: Rule
) -> Tensor:
    """J(C) + alpha J(C + delta), where delta moves each cluster epsilon uphill (eq. 11 and 13)."""
    clean = j(words, clusters)
    if rule.alpha == 0:
        return clean
    (uphill,) = torch.autograd.grad(clean, words if rule.perturbation == WORDS else clusters, retain_graph=True)
    if rule.perturbation == WORDS:
        return clean + rule.alpha * j(words + rule.epsilon * unit(uphill), clusters)
    if rule.perturbation == AUTHORS:
        direction = -uphill / uphill.norm().clamp(min=TINY)
    else:
        direction = unit(noise if rule.perturbation == RANDOM else uphill)
    return clean + rule.alpha * j(words, clusters + rule.epsilon * direction)


class RowAdam:
    """Adam that leaves the rows outside a batch, and their moments, as they are."""

    def __init__(self, values: Tensor, learning_rate: float) -> None:
        self.values, self.learning_rate, self.steps = values, learning_rate, 0
        self.mean, self.square = torch.zeros_like(values), torch.zeros_like(values)

    @torch.no_grad()
    def step(self, gradient: Tensor, in_batch: Tensor | float = 1.0) -> None:
        self.steps += 1
        self.mean += in_batch * (1 - ADAM_DECAY_1) * (gradient - self.mean)
        self.square += in_batch * (1 - ADAM_DECAY_2) * (gradient**2 - self.square)
        mean = self.mean / (1 - ADAM_DECAY_1**self.steps)
        square = self.square / (1 - ADAM_DECAY_2**self.steps)
        self.values -= in_batch * self.learning_rate * mean / (square.sqrt() + ADAM_EPSILON)


class TorchTrainer:
    """Keeps the corpus on the device. An epoch sends its plan there, and reads one number back at its end."""

    def __init__(
        self,
        ids: Ints,
        offsets: Ints,
        weights: Floats,
        words: Floats,
        clusters: Floats,
        rule: Rule,
        device: str,
    ) -> None:
        self.rule, self.device = rule, device
        self.host_lengths = np.diff(offsets)
        self.ids, self.starts, self.lengths = (
            torch.tensor(array, dtype=torch.int64, device=device) for array in (ids, offsets, self.host_lengths)
        )
        self.weights, self.words, self.clusters = (
            torch.tensor(array, dtype=torch.float32, device=device) for array in (weights, words, clusters)
        )
        self.word_adam = RowAdam(self.words.requires_grad_(), rule.word_rate)
        self.cluster_adam = RowAdam(self.clusters.requires_grad_(), rule.cluster_rate)

    def run_epoch(self, plan: Plan) -> float:
        return float(self.take_steps(self.send(plan)))

    def send(self, plan: Plan) -> list[Step]:
        size, lengths = self.rule.batch_size, self.host_lengths
        longest = np.maximum.reduceat(lengths[plan.order], np.arange(0, len(plan.order), size))
        widths = np.maximum(longest, lengths[plan.negatives].max(axis=1)).tolist()
        order, negatives, noise = (torch.tensor(rows, device=self.device) for rows in plan)
        windows = [noise[step : step + len(self.clusters)] for step in range(len(widths))]
        return list(zip(order.split(size), negatives.unbind(), windows, widths, strict=True))

    def take_steps(self, steps: list[Step]) -> Tensor:
        return torch.stack([self._step(*step) for step in steps]).mean()

    def _step(self, batch: Tensor, negatives: Tensor, noise: Tensor, width: int) -> Tensor:
        rows = torch.cat([batch, negatives])
        places = torch.arange(width, device=self.device)
        lengths = self.lengths[rows, None]
        # Padding repeats a text's last word with no weight, so it brings no other word into the batch.
        ids = self.ids[self.starts[rows, None] + torch.minimum(places, lengths - 1)]  # (rows, width)
        shares = (places < lengths) / lengths
        weights = self.weights[batch] / self.weights[batch].sum()

        def j(words: Tensor, clusters: Tensor) -> Tensor:
            means = (functional.embedding(ids, words) * shares[..., None]).sum(dim=1)  # (rows, dim)
            texts, rivals = means[: len(batch)], means[len(batch) :]
            return objective(texts, rivals, clusters, weights, batch[:, None] != negatives, self.rule)

        loss = adversarial_loss(j, self.words, self.clusters, noise, self.rule)
        word_gradient, cluster_gradient = torch.autograd.grad(loss, [self.words, self.clusters])

        in_batch = self.words.new_zeros(len(self.words), 1).index_fill_(0, ids.flatten(), 1.0)
        self.word_adam.step(word_gradient, in_batch)
        self.cluster_adam.step(cluster_gradient)
        return loss.detach()

    def parameters(self) -> tuple[Floats, Floats]:
        return self.words.numpy(force=True).copy(), self.clusters.numpy(force=True).copy()
