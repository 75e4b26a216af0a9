"""Build the briefing: a one-page summary of what the texts say. Every list is capped, to bound the page's size."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import pandas as pd

from shoal.counting.counts import ALL, MAIN, MENTIONS
from shoal.report.budget import how_many_fit, shorten, shorten_words
from shoal.report.codes import MAX_CODES, CodeSection, code_section, codes_of
from shoal.report.content import Count, Findings, Group, Groups, RunResult, found_clusters, largest_first
from shoal.report.counts import Overall, each_count
from shoal.report.highlights import (
    Burst,
    Quotation,
    RankedItem,
    Sparkline,
    by_tone,
    complaints_and_praise,
    excerpt,
    merged_bursts,
    quotations,
    sparklines,
)
from shoal.report.rows import LONGEST_COLUMN, LONGEST_VALUE, MAX_COLUMNS

LONGEST_NAME = 80  # characters
MAX_THEMES = 100
MAX_CLUSTERS = 100
MAX_WARNINGS = 100
MAX_UNUSUAL = 200
MAX_POINTS = 200
LONGEST_TEXT = 400  # characters

# A theme gets two lines, so that a dozen themes fill one screen.
NAMES_LINE_LENGTH = 76  # characters
QUOTATION_LINE_LENGTH = 52  # characters
QUOTATIONS_PER_THEME = 2
QUOTATION_CANDIDATES = 5  # the most typical texts, from which those are chosen
MAX_KEYWORDS = 6
KEYWORDS_OF_OTHER = 2  # shown in place of a name such as "other (3)"

MAX_CHANGES = 1000  # over all runs
LONGEST_EXAMPLE = 200  # characters


def themes_of(run: RunResult) -> list[Group]:
    """A run's themes that have texts, largest first."""
    themes = run.findings.themes
    return _groups("theme", themes[themes["size"] != 0], Overall(run.findings.counts))


def clusters_of(run: RunResult) -> list[Group]:
    """A run's clusters, largest first, without those that are set aside."""
    clusters = found_clusters(run)
    return _groups("cluster", clusters[~clusters["aside"]], Overall(run.findings.counts))


def points_of(run: RunResult) -> list[Group]:
    """A run's points, largest first. Each is in its cluster's theme."""
    points, themes = run.findings.points, dict(zip(run.clusters["cluster"], run.clusters["theme"], strict=True))
    points = points.assign(name=points["wording"], theme=points["cluster"].map(themes)).dropna(subset=["name", "theme"])
    return _groups("point", points, Overall(run.findings.counts))


def _groups(kind: str, table: pd.DataFrame, overall: Overall) -> list[Group]:
    rows = zip(*(table[column].tolist() for column in (kind, "name", "theme")), strict=True)
    return largest_first(
        Group(
            kind, number, shorten(name, LONGEST_NAME) or f"{kind.title()} {number}", overall(kind, number), int(theme)
        )
        for number, name, theme in rows
    )


@dataclass(frozen=True)
class Comparison:
    """The changes between the latest period and its baseline."""

    latest: str  # the period, in words
    baseline: str
    # The flagged rows, each with its `group`. Codes come first, then themes, points and clusters, each by p-value.
    shifts: list[dict[Any, Any]]
    of_mix: list[dict[Any, Any]]  # likewise, the changes that the mix of a column explains


def _comparison(findings: Findings, groups: Groups) -> Comparison | None:
    """Gather the shifts to show, or return None if no periods were compared."""
    about = findings.compared
    if not about or "why_not" in about:
        return None
    moved = findings.shifts[findings.shifts["flagged"] | findings.shifts["mix_is_all"]].to_dict("records")
    moved.sort(key=lambda row: (["code", "theme", "point", "cluster"].index(row["kind"]), row["p"], row["id"]))
    rows = [row | {"group": group} for row in moved if (group := groups.get((row["kind"], row["id"])))]
    latest, baseline = (_span(about[span], about["unit"]) for span in ("latest_span", "baseline_span"))
    return Comparison(latest, baseline, *([row for row in rows if row["flagged"] == flag] for flag in (True, False)))


