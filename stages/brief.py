"""Apply edits.yaml to one run, and write all that users read of it."""

from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa

from shoal.artefacts.encodings import read_encodings
from shoal.artefacts.files import read_json
from shoal.artefacts.grouping import read_grouping
from shoal.artefacts.layout import Layout
from shoal.artefacts.model import SavedModel, read_model
from shoal.artefacts.previous import read_previous
from shoal.artefacts.tables import read_table, write_rows, write_table
from shoal.artefacts.tokens import read_tokens, read_vocabulary
from shoal.methods.registry import get_method
from shoal.progress import say
from shoal.project.corrections import read_corrections
from shoal.project.settings import Settings
from shoal.project.slicing import find_slicing_columns, read_cells
from shoal.topics.briefing import account, describe_edited
from shoal.topics.changes import find_changes
from shoal.topics.distinct import distinct_texts
from shoal.topics.edits import Corrections
from shoal.topics.shading import shade
from shoal.topics.shifts import find_shifts
from shoal.topics.slices import slice_by
from shoal.topics.timeline import count_by_period
from shoal.topics.unusual import find_unusual


def main(settings: Settings, paths: Layout, name: str) -> None:
    run, wanted = settings.runs[name], settings.describe
    by = find_slicing_columns(wanted.by, read_json(paths("notes", run.corpus)))
    corrections = read_corrections(paths.edits, settings, name, read_grouping(paths("grouping", name)))
    raw = read_table(paths("raw_assignments", name))
    placed = corrections.place(raw["text"], raw["cluster"].to_numpy())
    write_table({column: raw[column] for column in raw.column_names} | placed.columns(), paths("assignments", name))

    texts, vocabulary = raw["text"].to_pylist(), read_vocabulary(paths("vocabulary", run.corpus))
    encodings = read_encodings(paths("encodings", run.encoding)) if run.encoding else None
    distinct_in = partial(distinct_texts, texts, read_tokens(paths("tokens", run.corpus)), encodings=encodings)
    found = describe_edited(texts, distinct_in, vocabulary, placed, raw["confidence"].to_numpy(), corrections, wanted)
    model = read_model(paths("model", name)) if get_method(run.method).needs_sentences else None
    shaded = [one | {"shading": _shade(model, [*one["examples"], *one["borderline"]])} for one in found.clusters]
    write_rows(shaded, paths("clusters", name))
    about = account(raw["text"], placed, corrections, found.themes) | {
        "where": settings.corpora[run.corpus].source.where
    }
    write_rows([vars(theme) for theme in found.themes], paths("themes", name), about)
    for sentence in about["unapplied"]:
        say(f"{paths.edits.name}: {sentence}")

    rows, scores = find_unusual(texts, found.distinct, vocabulary, placed.counted, wanted.unusual)
    unusual = {
        "row": rows,
        "text": raw["text"].take(rows),
        "cluster": placed.clusters[rows],
        "score": scores.astype("f4"),
    }
    write_table(unusual, paths("unusual", name))

    columns, groups = paths("columns", run.corpus), {"theme": placed.themes, "cluster": placed.counted}
    slices = [vars(one) for column in by for one in slice_by(column, read_cells(columns, column), groups)]
    write_rows(slices, paths("slices", name))

    times = read_table(columns, ["time"])["time"].to_numpy()
    timeline = count_by_period(times, placed.counted)
    counts = {"period": timeline.period, "cluster": timeline.cluster, "size": timeline.size}
    write_table(counts, paths("timeline", name), about={"unit": timeline.unit, "axis": timeline.axis})
    shifts = find_shifts(times, groups, found.distinct.places, wanted.period, wanted.baseline)
    write_rows([vars(shift) for shift in shifts.rows], paths("shifts", name), shifts.about)

    changes, previous = [], read_previous(paths.previous(name))
    if previous:
        names = {one["cluster"]: one["name"] for one in (*previous.table("clusters").to_pylist(), *found.clusters)}
        today = pd.DataFrame({"text": texts, "cluster": placed.counted})
        changes = find_changes(_edited(previous.table("raw_assignments"), corrections), today, names)
    write_rows([vars(change) for change in changes], paths("changes", name), about=previous and previous.name)


def _edited(raw: pa.Table, corrections: Corrections) -> pd.DataFrame:
    """The earlier texts under today's edits, so that an edit is not taken for a change."""
    clusters = corrections.place(raw["text"], raw["cluster"].to_numpy()).counted
    return pd.DataFrame({"text": raw["text"].to_pylist(), "cluster": clusters})


def _shade(model: SavedModel | None, texts: list[str]) -> list[Any]:
    """Empty unless the model attends to words and sentences."""
    return [
        shade(text, model.vocabulary, *weights)
        for text in texts
        if model and (weights := model.clustering.model.attention(model.features([text])))
    ]
