"""The highlights that open a briefing: the top complaints and praise, and bursts, in words and as sparklines."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from shoal.counting.counts import ALL
from shoal.counting.periods import pooled_shares
from shoal.report.content import Count, Findings, Group, Groups, RunResult
from shoal.report.counts import by_period
from shoal.report.pack.content import Pack

MAX_BURSTS = 100
CONTEXT_CHARACTERS = 40  # on either side of a quotation's highlighted words
LONGEST_HIGHLIGHT = 200  # characters
SPARKLINE_WIDTH = 100
SPARKLINE_HEIGHT = 20

Quotation = tuple[str, str, str]  # the text before, the highlighted words, and the text after


def quotations(findings: Findings, why: str, kind: str = "cluster") -> dict[int, list[Quotation]]:
    """The quotations that were picked for one reason, such as "typical", by group id. The best come first."""
    tallies = findings.tallies[findings.tallies["kind"] == kind]
    return {
        cluster: [
            (quotation["before"], quotation["words"], quotation["after"])
            for quotation in quoted
            if quotation["why"] == why
        ]
        for cluster, quoted in zip(tallies["id"].tolist(), tallies["quotations"], strict=True)
    }


def excerpt(quotation: Quotation, around: int = CONTEXT_CHARACTERS) -> Quotation:
    """Shorten a quotation to its highlighted words and a little context, which is cut between words."""
    before, words, after = quotation
    if len(before) > around:
        before = "…" + before[-around:].partition(" ")[2]
    if len(words) > LONGEST_HIGHLIGHT:
        return before, words[:LONGEST_HIGHLIGHT], "…"
    return before, words, after if len(after) <= around else after[:around].rpartition(" ")[0] + "…"


@dataclass(frozen=True)
class RankedItem:
    """A code, point or cluster that people complain about or praise."""

    group: Group
    count: Count  # of those who say it in this tone
    quotation: str


def complaints_and_praise(findings: Findings, groups: Groups) -> dict[str, list[RankedItem]]:
    """The commonest complaints and the commonest praise, by tone, ranked as in a pack. Empty if no tone was read."""
    if not findings.has_tone or not findings.pack:
        return {}
    pack = Pack(findings)
    return {
        tone: [
            RankedItem(
                replace(group, name=row.line.name) if group.kind == "cluster" else group, row.figures[0], row.line.quote
            )
            for row in ranking.rows
            if (group := groups.get((row.line.kind, row.line.id)))
        ]
        for tone, ranking in (("negative", pack.leading), ("positive", pack.praised))
    }


def by_tone(findings: Findings, points: Sequence[Group]) -> dict[str | None, list[Group]]:
    """Group points into complaints, praise and the rest, whose key is None. Empty groups are left out."""
    tones = dict(zip(findings.points["point"], findings.points["tone"], strict=True))
    grouped: dict[str | None, list[Group]] = {"negative": [], "positive": [], None: []}
    for point in points:
        grouped.get(tones[point.id], grouped[None]).append(point)
    return {tone: members for tone, members in grouped.items() if members}


@dataclass(frozen=True)
class Burst:
    """A burst in one group, with the weaker bursts of the same theme that overlap it."""

    group: Group
    burst: Mapping[Any, Any]
    when: str
    others: list[Group]


def merged_bursts(findings: Findings, groups: Groups) -> list[Burst]:
    """The bursts to list, with overlapping ones of a theme merged. Codes come first, and then the strongest.

    A theme's burst gives way to that of one of its clusters or points, if that has at least half of its count.
    """
    rows = [
        row | {"group": group}
        for row in findings.bursts.to_dict("records")
        if (group := groups.get((row["kind"], row["id"])))
    ]
    merged: list[Burst] = []
    for row in rows[: 10 * MAX_BURSTS]:
        group = row["group"]
        overlapping = next(
            (earlier for earlier in merged if earlier.group.theme == group.theme and _coincide(earlier.burst, row)),
            None,
        )
        burst = Burst(group, row, _when(row["start"], row["end"], findings.burst_unit), [])
        if overlapping is None:
            merged.append(burst)
        elif (
            overlapping.group.kind == "theme"
            and not overlapping.others
            and 2 * row["count"] >= overlapping.burst["count"]
        ):
            merged[merged.index(overlapping)] = burst
        elif group.kind in ("cluster", "point") and group.name.lower() != overlapping.group.name.lower():
            overlapping.others.append(group)
    return sorted(merged, key=lambda burst: burst.group.kind != "code")[:MAX_BURSTS]


def _coincide(one: Mapping[Any, Any], other: Mapping[Any, Any]) -> bool:
    """Whether two bursts overlap for more than half of the shorter one."""
    shared = min(one["end"], other["end"]) - max(one["start"], other["start"])
    return bool(2 * shared > min(one["end"] - one["start"], other["end"] - other["start"]))


def _when(start: pd.Timestamp, end: pd.Timestamp, unit: str | None) -> str:
    """A span of time in words, such as "from 28 July to 2 November 2014" or "in January 2015"."""
    forms = {"hour": "{0:%H:%M} on {0.day} {0:%B %Y}", "month": "{0:%B %Y}", "year": "{0:%Y}"}
    first, last = (forms.get(unit or "", "{0.day} {0:%B %Y}").format(time) for time in (start, end))
    if first == last:
        return f"{'on' if unit == 'day' else 'in'} {first}"
    if unit == "hour":
        same_day = last.partition(" ")[2]
        return f"between {first.removesuffix(f' {same_day}').removesuffix(f' {end.year}')} and {last}"
    return f"from {first.removesuffix(f' {end.year}')} to {last}"


@dataclass(frozen=True)
class Sparkline:
    """The SVG geometry of a group's share over time."""

    points: str  # of the polyline
    bands: list[tuple[float, float]]  # where each burst starts, and its width
    peak: float  # the share at the top


def sparklines(run: RunResult, themes: Sequence[Group], bursts: Sequence[Burst]) -> Iterator[tuple[int, Sparkline]]:
    """A sparkline of each theme's or code's share of the people in each period, keyed by its `theme`."""
    if not run.timeline.axis:
        return
    axis = pd.DatetimeIndex(run.timeline.axis)
    has_share = by_period(run, ALL, "share").to_numpy(float)[0] > 0  # false where a period's weights are all 0
    bases = by_period(run, ALL, "count").to_numpy(float)[0] * has_share
    step = SPARKLINE_WIDTH / len(axis)
    tables = {kind: by_period(run, kind, "share") for kind in ("theme", "code")}
    for theme in themes:
        positions, shares = pooled_shares(
            bases, tables[theme.kind].reindex([theme.id], fill_value=0).to_numpy(float)[0]
        )
        if len(shares) >= 3 and (peak := shares.max()):
            x, y = (positions + 0.5) * step, SPARKLINE_HEIGHT - 1 - (SPARKLINE_HEIGHT - 2) * shares / peak
            ends = [[one.burst["start"], one.burst["end"]] for one in bursts if one.group.theme == theme.theme]
            spans = (axis.searchsorted(pair, "right") for pair in ends)
            bands = [(round((first - 1) * step, 1), round((last - first + 1) * step, 1)) for first, last in spans]
            yield theme.theme, Sparkline(" ".join(f"{a:.1f},{b:.1f}" for a, b in np.column_stack([x, y])), bands, peak)
