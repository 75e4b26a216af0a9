"""Blend's products in torch, in blocks that fit the device. No sum here depends on the order of threads."""

from collections.abc import Iterator
from threading import Lock

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from shoal.arrays import Floats, Ints
from shoal.device import spare_bytes
from shoal.methods.graph.products import Products

MAX_NUMBERS = 2**28  # in a block's tables. A GPU with 2 GiB to spare thus always gets the same blocks.

_one_at_a_time = Lock()  # Each call counts on the memory that is free.


class GpuProducts(Products):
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
            texts, bags, found = self._send(vectors), self._bags(words), []
            for rows in self._blocks(len(vectors), 2 * (len(vectors) + words.shape[1])):
                block = words[rows].tocoo()
                asked = texts.new_zeros(words.shape[1], block.shape[0])  # (words, rows)
                asked[self._send(block.col), self._send(block.row)] = self._send(block.data)
                likeness = _sums(bags, asked)  # (texts, rows)
                likeness.addmm_(texts, texts[rows].T, beta=word_share, alpha=1 - word_share)
                likeness[rows].diagonal().fill_(-torch.inf)
                found.append(self.read(likeness.T.contiguous().topk(count).indices))
            return np.concatenate(found)

    def read(self, tensor: Tensor) -> np.ndarray:
        return tensor.numpy(force=True)

    def _times(self, rows: Floats | sparse.csr_array, columns: Floats) -> Iterator[Tensor]:
        right, is_dense = self._send(columns), isinstance(rows, np.ndarray)
        for block in self._blocks(rows.shape[0], columns.shape[1] + is_dense * len(columns)):
            yield self._send(rows[block]) @ right if is_dense else _sums(self._bags(rows[block]), right)

    def _blocks(self, rows: int, numbers_a_row: int) -> list[slice]:
        size = max(1, min(MAX_NUMBERS, spare_bytes(self.device) // 4) // numbers_a_row)
        return [slice(start, start + size) for start in range(0, rows or 1, size)]

    def _bags(self, rows: sparse.csr_array) -> tuple[Tensor, Tensor, Tensor]:
        return self._send(rows.indices), self._send(rows.indptr[:-1]), self._send(rows.data)

    def _send(self, array: np.ndarray) -> Tensor:
        kind = np.float32 if array.dtype.kind == "f" else np.int64
        return torch.from_numpy(np.require(array, kind, ["C", "W"])).to(self.device)


def _sums(bags: tuple[Tensor, Tensor, Tensor], table: Tensor) -> Tensor:
    """A sparse matrix times `table`. Torch's sparse products do not repeat on a GPU."""
    ids, starts, weights = bags
    return functional.embedding_bag(ids, table, starts, mode="sum", per_sample_weights=weights)
