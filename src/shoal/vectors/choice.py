"""Choose and load the encoder that the settings ask for."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from shoal.arrays import Floats
from shoal.device import Device, on_device
from shoal.errors import ShoalError
from shoal.progress import say
from shoal.text.tokens import Tokens
from shoal.text.vocabulary import Vocabulary
from shoal.vectors.encoder import Encoder, SentenceEncoder, WordEncoder
from shoal.vectors.known import KnownVectors
from shoal.vectors.own import read_own_vectors
from shoal.vectors.settings import BEST, NO_ENCODER, OWN_VECTORS, EncoderSettings
from shoal.vectors.transformer.hub import BEST_ENGLISH, ENGLISH, MULTILINGUAL
from shoal.vectors.transformer.model import load_transformer
from shoal.vectors.transformer.windows import MAX_CHARACTERS

MAX_NON_ASCII_SHARE = 0.2  # If more of the texts have a non-ASCII word, the multilingual encoder is used.


def choose_encoder(
    settings: EncoderSettings, word_vectors: Callable[[], Floats], vocabulary: Vocabulary, tokens: Tokens
) -> tuple[Encoder, KnownVectors]:
    """The encoder for a corpus, and the vectors already known: those in the user's own file, or else none."""
    if settings.has_own_file:
        return read_own_vectors(Path(settings.encoder).expanduser())
    if settings.encoder == OWN_VECTORS:
        raise ShoalError("encoder is own, but no vectors were given. Use --vectors FILE or, in Python, vectors=.")
    encoder: Encoder
    if settings.encoder == NO_ENCODER:
        vectors = word_vectors()
        fingerprint = hashlib.sha256(vectors.tobytes() + "\n".join(vocabulary.terms).encode()).hexdigest()
        encoder = WordEncoder(
            NO_ENCODER, fingerprint, vectors.shape[1], vocabulary, vectors, cleaner=vocabulary.cleaner
        )
    else:
        name = default_model(vocabulary, tokens) if settings.encoder in ("auto", BEST) else settings.encoder
        if settings.encoder == BEST and name == ENGLISH:
            name = BEST_ENGLISH
        elif settings.encoder == BEST:
            say(f"Shoal's larger encoder knows only English, so {name} is used.")
        encoder = replace(sentence_encoder(name, settings.device), cleaner=vocabulary.cleaner)
    return encoder, KnownVectors(encoder.dimensions)


def sentence_encoder(name: str, device: Device) -> SentenceEncoder:
    """Load a model, from a folder or the hub, and return the encoder that stands for it."""
    transformer = on_device(device, partial(load_transformer, name))
    return SentenceEncoder(name, transformer.fingerprint, transformer.dimensions, device, MAX_CHARACTERS)


def default_model(vocabulary: Vocabulary, tokens: Tokens) -> str:
    """The model that `encoder: auto` means for a corpus: the English one or the multilingual one.

    The English model is poor at other languages, so a corpus that is only mostly English does not get it.
    """
    is_foreign = np.array([not word.isascii() for word in vocabulary.spellings], np.float32)
    is_mixed = np.count_nonzero(tokens.counts @ is_foreign) > MAX_NON_ASCII_SHARE * len(tokens)
    if vocabulary.foreign:
        say(f"About {vocabulary.foreign:.0%} of the texts are not in English, so the multilingual encoder is used.")
    return ENGLISH if vocabulary.tokenizer.language == "en" and not (is_mixed or vocabulary.foreign) else MULTILINGUAL
