"""Represent and cluster each split of one protocol. This stage never opens the labels that score it."""

import numpy as np

from shoal.evaluation.splits import Split
from shoal.evaluation.trials import represent, try_algorithms, try_controls
from shoal.methods.contract import Features
from shoal.progress import say
from shoal.settings.models import Settings
from shoal.store.layout import Layout
from shoal.store.tables import stream_column, stream_rows, write_rows
from shoal.store.tokens import read_tokens, read_vocabulary
from shoal.store.weights import read_arrays


def main(settings: Settings, paths: Layout, name: str) -> None:
    protocol = settings.protocols[name]
    representation = settings.representation_settings(name)
    rows = []
    texts = stream_column(paths("texts", protocol.corpus), "text")
    tokens = read_tokens(paths("tokens", protocol.corpus))
    corpus = Features(tokens, read_vocabulary(paths("vocabulary", protocol.corpus)).sentence_lengths(texts, tokens))
    words = read_arrays(paths("word_vectors", protocol.vector_set))["vectors"] if protocol.vector_set else None
    for row in stream_rows(paths("splits", name)):
        split = Split(row["fraction"], row["k"], *(np.array(row[key]) for key in ("trained", "labels", "clustered")))
        say(f"At {split.fraction:g}: {len(split.trained):,} to train on, {len(split.clustered):,} to cluster.")
        vectors = represent(split, corpus, words, representation, protocol.seed)
        trials = [
            *try_algorithms(protocol.algorithms, vectors, split.k, protocol.seed),
            *try_controls(split, corpus, protocol.seed),
        ]
        rows += [{"fraction": split.fraction, **trial._asdict()} for trial in trials]
    pretrained = settings.vector_settings(protocol.vector_set).pretrained if protocol.vector_set else None
    write_rows(
        rows, paths("trials", name), {"recipe": getattr(representation, "recipe", None), "pretrained": pretrained}
    )
