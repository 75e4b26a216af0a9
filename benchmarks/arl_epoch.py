"""Time an epoch of ARL-Adv against plain autograd with torch's fused dense Adam.

    python benchmarks/arl_epoch.py data/tokens/googlenews/tokens.parquet -k 152 [--device cuda [--seeds 10]]

With `--device cuda`, or `--seeds` on any device, it times the torch back end, with the seeds as one batched model and
one by one. That needs only torch, numpy and pyarrow (and PYTHONPATH=src).
Otherwise it times the numba back end. All sides start from the same vectors: the run's saved model if
`--model` is given, as the kernel's speed depends on how sharp the attention is, and otherwise random ones.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow.parquet as pq
import torch
from torch import Tensor
from torch.nn import functional

from shoal.arrays import Floats, Ints
from shoal.methods.arl.reference import TorchTrainer, unit
from shoal.methods.arl.rule import Plan, Rule, plan_epoch


class Autograd:
    """The peer: the paper's loss as one would first write it, with nothing wasted."""

    def __init__(self, ids: Ints, offsets: Ints, words: Floats, clusters: Floats, device: str) -> None:
        self.texts, self.device = np.split(ids.astype(np.int64), offsets[1:-1]), device
        self.words, self.clusters = (torch.tensor(x, device=device, requires_grad=True) for x in (words, clusters))
        self.adam = torch.optim.Adam([self.words, self.clusters], lr=Rule().word_rate, fused=True)

    def run_epoch(self, plan: Plan) -> float:
        size = Rule().batch_size
        for step, negatives in enumerate(plan.negatives):
            texts = [self.texts[row] for row in (*plan.order[step * size : (step + 1) * size], *negatives)]
            ids = torch.tensor(np.concatenate(texts), device=self.device)
            starts = torch.tensor(np.cumsum([0, *map(len, texts[:-1])]), device=self.device)
            means = functional.embedding_bag(ids, self.words, starts)
            batch, units = means[: -len(negatives)], unit(means)
            rivals = units[: len(batch)] @ units[len(batch) :].T
            clean = self.objective(batch, units[: len(batch)], rivals, self.clusters)
            (uphill,) = torch.autograd.grad(clean, self.clusters, retain_graph=True)
            loss = clean + self.objective(batch, units[: len(batch)], rivals, self.clusters + unit(uphill))
            self.adam.zero_grad()
            loss.backward()
            self.adam.step()
        return loss.item()

    @staticmethod
    def objective(texts: Tensor, units: Tensor, rivals: Tensor, clusters: Tensor) -> Tensor:
        own = (units * unit(torch.softmax(texts @ clusters.T, dim=-1) @ clusters)).sum(dim=-1)
        return torch.relu(1 - own[:, None] + rivals).mean() - own.mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tokens", type=Path)
    parser.add_argument("-k", type=int, default=152)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--seeds", type=int)
    arguments = parser.parse_args()

    lists = pq.read_table(arguments.tokens)["tokens"].combine_chunks()
    ids, offsets = np.asarray(lists.values), np.unique(np.asarray(lists.offsets))  # without the empty texts
    n_texts, rng = len(offsets) - 1, np.random.default_rng(0)
    if arguments.model:
        from safetensors.numpy import load_file

        saved = load_file(arguments.model / "weights.safetensors")
        words, clusters = saved["words"], saved["clusters"]
    else:
        words, clusters = (rng.normal(0, 0.5, (n, 300)).astype(np.float32) for n in (ids.max() + 1, arguments.k))

    device, rule = arguments.device, Rule()
    common = ids, offsets, np.ones(n_texts, np.float32), words
    seeds = arguments.seeds or (1 if device == "cpu" else 10)
    sides: dict[str, Callable[[Sequence[Plan]], object]]
    if device == "cpu" and not arguments.seeds:
        from threadpoolctl import threadpool_limits

        from shoal.methods.arl.kernel import NumbaTrainer

        sides = {"kernel": NumbaTrainer(*common, clusters[None], rule).run_epoch}
        sides["kernel"]([plan_epoch(rng, 64, clusters.shape, rule)])  # This loads the BLAS that is limited next.
        threadpool_limits(1)
    else:
        alone = [TorchTrainer(*common, clusters[None], rule, device) for _ in range(seeds)]
        sides = {
            "batched": TorchTrainer(*common, np.stack([clusters] * seeds), rule, device).run_epoch,
            "one by one": lambda plans: [one.run_epoch([plan]) for one, plan in zip(alone, plans, strict=True)],
        }
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # Idle Adam moments would otherwise slow the peer unfairly.
    peers = [Autograd(ids, offsets, words, clusters, device) for _ in range(seeds)]
    sides["autograd"] = lambda plans: [peer.run_epoch(plan) for peer, plan in zip(peers, plans, strict=True)]

    seconds: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(arguments.epochs):
        plans = [plan_epoch(rng, n_texts, clusters.shape, rule) for _ in range(seeds)]
        for name, run_epoch in sides.items():
            started = time.perf_counter()
            run_epoch(plans)  # It reads its loss back, so a GPU has finished when it returns.
            seconds[name].append((time.perf_counter() - started) / seeds)
    print(f"{n_texts:,} texts, {len(words):,} words, {len(clusters)} clusters, {device}, seeds: {seeds}")
    first = median(next(iter(seconds.values())))
    for name, times in seconds.items():
        print(f"{name}: {median(times):.3f} seconds an epoch and seed. Ratio: {median(times) / first:.1f}")


if __name__ == "__main__":
    main()
