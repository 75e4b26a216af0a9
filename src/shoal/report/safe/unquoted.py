"""Remove every quotation and every small count from a report. A withheld count becomes NaN, or loses its row."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from shoal.counting.counts import FIGURES, MAIN
from shoal.counting.pack.lines import EVERYBODY
from shoal.counting.pack.tables import RATING, PackTables
from shoal.report.content import MIN_SHOWN_COUNT, CorpusSummary, Findings, RunResult, Sample
from shoal.report.counts import Overall
from shoal.report.safe.masking import words_of

MAX_SCALE_RANGE = 10  # A column of whole numbers with at most this range is taken for a rating scale.


def unquoted(corpus: CorpusSummary, runs: Sequence[RunResult]) -> tuple[CorpusSummary, list[RunResult]]:
    """Copies of a corpus and its runs, without quotations or small counts.

    Only the maps' dots are left of the sample. The remarks on reading are dropped, as they may quote a cell.
    """
    sample = corpus.sample
    common = _common_words(sample)
    runs = list(map(_sized_by_people, runs))
    drawn = [_keeps_dot(run, sample) for run in runs]
    kept = np.any([np.zeros(len(sample.rows), bool), *drawn], axis=0)
    blank = Sample(sample.rows[kept], [""] * kept.sum())
    removed = [replace(removal, passage=None) for removal in corpus.removed if removal.texts >= MIN_SHOWN_COUNT]
    return replace(corpus, sample=blank, remarks=[], removed=removed), [
        replace(
            run,
            clusters=_clusters(run.clusters, common),
            assigned=np.where(dots, run.assigned, -1)[kept],
            tags=None,
            points=run.points[run.points["row"].isin(sample.rows[dots])],
            changes=_changes(run.changes, run.clusters),
            came=_withhold_small(run.came),
            went=_withhold_small(run.went),
            closest_words=run.closest_words[:0],
            findings=_findings(replace(run.findings, themes=_themes(run.findings.themes, run.clusters))),
        )
        for run, dots in zip(runs, drawn, strict=True)
    ]


def _sized_by_people(run: RunResult) -> RunResult:
    """Size each group of very few people by those people, so that it is small however many texts they wrote."""
    overall = Overall(run.findings.counts)

    def sized(kind: str, groups: pd.DataFrame) -> pd.DataFrame:
        people = np.array([overall(kind, group, MAIN).count for group in groups[kind]])
        return groups.assign(size=groups["size"].mask((people > 0) & (people < MIN_SHOWN_COUNT), people))

    themes = sized("theme", run.findings.themes)
    return replace(run, clusters=sized("cluster", run.clusters), findings=replace(run.findings, themes=themes))


def _common_words(sample: Sample) -> set[str]:
    """The words that enough people use to be shown. A rarer word is as revealing as a quotation."""
    used = defaultdict[int, set[str]](set)
    for person, text in zip(sample.rows if sample.people is None else sample.people, sample.texts, strict=True):
        used[person] |= words_of(text)
    people_with = Counter(word for words in used.values() for word in words)
    return {word for word, people in people_with.items() if people >= MIN_SHOWN_COUNT}


def _keeps_dot(run: RunResult, sample: Sample) -> NDArray[np.bool_]:
    """Which texts stay on the map. A small cluster's do not, as its dots could be counted."""
    large = run.clusters["cluster"][run.clusters["size"] >= MIN_SHOWN_COUNT]
    return np.isin(sample.rows, run.points["row"]) & np.isin(run.assigned, large)


def _clusters(clusters: pd.DataFrame, common: set[str]) -> pd.DataFrame:
    keywords = [
        [word for word in words if size >= MIN_SHOWN_COUNT and words_of(word) <= common]
        for words, size in zip(clusters["keywords"], clusters["size"], strict=True)
    ]
    groups = _groups(clusters.drop(columns="shading", errors="ignore"))
    return groups.assign(keywords=keywords, borderline=groups["examples"])


