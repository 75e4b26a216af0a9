"""Fit one method on one corpus, once for each seed. This stage never opens the labels."""

from shoal.artefacts.files import read_arrays, read_json
from shoal.artefacts.layout import Layout
from shoal.artefacts.model import SavedModel, as_previous, write_model
from shoal.artefacts.outcomes import write_assignments, write_seeds, write_text_vectors
from shoal.artefacts.previous import read_previous
from shoal.artefacts.tables import read_table
from shoal.artefacts.tokens import read_tokens, read_vocabulary
from shoal.errors import ShoalError
from shoal.methods.core.contract import Features
from shoal.methods.core.fitting import fit_corpus
from shoal.methods.registry import get_method
from shoal.project.settings import Settings


def main(settings: Settings, paths: Layout, name: str) -> None:
    run = settings.runs[name]
    k = read_json(paths("label_count", run.corpus))["labels"] if run.k == "labels" else run.k
    if k == 0:
        raise ShoalError(f"runs.{name}.k is labels, but {run.corpus} has none. Give a number of clusters.")
    method_settings = settings.method_settings(run.method)
    features = Features(read_tokens(paths("tokens", run.corpus)))
    word_vectors = read_arrays(paths("word_vectors", run.vector_set))["vectors"] if run.vector_set else None
    seeds = range(run.seed, run.seed + run.seeds)
    texts, vocabulary = read_table(paths("texts", run.corpus)), read_vocabulary(paths("vocabulary", run.corpus))
    previous = None
    if state := read_previous(paths.previous(name)):
        earlier, today = state.table("assignments"), texts["text"].to_pylist()
        previous = as_previous(
            state.model(), earlier["text"], earlier["cluster"].to_numpy(), today, vocabulary, state.warm
        )

    outcomes = fit_corpus(get_method(run.method), method_settings, features, k, seeds, word_vectors, previous)

    first = outcomes[0]
    model = SavedModel(run.method, method_settings.model_dump(), first.k, run.seed, vocabulary, first.clustering)
    write_model(model, paths("model", name))
    write_assignments(texts, first, paths("assignments", name))
    write_text_vectors(first.clustering.model, features, paths("text_vectors", name))
    write_seeds(outcomes, paths("seeds", name), paths("epochs", name))
