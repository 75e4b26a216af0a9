"""What a run or a study is fitted on."""

from typing import Literal, NamedTuple

from shoal.arrays import Floats, Ints
from shoal.artefacts.encodings import read_encodings
from shoal.artefacts.files import read_arrays, read_json
from shoal.artefacts.layout import Layout
from shoal.artefacts.tables import read_label_codes, stream_column
from shoal.artefacts.tokens import read_tokens, read_vocabulary
from shoal.errors import ShoalError
from shoal.methods.contract import Features
from shoal.methods.registry import get_method
from shoal.project.settings import Run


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
