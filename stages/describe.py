"""Work out what no edit changes about one run: its quality, its map, its themes, and its clusters' descriptions."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from shoal.briefing.descriptions import (
    make_description,
    read_answers,
    read_assignments,
    write_description,
)
from shoal.cores import meanwhile
from shoal.settings.models import Settings
from shoal.store.grouping import read_grouping, write_grouping
from shoal.store.layout import Layout
from shoal.store.previous import read_previous
from shoal.store.tables import read_table, write_rows, write_table
from shoal.topics.map import map_texts
from shoal.topics.quality import measure_quality
from shoal.topics.theme_ids import assign_theme_ids
from shoal.topics.themes import find_themes


def main(settings: Settings, paths: Layout, name: str) -> None:
    run, theme_count = settings.runs[name], settings.describe.themes
    assignments = read_assignments(run, paths, name)
    answers = read_answers(run, paths, assignments)
    clusters, all_texts = answers.clustered.clusters, answers.with_non_answers()

    sample = read_table(paths("text_vectors", name))
    write_rows([measure_quality(all_texts, clusters, sample["row"].to_numpy())], paths("quality", name))

    mapped = sample[: settings.describe.map_texts if run.map else 0]
    rows = mapped["row"].to_numpy()
    vectors = np.stack(mapped["vector"].to_numpy()) if len(rows) > mapped["vector"].null_count else None
    previous = read_previous(paths.previous(name))

    def group(kinds: Mapping[int, str]) -> tuple[Mapping[int, int], set[int]]:
        """Group the clusters into themes with stable ids. Returns each one's theme, and those of the remainder."""
        fresh_themes, remainder = find_themes(
            answers.distinct, answers.clustered.tokens, answers.clusters, theme_count, kinds
        )
        earlier = read_grouping(previous.folder / "grouping.parquet") if previous else None
        grouping = assign_theme_ids(assignments["text"].to_pylist(), clusters, fresh_themes, theme_count, earlier)
        write_grouping(grouping, paths("grouping", name))
        return grouping.themes, remainder

    with meanwhile(partial(map_texts, vectors, all_texts.vectors_of(rows))) as points:
        previous_names = previous.folder / "raw_clusters.parquet" if previous else None
        write_description(
            make_description(settings, paths, name, answers, previous_names, group), settings, paths, name
        )
        x, y = points().T
    write_table({"row": rows, "x": x, "y": y}, paths("map", name))
