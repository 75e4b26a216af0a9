"""Encoders, which give each text a vector. They hold no runtime, so a model can save or pickle one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from shoal.arrays import Floats, Int8s, Ints
from shoal.device import Device, Result, on_device, resolve_device
from shoal.errors import ShoalError
from shoal.progress import Advance, say_once
from shoal.text.cleaning import Cleaner
from shoal.text.vocabulary import Vocabulary
from shoal.text.words import plain_text
from shoal.vectors.geometry import Embed, quantise, unit
from shoal.vectors.known import KnownVectors, text_keys
from shoal.vectors.transformer.model import reload_transformer
from shoal.vectors.transformer.windows import encode_whole
from shoal.workers import scheduler, spread

TEXTS_AT_ONCE, TEXTS_IN_TASK = 2**15, 2**12


@dataclass(frozen=True)
class Encoder(ABC):
    name: str  # a model on the hub, a folder, none or own
    fingerprint: str  # Encoders that share it give a text the same vector, but for each device's rounding.
    dimensions: int
    cleaner: Cleaner = field(default_factory=Cleaner, kw_only=True)

    def prepare(self, text: str) -> str:
        """A text as the encoder sees it. Empty if it has no content."""
        return plain_text(self.cleaner(text))

    @abstractmethod
    def embed(self, prepared: Sequence[str], advance: Advance) -> Floats:
        """(texts, dimensions), where a row does not depend on the others."""

    def uses_workers(self) -> bool:
        """Whether there are workers, and they can have all that `embed` needs without this machine's disk."""
        return scheduler() is not None

    def on_one_device(self, work: Callable[[Self], Result]) -> Result:
        """For work whose vectors are kept together. If the GPU fails, all of it starts again on the CPU."""
        return work(self)

    def encode(
        self, texts: Sequence[str], known: KnownVectors | None = None, advance: Advance = lambda _: None
    ) -> tuple[Ints, Int8s]:
        """Each text's key and vector. Only texts that are not `known` are embedded, and they join it."""
        known, done = KnownVectors(self.dimensions) if known is None else known, 0
        keys, vectors = np.empty(len(texts), np.int64), np.empty((len(texts), self.dimensions), np.int8)
        for some_keys, some_vectors in self.encode_stream([texts], known, advance):
            block = slice(done, done := done + len(some_keys))
            keys[block], vectors[block] = some_keys, some_vectors
        return keys, vectors

    def encode_stream(
        self, batches: Iterable[Sequence[str]], known: KnownVectors, advance: Advance
    ) -> Iterator[tuple[Ints, Int8s]]:
        """`encode`, a block of texts at a time."""
        blocks = self._blocks(batches, known, advance)
        if self.uses_workers():
            embedded = self._embed_on_workers(blocks, advance)
        else:
            embedded = ((keys, new, self._vectors(texts, advance)) for keys, new, texts in blocks)
        for keys, new, vectors in embedded:
            known.add(new, vectors)
            yield keys, known.find(keys)[0]

    def _blocks(
        self, batches: Iterable[Sequence[str]], known: KnownVectors, advance: Advance
    ) -> Iterator[tuple[Ints, Ints, list[str]]]:
        """The keys of a block of texts, and the keys and prepared texts of those that are new."""
        for texts in batches:
            for start in range(0, len(texts), TEXTS_AT_ONCE):
                prepared = [self.prepare(text) for text in texts[start : start + TEXTS_AT_ONCE]]
                keys = text_keys(prepared)
                new = sorted(row for row in known.new_rows(keys).tolist() if prepared[row])
                advance(len(prepared) - len(new))
                yield keys, keys[new], [prepared[row] for row in new]

    def _embed_on_workers(
        self, blocks: Iterable[tuple[Ints, Ints, list[str]]], advance: Advance
    ) -> Iterator[tuple[Ints, Ints, Int8s]]:
        """A block is several tasks, so that a small corpus is shared out too, and at least one, to keep its place."""
        jobs = (
            ((keys, new), (texts[start : start + TEXTS_IN_TASK],))
            for keys, new, texts in blocks
            for start in range(0, len(texts) or 1, TEXTS_IN_TASK)
        )
        parts = []
        for (keys, new), vectors in spread(self._vectors, jobs, advance):
            advance(len(vectors))
            parts.append(vectors)
            if sum(map(len, parts)) == len(new):
                yield keys, new, np.concatenate(parts)
                parts.clear()

    def _vectors(self, prepared: Sequence[str], advance: Advance = lambda _: None) -> Int8s:
        return quantise(self.embed(prepared, advance)) if prepared else np.empty((0, self.dimensions), np.int8)

    def look_up(self, texts: Sequence[str], known: KnownVectors) -> Int8s:
        """The vectors of the texts that are known, and zeros for the others."""
        return known.find(text_keys([self.prepare(text) for text in texts]))[0]


