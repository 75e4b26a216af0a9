"""Store what a run found."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from shoal.artefacts.tables import write_rows, write_table
from shoal.methods.contract import Features, Model
from shoal.methods.fitting import Clustering, Outcome

SAMPLE, WORDS = 5000, 15


def write_assignments(texts: pa.Table, outcome: Outcome, path: Path) -> None:
    columns = {column: texts[column] for column in texts.column_names}
    write_table({**columns, "cluster": outcome.clusters, "confidence": outcome.confidence}, path)


def write_text_vectors(model: Model, features: Features, path: Path) -> None:
    """The model's vectors for a sample of the distinct texts with words, the same for every run on a corpus."""
    rows = np.random.default_rng(0).permutation(features.tokens.distinct()[0])[:SAMPLE]
    vectors = model.text_vectors(features.take(rows)) if len(rows) else None
    write_table({"row": rows, "vector": [None] * len(rows) if vectors is None else list(vectors.astype("f4"))}, path)


def write_closest_words(clustering: Clustering, spellings: Sequence[str], path: Path) -> None:
    """The words that the model itself puts first for each cluster. Empty for a model that scores no words."""
    scores = clustering.model.word_scores()
    rows = [
        {"cluster": cluster, "words": [spellings[word] for word in np.argsort(-row, kind="stable")[:WORDS]]}
        for cluster, row in zip(clustering.ids, () if scores is None else scores, strict=False)
        if cluster >= 0
    ]
    write_rows(rows, path)


def write_seeds(outcomes: Sequence[Outcome], timed: bool, seeds_path: Path, epochs_path: Path) -> None:
    write_rows([vars(outcome) | ({} if timed else {"seconds_per_epoch": None}) for outcome in outcomes], seeds_path)
    epochs = [
        {**vars(epoch), "seed": outcome.seed, "epoch": epoch.number, "kept": epoch.number == outcome.kept_epoch}
        for outcome in outcomes
        for epoch in outcome.epochs
    ]
    write_rows(epochs, epochs_path)
