"""The texts that the page embeds, each with everything that a reader can filter it by."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from shoal.arrays import Bools, Ints
from shoal.counting.columns import SEVERAL, Column
from shoal.report.budget import how_many_fit, shorten, size
from shoal.report.content import MIN_SHOWN_COUNT, CorpusSummary, RunResult, Sample
from shoal.topics.settings import TONES

MAX_TEXTS = 100_000
TEXT_LENGTHS = (2000, 300)  # characters. Texts are cut to the first at which they all fit, or else to the last.
MAX_COLUMNS = 6  # --by columns
LONGEST_COLUMN = 100  # characters of a column's name
LONGEST_VALUE = 130  # characters
MAP_STEPS = 999  # Positions on the map are whole numbers from 0 to this.

# The most that each value takes in the embedded JSON.
TIME_BYTES = len("-9999999999,")
RANK_BYTES = len("999,")
DOT_BYTES = len("99999,999,999,")
TAG_BYTES = len("99999,99999,3,")
INDEX_BYTES = len("99999,")
WEIGHT_BYTES = len("1.23456e-100,")


def sample_texts(
    corpus: pa.Table,
    first: Sequence[int] = (),
    columns: Mapping[str, Column] = {},
    most: int = MAX_TEXTS,
    chosen: Bools | None = None,
) -> Sample:
    """Sample a table of `id`, `text` and `time`: the rows in `first`, then others at random, all among `chosen`.

    The random order is a hash of the ids, so a page keeps its texts from one version to the next.
    """
    random_order = pd.util.hash_array(corpus["id"].to_numpy(), categorize=False)
    rows = pd.unique(np.concatenate([np.array(first, np.int64), np.argsort(random_order, kind="stable")]))
    rows = (rows if chosen is None else rows[chosen[rows]])[:most]
    times, ids = corpus["time"].take(rows).to_numpy(), corpus["id"].take(rows).to_pylist()
    return Sample(
        rows,
        corpus["text"].take(rows).fill_null("").to_pylist(),  # Uncut, as half an address could not be masked.
        None if np.isnat(times).all() else times,
        {
            name: [column.values[at] for at in column.places[rows]]
            for name, column in list(columns.items())[:MAX_COLUMNS]
        },
        ids=() if ids == [str(row + 1) for row in rows.tolist()] else ids,
    )


def fitting_rows(corpus: CorpusSummary, runs: Sequence[RunResult], budget: int, quotes: bool) -> tuple[Ints, int]:
    """The indices of the sample's texts that fit in `budget` bytes, and the length to which texts are cut."""
    sample = corpus.sample
    extras = np.full(len(sample.rows), size(corpus.texts) + TIME_BYTES * (sample.times is not None))
    if sample.ids:
        extras += [size(shorten(text_id, LONGEST_VALUE)) for text_id in sample.ids]
    for name, cells in sample.columns.items():
        budget -= size(shorten(name, LONGEST_COLUMN)) + size({"values": [], "places": [], "name": ""})
        extras += _cell_bytes(cells, LONGEST_VALUE)
    for run in runs:
        extras += size(int(run.assigned.max(initial=10))) + DOT_BYTES * np.isin(sample.rows, run.points["row"])
        if run.tags:
            extras += INDEX_BYTES * (
                (run.findings.people < run.findings.base) + run.tags.people["only_coded"].to_numpy(int)
            )
            extras += WEIGHT_BYTES * bool(run.findings.weight)
            tagged = np.vstack(_tags(run, sample.rows, run.assigned))[:, 0]
            extras += RANK_BYTES + TAG_BYTES * np.bincount(tagged, minlength=len(extras))
    for length in TEXT_LENGTHS:
        sizes = (size(shorten(text, length)) + extra for text, extra in zip(sample.texts, extras.tolist(), strict=True))
        count = how_many_fit(sizes, budget)
        if count == len(sample.rows):
            break
    # Without quotations, the order of the rows would tell whose text is in which cluster.
    return np.argsort(sample.rows[:count]) if quotes else np.arange(count), length


def _cell_bytes(cells: Sequence[str], length: int) -> Ints:
    """The bytes that each cell of a column adds: an index, and the value itself where it first occurs."""
    indices, values = pd.factorize(np.array(cells, object))
    costs = np.full(len(cells), size(len(values)))
    costs[np.unique(indices, return_index=True)[1]] += np.array([size(shorten(one, length)) for one in values], int)
    return costs


