"""Encoders, which give each text a vector. They hold no loaded transformer, so they can be saved or pickled."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from shoal.arrays import Floats, Int8s, Ints
from shoal.device import Device, Result, on_device, resolve_device
from shoal.errors import ShoalError
from shoal.progress import Advance, progress, say_once
from shoal.text.cleaning import Cleaner
from shoal.text.vocabulary import Vocabulary
from shoal.text.words import plain_text
from shoal.vectors.geometry import Embed, quantise, unit
from shoal.vectors.known import KnownVectors, text_keys
from shoal.vectors.transformer.model import reload_transformer
from shoal.vectors.transformer.windows import encode_whole
from shoal.workers import scheduler, spread

TEXTS_AT_ONCE = 2**15  # in one block
MIN_PHRASES_FOR_PROGRESS = 2000  # Fewer take only seconds.
TEXTS_IN_TASK = 2**12  # in one task for a Dask worker


@dataclass(frozen=True)
class Encoder(ABC):
    """The base of every encoder. It prepares texts, embeds each distinct one once, and quantises the vectors."""

    name: str  # a model on the hub, a folder, none or own
    fingerprint: str  # Encoders that share it give a text the same vector, but for each device's rounding.
    dimensions: int
    cleaner: Cleaner = field(default_factory=Cleaner, kw_only=True)

    def prepare(self, text: str) -> str:
        """A text as the encoder sees it. Empty if it has no content."""
        return plain_text(self.cleaner(text))

    @abstractmethod
    def embed(self, prepared: Sequence[str], advance: Advance) -> Floats:
        """The vectors of prepared texts: (texts, dimensions). No row depends on the other texts."""

    def uses_workers(self) -> bool:
        """Whether to embed on Dask workers: there is a scheduler, and `embed` needs nothing from the local disk."""
        return scheduler() is not None

    def on_one_device(self, work: Callable[[Self], Result]) -> Result:
        """Call `work` with this encoder fixed to one device, so that vectors stored together are rounded alike.

        If the GPU fails under `device: auto`, all of the work starts again on the CPU.
        """
        return work(self)

    def encode(
        self, texts: Sequence[str], known: KnownVectors | None = None, advance: Advance = lambda _: None
    ) -> tuple[Ints, Int8s]:
        """Each text's key (a hash) and vector. Only texts that are not `known` are embedded, and are added to it."""
        if known is None:
            known = KnownVectors(self.dimensions)
        keys = np.empty(len(texts), np.int64)
        vectors = np.empty((len(texts), self.dimensions), np.int8)
        start = 0
        for block_keys, block_vectors in self.encode_stream([texts], known, advance):
            end = start + len(block_keys)
            keys[start:end], vectors[start:end] = block_keys, block_vectors
            start = end
        return keys, vectors

    def encode_stream(
        self, batches: Iterable[Sequence[str]], known: KnownVectors, advance: Advance
    ) -> Iterator[tuple[Ints, Int8s]]:
        """Yield the keys and vectors that `encode` would return, a block of texts at a time."""
        blocks = self._blocks(batches, known, advance)
        if self.uses_workers():
            embedded = self._embed_on_workers(blocks, advance)
        else:
            embedded = ((keys, new_keys, self._vectors(texts, advance)) for keys, new_keys, texts in blocks)
        for keys, new_keys, vectors in embedded:
            known.add(new_keys, vectors)
            yield keys, known.find(keys)[0]

    def _blocks(
        self, batches: Iterable[Sequence[str]], known: KnownVectors, advance: Advance
    ) -> Iterator[tuple[Ints, Ints, list[str]]]:
        """Yield, for each block of texts, all their keys, and the keys and prepared texts of those not yet known."""
        for texts in batches:
            for start in range(0, len(texts), TEXTS_AT_ONCE):
                prepared = [self.prepare(text) for text in texts[start : start + TEXTS_AT_ONCE]]
                keys = text_keys(prepared)
                new_rows = sorted(row for row in known.new_rows(keys).tolist() if prepared[row])
                advance(len(prepared) - len(new_rows))
                yield keys, keys[new_rows], [prepared[row] for row in new_rows]

    def _embed_on_workers(
        self, blocks: Iterable[tuple[Ints, Ints, list[str]]], advance: Advance
    ) -> Iterator[tuple[Ints, Ints, Int8s]]:
        """Embed each block's new texts on the Dask workers.

        A block is cut into several tasks, so that a small corpus is shared out too. A block with no new text is still
        one task, so that it keeps its place in the order.
        """
        jobs = (
            ((keys, new_keys), (texts[start : start + TEXTS_IN_TASK],))
            for keys, new_keys, texts in blocks
            for start in range(0, len(texts) or 1, TEXTS_IN_TASK)
        )
        parts = []
        for (keys, new_keys), vectors in spread(self._vectors, jobs, advance):
            advance(len(vectors))
            parts.append(vectors)
            if sum(map(len, parts)) == len(new_keys):
                yield keys, new_keys, np.concatenate(parts)
                parts.clear()

    def _vectors(self, prepared: Sequence[str], advance: Advance = lambda _: None) -> Int8s:
        return quantise(self.embed(prepared, advance)) if prepared else np.empty((0, self.dimensions), np.int8)

    def look_up(self, texts: Sequence[str], known: KnownVectors) -> Int8s:
        """The vectors of the texts that are known, and zeros for the others."""
        return known.find(text_keys([self.prepare(text) for text in texts]))[0]


