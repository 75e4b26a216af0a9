"""Any model, on any device, through sentence-transformers."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from multiprocessing.pool import ThreadPool
from pathlib import Path

import numpy as np
import torch

from shoal.arrays import Floats
from shoal.cores import usable_cores
from shoal.errors import ShoalError
from shoal.progress import Advance
from shoal.vectors.geometry import unit
from shoal.vectors.transformer.recipe import clip, fingerprint
from shoal.vectors.transformer.tokeniser import MARKERS

TEXTS_IN_ROUND, TEXTS_IN_BATCH = 8192, 256
MOST_TOKENS = 8192  # For a model that sets no limit.


class GeneralTransformer:
    def __init__(self, folder: Path, device: str) -> None:
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError:
            raise ShoalError(
                "This model needs sentence-transformers. Install it: pip install 'shoal[encoders]'."
            ) from None
        self.folder, self.device, self.threads = folder, device, usable_cores()
        self.model = SentenceTransformer(str(folder), device=device, local_files_only=True, trust_remote_code=False)
        self.most_tokens = int(min(self.model.max_seq_length or MOST_TOKENS, MOST_TOKENS))
        # The first call also sets the tokenizer up, which threads cannot do side by side.
        self.dimensions: int = self._run(["text"]).shape[1]

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.folder)

    def fits(self, text: str) -> bool:
        tokens = getattr(self.model.tokenizer, "tokenize", str.split)(text)  # A static model has no window.
        return len(tokens) + MARKERS <= self.most_tokens

    def encode(self, texts: Sequence[str], advance: Advance | None = None) -> Floats:
        vectors, done = np.empty((len(texts), self.dimensions), np.float32), 0
        for some in self._singly(texts) if self.device == "cpu" else self._in_batches(texts):
            vectors[done : done + len(some)] = some
            done += len(some)
            if advance:
                advance(len(some))
        return vectors

    def _singly(self, texts: Sequence[str]) -> Iterator[Floats]:
        """Padding, the size of a batch and torch's own threads would each change the last bits of a vector."""
        before = torch.get_num_threads()
        try:
            with ThreadPool(self.threads, torch.set_num_threads, (1,)) as pool:
                yield from pool.imap(self._run, ([text] for text in texts))
        finally:
            torch.set_num_threads(before)

    def _in_batches(self, texts: Sequence[str]) -> Iterator[Floats]:
        return (self._run(texts[start : start + TEXTS_IN_ROUND]) for start in range(0, len(texts), TEXTS_IN_ROUND))

    def _run(self, texts: Sequence[str]) -> Floats:
        clipped = [clip(text, self.most_tokens) for text in texts]
        return unit(np.asarray(self.model.encode(clipped, batch_size=TEXTS_IN_BATCH, show_progress_bar=False), "f4"))
