"""The data behind the map, the list and the search. A corpus's texts are embedded once, for all its runs."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shoal.arrays import Ints
from shoal.report.briefing import MOST_THEMES, themes_of
from shoal.report.budget import how_many_fit, shorten, size
from shoal.report.content import CorpusSummary, RunResult, Sample, SizesOverTime, found_clusters
from shoal.report.highlights import Quotation, excerpt

CLUSTERS_SHARE = 0.65  # of the budget, at most; the texts get the rest
LENGTHS = (2000, 300)  # characters of a text: the first at which all texts fit, or else the last
GRID = 999  # steps across the map
POINT = len("49999,999,999,")
KEYS = 200  # bytes for the keys and counts of a run or corpus
MOST_TEXTS = 50_000

LONGEST_NAME, LONGEST_KEYWORD = 120, 40  # characters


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


@dataclass(frozen=True)
class Detail:
    keywords: int
    examples: int  # of each kind
    characters: int  # of an example


# Every cluster with less detail is worth more than some clusters in full.
DETAILS = (Detail(50, 50, 600), Detail(10, 5, 300), Detail(10, 2, 160), Detail(5, 1, 100))


def describe_run(run: RunResult, budget: int) -> dict[str, Any]:
    """A run's clusters and their sizes over time as plain values, in as much detail as the budget allows."""
    found, (timeline, trends) = found_clusters(run), _over_time(run.timeline)
    found = found.sort_values("aside", kind="stable")
    themes = [[theme.id, theme.name] for theme in themes_of(run)[:MOST_THEMES]]
    entry = {
        "name": run.name,
        "corpus": run.corpus,
        "found": len(found),
        "base": _count(run.findings.base),
        "themes": themes[: how_many_fit(map(size, themes), budget // 8)],
        "timeline": timeline if size(timeline) <= budget // 2 else None,
    }
    budget -= size(entry)
    tallies = run.findings.tallies[run.findings.tallies["kind"] == "cluster"].set_index("id").to_dict("index")
    found = found.assign(
        tally=[tallies.get(cluster) for cluster in found["cluster"]],
        summary=[run.findings.summaries.get(("cluster", cluster), "") for cluster in found["cluster"]],
    )
    for detail in DETAILS:
        count = how_many_fit(map(size, _rows(found, trends, detail)), budget)
        if count == len(found):
            break
    return {**entry, "abridged": detail != DETAILS[0], "clusters": list(_rows(found[:count], trends, detail))}


def _rows(clusters: pd.DataFrame, trends: Mapping[int, list[int]], detail: Detail) -> Iterator[dict[str, Any]]:
    columns = ("cluster", "name", "size", "theme", "aside", "keywords", "examples", "borderline", "tally", "summary")
    shadings = clusters.get("shading", [()] * len(clusters))
    for *row, shading in zip(*(clusters[column] for column in columns), shadings, strict=True):
        cluster, name, count, theme, aside, keywords, examples, borderline, tally, summary = row
        # The shading follows the examples and then the borderline texts. It is the first detail to go.
        quoted = [] if tally is None or detail == DETAILS[-1] else list(tally["quotations"])
        marked = {"".join(_pieces(one)): one for one in quoted if one["why"] == "typical"}
        show: Callable[[Any, int], Any] = partial(_marked, marked)
        if len(shading) and detail == DETAILS[0]:
            show, examples, borderline = _shaded, shading[: len(examples)], shading[len(examples) :]
        yield {
            "id": int(cluster),
            "name": shorten(name, LONGEST_NAME) or f"Cluster {cluster}",
            "size": _count(count),
            "theme": None if aside else int(theme),
            "keywords": [shorten(word, LONGEST_KEYWORD) for word in keywords[: detail.keywords]],
            "typical": [show(text, detail.characters) for text in examples[: detail.examples]],
            "borderline": [show(text, detail.characters) for text in borderline[: detail.examples]],
            "trend": trends.get(cluster, []),
            "summary": shorten(summary, detail.characters),
            "tally": tally
            and {key: _count(count) for key, count in tally.items() if key not in ("kind", "quotations")},
            "quoted": [
                [one["why"], *excerpt(_pieces(one), detail.characters // 4)]
                for one in quoted
                if one["why"] != "typical"
            ],
        }


def _pieces(quotation: Mapping[str, str]) -> Quotation:
    return quotation["before"], quotation["words"], quotation["after"]


def _marked(marked: Mapping[str, Mapping[str, str]], text: str, characters: int) -> Any:
    return {"marked": excerpt(_pieces(marked[text]), characters // 2)} if text in marked else shorten(text, characters)


def _count(count: float) -> int | None:
    return None if math.isnan(count) else int(count)


def _shaded(sentences: Iterable[Mapping[str, Any]], characters: int) -> Any:
    """[weight, [text, weight], ...] for each sentence, cut after so many characters."""
    shown: list[list[Any]] = []
    for sentence in sentences:
        shown.append([round(float(sentence["weight"]), 2)])
        for piece in sentence["pieces"]:
            shown[-1].append([shorten(piece["text"], characters), round(float(piece["weight"]), 2)])
            characters -= len(piece["text"])
            if characters < 1:
                return shown
    return shown


def _over_time(timeline: SizesOverTime) -> tuple[dict[str, Any] | None, dict[int, list[int]]]:
    """The sizes of all texts along the axis, and those of each cluster."""
    if not timeline.axis:
        return None, {}
    axis, sizes = np.array(timeline.axis, "M8[s]"), timeline.sizes
    periods = sizes["period"].to_numpy().astype("M8[s]")
    drawn = np.isin(periods, axis)
    clusters, places = np.unique(sizes["cluster"][drawn], return_inverse=True)
    counts = np.zeros((len(clusters), len(axis)), np.int64)
    counts[places, axis.searchsorted(periods[drawn])] = sizes["size"][drawn]
    whole = {
        "unit": timeline.unit,
        "axis": list(timeline.axis),
        "sizes": counts.sum(axis=0).tolist(),
        "strays": int(sizes["size"][~drawn].sum()),
    }
    return whole, dict(zip(clusters.tolist(), counts.tolist(), strict=True))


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
    codes = pc.index_in(corpus["text"], corpus["text"].unique())  # Arrow cannot group by over 2 GiB of strings.
    places, copies = np.unique(np.asarray(codes), return_index=True, return_counts=True)[1:]
    is_filled = pc.and_not(pc.not_equal(corpus["text"], ""), pc.utf8_is_space(corpus["text"]))
    kept = np.asarray(is_filled.fill_null(False))[places]
    places, copies = places[kept], copies[kept]
    rows = corpus["row"].to_numpy()[places]
    leading = pd.Index(rows).get_indexer(first)
    order = pd.unique(np.concatenate([leading[leading >= 0], np.random.default_rng(0).permutation(len(rows))]))
    chosen = order[:MOST_TEXTS]
    texts = corpus["text"].take(places[chosen]).to_pylist()  # Whole, since half an address could not be masked.
    return Sample(rows[chosen], texts, copies[chosen], len(rows))