@dataclass(frozen=True)
class SentenceEncoder(Encoder):
    """An encoder that runs a sentence-transformers model."""

    device: Device
    # The most characters of a text to read. None, as in models from the first release, reads one window of tokens.
    reads: int | None = None
    runs_on: str | None = None  # the device that `device` was resolved to, inside `on_one_device`

    def prepare(self, text: str) -> str:
        return plain_text(self.cleaner(text)[: self.reads])

    def uses_workers(self) -> bool:
        if scheduler() and Path(self.name).expanduser().is_dir():
            say_once(f"The encoder {self.name} is a folder on this machine, so texts are encoded here.")
            return False
        return super().uses_workers()

    def embed(self, prepared: Sequence[str], advance: Advance) -> Floats:
        def embed_on(device: str) -> Floats:
            if not self.reads:  # A model from the first release must get the vectors that it was fitted on.
                return reload_transformer(self.name, device, self.fingerprint, ("bert",)).encode(prepared, advance)
            return encode_whole(reload_transformer(self.name, device, self.fingerprint), prepared, advance)

        return on_device(self.runs_on or self.device, embed_on)

    def on_one_device(self, work: Callable[[Self], Result]) -> Result:
        return on_device(self.device, lambda device: work(replace(self, runs_on=device)), self._resolve)

    def _resolve(self, device: str) -> str:
        """Resolve a `device` setting. With workers and `auto`, one worker's device decides for all."""
        if device != "auto" or not self.uses_workers():
            return resolve_device(device)
        ((_, resolved),) = spread(resolve_device, [(None, (device,))], lambda _: None)
        return resolved


class PhraseEncoder:
    """Gives unit vectors to phrases from texts that are already clean, and encodes no phrase twice."""

    def __init__(self, encoder: SentenceEncoder) -> None:
        self.encoder = replace(encoder, cleaner=Cleaner())
        self.known = KnownVectors(encoder.dimensions)
        self._used_keys: list[Ints] = [np.zeros(0, np.int64)]

    def __call__(self, phrases: Sequence[str]) -> Floats:
        keys, vectors = self._encode(phrases)
        self._used_keys.append(keys)
        return unit(vectors.astype(np.float32))

    def unrecorded_embed(self, texts: Sequence[str] = (), vectors: Int8s | None = None) -> Embed:
        """A function that embeds phrases without listing them in `used`, so that their vectors are not stored.

        A phrase that is one of the whole `texts` takes its row of `vectors`, and is not encoded again.
        """
        row_of = (
            {}
            if vectors is None
            else {form: row for row, text in enumerate(texts) for form in (text, plain_text(text))}
        )

        def embed(phrases: Sequence[str]) -> Floats:
            rows = np.array([row_of.get(phrase, -1) for phrase in phrases], int)
            embedded = np.zeros((len(phrases), self.encoder.dimensions), np.float32)
            to_encode = [phrases[index] for index in np.flatnonzero(rows < 0).tolist()]
            embedded[rows < 0] = self._encode(to_encode)[1]
            if vectors is not None:
                embedded[rows >= 0] = vectors[rows[rows >= 0]]
            return unit(embedded)

        return embed

    def used(self) -> Iterator[tuple[Ints, Int8s]]:
        """The keys and vectors of the phrases that were asked for, in blocks.

        They are in the order of their last use, which is the corpus's, and so much the same in the next version.
        """
        asked = np.concatenate(self._used_keys)[::-1]
        keys = asked[np.sort(np.unique(asked, return_index=True)[1])][::-1].copy()
        for start in range(0, len(keys), TEXTS_AT_ONCE):
            block = keys[start : start + TEXTS_AT_ONCE]
            yield block, self.known.find(block)[0]

    def _encode(self, phrases: Sequence[str]) -> tuple[Ints, Int8s]:
        if len(phrases) < MIN_PHRASES_FOR_PROGRESS:
            return self.encoder.encode(phrases, self.known)
        with progress("Encoding phrases", len(phrases)) as advance:
            return self.encoder.encode(phrases, self.known, advance)


def phrase_encoder(encoder: Encoder | None) -> PhraseEncoder | None:
    """A `PhraseEncoder` over a sentence encoder, or None for any other kind of encoder."""
    return PhraseEncoder(encoder) if isinstance(encoder, SentenceEncoder) else None


@dataclass(frozen=True)
class WordEncoder(Encoder):
    """The encoder of `encoder: none`, for which a text's vector is the sum of its word vectors."""

    vocabulary: Vocabulary
    word_vectors: Floats  # (words, dimensions)

    def embed(self, prepared: Sequence[str], advance: Advance) -> Floats:
        advance(len(prepared))
        return np.asarray(self.vocabulary.encode(prepared).counts @ self.word_vectors)


@dataclass(frozen=True)
class OwnEncoder(Encoder):
    """A stand-in for the encoder that made the user's own vectors. It can look texts up, but cannot embed them."""

    file: Path | None = None

    def uses_workers(self) -> bool:
        return False

    def prepare(self, text: str) -> str:
        """A text with its white space collapsed. Links and markup stay, as the user's encoder may have read them."""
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