def _themes(themes: pd.DataFrame, clusters: pd.DataFrame) -> pd.DataFrame:
    """Blank the name of any theme that contains a small cluster's name, as a theme may be named after a cluster."""
    names = themes["name"]
    for name in filter(None, clusters["name"][clusters["size"] < MIN_SHOWN_COUNT]):
        names = names.mask(names.str.contains(name, regex=False), "")
    return themes.assign(name=names)


def _groups(groups: pd.DataFrame) -> pd.DataFrame:
    """Drop the examples of clusters or themes. A small one also loses its size and its name, which is a quotation."""
    names = groups["name"].where(groups["size"] >= MIN_SHOWN_COUNT, "")
    return groups.assign(name=names, size=groups["size"].map(_withhold_small), examples=[[]] * len(groups))


def _changes(changes: pd.DataFrame, clusters: pd.DataFrame) -> pd.DataFrame:
    """Withhold the small counts in the changes since the previous result, with their shares and names."""
    if changes.empty:
        return changes
    named_by = changes["after"].where(changes["after"] > 0, changes["before"])
    is_few = changes["cluster"].isin(clusters["cluster"][clusters["size"].between(1, MIN_SHOWN_COUNT - 1)])
    named_by = named_by.mask(is_few, 0)
    counts = {
        "before": changes["before"].map(_withhold_small),
        "after": changes["after"].map(_withhold_small).mask(is_few),
    }
    counts |= {f"share_{side}": changes[f"share_{side}"].mask(count.isna()) for side, count in counts.items()}
    return changes.assign(name=changes["name"].where(named_by >= MIN_SHOWN_COUNT, ""), **counts)


def _findings(findings: Findings) -> Findings:
    compared = findings.compared
    if compared and "why_not" in compared:
        compared = {"why_not": "There are too few dated texts, or too few periods."}
    elif compared:
        compared = {**compared, **{size: _withhold_small(compared[size]) for size in ("latest_size", "baseline_size")}}
    return replace(
        findings,
        themes=_groups(findings.themes),
        base=_withhold_small(findings.base),
        people=_withhold_small(findings.people),
        effective=_withhold_small(findings.effective),
        only_coded=_withhold_small(findings.only_coded),
        missing=[],
        non_answers=_withhold_small(findings.non_answers),
        set_aside=_withhold_small(findings.set_aside),
        unplaced=_withhold_small(findings.unplaced),
        candidates=findings.candidates.assign(text="", size=findings.candidates["size"].map(_withhold_small)),
        unapplied_edits=[""] * len(findings.unapplied_edits),
        counts=_counts(findings.counts),
        shifts=_shifts(findings.shifts),
        compared=compared,
        unusual=findings.unusual[:0],
        points=findings.points[findings.points["count"] >= MIN_SHOWN_COUNT],
        tallies=findings.tallies.assign(quotations=[[]] * len(findings.tallies)),
        bursts=_bursts(findings.bursts),
        summaries={},
        pack=findings.pack and _pack(findings.pack),
        codes=_codes(findings.codes, Overall(findings.counts)),
        coding={key: _withhold_small(value) if type(value) is int else value for key, value in findings.coding.items()}
        | {"notes": []},
    )


def _pack(pack: PackTables) -> PackTables:
    """Withhold a pack's quotations and small counts.

    A line is dropped if it never has enough people. A withheld count keeps its row, so that it is not read as 0.
    """
    figures, lines = pack.figures, pack.lines
    is_ample = figures["column"].isna() & (figures["count"] >= MIN_SHOWN_COUNT)
    lines = lines[lines["line"].isin(figures["line"][is_ample])]
    figures = figures[figures["line"].isin([EVERYBODY, *lines["line"]])].reset_index(drop=True)
    is_withheld = _must_withhold(figures, ["line", "period", "column"])
    withheld = {name: figures[name].mask(is_withheld) for name in FIGURES if name not in ("base", "standing")}
    withheld |= {name: figures[name].mask(is_withheld | (figures["rated"] < MIN_SHOWN_COUNT)) for name in RATING}
    bases = figures[["period", "column", "value"]].merge(figures[is_withheld & (figures["line"] == EVERYBODY)], "left")
    for name in ("base", "share", "share_low", "share_high"):  # A count and its share would give the base.
        withheld[name] = withheld.get(name, figures[name]).mask(bases["line"].notna())
    ample = figures["share"].where(figures["count"] >= MIN_SHOWN_COUNT)
    withheld["rank"] = ample.groupby([figures[key] for key in ("period", "column", "value")]).rank(ascending=False)
    is_safe = (
        (figures["today"] >= MIN_SHOWN_COUNT)
        & (abs(figures["today"] - figures["count"]) >= MIN_SHOWN_COUNT)
        & ~is_withheld
    )
    scale = pack.about["scale"] and pack.about["scale"] | {"unread": _withhold_small(pack.about["scale"]["unread"])}
    return PackTables(
        _without_rare_mix(lines.assign(quote=None)),
        figures.assign(**withheld, today=figures["today"].where(is_safe)),
        pack.drivers,
        pack.about | {"scale": scale, "undated": _withhold_small(pack.about["undated"])},
    )


