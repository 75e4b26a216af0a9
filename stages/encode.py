"""Give each text of one corpus a vector. Only the texts that the last result lacks are encoded."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from shoal.errors import ShoalError
from shoal.progress import progress, say
from shoal.settings.models import Settings
from shoal.stages.pretrain import vectors_for
from shoal.store.cleaned import stream_cleaned
from shoal.store.encodings import made_on_same_device, recall, write_encodings
from shoal.store.layout import Layout
from shoal.store.tables import stream_batches
from shoal.store.tokens import read_tokens, read_vocabulary
from shoal.text.cleaning import Cleaner
from shoal.vectors.choice import choose_encoder
from shoal.vectors.encoder import Encoder, SentenceEncoder
from shoal.vectors.known import KnownVectors
from shoal.vectors.settings import TRUNCATION_NOTE
from shoal.vectors.transformer.model import unload_transformers
from shoal.vectors.transformer.windows import MAX_CHARACTERS


def main(settings: Settings, paths: Layout, name: str) -> None:
    """Encode a corpus, reusing the vectors in this stage's last output, which DVC leaves in place."""
    encoding, table = settings.encodings[name], paths("encodings", name)
    vocabulary = read_vocabulary(paths("vocabulary", encoding.corpus))
    tokens = read_tokens(paths("tokens", encoding.corpus))
    word_vectors = partial(vectors_for, paths, encoding.corpus, settings.word2vec)
    chosen, own_vectors = choose_encoder(encoding, word_vectors, vocabulary, tokens)

    def batches() -> Iterator[list[str]]:
        """The cleaned texts; or the texts as typed, if the vectors are the user's own, which are looked up by those."""
        typed = paths("texts", encoding.corpus)
        return stream_batches(typed, "text") if encoding.has_own_file else stream_cleaned(paths, encoding.corpus)

    def encode(encoder: Encoder) -> int:
        """Write the table of vectors, and return how many distinct texts had to be encoded."""
        known = own_vectors or KnownVectors(encoder.dimensions)
        with suppress(ShoalError):  # What a damaged table held is encoded again.
            if not encoding.has_own_file and table.exists() and made_on_same_device(encoder, table):
                recall(encoder, table, known)
        before = len(known)
        with progress("Encoding", len(tokens)) as advance:
            write_encodings(encoder, encoder.encode_stream(batches(), known, advance), table)
        return len(known) - before

    newly_encoded = replace(chosen, cleaner=Cleaner()).on_one_device(encode)
    if not encoding.has_own_file:
        say(f"New distinct texts encoded: {newly_encoded:,} (encoder: {chosen.name}).")
    if isinstance(chosen, SentenceEncoder):
        truncated = sum(len(text) > MAX_CHARACTERS for texts in batches() for text in texts)
        if truncated:
            say(TRUNCATION_NOTE.format(limit=MAX_CHARACTERS, count=truncated))
    unload_transformers()
