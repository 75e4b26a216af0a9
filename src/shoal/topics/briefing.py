"""All that users read of one run."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shoal.topics.changes import Change, find_changes
from shoal.topics.corrections import Edited
from shoal.topics.distinct import first_of_each
from shoal.topics.edits import NON_ANSWERS
from shoal.topics.non_answers import is_non_answer
from shoal.topics.settings import DescribeSettings
from shoal.topics.shifts import Shifts, find_shifts
from shoal.topics.slices import Slice, slice_by
from shoal.topics.timeline import Timeline, Times, count_by_period


@dataclass(frozen=True)
class Briefing:
    assignments: dict[str, Any]  # by column
    clusters: list[dict[str, Any]]  # each a description, with `theme` and `aside`
    unusual: dict[str, Any]  # by column
    slices: list[Slice]
    timeline: Timeline
    shifts: Shifts


def brief(edited: Edited, times: Times, by: Mapping[str, pa.ChunkedArray], settings: DescribeSettings) -> Briefing:
    """`by` has the cells of each column to slice by."""
    raw, placed, theme_of = edited.assignments, edited.placed, edited.theme_of
    groups = {"theme": placed.themes, "cluster": placed.counted}
    places = first_of_each(edited.described.traits.copy, placed.counted)[2]
    return Briefing(
        assignments={column: raw[column] for column in raw.column_names} | placed.columns(),
        clusters=[
            vars(one) | {"theme": theme_of.get(one.cluster), "aside": one.cluster not in theme_of}
            for one in edited.clusters
        ],
        unusual=_unusual(edited),
        slices=[one for column, cells in by.items() for one in slice_by(column, cells, groups)],
        timeline=count_by_period(times, placed.counted),
        shifts=find_shifts(times, groups, places, settings.period, settings.baseline),
    )


def _unusual(edited: Edited) -> dict[str, Any]:
    scores, clusters = edited.described.traits.unusual, edited.placed.counted
    rows = np.flatnonzero(~np.isnan(scores) & (clusters >= 0))
    rows = rows[np.argsort(-scores[rows], kind="stable")[: edited.described.unusual]]
    texts = edited.assignments["text"].take(rows)
    return {"row": rows, "text": texts, "cluster": clusters[rows], "score": scores[rows].astype("f4")}


def changes_since(earlier: pa.Table, names: Mapping[int, str], edited: Edited) -> list[Change]:
    """The `earlier` raw assignments are put under today's edits, so that an edit is not taken for a change."""
    texts = edited.assignments["text"]
    # A text goes by the first of today's rows that has it, or by -1.
    rows = np.asarray(pc.index_in(earlier["text"], texts).fill_null(-1))
    non_answers = edited.described.traits.non_answer[rows]
    non_answers[rows < 0] = is_non_answer(earlier["text"].filter(rows < 0), NON_ANSWERS)
    placed = edited.corrections.place(earlier["text"], earlier["cluster"].to_numpy(), non_answers)
    before = pd.DataFrame({"text": rows, "cluster": placed.counted})
    after = pd.DataFrame({"text": np.asarray(pc.index_in(texts, texts)), "cluster": edited.placed.counted})
    return find_changes(before, after, {**names, **{one.cluster: one.name for one in edited.clusters}})
