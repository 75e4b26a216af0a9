"""Fit one method on one corpus, once for each seed. This stage never opens the labels that score it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from shoal.arrays import Floats, Int8s, Ints
from shoal.artefacts.encodings import read_encoder, read_encodings, recall
from shoal.artefacts.files import read_arrays, read_json
from shoal.artefacts.layout import Layout
from shoal.artefacts.model import SavedModel, as_previous, write_model
from shoal.artefacts.outcomes import write_assignments, write_closest_words, write_seeds, write_text_vectors
from shoal.artefacts.previous import PreviousState, read_previous
from shoal.artefacts.tables import read_label_codes, read_table, stream_column
from shoal.artefacts.tokens import read_tokens, read_vocabulary
from shoal.errors import ShoalError
from shoal.methods.core.contract import Features
from shoal.methods.core.fitting import fit_corpus
from shoal.methods.core.succession import Previous
from shoal.methods.registry import get_method
from shoal.progress import progress, say
from shoal.settings.models import Run, Settings
from shoal.text.vocabulary import Vocabulary
from shoal.vectors.encoder import Encoder, OwnEncoder
from shoal.vectors.known import KnownVectors
from shoal.workers import scheduler


def main(settings: Settings, paths: Layout, name: str) -> None:
    run = settings.runs[name]
    method = get_method(run.method)
    method_settings, inputs = settings.method_settings(run.method, run.set), read_fit_inputs(run, paths)
    texts, vocabulary = read_table(paths("texts", run.corpus)), read_vocabulary(paths("vocabulary", run.corpus))
    encoder = read_encoder(paths("encodings", run.encoding), vocabulary) if run.encoding else None
    previous = None
    if state := read_previous(paths.previous(name)):
        previous = read_previous_fit(state, run, paths, texts["text"].to_pylist(), vocabulary, encoder)

    outcomes = fit_corpus(method, method_settings, *inputs, previous)

    first = outcomes[0]
    model = SavedModel(run.method, settings.recipe(run), first.k, run.seed, vocabulary, first.clustering, encoder)
    write_model(model, paths("model", name))
    write_assignments(texts, first, paths("raw_assignments", name))
    write_text_vectors(first.clustering.model, inputs.features, paths("text_vectors", name))
    write_closest_words(first.clustering, vocabulary.spellings, paths("closest_words", name))
    write_seeds(outcomes, run.timed, paths("seeds", name), paths("epochs", name))


class FitInputs(NamedTuple):
    features: Features
    k: int | Literal["auto"]
    seeds: range
    word_vectors: Floats | None
    labels: Ints | None


def read_fit_inputs(run: Run, paths: Layout) -> FitInputs:
    """Of the labels that score the run, only their number is read."""
    k = read_json(paths("label_count", run.corpus))["labels"] if run.k == "labels" else run.k
    if k == 0:
        raise ShoalError(f"k is labels, but {run.corpus} has none. Give a number of clusters.")
    word_vectors = read_arrays(paths("word_vectors", run.vector_set))["vectors"] if run.vector_set else None
    vectors = read_encodings(paths("encodings", run.encoding)) if run.encoding else None
    method, features = get_method(run.method), Features(read_tokens(paths("tokens", run.corpus)), vectors=vectors)
    if method.needs_sentences:
        texts = list(stream_column(paths("texts", run.corpus), "text"))
        features = method.features(texts, read_vocabulary(paths("vocabulary", run.corpus)), features.tokens, vectors)
    labels = read_label_codes(paths("training_labels", run.corpus)) if method.needs_labels else None
    return FitInputs(features, k, range(run.seed, run.seed + run.seeds), word_vectors, labels)


def read_previous_fit(
    state: PreviousState, run: Run, paths: Layout, texts: list[str], vocabulary: Vocabulary, encoder: Encoder | None
) -> Previous:
    """`texts`, `vocabulary` and `encoder` are today's."""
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
