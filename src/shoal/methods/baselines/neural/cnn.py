"""STCC's dynamic CNN (Kalchbrenner et al. 2014) on padded batches. `StccModel` is the same network without torch."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from shoal.arrays import Floats


class Cnn(nn.Module):
    """Twice over: a wide convolution, k-max pooling and tanh. The word vectors are trained too."""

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
        """From (batch, longest) and (batch,) to (batch, k * maps). Nothing past a text's length counts."""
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
    """Whether each place is inside its text: (batch, 1, places)."""
    return torch.arange(places, device=lengths.device) < lengths[:, None, None]


def masked_k_max(values: Tensor, lengths: Tensor, keep: Tensor) -> Tensor:
    """The `keep` largest of each text's first `lengths` values, in the text's order, and then zeros."""
    places, keep = values.shape[2], torch.minimum(keep, lengths)
    own = values.detach().masked_fill(~within(lengths, places), -torch.inf)
    kept = within(keep, int(keep.max()))
    largest = own.argsort(dim=2, descending=True, stable=True)[:, :, : kept.shape[2]]
    return values.gather(2, largest.masked_fill(~kept, places - 1).sort(dim=2).values) * kept
