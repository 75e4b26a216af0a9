"""Fit one method on one corpus, once for each seed. This stage never opens the labels."""

from shoal.artefacts.files import read_arrays, read_json
from shoal.artefacts.layout import Layout
from shoal.artefacts.model import SavedModel, write_model
from shoal.artefacts.tables import read_table, write_rows, write_table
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
    outcomes = fit_corpus(
        get_method(run.method),
        method_settings,
        Features(read_tokens(paths("tokens", run.corpus))),
        k,
        seeds=range(run.seed, run.seed + run.seeds),
        word_vectors=read_arrays(paths("word_vectors", run.vector_set))["vectors"] if run.vector_set else None,
    )

    first, texts = outcomes[0], read_table(paths("texts", run.corpus))
    vocabulary = read_vocabulary(paths("vocabulary", run.corpus))
    model = SavedModel(run.method, method_settings.model_dump(), k, run.seed, vocabulary, first.clustering)
    write_model(model, paths("model", name))
    columns = {column: texts[column] for column in ("row", "id", "text")}
    write_table({**columns, "cluster": first.clusters, "confidence": first.confidence}, paths("assignments", name))
    write_rows([vars(outcome) for outcome in outcomes], paths("seeds", name))
    epochs = [
        {
            **vars(epoch),
            "seed": outcome.seed,
            "epoch": epoch.number,
            "kept": epoch.number == outcome.kept_epoch,
        }
        for outcome in outcomes
        for epoch in outcome.epochs
    ]
    write_rows(epochs, paths("epochs", name))
