"""Leave out every quotation and every small count. A count that is withheld becomes NaN, or loses its row."""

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

LONGEST_SCALE = 10


def unquoted(corpus: CorpusSummary, runs: Sequence[RunResult]) -> tuple[CorpusSummary, list[RunResult]]:
    """A corpus and its runs. Of the sample, only the maps' dots are left. The reader's remarks may quote a cell."""
    sample, common, runs = corpus.sample, _common_words(corpus.sample), list(map(_sized_by_people, runs))
    drawn = [_drawn(run, sample) for run in runs]
    kept = np.any([np.zeros(len(sample.rows), bool), *drawn], axis=0)
    blank = Sample(sample.rows[kept], [""] * kept.sum())
    removed = [replace(one, passage=None) for one in corpus.removed if one.texts >= MIN_SHOWN_COUNT]
    return replace(corpus, sample=blank, remarks=[], removed=removed), [
        replace(
            run,
            clusters=_clusters(run.clusters, common),
            assigned=np.where(dots, run.assigned, -1)[kept],
            tags=None,
            points=run.points[run.points["row"].isin(sample.rows[dots])],
            changes=_changes(run.changes, run.clusters),
            came=_count(run.came),
            went=_count(run.went),
            closest_words=run.closest_words[:0],
            findings=_findings(replace(run.findings, themes=_themes(run.findings.themes, run.clusters))),
        )
        for run, dots in zip(runs, drawn, strict=True)
    ]


def _sized_by_people(run: RunResult) -> RunResult:
    """A group of few people is small, however many texts they wrote."""
    overall = Overall(run.findings.counts)

    def sized(kind: str, groups: pd.DataFrame) -> pd.DataFrame:
        people = np.array([overall(kind, group, MAIN).count for group in groups[kind]])
        return groups.assign(size=groups["size"].mask((people > 0) & (people < MIN_SHOWN_COUNT), people))

    themes = sized("theme", run.findings.themes)
    return replace(run, clusters=sized("cluster", run.clusters), findings=replace(run.findings, themes=themes))


def _common_words(sample: Sample) -> set[str]:
    """A word that few people use is as good as a quotation from them."""
    used = defaultdict[int, set[str]](set)
    for person, text in zip(sample.rows if sample.people is None else sample.people, sample.texts, strict=True):
        used[person] |= words_of(text)
    people_with = Counter(word for words in used.values() for word in words)
    return {word for word, people in people_with.items() if people >= MIN_SHOWN_COUNT}


def _drawn(run: RunResult, sample: Sample) -> NDArray[np.bool_]:
    """The texts that keep their dot. Those of a small cluster could be counted."""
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
    """A theme's name may be that of its largest cluster, which must not bring back that of a small one."""
    names = themes["name"]
    for name in filter(None, clusters["name"][clusters["size"] < MIN_SHOWN_COUNT]):
        names = names.mask(names.str.contains(name, regex=False), "")
    return themes.assign(name=names)


def _groups(groups: pd.DataFrame) -> pd.DataFrame:
    """Clusters or themes. The name of a small one is a phrase of very few people's."""
    names = groups["name"].where(groups["size"] >= MIN_SHOWN_COUNT, "")
    return groups.assign(name=names, size=groups["size"].map(_count), examples=[[]] * len(groups))


def _changes(changes: pd.DataFrame, clusters: pd.DataFrame) -> pd.DataFrame:
    if changes.empty:
        return changes
    named_by = changes["after"].where(changes["after"] > 0, changes["before"])
    is_few = changes["cluster"].isin(clusters["cluster"][clusters["size"].between(1, MIN_SHOWN_COUNT - 1)])
    named_by = named_by.mask(is_few, 0)
    counts = {"before": changes["before"].map(_count), "after": changes["after"].map(_count).mask(is_few)}
    counts |= {f"share_{side}": changes[f"share_{side}"].mask(count.isna()) for side, count in counts.items()}
    return changes.assign(name=changes["name"].where(named_by >= MIN_SHOWN_COUNT, ""), **counts)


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
        people=_count(findings.people),
        effective=_count(findings.effective),
        only_coded=_count(findings.only_coded),
        missing=[],
        non_answers=_count(findings.non_answers),
        set_aside=_count(findings.set_aside),
        unplaced=_count(findings.unplaced),
        candidates=findings.candidates.assign(text="", size=findings.candidates["size"].map(_count)),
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
        coding={key: _count(value) if type(value) is int else value for key, value in findings.coding.items()}
        | {"notes": []},
    )


