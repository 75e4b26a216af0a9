"""The runtime for the CPU: a BERT in eight bits, on ONNX Runtime."""

from collections.abc import Sequence
from functools import cached_property
from multiprocessing.pool import ThreadPool

import numpy as np

from shoal.arrays import Floats, Ints
from shoal.cores import usable_cores
from shoal.progress import Advance
from shoal.vectors.geometry import unit
from shoal.vectors.transformer.bert import bert_session
from shoal.vectors.transformer.recipe import Recipe, fingerprint
from shoal.vectors.transformer.tokeniser import Tokeniser, batches

TOKENS_IN_BATCH = 256  # A batch's activations stay in the core's cache.
TEXTS_IN_ROUND = 8192  # sorted into batches together
TEXTS_TOKENISED = 256  # in one call of the tokeniser


class QuantisedBert:
    """A `Transformer` that runs in eight bits on the CPU, with one batch at a time on each core."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.session = bert_session(recipe)
        self.threads = usable_cores()
        self.tokenise = Tokeniser(recipe, TEXTS_TOKENISED)
        self.table = recipe.weights["embeddings.word_embeddings.weight"]
        self.positions, self.bias = recipe.positions, recipe.attention_bias
        self.dimensions: int = self.table.shape[1]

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
        for start in range(0, len(texts), TEXTS_IN_ROUND):
            rows = slice(start, start + TEXTS_IN_ROUND)
            vectors[rows] = self.pool(self.tokenise(texts[rows]), advance)
        return vectors

    def pool(self, ids: list[Ints], advance: Advance | None = None) -> Floats:
        """The same as `pooled`, for texts that are already token ids."""
        vectors = np.empty((len(ids), self.dimensions), np.float32)

        def fill(rows: Ints) -> int:
            vectors[rows] = self._run(np.stack([ids[row] for row in rows]))
            return len(rows)

        with ThreadPool(self.threads) as workers:
            for done in workers.imap_unordered(fill, batches(ids, TOKENS_IN_BATCH)):
                if advance:
                    advance(done)
        return vectors

    def _run(self, ids: Ints) -> Floats:
        length = ids.shape[1]
        bias = {} if self.bias is None else {"bias": np.ascontiguousarray(self.bias[..., :length, :length])}
        (last,) = self.session.run(None, {"x": self.table[ids] + self.positions[:length], **bias})
        return np.asarray(last.mean(axis=1) if self.recipe.pooling == "mean" else last[:, 0])
