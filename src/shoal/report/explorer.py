"""The data behind the map, the list and the search. A corpus's texts are embedded once, for all its runs."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from shoal.report.briefing import MOST_THEMES, themes_of
from shoal.report.budget import how_many_fit, shorten, size
from shoal.report.codes import codes_of
from shoal.report.content import CorpusSummary, RunResult, SizesOverTime, found_clusters
from shoal.report.highlights import Quotation, excerpt
from shoal.report.rows import corpus_rows, fitting_rows, run_rows
from shoal.topics.timeline import period_number, period_start

CLUSTERS_SHARE = 0.65  # of the budget, at most; the texts get the rest
KEYS = 300  # bytes for the keys and counts of a run or corpus

LONGEST_NAME, LONGEST_KEYWORD = 120, 40  # characters


def explorer_data(
    corpora: Sequence[CorpusSummary], runs: Sequence[RunResult], budget: int, quotes: bool
) -> dict[str, Any]:
    """Embedded, the result takes at most `budget` bytes."""
    used = [corpus for corpus in corpora if any(run.corpus == corpus.name for run in runs)]
    budget -= KEYS * len(runs) + sum(KEYS + size(corpus.name) for corpus in used)
    entries = {run.name: describe_run(run, int(CLUSTERS_SHARE * budget) // len(runs)) for run in runs}
    budget -= size(list(entries.values()))
    samples = []
    for corpus in used:
        own = [run for run in runs if run.corpus == corpus.name]
        places, length = fitting_rows(corpus, own, budget // len(used), quotes)
        samples.append(corpus_rows(corpus, places, length, quotes))
        for run in own:
            entries[run.name] |= run_rows(run, corpus.sample, places)
    return {"corpora": samples, "runs": list(entries.values())}


def whole_data(corpus: CorpusSummary, run: RunResult) -> dict[str, Any]:
    """With no budget."""
    rows = corpus_rows(corpus, np.arange(len(corpus.sample.rows)), sys.maxsize, quotes=True)
    return {"corpora": [rows], "runs": [whole_run(corpus, run)]}


def whole_run(corpus: CorpusSummary, run: RunResult) -> dict[str, Any]:
    return describe_run(run, sys.maxsize) | run_rows(run, corpus.sample, np.arange(len(corpus.sample.rows)))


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
    themes = [[theme.id, theme.name, _count(theme.size)] for theme in themes_of(run)[:MOST_THEMES]]
    codes = [[code.id, code.name] for code in codes_of(run.findings) if run.tags]
    entry = {
        "name": run.name,
        "corpus": run.corpus,
        "found": len(found),
        "base": _count(run.findings.base),
        "themes": themes[: how_many_fit(map(size, themes), budget // 8)],
        "codes": codes[: how_many_fit(map(size, codes), budget // 8)],
        "hasTone": bool(run.tags and run.findings.has_tone),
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
        "end": str(period_start(period_number(axis, str(timeline.unit)) + 1, str(timeline.unit))[-1]),
        "sizes": counts.sum(axis=0).tolist(),
        "strays": int(sizes["size"][~drawn].sum()),
    }
    return whole, dict(zip(clusters.tolist(), counts.tolist(), strict=True))