def _pack(pack: PackTables) -> PackTables:
    """A line goes if it never has enough people. A count that is withheld keeps its row, lest it be read as 0."""
    figures, lines = pack.figures, pack.lines
    is_ample = figures["column"].isna() & (figures["count"] >= MIN_SHOWN_COUNT)
    lines = lines[lines["line"].isin(figures["line"][is_ample])]
    figures = figures[figures["line"].isin([EVERYBODY, *lines["line"]])].reset_index(drop=True)
    goes = _gives_away(figures, ["line", "period", "column"])
    withheld = {name: figures[name].mask(goes) for name in FIGURES if name not in ("base", "standing")}
    withheld |= {name: figures[name].mask(goes | (figures["rated"] < MIN_SHOWN_COUNT)) for name in RATING}
    bases = figures[["period", "column", "value"]].merge(figures[goes & (figures["line"] == EVERYBODY)], "left")
    for name in ("base", "share", "share_low", "share_high"):  # A count and its share would give the base.
        withheld[name] = withheld.get(name, figures[name]).mask(bases["line"].notna())
    ample = figures["share"].where(figures["count"] >= MIN_SHOWN_COUNT)
    withheld["rank"] = ample.groupby([figures[key] for key in ("period", "column", "value")]).rank(ascending=False)
    is_safe = (
        (figures["today"] >= MIN_SHOWN_COUNT) & (abs(figures["today"] - figures["count"]) >= MIN_SHOWN_COUNT) & ~goes
    )
    scale = pack.about["scale"] and pack.about["scale"] | {"unread": _count(pack.about["scale"]["unread"])}
    return PackTables(
        _without_rare_mix(lines.assign(quote=None)),
        figures.assign(**withheld, today=figures["today"].where(is_safe)),
        pack.drivers,
        pack.about | {"scale": scale, "undated": _count(pack.about["undated"])},
    )


def _codes(codes: pd.DataFrame, overall: Overall) -> pd.DataFrame:
    """A code's name is the user's own. A small count takes its checks with it."""
    figures = codes.columns.difference(["id", "code", "theme"])
    is_small = np.array([0 < overall("code", code).count < MIN_SHOWN_COUNT for code in codes["id"]], bool)
    return codes.assign(**{figure: codes[figure].mask(is_small) for figure in figures})


def _shifts(shifts: pd.DataFrame) -> pd.DataFrame:
    for side in ("latest", "baseline"):
        count = shifts[side].map(_count)
        shifts = shifts.assign(**{side: count, f"{side}_share": shifts[f"{side}_share"].mask(count.isna())})
    return _without_rare_mix(shifts)


def _bursts(bursts: pd.DataFrame) -> pd.DataFrame:
    """A tiny share at other times would tell of a text or two."""
    kept = bursts[bursts["count"] >= MIN_SHOWN_COUNT]
    return _without_rare_mix(kept.assign(usual_share=kept["usual_share"].mask(kept["expected"].map(_count).isna())))


def _without_rare_mix(changes: pd.DataFrame) -> pd.DataFrame:
    if changes.empty:
        return changes
    return changes.assign(mix_value=changes["mix_value"].where(changes["mix_people"] >= MIN_SHOWN_COUNT))


def _counts(counts: pd.DataFrame) -> pd.DataFrame:
    """A small count loses its figures overall, and its row in a slice or a period."""
    small = counts["count"].between(1, MIN_SHOWN_COUNT - 1)
    is_part = counts["column"].notna() | counts["period"].notna()
    figures = {name: counts[name].mask(small) for name in FIGURES if name not in ("base", "standing")}
    figures["base"] = counts["base"].map(_count)
    ends = counts[["smallest", "largest"]]  # Those of anything but a scale are one person's values.
    is_scale = (ends["largest"] - ends["smallest"] <= LONGEST_SCALE) & (ends % 1 == 0).all(axis=1)
    figures |= {end: counts[end].where(is_scale) for end in ends}
    goes = (_gives_away(counts, ["column", "kind", "id", "measure"]) | (counts["base"] < MIN_SHOWN_COUNT)) & is_part
    return counts.assign(**figures)[~goes]


def _gives_away(counts: pd.DataFrame, keys: Sequence[str]) -> pd.Series:
    """The small counts and, where the other slices with these `keys` would reveal them, the next smallest."""
    small, group = counts["count"].between(1, MIN_SHOWN_COUNT - 1), [counts[key] for key in keys]
    withheld = counts["count"].where(small, 0).groupby(group).transform("sum")
    is_next = (
        counts["count"].astype(float).mask(counts["count"] < MIN_SHOWN_COUNT).groupby(group).rank(method="first") == 1
    )
    return small | (is_next & withheld.between(1, MIN_SHOWN_COUNT - 1))


def _count(count: float) -> float:
    return math.nan if 0 < count < MIN_SHOWN_COUNT else count
