"""The fallback runtime: sentence-transformers runs any model that the fast runtimes cannot."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from shoal.arrays import Floats
from shoal.errors import ShoalError
from shoal.progress import Advance
from shoal.vectors.geometry import unit
from shoal.vectors.transformer.recipe import clip, fingerprint
from shoal.vectors.transformer.tokeniser import MAX_SPECIAL_TOKENS

TEXTS_IN_ROUND = 1024  # between two reports of progress
TEXTS_IN_BATCH = 64
MAX_TOKENS = 8192  # For a model that sets no limit.


class GeneralTransformer:
    """A `Transformer` that the sentence-transformers library runs."""

    def __init__(self, folder: Path, device: str) -> None:
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError:
            raise ShoalError(
                "This model needs sentence-transformers. Install it: pip install 'shoal[encoders]'."
            ) from None
        self.folder = folder
        self.model = SentenceTransformer(str(folder), device=device, local_files_only=True, trust_remote_code=False)
        self.max_tokens = int(min(self.model.max_seq_length or MAX_TOKENS, MAX_TOKENS))
        self.dimensions: int = self._run(["text"]).shape[1]

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.folder)

    def fits(self, text: str) -> bool:
        tokens = getattr(self.model.tokenizer, "tokenize", str.split)(text)  # A static model has no window.
        return len(tokens) + MAX_SPECIAL_TOKENS <= self.max_tokens

    def encode(self, texts: Sequence[str], advance: Advance | None = None) -> Floats:
        vectors = np.empty((len(texts), self.dimensions), np.float32)
        order = np.argsort([len(text) for text in texts])
        for start in range(0, len(texts), TEXTS_IN_ROUND):
            rows = order[start : start + TEXTS_IN_ROUND]
            vectors[rows] = self._run([texts[row] for row in rows])
            if advance:
                advance(len(rows))
        return vectors

    def _run(self, texts: Sequence[str]) -> Floats:
        clipped = [clip(text, self.max_tokens) for text in texts]
        return unit(np.asarray(self.model.encode(clipped, batch_size=TEXTS_IN_BATCH, show_progress_bar=False), "f4"))
