"""Fit one method on one corpus, once for each seed. This stage never opens the labels that score it."""

from shoal.artefacts.encodings import read_encoder
from shoal.artefacts.layout import Layout
from shoal.artefacts.model import SavedModel, write_model
from shoal.artefacts.outcomes import write_assignments, write_closest_words, write_seeds, write_text_vectors
from shoal.artefacts.previous import read_previous
from shoal.artefacts.tables import read_table
from shoal.artefacts.tokens import read_vocabulary
from shoal.methods.fitting import fit_corpus
from shoal.methods.registry import get_method
from shoal.project.fit_inputs import read_fit_inputs
from shoal.project.settings import Settings
from shoal.project.succeeding import read_previous_fit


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