def _span(ends: Sequence[str], unit: str) -> str:
    """A span of ISO times in words, such as "1 May 2026 to 31 May 2026"."""
    times = map(datetime.fromisoformat, ends)
    words = (f"{time.day} {time:%b %Y}" + (f", {time:%H:%M}" if unit == "hour" else "") for time in times)
    return " to ".join(dict.fromkeys(words))


@dataclass(frozen=True)
class Category:
    """A categorical --by column, with each group's count for each of its values."""

    column: str
    values: list[str]  # in the order of the table
    totals: list[int]  # the number of people with each value
    counts: Mapping[tuple[object, ...], Count]  # by kind, id and the value's index
    overlaps: bool  # Some people have texts with different values.


@dataclass(frozen=True)
class Number:
    """A numeric --by column, with its overall mean and each group's."""

    column: str
    overall: float
    range: tuple[float, float]  # NaN if withheld
    means: Mapping[tuple[str, int], float]  # by kind and id


def slices_of(findings: Findings) -> tuple[list[Category], list[Number]]:
    """The --by columns of the counts, split into the categorical and the numeric."""
    counts = findings.counts
    categories, numbers = [], []
    for column, rows in list(counts[counts["measure"] == MENTIONS].groupby("column", sort=False))[:MAX_COLUMNS]:
        name = shorten(str(column), LONGEST_COLUMN)
        whole, parts = rows[rows["kind"] == ALL], rows[rows["kind"] != ALL]
        if rows["value"].notna().any():
            parts = parts.assign(place=pd.Index(whole["value"]).get_indexer(parts["value"]))
            values, totals = [shorten(value, LONGEST_VALUE) for value in whole["value"]], whole["count"].tolist()
            cells = dict(each_count(parts, "kind", "id", "place"))
            categories.append(Category(name, values, totals, cells, sum(totals) > findings.people))
        elif whole["mean"].notna().any():
            means, overall = parts.set_index(["kind", "id"])["mean"].dropna().to_dict(), whole.iloc[0]
            numbers.append(Number(name, overall["mean"], (overall["smallest"], overall["largest"]), means))
    return categories, numbers


@dataclass(frozen=True)
class Theme:
    """One row of the briefing's table of themes."""

    group: Group
    clusters: list[Group]  # the largest
    unlisted: int  # clusters that did not fit
    keywords: list[str]  # shown instead of the clusters, if the only one has the theme's name
    quotations: list[Quotation]
    summary: str


@dataclass(frozen=True)
class Briefing:
    """Everything that the briefing's templates show of one run."""

    run: RunResult
    themes: list[Theme]
    clusters: list[Group]  # the largest, for the slices
    unlisted_themes: int
    unlisted_clusters: int
    comparison: Comparison | None
    categories: list[Category]
    numbers: list[Number]
    candidates: list[tuple[str, float]]  # text, size
    unapplied: list[str]
    unusual: list[tuple[str, Group | None]]
    overall: Overall
    shows_main: bool  # False if the counts of main texts would only repeat the mentions.
    verdicts: Mapping[str, list[RankedItem]]  # by tone
    points: Mapping[str | None, list[Group]]  # by tone
    bursts: list[Burst]
    codes: CodeSection | None
    sparklines: Mapping[int, Sparkline]


def build_briefing(run: RunResult) -> Briefing:
    findings = run.findings
    themes, clusters = themes_of(run), clusters_of(run)
    codes, points = codes_of(findings), points_of(run)[:MAX_POINTS]
    groups = {(group.kind, group.id): group for group in (*themes, *clusters, *points, *codes)}
    ranked = {key: group for key, group in groups.items() if not group.is_other}
    categories, numbers = slices_of(findings)
    candidates, unusual = findings.candidates[:MAX_WARNINGS], findings.unusual[:MAX_UNUSUAL]
    bursts = merged_bursts(findings, ranked)
    overall = Overall(findings.counts)
    return Briefing(
        overall=overall,
        shows_main=any(overall("theme", theme.id, MAIN).count < theme.mentions.count for theme in themes),
        verdicts=complaints_and_praise(findings, groups),
        points=by_tone(findings, points),
        bursts=bursts,
        codes=code_section(findings, groups),
        sparklines=dict(sparklines(run, themes[:MAX_THEMES] + codes[:MAX_CODES], bursts)),
        run=run,
        themes=list(_themes(run, themes[:MAX_THEMES], clusters)),
        clusters=clusters[:MAX_CLUSTERS],
        unlisted_themes=len(themes[MAX_THEMES:]),
        unlisted_clusters=len(clusters[MAX_CLUSTERS:]),
        comparison=_comparison(findings, ranked),
        categories=categories,
        numbers=numbers,
        candidates=[
            (shorten(row["text"], 2 * QUOTATION_LINE_LENGTH), row["size"]) for row in candidates.to_dict("records")
        ],
        unapplied=[shorten(sentence, LONGEST_TEXT) for sentence in findings.unapplied_edits[:MAX_WARNINGS]],
        unusual=[
            (shorten(row["text"], LONGEST_TEXT), groups.get(("cluster", row["cluster"])))
            for row in unusual.to_dict("records")
        ],
    )


