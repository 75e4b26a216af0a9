"""One run's briefing, cut to sizes that bound the page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from shoal.report.briefing.groups import Group, clusters_of, themes_of
from shoal.report.briefing.shifts import Comparison, comparison_of
from shoal.report.briefing.slices import Category, Number, slices_of
from shoal.report.budget import how_many_fit, shorten
from shoal.report.content import RunResult

MOST_THEMES, MOST_CLUSTERS, MOST_WARNINGS, MOST_UNUSUAL = 100, 100, 100, 200
# In characters. A theme has two lines, so that a dozen fill one screen.
NAMES, QUOTATION, LONGEST_TEXT = 76, 95, 400
QUOTATIONS, CHOICE, KEYWORDS = 2, 5, 6


@dataclass(frozen=True)
class Theme:
    group: Group
    clusters: list[Group]  # the largest
    unlisted: int
    keywords: list[str]  # in place of a lone cluster of the same name
    quotations: list[str]


@dataclass(frozen=True)
class Briefing:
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


def build_briefing(run: RunResult) -> Briefing:
    findings, themes, clusters = run.findings, themes_of(run), clusters_of(run)
    groups = {(group.kind, group.id): group for group in (*themes, *clusters)}
    categories, numbers = slices_of(findings.slices)
    candidates, unusual = findings.candidates[:MOST_WARNINGS], findings.unusual[:MOST_UNUSUAL]
    return Briefing(
        run=run,
        themes=list(_themes(run, themes[:MOST_THEMES], clusters)),
        clusters=clusters[:MOST_CLUSTERS],
        unlisted_themes=len(themes[MOST_THEMES:]),
        unlisted_clusters=len(clusters[MOST_CLUSTERS:]),
        comparison=comparison_of(findings, groups),
        categories=categories,
        numbers=numbers,
        candidates=[(shorten(row["text"], QUOTATION), row["size"]) for row in candidates.to_dict("records")],
        unapplied=[shorten(sentence, LONGEST_TEXT) for sentence in findings.unapplied_edits[:MOST_WARNINGS]],
        unusual=[
            (shorten(row["text"], LONGEST_TEXT), groups.get(("cluster", row["cluster"])))
            for row in unusual.to_dict("records")
        ],
    )


def _themes(run: RunResult, themes: Sequence[Group], clusters: Sequence[Group]) -> Iterator[Theme]:
    examples = run.findings.themes.set_index("theme")["examples"]
    keywords = run.clusters.set_index("cluster")["keywords"]
    for theme in themes:
        own = [cluster for cluster in clusters if cluster.theme == theme.id]
        words = []
        if [cluster.name for cluster in own] == [theme.name]:
            words, own = [word for word in keywords[own[0].id] if word not in theme.name.lower().split()], []
            words = words[: how_many_fit((len(word) + 2 for word in words[:KEYWORDS]), NAMES)]
        listed = max(how_many_fit((len(cluster.name) + 7 for cluster in own), NAMES), 1)
        yield Theme(theme, own[:listed], len(own[listed:]), words, _quotations(examples[theme.id]))


def _quotations(examples: Sequence[str]) -> list[str]:
    """Of the most typical texts, those that fit on a line come first. If none does, one takes both lines."""
    lines = dict.fromkeys(" ".join(text.split()) for text in examples[:CHOICE])
    ranked = sorted(lines, key=lambda line: len(line) > QUOTATION)
    count = QUOTATIONS if any(len(line) <= QUOTATION for line in lines) else 1
    return [shorten(line, LONGEST_TEXT) for line in ranked[:count]]
