"""Give each text of one corpus a vector. Only the texts that the last result lacks are encoded."""

from contextlib import suppress
from functools import partial

from shoal.artefacts.encodings import recall, write_encodings
from shoal.artefacts.layout import Layout
from shoal.artefacts.tables import stream_batches
from shoal.artefacts.tokens import read_tokens, read_vocabulary
from shoal.errors import ShoalError
from shoal.progress import progress, say
from shoal.settings.models import Settings
from shoal.stages.pretrain import vectors_for
from shoal.vectors.choice import choose_encoder
from shoal.vectors.transformer.model import unload_transformers


def main(settings: Settings, paths: Layout, name: str) -> None:
    """The last result is this stage's own output, which DVC leaves in place."""
    encoding, table = settings.encodings[name], paths("encodings", name)
    vocabulary, tokens = (
        read_vocabulary(paths("vocabulary", encoding.corpus)),
        read_tokens(paths("tokens", encoding.corpus)),
    )
    words = partial(vectors_for, paths, encoding.corpus, settings.word2vec)
    encoder, known = choose_encoder(encoding, words, vocabulary, tokens)
    if not encoding.has_own_file:
        with suppress(ShoalError):  # What a damaged table held is encoded again.
            recall(encoder, table, known)
    before = len(known)
    with progress("Encoding", len(tokens)) as advance:
        batches = stream_batches(paths("texts", encoding.corpus), "text")
        write_encodings(encoder, encoder.encode_stream(batches, known, advance), table)
    if not encoding.has_own_file:
        say(f"New distinct texts encoded: {len(known) - before:,} (encoder: {encoder.name}).")
    unload_transformers()
