"""Leave out every quotation and every small count. A count that is withheld becomes NaN, or loses its row."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from shoal.report.content import FEWEST, CorpusSummary, Findings, RunResult, Sample, SizesOverTime
from shoal.report.safe.masking import words_of

LONGEST_SCALE = 10


def unquoted(corpus: CorpusSummary, runs: Sequence[RunResult]) -> tuple[CorpusSummary, list[RunResult]]:
    """A corpus and its runs. Of the sample, only the maps' dots are left. The reader's remarks may quote a cell."""
    sample, common = corpus.sample, _common_words(corpus.sample)
    drawn = [_drawn(run, sample) for run in runs]
    kept = np.any([np.zeros(len(sample.rows), bool), *drawn], axis=0)
    blank = Sample(sample.rows[kept], [""] * kept.sum())
    removed = [replace(one, passage=None) for one in corpus.removed if one.texts >= FEWEST]
    return replace(corpus, sample=blank, remarks=[], removed=removed), [
        replace(
            run,
            clusters=_clusters(run.clusters, common),
            assigned=np.where(dots, run.assigned, -1)[kept],
            tags=None,
            points=run.points[run.points["row"].isin(sample.rows[dots])],
            timeline=_timeline(run.timeline),
            changes=_changes(run.changes),
            came=_count(run.came),
            went=_count(run.went),
            closest_words=run.closest_words[:0],
            findings=_findings(replace(run.findings, themes=_themes(run.findings.themes, run.clusters))),
        )
        for run, dots in zip(runs, drawn, strict=True)
    ]


def _common_words(sample: Sample) -> set[str]:
    """A word that few texts use is as good as a quotation from them."""
    texts_with = Counter(word for text in sample.texts for word in words_of(text))
    return {word for word, texts in texts_with.items() if texts >= FEWEST}


def _drawn(run: RunResult, sample: Sample) -> NDArray[np.bool_]:
    """The texts that keep their dot. Those of a small cluster could be counted."""
    large = run.clusters["cluster"][run.clusters["size"] >= FEWEST]
    return np.isin(sample.rows, run.points["row"]) & np.isin(run.assigned, large)


def _clusters(clusters: pd.DataFrame, common: set[str]) -> pd.DataFrame:
    keywords = [
        [word for word in words if size >= FEWEST and words_of(word) <= common]
        for words, size in zip(clusters["keywords"], clusters["size"], strict=True)
    ]
    groups = _groups(clusters.drop(columns="shading", errors="ignore"))
    return groups.assign(keywords=keywords, borderline=groups["examples"])


def _themes(themes: pd.DataFrame, clusters: pd.DataFrame) -> pd.DataFrame:
    """A theme's name may be made of its clusters', which must not bring back that of a small one."""
    names = themes["name"]
    for name in filter(None, clusters["name"][clusters["size"] < FEWEST]):
        names = names.map(partial(re.compile(rf"(^| / |: ){re.escape(name)}(?=$| / )").sub, r"\1…"))
    return themes.assign(name=names)


def _groups(groups: pd.DataFrame) -> pd.DataFrame:
    """Clusters or themes. The name of a small one is a phrase of very few people's."""
    names = groups["name"].where(groups["size"] >= FEWEST, "")
    return groups.assign(name=names, size=groups["size"].map(_count), examples=[[]] * len(groups))


def _timeline(timeline: SizesOverTime) -> SizesOverTime:
    """Small counts move to no cluster, so that the total of each period stays true."""
    if not timeline.axis:
        return timeline
    sizes = timeline.sizes[timeline.sizes.groupby("period")["size"].transform("sum") >= FEWEST]
    sizes = sizes.assign(cluster=sizes["cluster"].where(sizes["size"] >= FEWEST, -1))
    return replace(timeline, sizes=sizes.groupby(["period", "cluster"])["size"].sum().reset_index())


def _changes(changes: pd.DataFrame) -> pd.DataFrame:
    if changes.empty:
        return changes
    named_by = changes["after"].where(changes["after"] > 0, changes["before"])
    counts = {column: changes[column].map(_count) for column in ("before", "after")}
    return changes.assign(name=changes["name"].where(named_by >= FEWEST, ""), **counts)


def _findings(findings: Findings) -> Findings:
    compared = findings.compared
    if compared and "why_not" in compared:
        compared = {"why_not": "There are too few dated texts, or too few periods."}
    elif compared:
        compared = {**compared, **{size: _count(compared[size]) for size in ("latest_size", "baseline_size")}}
    return replace(
        findings,
        themes=_groups(findings.themes),
        base=_count(findings.base),
        non_answers=_count(findings.non_answers),
        set_aside=_count(findings.set_aside),
        unplaced=_count(findings.unplaced),
        candidates=findings.candidates.assign(text="", size=findings.candidates["size"].map(_count)),
        unapplied_edits=[""] * len(findings.unapplied_edits),
        slices=_slices(findings.slices),
        shifts=findings.shifts.assign(**{side: findings.shifts[side].map(_count) for side in ("latest", "baseline")}),
        compared=compared,
        unusual=findings.unusual[:0],
        tallies=_tallies(findings.tallies),
        bursts=_bursts(findings.bursts),
        summaries={},
        codes=_codes(findings.codes),
        coding={key: _count(value) if type(value) is int else value for key, value in findings.coding.items()}
        | {"notes": []},
        code_timeline=findings.code_timeline[findings.code_timeline["size"] >= FEWEST],
    )


def _codes(codes: pd.DataFrame) -> pd.DataFrame:
    """A code's name is the user's own. A small count takes its range and its checks with it."""
    figures, is_small = codes.columns.difference(["id", "code", "theme"]), codes["count"].map(_count).isna()
    return codes.assign(**{figure: codes[figure].mask(is_small) for figure in figures})


def _tallies(tallies: pd.DataFrame) -> pd.DataFrame:
    counts = tallies.columns.difference(["kind", "id", "quotations"])
    return tallies.assign(**{count: tallies[count].map(_count) for count in counts}, quotations=[[]] * len(tallies))


def _bursts(bursts: pd.DataFrame) -> pd.DataFrame:
    """A tiny share at other times would tell of a text or two."""
    kept = bursts[bursts["count"] >= FEWEST]
    return kept.assign(expected=kept["expected"].map(_count))


def _slices(slices: pd.DataFrame) -> pd.DataFrame:
    """Where a group's other counts would give a small one away by subtraction, the next smallest goes too."""
    group, small = [slices[key] for key in ("column", "kind", "id")], slices["size"] < FEWEST
    withheld = slices["size"].where(small, 0).groupby(group).transform("sum")
    is_next = slices["size"].astype(float).mask(small).groupby(group).rank(method="first") == 1
    if "low" in slices:  # The ends of anything but a scale are one person's values.
        is_scale = (slices["high"] - slices["low"] <= LONGEST_SCALE) & (slices[["low", "high"]] % 1 == 0).all(axis=1)
        slices = slices.assign(low=slices["low"].where(is_scale), high=slices["high"].where(is_scale))
    return slices[~small & ~(is_next & withheld.between(1, FEWEST - 1))]


def _count(count: float) -> float:
    return math.nan if 0 < count < FEWEST else count
