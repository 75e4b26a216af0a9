"""The data behind the map, the list and the search. A corpus's texts are embedded once, for all its runs."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from shoal.counting.columns import OTHER
from shoal.counting.counts import ALL, MAIN
from shoal.counting.periods import period_number, period_start
from shoal.report.briefing import MAX_THEMES, points_of, slices_of, themes_of
from shoal.report.budget import how_many_fit, shorten, size
from shoal.report.codes import codes_of
from shoal.report.content import CorpusSummary, Periods, RunResult, found_clusters
from shoal.report.counts import Overall, by_period
from shoal.report.highlights import Quotation, excerpt
from shoal.report.rows import corpus_rows, fitting_rows, run_rows
from shoal.report.sentences import amount

CLUSTERS_SHARE = 0.65  # of the budget, at most; the texts get the rest
OVERHEAD_BYTES = 300  # for the keys and counts of each run or corpus

LONGEST_NAME = 120  # characters
LONGEST_KEYWORD = 40  # characters


def explorer_data(
    corpora: Sequence[CorpusSummary], runs: Sequence[RunResult], budget: int, quotes: bool
) -> dict[str, Any]:
    """The explorer's data for all corpora and runs, cut to take at most `budget` bytes when embedded."""
    used = [corpus for corpus in corpora if any(run.corpus == corpus.name for run in runs)]
    budget -= OVERHEAD_BYTES * len(runs) + sum(OVERHEAD_BYTES + size(corpus.name) for corpus in used)
    entries = {run.name: describe_run(run, int(CLUSTERS_SHARE * budget) // len(runs)) for run in runs}
    budget -= size(list(entries.values()))
    samples = []
    for corpus in used:
        corpus_runs = [run for run in runs if run.corpus == corpus.name]
        indices, length = fitting_rows(corpus, corpus_runs, budget // len(used), quotes)
        samples.append(corpus_rows(corpus, indices, length, quotes))
        for run in corpus_runs:
            entries[run.name] |= run_rows(run, corpus.sample, indices)
    return {"corpora": samples, "runs": list(entries.values())}


def whole_data(corpus: CorpusSummary, run: RunResult) -> dict[str, Any]:
    """The explorer's data for one run, with no limit on its size. The review app uses it."""
    rows = corpus_rows(corpus, np.arange(len(corpus.sample.rows)), sys.maxsize, quotes=True)
    return {"corpora": [rows], "runs": [whole_run(corpus, run)]}


def whole_run(corpus: CorpusSummary, run: RunResult) -> dict[str, Any]:
    """One run's entry in the explorer's data, with no limit on its size."""
    return describe_run(run, sys.maxsize) | run_rows(run, corpus.sample, np.arange(len(corpus.sample.rows)))


@dataclass(frozen=True)
class Detail:
    """How much of each cluster is embedded."""

    keywords: int
    examples: int  # of each kind
    characters: int  # of an example


# Tried in turn, since showing every cluster in less detail is better than showing some in full.
DETAILS = (Detail(50, 50, 600), Detail(10, 5, 300), Detail(10, 2, 160), Detail(5, 1, 100))


def describe_run(run: RunResult, budget: int) -> dict[str, Any]:
    """A run's clusters and their counts as plain values, in as much detail as the budget allows."""
    findings = run.findings
    overall = Overall(findings.counts)
    clusters = found_clusters(run).sort_values("aside", kind="stable")
    timeline = _axis(run.timeline)
    has_room = size(timeline) + size([_count(findings.base)] * len(run.timeline.axis)) <= budget // 2
    trends = {kind: _trends(run, kind) if has_room else {} for kind in (ALL, "theme", "cluster")}

    def counted(kind: str, group: int) -> dict[str, Any]:
        mentions = overall(kind, group)
        return {"count": _count(mentions.count), "share": _share(mentions.share), **trends[kind].get(group, {})}

    themes = [[theme.id, theme.name, counted("theme", theme.id)] for theme in themes_of(run)[:MAX_THEMES]]
    codes = [
        [code.id, code.name, amount(code.mentions) if code.mentions.is_estimate else ""]
        for code in codes_of(findings)
        if run.tags
    ]
    tones = findings.points.dropna(subset="tone").set_index("point")["tone"].to_dict()
    points = [[point.id, point.name, tones.get(point.id)] for point in points_of(run) if run.tags]
    named_values = [
        [category.column, category.values[:-1]]
        for category in slices_of(findings)[0]
        if category.values[-1:] == [OTHER] and run.tags
    ]
    entry = {
        "name": run.name,
        "corpus": run.corpus,
        "found": len(clusters),
        "unit": findings.unit,
        "counted": {"count": _count(findings.people), "share": 1, "trend": trends[ALL].get(-1, {}).get("trend")},
        "themes": themes[: how_many_fit(map(size, themes), budget // 8)],
        "codes": codes[: how_many_fit(map(size, codes), budget // 8)],
        "said": points[: how_many_fit(map(size, points), budget // 8)],
        "named": named_values[: how_many_fit(map(size, named_values), budget // 8)],
        "isWeighted": bool(findings.weight),
        "hasTone": bool(run.tags and findings.has_tone),
        "timeline": timeline if has_room else None,
    }
    budget -= size(entry)
    quoted = findings.tallies[findings.tallies["kind"] == "cluster"].set_index("id")["quotations"].to_dict()
    sizes = list(zip(clusters["cluster"], clusters["size"], clusters["aside"], strict=True))
    clusters = clusters.assign(
        counted=[{"count": _count(texts)} if aside else counted("cluster", cluster) for cluster, texts, aside in sizes],
        tally=[
            {key: _count(overall("cluster", cluster, key).count) for key in (MAIN, "negative", "positive")}
            for cluster in clusters["cluster"]
        ],
        quoted=[quoted.get(cluster, []) for cluster in clusters["cluster"]],
        summary=[findings.summaries.get(("cluster", cluster), "") for cluster in clusters["cluster"]],
    )
    for detail in DETAILS:
        count = how_many_fit(map(size, _cluster_entries(clusters, detail)), budget)
        if count == len(clusters):
            break
    return {**entry, "abridged": detail != DETAILS[0], "clusters": list(_cluster_entries(clusters[:count], detail))}


def _cluster_entries(clusters: pd.DataFrame, detail: Detail) -> Iterator[dict[str, Any]]:
    """Each cluster's entry in the explorer's data, at one level of detail."""
    columns = ["cluster", "name", "size", "theme", "aside", "keywords", "examples", "borderline"]
    columns += ["counted", "tally", "quoted", "summary"]
    shadings = clusters.get("shading", [()] * len(clusters))
    for *row, shading in zip(*(clusters[column] for column in columns), shadings, strict=True):
        cluster, name, count, theme, aside, keywords, examples, borderline, counted, tally, quoted, summary = row
        quoted = [] if detail == DETAILS[-1] else list(quoted)
        highlights = {"".join(_pieces(quotation)): quotation for quotation in quoted if quotation["why"] == "typical"}
        show: Callable[[Any, int], Any] = partial(_highlighted, highlights)
        # `shading` covers the examples and then the borderline texts. Only the fullest detail has it.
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
            "counted": counted,
            "summary": shorten(summary, detail.characters),
            "tally": tally,
            "quoted": [
                [quotation["why"], *excerpt(_pieces(quotation), detail.characters // 4)]
                for quotation in quoted
                if quotation["why"] != "typical"
            ],
        }


def _pieces(quotation: Mapping[str, str]) -> Quotation:
    return quotation["before"], quotation["words"], quotation["after"]


def _highlighted(highlights: Mapping[str, Mapping[str, str]], text: str, characters: int) -> Any:
    """An example as an excerpt around its highlighted words, or as shortened text if it has none."""
    return (
        {"marked": excerpt(_pieces(highlights[text]), characters // 2)}
        if text in highlights
        else shorten(text, characters)
    )


def _count(count: float) -> int | None:
    return None if math.isnan(count) else int(count)


def _share(share: float) -> float | None:
    return None if math.isnan(share) else round(share, 5)


def _shaded(sentences: Iterable[Mapping[str, Any]], characters: int) -> Any:
    """An example with its attention weights, cut to length. Each sentence is [weight, [text, weight], ...]."""
    shown: list[list[Any]] = []
    for sentence in sentences:
        shown.append([round(float(sentence["weight"]), 2)])
        for piece in sentence["pieces"]:
            shown[-1].append([shorten(piece["text"], characters), round(float(piece["weight"]), 2)])
            characters -= len(piece["text"])
            if characters < 1:
                return shown
    return shown


def _axis(periods: Periods) -> dict[str, Any] | None:
    """The timeline's unit, the start of each period, and the end of the last."""
    if not periods.unit:
        return None
    last = period_number(np.array(periods.axis[-1:], "M8[s]"), periods.unit)
    return {"unit": periods.unit, "axis": list(periods.axis), "end": str(period_start(last + 1, periods.unit)[0])}


def _trends(run: RunResult, kind: str) -> dict[int, dict[str, Any]]:
    """Each group's count in each period, by id, with its shares too if the run is weighted."""
    if not run.timeline.axis:
        return {}
    counts = by_period(run, kind, "count").astype(int)
    trends = {group: {"trend": values} for group, values in zip(counts.index, counts.to_numpy().tolist(), strict=True)}
    if run.findings.weight:
        for group, values in zip(counts.index, by_period(run, kind, "share").round(4).to_numpy().tolist(), strict=True):
            trends[group]["shares"] = values
    return trends
