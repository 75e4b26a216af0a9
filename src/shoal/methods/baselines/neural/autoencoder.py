"""The autoencoder that DEC, STC and VaDE start from."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from shoal.arrays import Ints
from shoal.methods.baselines.neural.embedding import AutoencoderSettings, Inputs
from shoal.methods.baselines.neural.layers import Bag, Mlp, to_device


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


def descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> Tensor:
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    return loss.detach()