def _codes(codes: pd.DataFrame, overall: Overall) -> pd.DataFrame:
    """Withhold the figures of each code with a small count. Its name stays, as the user wrote it."""
    figures = codes.columns.difference(["id", "code", "theme"])
    is_small = np.array([0 < overall("code", code).count < MIN_SHOWN_COUNT for code in codes["id"]], bool)
    return codes.assign(**{figure: codes[figure].mask(is_small) for figure in figures})


def _shifts(shifts: pd.DataFrame) -> pd.DataFrame:
    for side in ("latest", "baseline"):
        count = shifts[side].map(_withhold_small)
        shifts = shifts.assign(**{side: count, f"{side}_share": shifts[f"{side}_share"].mask(count.isna())})
    return _without_rare_mix(shifts)


def _bursts(bursts: pd.DataFrame) -> pd.DataFrame:
    """Drop the small bursts, and withhold a usual share so small that it would reveal a text or two."""
    kept = bursts[bursts["count"] >= MIN_SHOWN_COUNT]
    return _without_rare_mix(
        kept.assign(usual_share=kept["usual_share"].mask(kept["expected"].map(_withhold_small).isna()))
    )


def _without_rare_mix(changes: pd.DataFrame) -> pd.DataFrame:
    """Drop the column value that explains a change, where too few people have that value."""
    if changes.empty:
        return changes
    return changes.assign(mix_value=changes["mix_value"].where(changes["mix_people"] >= MIN_SHOWN_COUNT))


def _counts(counts: pd.DataFrame) -> pd.DataFrame:
    """Withhold small counts. An overall one loses its figures, and one in a slice or a period loses its row."""
    small = counts["count"].between(1, MIN_SHOWN_COUNT - 1)
    is_part = counts["column"].notna() | counts["period"].notna()
    figures = {name: counts[name].mask(small) for name in FIGURES if name not in ("base", "standing")}
    figures["base"] = counts["base"].map(_withhold_small)
    ends = counts[["smallest", "largest"]]  # Except on a rating scale, each is one person's value.
    is_scale = (ends["largest"] - ends["smallest"] <= MAX_SCALE_RANGE) & (ends % 1 == 0).all(axis=1)
    figures |= {end: counts[end].where(is_scale) for end in ends}
    is_withheld = (
        _must_withhold(counts, ["column", "kind", "id", "measure"]) | (counts["base"] < MIN_SHOWN_COUNT)
    ) & is_part
    return counts.assign(**figures)[~is_withheld]


def _must_withhold(counts: pd.DataFrame, keys: Sequence[str]) -> pd.Series:
    """Which counts to withhold: the small ones, and the next smallest where subtraction would reveal them.

    Rows with the same `keys` are slices of one total.
    """
    small, group = counts["count"].between(1, MIN_SHOWN_COUNT - 1), [counts[key] for key in keys]
    withheld = counts["count"].where(small, 0).groupby(group).transform("sum")
    is_next = (
        counts["count"].astype(float).mask(counts["count"] < MIN_SHOWN_COUNT).groupby(group).rank(method="first") == 1
    )
    return small | (is_next & withheld.between(1, MIN_SHOWN_COUNT - 1))


def _withhold_small(count: float) -> float:
    return math.nan if 0 < count < MIN_SHOWN_COUNT else count
