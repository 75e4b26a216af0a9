"""Fit a run's model and write its tables. `Clusterer` and the stages share this code."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from shoal.arrays import Floats, Ints
from shoal.errors import ShoalError
from shoal.formats import read_json
from shoal.methods.contract import Features, Model
from shoal.methods.fitting import Clustering, Outcome, fit_corpus
from shoal.methods.registry import get_method
from shoal.methods.stable_ids import Previous
from shoal.settings.models import Run, Settings
from shoal.store.encodings import read_encoder, read_encodings
from shoal.store.layout import Layout
from shoal.store.model import SavedModel, write_model
from shoal.store.tables import read_label_codes, stream_column, write_rows, write_table
from shoal.store.tokens import read_tokens, read_vocabulary
from shoal.store.weights import read_arrays
from shoal.text.vocabulary import Vocabulary
from shoal.vectors.encoder import Encoder

MAX_TEXT_VECTORS = 5000  # texts whose vectors are stored, for the map and the measures of quality
CLOSEST_WORDS = 15  # stored for each cluster


@dataclass(frozen=True)
class Prepared:
    """The inputs that a run is fitted on. It has the number of the labels that score the run, but not those labels."""

    vocabulary: Vocabulary
    features: Features
    encoder: Encoder | None
    word_vectors: Floats | None
    training_labels: Ints | None
    label_count: int

    def k(self, run: Run) -> int | Literal["auto"]:
        """The number of clusters to ask for, with "labels" resolved to the number of labels."""
        if run.k == "labels" and not self.label_count:
            raise ShoalError(f"k is labels, but {run.corpus} has none. Give a number of clusters.")
        return self.label_count if run.k == "labels" else run.k


def read_prepared(run: Run, paths: Layout) -> Prepared:
    """Read a run's inputs from the tables that the earlier stages wrote."""
    method, vocabulary = get_method(run.method), read_vocabulary(paths("vocabulary", run.corpus))
    texts = list(stream_column(paths("texts", run.corpus), "text")) if method.needs_sentences else []
    vectors = read_encodings(paths("encodings", run.encoding)) if run.encoding else None
    return Prepared(
        vocabulary,
        method.features(texts, vocabulary, read_tokens(paths("tokens", run.corpus)), vectors),
        read_encoder(paths("encodings", run.encoding), vocabulary) if run.encoding else None,
        read_arrays(paths("word_vectors", run.vector_set))["vectors"] if run.vector_set else None,
        read_label_codes(paths("training_labels", run.corpus)) if method.needs_labels else None,
        read_json(paths("label_count", run.corpus))["labels"],
    )


def fit_model(
    settings: Settings, run: Run, prepared: Prepared, previous: Previous | None = None
) -> tuple[SavedModel, Sequence[Outcome]]:
    """Fit a run once for each seed. Returns the first seed's model, and every seed's outcome."""
    outcomes = fit_corpus(
        get_method(run.method),
        settings.method_settings(run.method, run.set),
        prepared.features,
        prepared.k(run),
        range(run.seed, run.seed + run.seeds),
        prepared.word_vectors,
        prepared.training_labels,
        previous,
    )
    first, recipe = outcomes[0], settings.recipe(run)
    parts = prepared.vocabulary, first.clustering, prepared.encoder
    return SavedModel(run.method, recipe, first.k, run.seed, *parts, first.counted), outcomes


def write_fit(
    model: SavedModel, outcomes: Sequence[Outcome], features: Features, timed: bool, paths: Layout, name: str
) -> None:
    """Write the cluster stage's outputs. Timings are stored only if `timed`, as they differ from run to run."""
    write_model(model, paths("model", name))
    assigned = {"cluster": outcomes[0].clusters, "confidence": outcomes[0].confidence}
    write_table({"row": np.arange(len(outcomes[0].clusters)), **assigned}, paths("raw_assignments", name))
    _write_text_vectors(model.clustering.model, features, paths("text_vectors", name))
    _write_closest_words(model.clustering, model.vocabulary.spellings, paths("closest_words", name))
    _write_seeds(outcomes, timed, paths("seeds", name), paths("epochs", name))


def _write_text_vectors(model: Model, features: Features, path: Path) -> None:
    """Write the model's vectors for a sample of the distinct texts with words, the same for every run on a corpus."""
    rows = np.random.default_rng(0).permutation(features.tokens.distinct()[0])[:MAX_TEXT_VECTORS]
    vectors = model.text_vectors(features.take(rows)) if len(rows) else None
    write_table({"row": rows, "vector": [None] * len(rows) if vectors is None else list(_rounded(vectors))}, path)


def _rounded(vectors: Floats) -> Floats:
    """Round vectors to 8 bits of their largest value. A map needs no more, and every version stores them afresh."""
    step = 2.0 ** np.ceil(np.log2(np.abs(np.nan_to_num(vectors)).max(initial=1e-30))) / 128
    return np.asarray(np.rint(vectors / step) * step + 0.0, np.float32)


def _write_closest_words(clustering: Clustering, spellings: Sequence[str], path: Path) -> None:
    """Write the words that the model scores highest for each cluster. The table is empty if it scores no words."""
    scores = clustering.model.word_scores()
    rows = [
        {"cluster": cluster, "words": [spellings[word] for word in np.argsort(-row, kind="stable")[:CLOSEST_WORDS]]}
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
