"""Fit one method on one corpus, once for each seed. This stage never opens the labels that score it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shoal.arrays import Int8s
from shoal.errors import ShoalError
from shoal.methods.registry import get_method
from shoal.methods.stable_ids import Previous
from shoal.progress import progress, say
from shoal.run.fit import Prepared, fit_model, read_prepared, write_fit
from shoal.settings.models import Run, Settings
from shoal.store.encodings import recall
from shoal.store.layout import Layout
from shoal.store.model import as_previous
from shoal.store.previous import PreviousState, read_previous
from shoal.store.tables import read_table
from shoal.vectors.encoder import Encoder, OwnEncoder
from shoal.vectors.known import KnownVectors
from shoal.workers import scheduler


def main(settings: Settings, paths: Layout, name: str) -> None:
    run = settings.runs[name]
    prepared, previous = read_prepared(run, paths), None
    if state := read_previous(paths.previous(name)):
        texts = read_table(paths("texts", run.corpus), ["text"])["text"]
        previous = _previous_fit(state, run, paths, texts, prepared)

    model, outcomes = fit_model(settings, run, prepared, previous)
    write_fit(model, outcomes, prepared.features, run.timed, paths, name)


def _previous_fit(
    state: PreviousState, run: Run, paths: Layout, texts: pa.ChunkedArray, prepared: Prepared
) -> Previous:
    """The last version's fit, in the form that this one starts from and matches its ids to.

    Each of the two fits assigns the other's texts. Only the texts that came or went need new features.
    """
    vocabulary, encoder, method = prepared.vocabulary, prepared.encoder, get_method(run.method)
    model, earlier = state.model(), state.assignments()
    # Each text's row in the other version, or -1 if that lacks it.
    rows_then = np.asarray(pc.index_in(texts, earlier["text"]).fill_null(-1))
    rows_now = np.asarray(pc.index_in(earlier["text"], texts).fill_null(-1))
    added = texts.filter(rows_then < 0).to_pylist()
    removed = earlier["text"].filter(rows_now < 0).to_pylist()
    new_tables = [paths("encodings", run.encoding)] if run.encoding else []
    # Each model's table is searched first, as a user's vectors of one width may still be from two encoders.
    removed_features = method.features(
        removed, vocabulary, vectors=_vectors(encoder, removed, [*new_tables, state.encodings])
    )
    joined_rows = np.where(rows_now < 0, len(texts) + np.cumsum(rows_now < 0) - 1, rows_now)
    features = prepared.features.joined(removed_features).take(joined_rows)
    warm = state.warm and (encoder and encoder.name) == (model.encoder and model.encoder.name)
    vectors = _vectors(model.encoder, added, [state.encodings, *new_tables])
    return as_previous(model, features, earlier["cluster"].to_numpy(), added, warm, vectors, rows_then)


def _vectors(encoder: Encoder | None, texts: Sequence[str], tables: Sequence[Path]) -> Int8s | None:
    """The texts' vectors, looked up in `tables`. Only after a change of encoder or method must any be encoded."""
    if encoder is None:
        return None
    known = KnownVectors(encoder.dimensions)
    for table in tables if texts else ():
        recall(encoder, table, known)
    try:
        with progress("Encoding, to match clusters with the earlier ones", len(texts)) as advance:
            return encoder.encode(texts, known, advance)[1]
    except ShoalError:
        if scheduler() and not isinstance(encoder, OwnEncoder):
            raise  # What the workers lack must not change the result.
        reason = "Some texts have no own vector" if isinstance(encoder, OwnEncoder) else f"{encoder.name} cannot be had"
        say(f"{reason}, so texts that only one of the two versions has are matched to clusters by their words alone.")
        return encoder.look_up(texts, known)
