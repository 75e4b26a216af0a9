"""ClusterGAN's generator, critic and encoder, and their losses."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from shoal.methods.baselines.neural.layers import Mlp


class Gan(nn.Module):
    def __init__(
        self, dimensions: int, noise: int, k: int, hidden: Sequence[int], slope: float, random: torch.Generator
    ) -> None:
        super().__init__()
        self.noise, self.k, self.random = noise, k, random
        self.generator = Mlp([noise + k, *hidden, dimensions], random, slope)
        self.critic = Mlp([dimensions, *hidden, 1], random, slope)
        self.encoder = Mlp([dimensions, *hidden, noise + k], random, slope)

    def draw_latent(self, size: int, scale: float) -> Tensor:
        """Gaussian noise, and then a one-hot cluster: (size, noise + k)."""
        noise = scale * torch.randn(size, self.noise, generator=self.random)
        return torch.hstack([noise, functional.one_hot(torch.randint(self.k, (size,), generator=self.random), self.k)])

    def critic_loss(self, real: Tensor, latent: Tensor, shares: Tensor, gradient_penalty: float) -> Tensor:
        """WGAN-GP (Gulrajani et al. 2017, eq. 3), with the slope taken `shares` of the way from real to fake."""
        with torch.no_grad():
            fake = self.generator(latent)  # (batch, dimensions)
        real_scores, fake_scores = self.critic(torch.vstack([real, fake])).chunk(2)
        between = torch.lerp(real, fake, shares).requires_grad_()
        (slopes,) = torch.autograd.grad(self.critic(between).sum(), between, create_graph=True)
        penalty = (torch.linalg.vector_norm(slopes, dim=1) - 1).square().mean()
        loss: Tensor = fake_scores.mean() - real_scores.mean() + gradient_penalty * penalty
        return loss

    def generator_loss(self, latent: Tensor, noise_recovery: float, cluster_recovery: float) -> Tensor:
        """Fool the critic, and let the encoder recover both parts of the latent (Mukherjee et al. 2019)."""
        fake, parts = self.generator(latent), [self.noise, self.k]
        noise, clusters = torch.split(latent, parts, dim=1)
        found_noise, logits = torch.split(self.encoder(fake), parts, dim=1)
        loss: Tensor = (
            -self.critic(fake).mean()
            + noise_recovery * functional.mse_loss(found_noise, noise)
            + cluster_recovery * functional.cross_entropy(logits, clusters)
        )
        return loss
