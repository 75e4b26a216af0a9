"""The changes that chance does not explain, and what was compared."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from shoal.report.briefing.groups import Group, Groups
from shoal.report.content import Findings


@dataclass(frozen=True)
class Shift:
    group: Group
    latest: float  # texts
    baseline: float
    rose: bool


@dataclass(frozen=True)
class Comparison:
    latest: str  # the period, in words
    baseline: str
    latest_size: float
    baseline_size: float
    shifts: list[Shift]  # themes before clusters, the surest first


def comparison_of(findings: Findings, groups: Groups) -> Comparison | None:
    """None if nothing was tested."""
    about = findings.compared
    if not about or "why_not" in about:
        return None
    flagged = findings.shifts[findings.shifts["flagged"]].sort_values(
        ["kind", "p", "id"], ascending=[False, True, True]
    )
    shifts = [
        Shift(groups[row["kind"], row["id"]], row["latest"], row["baseline"], row["rose"])
        for row in flagged.to_dict("records")
        if (row["kind"], row["id"]) in groups
    ]
    latest, baseline = (_span(about[span], about["unit"]) for span in ("latest_span", "baseline_span"))
    return Comparison(latest, baseline, about["latest_size"], about["baseline_size"], shifts)


def _span(ends: Sequence[str], unit: str) -> str:
    times = map(datetime.fromisoformat, ends)
    words = (f"{time.day} {time:%b %Y}" + (f", {time:%H:%M}" if unit == "hour" else "") for time in times)
    return " to ".join(dict.fromkeys(words))
