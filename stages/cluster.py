"""Fit one method on one corpus, once for each seed. This stage never opens the labels that score it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from shoal.arrays import Int8s
from shoal.artefacts.encodings import recall
from shoal.artefacts.layout import Layout
from shoal.artefacts.model import as_previous, write_model
from shoal.artefacts.previous import PreviousState, read_previous
from shoal.artefacts.tables import read_table, write_rows, write_table
from shoal.errors import ShoalError
from shoal.methods.contract import Features, Model
from shoal.methods.fitting import Clustering, Outcome
from shoal.methods.registry import get_method
from shoal.methods.stable_ids import Previous
from shoal.progress import progress, say
from shoal.results.fit import Prepared, fit_model, read_prepared
from shoal.settings.models import Run, Settings
from shoal.vectors.encoder import Encoder, OwnEncoder
from shoal.vectors.known import KnownVectors
from shoal.workers import scheduler

SAMPLE, WORDS = 5000, 15


def main(settings: Settings, paths: Layout, name: str) -> None:
    run = settings.runs[name]
    prepared, texts, previous = read_prepared(run, paths), read_table(paths("texts", run.corpus)), None
    if state := read_previous(paths.previous(name)):
        previous = _previous_fit(state, run, paths, texts["text"].to_pylist(), prepared)

    model, outcomes = fit_model(settings, run, prepared, previous)

    write_model(model, paths("model", name))
    found = {"cluster": outcomes[0].clusters, "confidence": outcomes[0].confidence}
    write_table({column: texts[column] for column in texts.column_names} | found, paths("raw_assignments", name))
    _write_text_vectors(model.clustering.model, prepared.features, paths("text_vectors", name))
    _write_closest_words(model.clustering, model.vocabulary.spellings, paths("closest_words", name))
    _write_seeds(outcomes, run.timed, paths("seeds", name), paths("epochs", name))


def _previous_fit(state: PreviousState, run: Run, paths: Layout, texts: list[str], prepared: Prepared) -> Previous:
    """This run and the one before it each assign the other's texts, with the vectors that are already stored."""
    vocabulary, encoder = prepared.vocabulary, prepared.encoder
    model, earlier = state.model(), state.table("raw_assignments")
    earlier_texts = earlier["text"].to_pylist()
    today = [paths("encodings", run.encoding)] if run.encoding else []
    # Each model's own table comes first: own vectors of one width may still be from two encoders.
    earlier_vectors = _vectors(encoder, earlier_texts, [*today, state.encodings])
    vectors = _vectors(model.encoder, texts, [state.encodings, *today])
    features = get_method(run.method).features(earlier_texts, vocabulary, vectors=earlier_vectors)
    warm = state.warm and (encoder and encoder.name) == (model.encoder and model.encoder.name)
    return as_previous(model, features, earlier["cluster"].to_numpy(), texts, warm, vectors)


def _vectors(encoder: Encoder | None, texts: Sequence[str], tables: Sequence[Path]) -> Int8s | None:
    """Texts that no table has are encoded, which takes a change of encoder or of method."""
    if encoder is None:
        return None
    known = KnownVectors(encoder.dimensions)
    for table in tables:
        recall(encoder, table, known)
    try:
        with progress("Encoding, to match clusters with the earlier ones", len(texts)) as advance:
            return encoder.encode(texts, known, advance)[1]
    except ShoalError:
        if scheduler() and not isinstance(encoder, OwnEncoder):
            raise  # What the workers lack must not change the result.
        lack = "Some texts have no own vector" if isinstance(encoder, OwnEncoder) else f"{encoder.name} cannot be had"
        say(f"{lack}, so texts that only one of the two versions has are matched to clusters by their words alone.")
        return encoder.look_up(texts, known)


def _write_text_vectors(model: Model, features: Features, path: Path) -> None:
    """The model's vectors for a sample of the distinct texts with words, the same for every run on a corpus."""
    rows = np.random.default_rng(0).permutation(features.tokens.distinct()[0])[:SAMPLE]
    vectors = model.text_vectors(features.take(rows)) if len(rows) else None
    write_table({"row": rows, "vector": [None] * len(rows) if vectors is None else list(vectors.astype("f4"))}, path)


def _write_closest_words(clustering: Clustering, spellings: Sequence[str], path: Path) -> None:
    """The words that the model itself puts first for each cluster. Empty for a model that scores no words."""
    scores = clustering.model.word_scores()
    rows = [
        {"cluster": cluster, "words": [spellings[word] for word in np.argsort(-row, kind="stable")[:WORDS]]}
        for cluster, row in zip(clustering.ids, () if scores is None else scores, strict=False)
        if cluster >= 0
    ]
    write_rows(rows, path)


def _write_seeds(outcomes: Sequence[Outcome], timed: bool, seeds_path: Path, epochs_path: Path) -> None:
    write_rows([vars(outcome) | ({} if timed else {"seconds_per_epoch": None}) for outcome in outcomes], seeds_path)
    epochs = [
        {**vars(epoch), "seed": outcome.seed, "epoch": epoch.number, "kept": epoch.number == outcome.kept_epoch}
        for outcome in outcomes
        for epoch in outcome.epochs
    ]
    write_rows(epochs, epochs_path)
