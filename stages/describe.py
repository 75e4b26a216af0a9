"""Give one run's clusters their keywords, names and examples, a map, a timeline, quality and changes."""

from typing import Any

import numpy as np

from shoal.artefacts.layout import Layout
from shoal.artefacts.model import SavedModel, read_model
from shoal.artefacts.previous import read_previous
from shoal.artefacts.tables import read_table, write_rows, write_table
from shoal.artefacts.tokens import read_tokens, read_vocabulary
from shoal.methods.registry import get_method
from shoal.project.settings import Settings
from shoal.topics.changes import find_changes
from shoal.topics.describe import describe_clusters, distinct_texts
from shoal.topics.map import map_texts
from shoal.topics.quality import coherence, silhouette
from shoal.topics.shading import shade
from shoal.topics.timeline import count_by_period


def main(settings: Settings, paths: Layout, name: str) -> None:
    corpus = settings.runs[name].corpus
    assignments = read_table(paths("assignments", name), ["text", "cluster", "confidence"])
    clusters, confidence = assignments["cluster"].to_numpy(), assignments["confidence"].to_numpy()
    texts, spellings = assignments["text"].to_pylist(), read_vocabulary(paths("vocabulary", corpus)).spellings
    distinct = distinct_texts(texts, read_tokens(paths("tokens", corpus)), clusters)

    descriptions = list(describe_clusters(texts, distinct, spellings, clusters, confidence, settings.describe))
    model = read_model(paths("model", name)) if get_method(settings.runs[name].method).needs_sentences else None
    described = [vars(one) | {"shading": _shade(model, [*one.examples, *one.borderline])} for one in descriptions]
    write_rows(described, paths("clusters", name))

    sample = read_table(paths("text_vectors", name))
    rows = sample["row"].to_numpy()
    quality = {
        "silhouette": silhouette(distinct.vectors_of(rows), clusters[rows]),
        "coherence": coherence(distinct.counts, [description.words for description in descriptions]),
    }
    write_rows([quality], paths("quality", name))

    rows, column = rows[: settings.describe.map_texts], sample["vector"][: settings.describe.map_texts]
    points = map_texts(None if column.null_count else np.array(column.to_pylist()), distinct.vectors_of(rows))
    write_table({"row": rows, "x": points[:, 0], "y": points[:, 1]}, paths("map", name))

    timeline = count_by_period(read_table(paths("columns", corpus), ["time"])["time"].to_numpy(), clusters)
    counts = {"period": timeline.period, "cluster": timeline.cluster, "size": timeline.size}
    write_table(counts, paths("timeline", name), about={"unit": timeline.unit, "axis": timeline.axis})

    changes, previous = [], read_previous(paths.previous(name))
    if previous:
        names = {row.cluster: row.name for row in (*previous.table("clusters").itertuples(), *descriptions)}
        changes = find_changes(previous.table("assignments"), assignments.to_pandas(), names)
    write_rows([vars(change) for change in changes], paths("changes", name), about=previous and previous.name)


def _shade(model: SavedModel | None, texts: list[str]) -> list[Any]:
    """Empty unless the model attends to words and sentences."""
    return [
        shade(text, model.vocabulary, *weights)
        for text in texts
        if model and (weights := model.clustering.model.attention(model.features([text])))
    ]