@dataclass(frozen=True)
class SentenceEncoder(Encoder):
    device: Device
    reads: int | None = None  # the most characters of a text. None, as in the first release, reads one window.
    runs_on: str | None = None  # what `device` has come to, inside `on_one_device`

    def prepare(self, text: str) -> str:
        return plain_text(self.cleaner(text)[: self.reads])

    def uses_workers(self) -> bool:
        if scheduler() and Path(self.name).expanduser().is_dir():
            say_once(f"The encoder {self.name} is a folder on this machine, so texts are encoded here.")
            return False
        return super().uses_workers()

    def embed(self, prepared: Sequence[str], advance: Advance) -> Floats:
        def embed_on(device: str) -> Floats:
            if not self.reads:  # The first release's models go on as they were.
                return reload_transformer(self.name, device, self.fingerprint, ("bert",)).encode(prepared, advance)
            return encode_whole(reload_transformer(self.name, device, self.fingerprint), prepared, advance)

        return on_device(self.runs_on or self.device, embed_on)

    def on_one_device(self, work: Callable[[Self], Result]) -> Result:
        return on_device(self.device, lambda device: work(replace(self, runs_on=device)), self._resolve)

    def _resolve(self, device: str) -> str:
        if device != "auto" or not self.uses_workers():
            return resolve_device(device)
        ((_, found),) = spread(resolve_device, [(None, (device,))], lambda _: None)
        return found


class PhraseEncoder:
    """Gives rows of length 1 to pieces of texts that are already clean, and encodes none twice."""

    def __init__(self, encoder: SentenceEncoder) -> None:
        self.encoder, self.known = replace(encoder, cleaner=Cleaner()), KnownVectors(encoder.dimensions)
        self._asked: list[Ints] = [np.zeros(0, np.int64)]

    def __call__(self, phrases: Sequence[str]) -> Floats:
        keys, vectors = self.encoder.encode(phrases, self.known)
        self._asked.append(keys)
        return unit(vectors.astype(np.float32))

    def in_passing(self, texts: Sequence[str] = (), vectors: Int8s | None = None) -> Embed:
        """For phrases that are not to be stored. The `vectors` of some whole `texts` spare their encoding."""
        places = (
            {} if vectors is None else {form: at for at, text in enumerate(texts) for form in (text, plain_text(text))}
        )

        def embed(phrases: Sequence[str]) -> Floats:
            at = np.array([places.get(phrase, -1) for phrase in phrases], int)
            found = np.zeros((len(phrases), self.encoder.dimensions), np.float32)
            found[at < 0] = self.encoder.encode(
                [phrases[place] for place in np.flatnonzero(at < 0).tolist()], self.known
            )[1]
            if vectors is not None:
                found[at >= 0] = vectors[at[at >= 0]]
            return unit(found)

        return embed

    def used(self) -> Iterator[tuple[Ints, Int8s]]:
        """The keys and vectors of the phrases that were asked for, in blocks.

        They are in the order of their last use, which is the corpus's, and so much the same in the next version.
        """
        asked = np.concatenate(self._asked)[::-1]
        keys = asked[np.sort(np.unique(asked, return_index=True)[1])][::-1].copy()
        for start in range(0, len(keys), TEXTS_AT_ONCE):
            yield (some := keys[start : start + TEXTS_AT_ONCE]), self.known.find(some)[0]


def phrase_encoder(encoder: Encoder | None) -> PhraseEncoder | None:
    """None unless the encoder can read new sentences."""
    return PhraseEncoder(encoder) if isinstance(encoder, SentenceEncoder) else None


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

    def uses_workers(self) -> bool:
        return False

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
