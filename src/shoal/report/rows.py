"""The texts that a page holds, each with all that a reader can select it by."""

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
LENGTHS = (2000, 300)  # characters of a text: the first at which all texts fit, or else the last
MAX_COLUMNS, LONGEST_COLUMN, LONGEST_VALUE = 6, 100, 130  # columns; characters
GRID = 999  # steps across the map
# The most bytes that each takes.
TIME, RANK, POINT, TAG = map(len, ("-9999999999,", "999,", "99999,999,999,", "99999,99999,3,"))
PLACE, WEIGHT = map(len, ("99999,", "1.23456e-100,"))


def sample_texts(
    corpus: pa.Table,
    first: Sequence[int] = (),
    columns: Mapping[str, Column] = {},
    most: int = MAX_TEXTS,
    chosen: Bools | None = None,
) -> Sample:
    """From a table of each `id`, `text` and `time`: the rows in `first`, then others at random. All are `chosen`.

    The draw goes by the ids, so a page keeps its texts from one version to the next.
    """
    random_order = pd.util.hash_array(corpus["id"].to_numpy(), categorize=False)
    rows = pd.unique(np.concatenate([np.array(first, np.int64), np.argsort(random_order, kind="stable")]))
    rows = (rows if chosen is None else rows[chosen[rows]])[:most]
    times, ids = corpus["time"].take(rows).to_numpy(), corpus["id"].take(rows).to_pylist()
    return Sample(
        rows,
        corpus["text"].take(rows).fill_null("").to_pylist(),  # Whole, since half an address could not be masked.
        None if np.isnat(times).all() else times,
        {name: [one.values[at] for at in one.places[rows]] for name, one in list(columns.items())[:MAX_COLUMNS]},
        ids=() if ids == [str(row + 1) for row in rows.tolist()] else ids,
    )


def fitting_rows(corpus: CorpusSummary, runs: Sequence[RunResult], budget: int, quotes: bool) -> tuple[Ints, int]:
    """The places in the sample that fit in `budget` bytes, and the characters that each text may have."""
    sample = corpus.sample
    extras = np.full(len(sample.rows), size(corpus.texts) + TIME * (sample.times is not None))
    if sample.ids:
        extras += [size(shorten(one, LONGEST_VALUE)) for one in sample.ids]
    for name, cells in sample.columns.items():
        budget -= size(shorten(name, LONGEST_COLUMN)) + size({"values": [], "places": [], "name": ""})
        extras += _costs(cells, LONGEST_VALUE)
    for run in runs:
        extras += size(int(run.assigned.max(initial=10))) + POINT * np.isin(sample.rows, run.points["row"])
        if run.tags:
            extras += PLACE * ((run.findings.people < run.findings.base) + run.tags.people["only_coded"].to_numpy(int))
            extras += WEIGHT * bool(run.findings.weight)
            extras += RANK + TAG * np.bincount(
                np.vstack(_tags(run, sample.rows, run.assigned))[:, 0], None, len(extras)
            )
    for length in LENGTHS:
        sizes = (size(shorten(text, length)) + extra for text, extra in zip(sample.texts, extras.tolist(), strict=True))
        count = how_many_fit(sizes, budget)
        if count == len(sample.rows):
            break
    # Without quotations, the order of the rows would tell whose text is in which cluster.
    return np.argsort(sample.rows[:count]) if quotes else np.arange(count), length


def _costs(cells: Sequence[str], length: int) -> Ints:
    """A value is spelt out where it first comes."""
    places, values = pd.factorize(np.array(cells, object))
    costs = np.full(len(cells), size(len(values)))
    costs[np.unique(places, return_index=True)[1]] += np.array([size(shorten(one, length)) for one in values], int)
    return costs


def corpus_rows(corpus: CorpusSummary, places: Ints, length: int, quotes: bool) -> dict[str, Any]:
    """A time is in minutes since 1970. Rows and times are given as steps, which take a fraction of the space."""
    sample, entry = corpus.sample, {"name": corpus.name, "total": corpus.texts}
    if not quotes:
        return entry | {"texts": [], "columns": []} | ({"total": 0} if corpus.texts < MIN_SHOWN_COUNT else {})
    texts, times, columns = [sample.texts[place] for place in places], None, []
    if sample.times is not None:
        times = pa.array(sample.times[places].astype("M8[m]").astype(int), mask=np.isnat(sample.times[places]))
    for name, cells in sample.columns.items():
        codes, values = pd.factorize(np.array(cells, object)[places])
        spelt = [SEVERAL.join(shorten(one, LONGEST_VALUE) for one in value.split(SEVERAL)) for value in values]
        columns.append({"name": shorten(name, LONGEST_COLUMN), "values": spelt, "places": codes.tolist()})
    return entry | {
        "cut": length if any(len(text) > length for text in texts) else None,
        "texts": [shorten(text, length) for text in texts],
        "ids": [shorten(sample.ids[place], LONGEST_VALUE) for place in places] if sample.ids else None,
        "rows": _steps(sample.rows[places].tolist()),
        "times": times and _steps(times.to_pylist()),
        "columns": columns,
    }


def _steps(values: Sequence[int | None]) -> list[int | None]:
    """Each value less the last one before it that is known."""
    steps, last = list[int | None](), 0
    for value in values:
        steps.append(None if value is None else value - last)
        last = last if value is None else value
    return steps


def run_rows(run: RunResult, sample: Sample, places: Ints) -> dict[str, Any]:
    rows, assigned = sample.rows[places], run.assigned[places]
    entry = {"assigned": assigned.tolist(), "points": _points(run.points, rows)}
    if run.tags:
        mentions, codes, points = (tags.ravel().tolist() for tags in _tags(run, rows, assigned))
        entry |= {
            "mentions": mentions,
            "coded": codes,
            "makes": points,
            "ranks": (999 * run.tags.remoteness[places]).astype(int).tolist(),
        }
        entry |= _people(run, run.tags.people.iloc[places])
    return entry


def _people(run: RunResult, texts: pd.DataFrame) -> dict[str, Any]:
    """The people are left out if each wrote one text, and the weights if there are none."""
    entry: dict[str, Any] = {"onlyCoded": np.flatnonzero(texts["only_coded"]).tolist()}
    if run.findings.people < run.findings.base:
        entry["people"] = [None if person < 0 else person for person in pd.factorize(texts["person"])[0].tolist()]
    if run.findings.weight:
        entry["weights"] = [float(f"{weight:.6g}") for weight in texts["weight"].fillna(1)]
    return entry


def _tags(run: RunResult, rows: Ints, assigned: Ints) -> tuple[Ints, Ints, Ints]:
    """(tags, 3) of mentions, codes and points: a text's place among `rows`, an id, and a tone from 1, or else 0.

    That a text mentions its own cluster goes without saying, unless it has a tone.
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


def _points(points: pd.DataFrame, rows: Ints) -> list[int]:
    """Triples, end to end: a text's place among `rows`, and its x and y on the grid."""
    places = pd.Index(rows).get_indexer(points["row"])
    positions = points[["x", "y"]].to_numpy(np.float64)[places >= 0]
    if not len(positions):
        return []
    positions -= (positions.min(axis=0) + positions.max(axis=0)) / 2
    steps = np.rint(GRID * (0.5 + positions / np.maximum(np.ptp(positions, axis=0), 1e-12)))
    triples: list[int] = np.column_stack([places[places >= 0], steps]).astype(int).ravel().tolist()
    return triples
