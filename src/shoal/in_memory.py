"""Texts that come from Python, and their vectors: what `Clusterer` and `Coder` share."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from os import PathLike

import pandas as pd
from numpy.typing import ArrayLike

from shoal.arrays import Int8s
from shoal.corpora.files.limits import MAX_TEXT_CHARACTERS
from shoal.errors import ShoalError
from shoal.progress import progress
from shoal.settings.models import Settings
from shoal.settings.plan import OWN
from shoal.text.tokens import Tokens
from shoal.text.vocabulary import Vocabulary
from shoal.vectors.choice import choose_encoder
from shoal.vectors.encoder import Encoder
from shoal.vectors.own import own_array, own_encoder
from shoal.vectors.settings import OWN_VECTORS
from shoal.vectors.word2vec import word_vectors


def strings(texts: Iterable[str | None]) -> Iterator[str]:
    """Check the texts that a caller passed, and yield each as a string. A missing value becomes an empty text."""
    if isinstance(texts, str | bytes):
        raise ShoalError("Expected several texts, but got one string. Put it in a list: [text].")
    if isinstance(texts, Mapping | PathLike) or not isinstance(texts, Iterable) or getattr(texts, "ndim", 1) != 1:
        raise ShoalError(f"Expected a list, a generator or one column of texts, but got a {type(texts).__name__}.")
    for index, text in enumerate(texts):
        if not isinstance(text, str) and pd.isna(text) is not True:
            raise ShoalError(f"Item {index} is a {type(text).__name__}, not a text. Convert it with str().")
        if isinstance(text, str) and len(text) > MAX_TEXT_CHARACTERS:
            raise ShoalError(f"Item {index} has more than {MAX_TEXT_CHARACTERS:,} characters. Shorten or split it.")
        yield text if isinstance(text, str) else ""


def encode(
    texts: list[str], own_vectors: ArrayLike | None, plan: Settings, vocabulary: Vocabulary, tokens: Tokens
) -> tuple[Encoder, Int8s]:
    """The encoder to keep in the model, and a vector for each text: the user's own, or newly encoded."""
    if own_vectors is not None:
        vectors = own_array(own_vectors, texts)
        return own_encoder(vectors.shape[1]), vectors
    words = partial(word_vectors, tokens, vocabulary.spellings, plan.word2vec)
    encoder, known = choose_encoder(plan.encodings[OWN], words, vocabulary, tokens)
    with progress("Encoding", len(texts)) as advance:
        vectors = encoder.on_one_device(lambda placed_encoder: placed_encoder.encode(texts, known or None, advance)[1])
    # A file of the user's vectors serves only this fit. New texts need their own, as they do for a loaded model.
    return own_encoder(encoder.dimensions) if encoder.name == OWN_VECTORS else encoder, vectors
