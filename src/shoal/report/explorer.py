"""The data behind the map, the list and the search. A corpus's texts are embedded once, for all its runs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shoal.arrays import Ints
from shoal.report.budget import how_many_fit, shorten, size
from shoal.report.clusters import describe_run
from shoal.report.content import CorpusSummary, RunResult, Sample

CLUSTERS_SHARE = 0.65  # of the budget, at most; the texts get the rest
LENGTHS = (2000, 300)  # characters of a text: the first at which all texts fit, or else the last
GRID = 999  # steps across the map
POINT = len("49999,999,999,")
KEYS = 200  # bytes for the keys and counts of a run or corpus
MOST_TEXTS = 50_000


def explorer_data(corpora: Sequence[CorpusSummary], runs: Sequence[RunResult], budget: int) -> dict[str, Any]:
    """Embedded, the result takes at most `budget` bytes."""
    used = [corpus for corpus in corpora if any(run.corpus == corpus.name for run in runs)]
    budget -= KEYS * len(runs) + sum(KEYS + size(corpus.name) for corpus in used)
    entries = {run.name: describe_run(run, int(CLUSTERS_SHARE * budget) // len(runs)) for run in runs}
    budget -= size(list(entries.values()))
    samples = []
    for corpus in used:
        own = [run for run in runs if run.corpus == corpus.name]
        samples.append(_texts(corpus, own, budget // len(used)))
        rows = corpus.sample.rows[: len(samples[-1]["texts"])]
        for run in own:
            entries[run.name] |= {"assigned": run.assigned[: len(rows)].tolist(), "points": _points(run.points, rows)}
    return {"corpora": samples, "runs": list(entries.values())}


def _texts(corpus: CorpusSummary, runs: Sequence[RunResult], budget: int) -> dict[str, Any]:
    sample = corpus.sample
    # Besides itself a text costs its number of copies and, in each run, its cluster and perhaps a point.
    extras = np.char.str_len(sample.copies.astype(str)) + 1
    for run in runs:
        extras += size(int(run.assigned.max(initial=10))) + POINT * np.isin(sample.rows, run.points["row"])
    for length in LENGTHS:
        sizes = (size(shorten(text, length)) + extra for text, extra in zip(sample.texts, extras.tolist(), strict=True))
        count = how_many_fit(sizes, budget)
        if count == sample.distinct:
            break
    return {
        "name": corpus.name,
        "distinct": sample.distinct,
        "cut": length if any(len(text) > length for text in sample.texts[:count]) else None,
        "texts": [shorten(text, length) for text in sample.texts[:count]],
        "copies": sample.copies[:count].tolist(),
    }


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


def sample_texts(corpus: pa.Table, first: Sequence[int] = ()) -> Sample:
    """Distinct texts that are not blank, from a table of row and text: the rows in `first`, then others at random."""
    distinct = corpus.group_by("text").aggregate([("row", "min"), ("row", "count")])
    distinct = distinct.filter(pc.not_equal(pc.utf8_trim_whitespace(distinct["text"]), "")).sort_by("row_min")
    leading = pd.Index(distinct["row_min"].to_numpy()).get_indexer(first)
    order = pd.unique(np.concatenate([leading[leading >= 0], np.random.default_rng(0).permutation(len(distinct))]))
    chosen = distinct.take(order[:MOST_TEXTS])
    texts = chosen["text"].to_pylist()  # Whole, since half an address could not be masked.
    return Sample(chosen["row_min"].to_numpy(), texts, chosen["row_count"].to_numpy(), len(distinct))
