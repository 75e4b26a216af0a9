"""A variational autoencoder whose prior is a mixture of Gaussians (Jiang et al., IJCAI 2017), for VaDE."""

from collections.abc import Iterator
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from shoal.arrays import Floats, Ints
from shoal.methods.baselines.neural.autoencoder import Autoencoder
from shoal.methods.baselines.neural.embedding import AutoencoderSettings, Inputs
from shoal.methods.baselines.neural.layers import arrays_of, descend


class Mixture(nn.Module):
    """Gaussians with diagonal covariances. They start with equal shares and unit variances."""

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
        parameters = [*self.autoencoder.parameters(), *self.mixture.parameters()]
        optimiser = torch.optim.Adam(parameters, self.settings.learning_rate, fused=True)
        for rows in batches:
            yield descend(optimiser, self.loss(inputs[rows]))

    def arrays(self) -> dict[str, NDArray[Any]]:
        mixture = {name: value.numpy(force=True).copy() for name, value in self.mixture.named_parameters()}
        return arrays_of(self.autoencoder.encoder, "encoder") | mixture