def corpus_rows(corpus: CorpusSummary, indices: Ints, length: int, quotes: bool) -> dict[str, Any]:
    """A corpus's entry in the page's data: its texts, ids, times and --by values.

    Times are in minutes since 1970. Rows and times are delta-encoded, which takes a fraction of the space.
    """
    sample = corpus.sample
    entry = {"name": corpus.name, "total": corpus.texts}
    if not quotes:
        return entry | {"texts": [], "columns": []} | ({"total": 0} if corpus.texts < MIN_SHOWN_COUNT else {})
    texts = [sample.texts[index] for index in indices]
    times, columns = None, []
    if sample.times is not None:
        times = pa.array(sample.times[indices].astype("M8[m]").astype(int), mask=np.isnat(sample.times[indices]))
    for name, cells in sample.columns.items():
        codes, values = pd.factorize(np.array(cells, object)[indices])
        shortened = [
            SEVERAL.join(shorten(answer, LONGEST_VALUE) for answer in value.split(SEVERAL)) for value in values
        ]
        columns.append({"name": shorten(name, LONGEST_COLUMN), "values": shortened, "places": codes.tolist()})
    return entry | {
        "cut": length if any(len(text) > length for text in texts) else None,
        "texts": [shorten(text, length) for text in texts],
        "ids": [shorten(sample.ids[index], LONGEST_VALUE) for index in indices] if sample.ids else None,
        "rows": _deltas(sample.rows[indices].tolist()),
        "times": times and _deltas(times.to_pylist()),
        "columns": columns,
    }


def _deltas(values: Sequence[int | None]) -> list[int | None]:
    """Delta-encode values: each less the last one before it that is not None."""
    deltas, last = list[int | None](), 0
    for value in values:
        deltas.append(None if value is None else value - last)
        last = last if value is None else value
    return deltas


def run_rows(run: RunResult, sample: Sample, indices: Ints) -> dict[str, Any]:
    """A run's data on the embedded texts: their clusters, map positions, tags, ranks and authors."""
    rows, assigned = sample.rows[indices], run.assigned[indices]
    entry = {"assigned": assigned.tolist(), "points": _map_dots(run.points, rows)}
    if run.tags:
        mentions, codes, points = (tags.ravel().tolist() for tags in _tags(run, rows, assigned))
        entry |= {
            "mentions": mentions,
            "coded": codes,
            "makes": points,
            "ranks": (999 * run.tags.remoteness[indices]).astype(int).tolist(),
        }
        entry |= _people(run, run.tags.people.iloc[indices])
    return entry


def _people(run: RunResult, texts: pd.DataFrame) -> dict[str, Any]:
    """The data for counting people. Authors are left out if each wrote one text, and weights if there are none."""
    entry: dict[str, Any] = {"onlyCoded": np.flatnonzero(texts["only_coded"]).tolist()}
    if run.findings.people < run.findings.base:
        entry["people"] = [None if person < 0 else person for person in pd.factorize(texts["person"])[0].tolist()]
    if run.findings.weight:
        entry["weights"] = [float(f"{weight:.6g}") for weight in texts["weight"].fillna(1)]
    return entry


def _tags(run: RunResult, rows: Ints, assigned: Ints) -> tuple[Ints, Ints, Ints]:
    """The mentions, codes and points of the texts in `rows`, each as an array of shape (tags, 3).

    The columns are the text's index in `rows`, an id, and a tone, counted from 1 with 0 for none. A text's mention of
    its own cluster is implied, so it is left out unless it has a tone.
    """
    assert run.tags
    mentions, codes, points = (
        np.column_stack(
            [pd.Index(rows).get_indexer(table["row"]), table.iloc[:, 1], pd.Index(TONES).get_indexer(table["tone"]) + 1]
        ).astype(int)
        for table in (run.tags.mentions, run.tags.codes, run.tags.points)
    )
    mentions = mentions[mentions[:, 0] >= 0]
    return (
        mentions[(mentions[:, 1] != assigned[mentions[:, 0]]) | (mentions[:, 2] > 0)],
        codes[codes[:, 0] >= 0],
        points[points[:, 0] >= 0],
    )


def _map_dots(points: pd.DataFrame, rows: Ints) -> list[int]:
    """The dots of the map, as a flat list of triples: a text's index in `rows`, its x and its y."""
    indices = pd.Index(rows).get_indexer(points["row"])
    positions = points[["x", "y"]].to_numpy(np.float64)[indices >= 0]
    if not len(positions):
        return []
    positions -= (positions.min(axis=0) + positions.max(axis=0)) / 2
    steps = np.rint(MAP_STEPS * (0.5 + positions / np.maximum(np.ptp(positions, axis=0), 1e-12)))
    triples: list[int] = np.column_stack([indices[indices >= 0], steps]).astype(int).ravel().tolist()
    return triples
