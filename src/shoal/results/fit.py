"""From texts to a model: the one way, for `Clusterer` and for the stages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from shoal.arrays import Floats, Ints
from shoal.artefacts.encodings import read_encoder, read_encodings
from shoal.artefacts.files import read_json
from shoal.artefacts.layout import Layout
from shoal.artefacts.model import SavedModel
from shoal.artefacts.tables import read_label_codes, stream_column
from shoal.artefacts.tokens import read_tokens, read_vocabulary
from shoal.artefacts.weights import read_arrays
from shoal.errors import ShoalError
from shoal.methods.contract import Features
from shoal.methods.fitting import Outcome, fit_corpus
from shoal.methods.registry import get_method
from shoal.methods.stable_ids import Previous
from shoal.settings.models import Run, Settings
from shoal.text.vocabulary import Vocabulary
from shoal.vectors.encoder import Encoder


@dataclass(frozen=True)
class Prepared:
    """What a run is fitted on. Of the labels that score it, there is only their number."""

    vocabulary: Vocabulary
    features: Features
    encoder: Encoder | None
    word_vectors: Floats | None
    training_labels: Ints | None
    label_count: int

    def k(self, run: Run) -> int | Literal["auto"]:
        if run.k == "labels" and not self.label_count:
            raise ShoalError(f"k is labels, but {run.corpus} has none. Give a number of clusters.")
        return self.label_count if run.k == "labels" else run.k


def read_prepared(run: Run, paths: Layout) -> Prepared:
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
    """The first seed's model, and every seed's outcome."""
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
