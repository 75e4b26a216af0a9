"""Batching for the torch back end: texts in shapes that never change, and seeds in groups that fit the device."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor

from shoal.arrays import Ints
from shoal.device import memory_budget
from shoal.methods.arl.rule import RANDOM, Rule


class Bags:
    """The corpus as bags of words: each text's distinct words, and each word's share of the text.

    The texts of a step lie end to end, so a long one adds its words to the step once and pads no other text. An extra
    `empty` text and an extra `blank` word, numbered after the real ones, serve as padding.
    """

    def __init__(self, ids: Ints, offsets: Ints, n_words: int, batch_size: int, negatives: int, device: str) -> None:
        lengths = np.diff(offsets)
        pairs, counts = np.unique(np.repeat(np.arange(len(lengths)), lengths) * n_words + ids, return_counts=True)
        texts, words = np.divmod(pairs, n_words)
        sizes = np.bincount(texts, minlength=len(lengths) + 1)
        self.blank, self.empty = n_words, len(lengths)

        # These sizes suffice for any batch, so no seed's shapes depend on another's. Each has room for one blank.
        largest = np.sort(sizes)[::-1]
        self.width = 1 + min(int(largest[: batch_size + negatives].sum()), n_words)
        self.places = torch.arange(1 + int(largest[:batch_size].sum() + negatives * largest[0]), device=device)

        self.words, self.sizes, self.ends = (
            torch.tensor(array, device=device) for array in (np.append(words, self.blank), sizes, np.cumsum(sizes))
        )
        self.shares = torch.tensor(np.append(counts / lengths[texts], 0), dtype=torch.float32, device=device)

    def lay_out(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Gather one step's texts, (seeds, rows), into tensors of a fixed shape.

        Return the step's distinct words, (seeds, width), and each word's share of each text, (seeds, rows, width).
        """
        seeds, n_rows = rows.shape
        places, ends = self.places.repeat(seeds, 1), self.sizes[rows].cumsum(dim=1)
        owners = torch.searchsorted(ends, places, right=True).clamp(max=n_rows - 1)  # (seeds, places)
        entries = places + (self.ends[rows] - ends).gather(1, owners)
        entries = entries.masked_fill(places >= ends[:, -1:], -1)

        words, order = self.words[entries].sort(dim=1)
        columns = (words.diff(dim=1, prepend=words[:, :1]) != 0).cumsum(dim=1)
        distinct = words.new_full((seeds, self.width), self.blank).scatter_(1, columns, words)
        shares = self.shares.new_zeros(seeds, n_rows * self.width)
        shares.scatter_(1, owners.gather(1, order) * self.width + columns, self.shares[entries.gather(1, order)])
        return distinct, shares.view(seeds, n_rows, self.width)


def seed_groups(
    ids: Ints, offsets: Ints, n_words: int, shape: tuple[int, ...], rule: Rule, device: str
) -> list[list[int]]:
    """Divide the seeds' indices into groups that fit the device's memory. `shape` is (seeds, clusters, dim)."""
    (seeds, k, dim), n_texts = shape, len(offsets) - 1
    batch = min(rule.batch_size, n_texts)
    bags = Bags(ids, offsets, n_words, batch, rule.negatives, "meta")
    rows = batch + rule.negatives
    # Counts of 4-byte numbers. The factors of 16 allow for a step's gradients and intermediate results.
    model = 3 * (n_words + k) * dim
    noise = dim if rule.perturbation == RANDOM else 0
    plan = 2 * n_texts + (n_texts // batch + k) * (2 * rule.negatives + noise)
    step = 16 * ((bags.width + rows + k) * dim + batch * (k + rule.negatives) + len(bags.places)) + rows * bags.width
    group_size = max(1, memory_budget(device) // (4 * (model + plan + step)))
    return [list(range(seeds)[start : start + group_size]) for start in range(0, seeds, group_size)]


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep torch and BLAS to one thread, as sums spread over threads round differently with the number of cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        torch.set_num_threads(threads)
