"""Encoders, which give each text a vector. They hold no runtime, so a model can save or pickle one."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shoal.arrays import Floats, Int8s, Ints
from shoal.device import Device, resolve_device
from shoal.errors import ShoalError
from shoal.progress import Advance
from shoal.text.vocabulary import Vocabulary
from shoal.text.words import plain_text
from shoal.vectors.geometry import quantise
from shoal.vectors.known import KnownVectors, text_keys
from shoal.vectors.transformer.model import load_transformer

TEXTS_AT_ONCE = 2**15


@dataclass(frozen=True)
class Encoder(ABC):
    name: str  # a model on the hub, a folder, none or own
    fingerprint: str  # Encoders that share it give a text the same vector.
    dimensions: int

    def prepare(self, text: str) -> str:
        """A text as the encoder sees it. Empty if it has no content."""
        return plain_text(text)

    @abstractmethod
    def embed(self, prepared: Sequence[str], advance: Advance) -> Floats:
        """(texts, dimensions), where a row does not depend on the others."""

    def encode(
        self, texts: Sequence[str], known: KnownVectors | None = None, advance: Advance = lambda _: None
    ) -> tuple[Ints, Int8s]:
        """Each text's key and vector. Only texts that are not `known` are embedded, once each, and they join it."""
        known = KnownVectors(self.dimensions) if known is None else known
        keys, vectors = np.empty(len(texts), np.int64), np.empty((len(texts), self.dimensions), np.int8)
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            block = slice(start, start + TEXTS_AT_ONCE)
            prepared = [self.prepare(text) for text in texts[block]]
            keys[block] = text_keys(prepared)
            if new := sorted(row for row in known.new_rows(keys[block]).tolist() if prepared[row]):
                known.add(keys[block][new], quantise(self.embed([prepared[row] for row in new], advance)))
            advance(len(prepared) - len(new))
            vectors[block] = known.find(keys[block])[0]
        return keys, vectors

    def look_up(self, texts: Sequence[str], known: KnownVectors) -> Int8s:
        """The vectors of the texts that are known, and zeros for the others."""
        return known.find(text_keys([self.prepare(text) for text in texts]))[0]


@dataclass(frozen=True)
class SentenceEncoder(Encoder):
    device: Device

    def embed(self, prepared: Sequence[str], advance: Advance) -> Floats:
        transformer = load_transformer(self.name, resolve_device(self.device))
        if transformer.fingerprint != self.fingerprint:
            raise ShoalError(
                f"The encoder {self.name} has changed since this model was fitted, so its vectors no longer suit the "
                "clusters. Put the earlier weights back, or fit again."
            )
        return transformer.encode(prepared, advance)


@dataclass(frozen=True)
class WordEncoder(Encoder):
    """A text's vector is the sum of its words'."""

    vocabulary: Vocabulary
    word_vectors: Floats  # (words, dimensions)

    def embed(self, prepared: Sequence[str], advance: Advance) -> Floats:
        advance(len(prepared))
        return np.asarray(self.vocabulary.encode(prepared).counts @ self.word_vectors)


@dataclass(frozen=True)
class OwnEncoder(Encoder):
    """Stands for vectors that the user made. It can only look them up."""

    file: Path | None = None

    def prepare(self, text: str) -> str:
        """Links and markup stay, as the user's encoder may have read them."""
        return " ".join(text.split()) if plain_text(text) else ""

    def embed(self, prepared: Sequence[str], advance: Advance) -> Floats:
        if self.file is None:
            raise ShoalError(
                "This model was fitted on your own vectors, so it needs those of the new texts too. "
                "Give them with --vectors FILE or, in Python, vectors=."
            )
        raise ShoalError(
            f"{self.file} has no vector for the text {prepared[0][:200]!r}. Add a row for every text: "
            "they are matched exactly, but for white space."
        )
