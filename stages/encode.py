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
from shoal.store.encodings import recall, would_repeat, write_encodings
from shoal.store.layout import Layout
from shoal.store.tables import stream_batches
from shoal.store.tokens import read_tokens, read_vocabulary
from shoal.text.cleaning import Cleaner
from shoal.vectors.choice import choose_encoder
from shoal.vectors.encoder import Encoder, SentenceEncoder
from shoal.vectors.known import KnownVectors
from shoal.vectors.settings import CUT
from shoal.vectors.transformer.model import unload_transformers
from shoal.vectors.transformer.windows import MAX_CHARACTERS


def main(settings: Settings, paths: Layout, name: str) -> None:
    """The last result is this stage's own output, which DVC leaves in place."""
    encoding, table = settings.encodings[name], paths("encodings", name)
    vocabulary, tokens = (
        read_vocabulary(paths("vocabulary", encoding.corpus)),
        read_tokens(paths("tokens", encoding.corpus)),
    )
    words = partial(vectors_for, paths, encoding.corpus, settings.word2vec)
    chosen, own = choose_encoder(encoding, words, vocabulary, tokens)

    def batches() -> Iterator[list[str]]:
        """The user's own vectors go by the texts as typed."""
        typed = paths("texts", encoding.corpus)
        return stream_batches(typed, "text") if encoding.has_own_file else stream_cleaned(paths, encoding.corpus)

    def encode(encoder: Encoder) -> int:
        known = own or KnownVectors(encoder.dimensions)
        with suppress(ShoalError):  # What a damaged table held is encoded again.
            if not encoding.has_own_file and table.exists() and would_repeat(encoder, table):
                recall(encoder, table, known)
        before = len(known)
        with progress("Encoding", len(tokens)) as advance:
            write_encodings(encoder, encoder.encode_stream(batches(), known, advance), table)
        return len(known) - before

    new = replace(chosen, cleaner=Cleaner()).on_one_device(encode)
    if not encoding.has_own_file:
        say(f"New distinct texts encoded: {new:,} (encoder: {chosen.name}).")
    if isinstance(chosen, SentenceEncoder) and (
        cut := sum(len(text) > MAX_CHARACTERS for texts in batches() for text in texts)
    ):
        say(CUT.format(limit=MAX_CHARACTERS, count=cut))
    unload_transformers()
