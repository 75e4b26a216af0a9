"""Any model, on any device, through sentence-transformers."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from shoal.arrays import Floats
from shoal.progress import Advance
from shoal.vectors.geometry import unit
from shoal.vectors.transformer.clip import clip
from shoal.vectors.transformer.weights import fingerprint


class GeneralTransformer:
    def __init__(self, folder: Path, device: str) -> None:
        from sentence_transformers import SentenceTransformer

        self.folder = folder
        self.model = SentenceTransformer(str(folder), device=device, local_files_only=True, trust_remote_code=False)
        self.dimensions = len(self.model.encode(""))

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.folder)

    def encode(self, texts: Sequence[str], advance: Advance | None = None) -> Floats:
        return unit(self.model.encode([clip(text, 512) for text in texts], batch_size=1))
