"""The runtime for a GPU: a BERT (Devlin et al. 2019) in half precision, in plain torch."""

from collections.abc import Sequence
from functools import cached_property
from multiprocessing.pool import ThreadPool

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from shoal.arrays import Floats, Ints
from shoal.device import memory_budget
from shoal.progress import Advance
from shoal.vectors.geometry import unit
from shoal.vectors.transformer.recipe import Recipe, fingerprint
from shoal.vectors.transformer.tokeniser import Tokeniser, batches

TEXTS_IN_ROUND = 8192  # tokenised and sent to the GPU together
MAX_TOKENS_IN_BATCH = 2**16
BYTES_PER_CHANNEL = 48  # for each token, at a layer's widest

# cuDNN builds a plan for each new shape, and every length of text is a new shape.
WITHOUT_CUDNN = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class HalfBert:
    """A `Transformer` that runs in float16 on a torch device."""

    def __init__(self, recipe: Recipe, device: str) -> None:
        self.recipe, self.device, self.tokenise = recipe, device, Tokeniser(recipe, TEXTS_IN_ROUND)
        arrays = recipe.weights | {"positions": recipe.positions, "bias": recipe.attention_bias}
        self.weights = {
            name: torch.from_numpy(array.astype(np.float16)).to(device)
            for name, array in arrays.items()
            if array is not None
        }
        self.dimensions: int = self.weights["embeddings.word_embeddings.weight"].shape[1]

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.recipe.folder)

    def fits(self, text: str) -> bool:
        return self.tokenise.fits(text)

    def encode(self, texts: Sequence[str], advance: Advance | None = None) -> Floats:
        return unit(self.pooled(texts, advance))

    def pooled(self, texts: Sequence[str], advance: Advance | None = None) -> Floats:
        """Each text's last layer, pooled but not scaled to length 1: (texts, dimensions)."""
        vectors = np.empty((len(texts), self.dimensions), np.float32)
        starts = range(0, len(texts), TEXTS_IN_ROUND)
        tokens_in_batch = min(MAX_TOKENS_IN_BATCH, memory_budget(self.device) // (BYTES_PER_CHANNEL * self.dimensions))

        def prepare(start: int) -> list[tuple[Ints, Ints]]:
            ids = self.tokenise(texts[start : start + TEXTS_IN_ROUND])
            return [(start + rows, np.stack([ids[row] for row in rows])) for rows in batches(ids, tokens_in_batch)]

        with ThreadPool(1) as ahead:  # It tokenises the next round while the GPU works on this one.
            for prepared in ahead.imap(prepare, starts):
                rows = np.concatenate([rows for rows, _ in prepared])
                sent = [torch.from_numpy(ids).to(self.device) for _, ids in prepared]  # A copy waits for the GPU.
                vectors[rows] = torch.cat([self.forward(ids) for ids in sent]).numpy(force=True)
                if advance:
                    advance(len(rows))
        if not np.isfinite(vectors).all():
            raise RuntimeError("the encoder overflows in half precision")
        return vectors

    def forward(self, ids: Tensor) -> Tensor:
        """Run token ids, (texts, length), to the pooled last layer, (texts, width). There is no padding or mask."""
        texts, length = ids.shape
        words = functional.embedding(ids, self.weights["embeddings.word_embeddings.weight"])
        x = self._norm(words + self.weights["positions"][:length], "embeddings")
        bias = self.weights["bias"][..., :length, :length].contiguous() if "bias" in self.weights else None
        for layer in (f"encoder.layer.{number}" for number in range(self.recipe.layers)):
            query, key, value = (  # each (texts, heads, length, width / heads)
                self._dense(x, f"{layer}.attention.self.{part}")
                .view(texts, length, self.recipe.heads, -1)
                .transpose(1, 2)
                for part in ("query", "key", "value")
            )
            with sdpa_kernel(WITHOUT_CUDNN):
                attended = functional.scaled_dot_product_attention(query, key, value, bias).transpose(1, 2).flatten(2)
            x = self._norm(x + self._dense(attended, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
            wide = functional.gelu(self._dense(x, f"{layer}.intermediate.dense"))
            x = self._norm(x + self._dense(wide, f"{layer}.output.dense"), f"{layer}.output")
        return x.mean(dim=1, dtype=torch.float32) if self.recipe.pooling == "mean" else x[:, 0].float()

    def _dense(self, x: Tensor, name: str) -> Tensor:
        return functional.linear(x, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def _norm(self, x: Tensor, name: str) -> Tensor:
        weight, bias = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(x, weight.shape, weight, bias, self.recipe.epsilon)
