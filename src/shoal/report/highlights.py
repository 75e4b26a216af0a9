"""What a briefing opens with: complaints and praise, and the bursts, in words and as sparklines."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from shoal.counting.counts import ALL
from shoal.counting.periods import pooled_shares
from shoal.report.content import Count, Findings, Group, Groups, RunResult
from shoal.report.counts import Overall, by_period

LEADING, MAX_BURSTS = 5, 100
AROUND, MARKED = 40, 200  # characters of a quotation: on either side of its marked words, and of those
WIDTH, HEIGHT = 100, 20  # of a sparkline

Quotation = tuple[str, str, str]  # the marked words, between what stands before and after them


def quotations(findings: Findings, why: str, kind: str = "cluster") -> dict[int, list[Quotation]]:
    """By id, the best first."""
    tallies = findings.tallies[findings.tallies["kind"] == kind]
    return {
        cluster: [(one["before"], one["words"], one["after"]) for one in quoted if one["why"] == why]
        for cluster, quoted in zip(tallies["id"].tolist(), tallies["quotations"], strict=True)
    }


def excerpt(quotation: Quotation, around: int = AROUND) -> Quotation:
    before, words, after = quotation
    if len(before) > around:
        before = "…" + before[-around:].partition(" ")[2]
    if len(words) > MARKED:
        return before, words[:MARKED], "…"
    return before, words, after if len(after) <= around else after[:around].rpartition(" ")[0] + "…"


@dataclass(frozen=True)
class Verdict:
    group: Group
    count: Count  # of those who mention it in this tone
    quotation: Quotation | None


def leading(findings: Findings, groups: Groups, tone: str) -> list[Verdict]:
    """The codes, or failing those the clusters, that most people mention in this tone."""
    kind = "cluster" if findings.codes.empty else "code"
    overall, quoted = Overall(findings.counts), quotations(findings, tone, kind)
    found = [
        Verdict(group, overall(kind, group.id, tone), next(map(excerpt, quoted.get(group.id, ())), None))
        for group in groups.values()
        if group.kind == kind
    ]
    return sorted((one for one in found if one.count.count >= 1), key=lambda one: -one.count.share)[:LEADING]


def by_tone(findings: Findings, points: Sequence[Group]) -> dict[str | None, list[Group]]:
    """Complaints, praise and the rest, where there are any. None stands for the rest, and for points with no tone."""
    tones = dict(zip(findings.points["point"], findings.points["tone"], strict=True))
    found: dict[str | None, list[Group]] = {"negative": [], "positive": [], None: []}
    for point in points:
        found.get(tones[point.id], found[None]).append(point)
    return {tone: own for tone, own in found.items() if own}


@dataclass(frozen=True)
class Spell:
    """A burst, and the weaker ones of its theme at the same time."""

    group: Group
    burst: Mapping[Any, Any]
    when: str
    others: list[Group]


def spells(findings: Findings, groups: Groups) -> list[Spell]:
    """Codes first, and then the strongest. A theme's burst goes by a part's that holds half of it."""
    rows = [
        row | {"group": group}
        for row in findings.bursts.to_dict("records")
        if (group := groups.get((row["kind"], row["id"])))
    ]
    found: list[Spell] = []
    for row in rows[: 10 * MAX_BURSTS]:
        group = row["group"]
        same = next((one for one in found if one.group.theme == group.theme and _coincide(one.burst, row)), None)
        spell = Spell(group, row, _when(row["start"], row["end"], findings.burst_unit), [])
        if same is None:
            found.append(spell)
        elif same.group.kind == "theme" and not same.others and 2 * row["count"] >= same.burst["count"]:
            found[found.index(same)] = spell
        elif group.kind in ("cluster", "point") and group.name.lower() != same.group.name.lower():
            same.others.append(group)
    return sorted(found, key=lambda spell: spell.group.kind != "code")[:MAX_BURSTS]


def _coincide(one: Mapping[Any, Any], other: Mapping[Any, Any]) -> bool:
    shared = min(one["end"], other["end"]) - max(one["start"], other["start"])
    return bool(2 * shared > min(one["end"] - one["start"], other["end"] - other["start"]))


def _when(start: pd.Timestamp, end: pd.Timestamp, unit: str | None) -> str:
    """Such as "from 28 July to 2 November 2014", or "in January 2015"."""
    forms = {"hour": "{0:%H:%M}, {0.day} {0:%B %Y}", "month": "{0:%B %Y}", "year": "{0:%Y}"}
    first, last = (forms.get(unit or "", "{0.day} {0:%B %Y}").format(time) for time in (start, end))
    if first == last:
        return f"{'on' if unit == 'day' else 'in'} {first}"
    return f"from {first.removesuffix(f' {end.year}')} to {last}"


@dataclass(frozen=True)
class Sparkline:
    points: str
    bands: list[tuple[float, float]]  # where each burst starts, and its width
    peak: float  # the share at the top


def sparklines(run: RunResult, themes: Sequence[Group], found: Sequence[Spell]) -> Iterator[tuple[int, Sparkline]]:
    """Each theme's or code's share of the people of each period, by its `theme`."""
    if not run.timeline.axis:
        return
    axis, bases = pd.DatetimeIndex(run.timeline.axis), by_period(run, ALL, "count").to_numpy(float)[0]
    bases = bases * (
        by_period(run, ALL, "share").to_numpy(float)[0] > 0
    )  # A period whose weights are all 0 has no share.
    step, tables = WIDTH / len(axis), {kind: by_period(run, kind, "share") for kind in ("theme", "code")}
    for theme in themes:
        places, shares = pooled_shares(bases, tables[theme.kind].reindex([theme.id], fill_value=0).to_numpy(float)[0])
        if len(shares) >= 3 and (peak := shares.max()):
            x, y = (places + 0.5) * step, HEIGHT - 1 - (HEIGHT - 2) * shares / peak
            ends = [[one.burst["start"], one.burst["end"]] for one in found if one.group.theme == theme.theme]
            spans = (axis.searchsorted(pair, "right") for pair in ends)
            bands = [(round((first - 1) * step, 1), round((last - first + 1) * step, 1)) for first, last in spans]
            yield theme.theme, Sparkline(" ".join(f"{a:.1f},{b:.1f}" for a, b in np.column_stack([x, y])), bands, peak)
