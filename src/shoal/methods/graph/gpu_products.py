"""Blend's matrix products in torch, in blocks that fit the device. No sum here depends on the order of threads."""

from collections.abc import Iterator
from threading import Lock

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from shoal.arrays import Floats, Ints
from shoal.device import memory_budget
from shoal.methods.graph.products import Products

# The most numbers in a block's tables. Any GPU with 2 GiB free thus gets the same blocks.
MAX_NUMBERS = 2**28

_one_at_a_time = Lock()  # Each call sizes its blocks by the free memory, so calls must not overlap.


class GpuProducts(Products):
    """`Products` on a torch device. Arguments and results are still numpy arrays."""

    def __init__(self, device: str) -> None:
        self.device = device

    def times(self, rows: Floats | sparse.csr_array, columns: Floats) -> Floats:
        with _one_at_a_time:
            return np.concatenate([self.read(block) for block in self._times(rows, columns)])

    def nearest(self, vectors: Floats, centres: Floats) -> Ints:
        with _one_at_a_time:
            return np.concatenate([self.read(block.argmax(dim=1)) for block in self._times(vectors, centres.T)])

    def neighbours(self, vectors: Floats, words: sparse.csr_array, word_share: float, count: int) -> Ints:
        with _one_at_a_time:
            texts, bags, nearest = self._send(vectors), self._bags(words), []
            for rows in self._blocks(len(vectors), 2 * (len(vectors) + words.shape[1])):
                block = words[rows].tocoo()
                block_words = texts.new_zeros(words.shape[1], block.shape[0])  # (words, rows)
                block_words[self._send(block.col), self._send(block.row)] = self._send(block.data)
                similarity = _sparse_product(bags, block_words)  # (texts, rows)
                similarity.addmm_(texts, texts[rows].T, beta=word_share, alpha=1 - word_share)
                similarity[rows].diagonal().fill_(-torch.inf)
                nearest.append(self.read(similarity.T.contiguous().topk(count).indices))
            return np.concatenate(nearest)

    def read(self, tensor: Tensor) -> np.ndarray:
        """Copy a tensor back from the device."""
        return tensor.numpy(force=True)

    def _times(self, rows: Floats | sparse.csr_array, columns: Floats) -> Iterator[Tensor]:
        right, is_dense = self._send(columns), isinstance(rows, np.ndarray)
        input_width = len(columns) if is_dense else 0
        for block in self._blocks(rows.shape[0], columns.shape[1] + input_width):
            yield self._send(rows[block]) @ right if is_dense else _sparse_product(self._bags(rows[block]), right)

    def _blocks(self, rows: int, numbers_per_row: int) -> list[slice]:
        """Slices of the rows, each small enough for the device's free memory."""
        size = max(1, min(MAX_NUMBERS, memory_budget(self.device) // 4) // numbers_per_row)
        return [slice(start, start + size) for start in range(0, rows or 1, size)]

    def _bags(self, rows: sparse.csr_array) -> tuple[Tensor, Tensor, Tensor]:
        """Send sparse rows to the device as `embedding_bag` takes them: column ids, row offsets and values."""
        return self._send(rows.indices), self._send(rows.indptr[:-1]), self._send(rows.data)

    def _send(self, array: np.ndarray) -> Tensor:
        dtype = np.float32 if array.dtype.kind == "f" else np.int64
        return torch.from_numpy(np.require(array, dtype, ["C", "W"])).to(self.device)


def _sparse_product(bags: tuple[Tensor, Tensor, Tensor], table: Tensor) -> Tensor:
    """Multiply a sparse matrix by a dense table. Torch's own sparse products are not deterministic on a GPU."""
    ids, starts, weights = bags
    return functional.embedding_bag(ids, table, starts, mode="sum", per_sample_weights=weights)
