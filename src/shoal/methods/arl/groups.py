"""Share a device among the seeds of a run."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from threadpoolctl import threadpool_limits

from shoal.arrays import Ints
from shoal.methods.arl.bags import Bags
from shoal.methods.arl.rule import RANDOM, Rule

CPU_BYTES = 2**30


def seed_groups(
    ids: Ints, offsets: Ints, n_words: int, shape: tuple[int, ...], rule: Rule, device: str
) -> list[list[int]]:
    """The places of the seeds, in groups that fit the device. `shape` is (seeds, clusters, dim)."""
    (seeds, k, dim), n_texts = shape, len(offsets) - 1
    batch = min(rule.batch_size, n_texts)
    bags, rows = Bags(ids, offsets, n_words, batch, rule.negatives, "meta"), batch + rule.negatives
    # Counts of 4-byte numbers. The factors of 16 allow for a step's gradients and intermediate results.
    model = 3 * (n_words + k) * dim
    plan = 2 * n_texts + (n_texts // batch + k) * (2 * rule.negatives + dim * (rule.perturbation == RANDOM))
    step = 16 * ((bags.width + rows + k) * dim + batch * (k + rule.negatives) + len(bags.places)) + rows * bags.width
    size = max(1, spare_bytes(device) // (4 * (model + plan + step)))
    return [list(range(seeds)[start : start + size]) for start in range(0, seeds, size)]


def spare_bytes(device: str) -> int:
    """Half of what a card has free, as the need is only an estimate."""
    if device == "cuda":
        torch.cuda.empty_cache()  # What torch holds from an earlier fit would count as taken.
        return torch.cuda.mem_get_info()[0] // 2
    return torch.mps.recommended_max_memory() // 2 if device == "mps" else CPU_BYTES


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums that are spread over threads round differently from one machine's core count to another's."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        torch.set_num_threads(threads)
