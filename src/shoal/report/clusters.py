"""A run's clusters and their sizes over time as plain values, in as much detail as a budget allows."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from shoal.report.briefing import MOST_THEMES, themes_of
from shoal.report.budget import how_many_fit, shorten, size
from shoal.report.content import RunResult, SizesOverTime
from shoal.report.summaries import found_clusters

LONGEST_NAME, LONGEST_KEYWORD = 120, 40  # characters


@dataclass(frozen=True)
class Detail:
    keywords: int
    examples: int  # of each kind
    characters: int  # of an example


# Every cluster with less detail is worth more than some clusters in full.
DETAILS = (Detail(50, 50, 600), Detail(10, 5, 300), Detail(10, 2, 160), Detail(5, 1, 100))


def describe_run(run: RunResult, budget: int) -> dict[str, Any]:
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
    for detail in DETAILS:
        count = how_many_fit(map(size, _rows(found, trends, detail)), budget)
        if count == len(found):
            break
    return {**entry, "abridged": detail != DETAILS[0], "clusters": list(_rows(found[:count], trends, detail))}


def _rows(clusters: pd.DataFrame, trends: Mapping[int, list[int]], detail: Detail) -> Iterator[dict[str, Any]]:
    columns = ("cluster", "name", "size", "theme", "aside", "keywords", "examples", "borderline")
    shadings = clusters.get("shading", [()] * len(clusters))
    for *row, shading in zip(*(clusters[column] for column in columns), shadings, strict=True):
        cluster, name, count, theme, aside, keywords, examples, borderline = row
        # The shading follows the examples and then the borderline texts. It is the first detail to go.
        show: Callable[[Any, int], Any] = shorten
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
        }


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