def _themes(run: RunResult, themes: Sequence[Group], clusters: Sequence[Group]) -> Iterator[Theme]:
    """The rows of the table of themes, each cut to fit its two lines."""
    examples = run.findings.themes.set_index("theme")["examples"]
    keywords = run.clusters.set_index("cluster")["keywords"]
    highlighted = {
        _line("".join(pieces)): pieces for typical in quotations(run.findings, "typical").values() for pieces in typical
    }
    for theme in themes:
        members = [cluster for cluster in clusters if cluster.theme == theme.id]
        words = []
        if [cluster.name for cluster in members] == [theme.name]:
            words, members = [word for word in keywords[members[0].id] if word not in theme.name.lower().split()], []
            words = words[: how_many_fit((len(word) + 2 for word in words[:MAX_KEYWORDS]), NAMES_LINE_LENGTH)]
        members = [
            replace(one, name=", ".join(keywords[one.id][:KEYWORDS_OF_OTHER]) + "…")
            if one.is_other and len(keywords[one.id])
            else one
            for one in members
        ]
        listed = max(how_many_fit((len(cluster.name) + 7 for cluster in members), NAMES_LINE_LENGTH), 1)
        quoted = [
            excerpt(highlighted[line])
            if line in highlighted
            else (shorten_words(line, 2 * QUOTATION_LINE_LENGTH), "", "")
            for line in _quotations(examples[theme.id])
        ]
        summary = run.findings.summaries.get(("theme", theme.id), "")
        yield Theme(theme, members[:listed], len(members[listed:]), words, quoted, shorten(summary, LONGEST_TEXT))


def _quotations(examples: Sequence[str]) -> list[str]:
    """Choose two typical texts that fit on a line each, or else one for both lines, uncut if possible."""
    lines = list(dict.fromkeys(map(_line, examples[:QUOTATION_CANDIDATES])))
    short = [line for line in lines if len(line) <= QUOTATION_LINE_LENGTH]
    if len(short) >= QUOTATIONS_PER_THEME:
        return short[:QUOTATIONS_PER_THEME]
    return sorted(lines, key=lambda line: max(len(line), 2 * QUOTATION_LINE_LENGTH))[:1]


def _line(text: str) -> str:
    return " ".join(text.split())


@dataclass(frozen=True)
class News:
    """What is new since the previous result, as the page lists it."""

    run: RunResult
    since: str
    rows: list[dict[Any, Any]]
    unlisted: int


def news(runs: Sequence[RunResult]) -> Iterator[News]:
    """The changes in each run that has a previous result. A new cluster comes with its most typical text."""
    refreshed = [run for run in runs if run.since is not None]
    for run in refreshed:
        examples = dict(zip(run.clusters["cluster"], run.clusters["examples"], strict=True))
        rows = run.changes.head(MAX_CHANGES // len(refreshed)).to_dict("records")
        for row in rows:
            row["name"] = shorten(row["name"], LONGEST_NAME) or f"Cluster {row['cluster']}"
            typical = examples.get(row["cluster"], [])[:1] if row["before"] == 0 else []
            row["example"] = shorten("".join(typical), LONGEST_EXAMPLE)
        since = f"{run.since} ({_span([run.since_date], 'day')})" if run.since_date else str(run.since)
        yield News(run, since, rows, len(run.changes) - len(rows))
