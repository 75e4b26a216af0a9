"""All that users read of one run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa

from shoal.topics.account import Account, account_for
from shoal.topics.changes import Change, find_changes
from shoal.topics.describe import Description
from shoal.topics.edited import Edited
from shoal.topics.settings import DescribeSettings
from shoal.topics.shading import Attention, shade
from shoal.topics.shifts import Shifts, find_shifts
from shoal.topics.slices import Slice, slice_by
from shoal.topics.themes import Theme
from shoal.topics.timeline import Timeline, Times, count_by_period
from shoal.topics.unusual import find_unusual


@dataclass(frozen=True)
class Earlier:
    """The result that a run is a refresh of."""

    name: str
    assignments: pa.Table  # before any edit
    cluster_names: Mapping[int, str]


@dataclass(frozen=True)
class Background:
    """What is known of a run besides its texts and their clusters."""

    where: Sequence[str]  # the conditions that picked the rows
    times: Times
    by: Mapping[str, pa.ChunkedArray]  # the cells of each column to slice by
    attention: Attention | None
    earlier: Earlier | None


@dataclass(frozen=True)
class Briefing:
    assignments: dict[str, Any]  # by column
    clusters: list[dict[str, Any]]  # each a description, with `shading`, `theme` and `aside`
    edits_mark: str
    themes: list[Theme]
    account: Account
    where: Sequence[str]
    unusual: dict[str, Any]  # by column
    slices: list[Slice]
    timeline: Timeline
    shifts: Shifts
    changes: list[Change]
    since: str | None  # the name of the earlier result


def brief(edited: Edited, background: Background, settings: DescribeSettings) -> Briefing:
    raw, placed, earlier = edited.clustered.assignments, edited.placed, background.earlier
    groups = {"theme": placed.themes, "cluster": placed.counted}
    return Briefing(
        assignments={column: raw[column] for column in raw.column_names} | placed.columns(),
        clusters=[_cluster(one, edited, background.attention) for one in edited.clusters],
        edits_mark=edited.corrections.edits.mark,
        themes=edited.themes,
        account=account_for(edited),
        where=background.where,
        unusual=_unusual(edited, settings.unusual),
        slices=[one for column, cells in background.by.items() for one in slice_by(column, cells, groups)],
        timeline=count_by_period(background.times, placed.counted),
        shifts=find_shifts(background.times, groups, edited.distinct.places, settings.period, settings.baseline),
        changes=_changes(earlier, edited) if earlier else [],
        since=earlier.name if earlier else None,
    )


def _cluster(one: Description, edited: Edited, attention: Attention | None) -> dict[str, Any]:
    shading = [
        shade(text, edited.clustered.vocabulary, *weights)
        for text in (*one.examples, *one.borderline)
        if attention and (weights := attention(text))
    ]
    theme = edited.theme_of.get(one.cluster)
    return vars(one) | {"shading": shading, "theme": theme, "aside": theme is None}


def _unusual(edited: Edited, count: int) -> dict[str, Any]:
    texts, clusters = edited.clustered.texts, edited.placed.counted
    rows, scores = find_unusual(texts, edited.distinct, edited.clustered.vocabulary, clusters, count)
    return {"row": rows, "text": [texts[row] for row in rows], "cluster": clusters[rows], "score": scores.astype("f4")}


def _changes(earlier: Earlier, edited: Edited) -> list[Change]:
    """The earlier texts are put under today's edits, so that an edit is not taken for a change."""
    texts = earlier.assignments["text"]
    placed = edited.corrections.place(texts, earlier.assignments["cluster"].to_numpy())
    before = pd.DataFrame({"text": texts.to_pylist(), "cluster": placed.counted})
    after = pd.DataFrame({"text": edited.clustered.texts, "cluster": edited.placed.counted})
    return find_changes(before, after, {**earlier.cluster_names, **{one.cluster: one.name for one in edited.clusters}})
