"""Briefings as HTML."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from shoal.report.briefing.build import build_briefing
from shoal.report.content import RunResult
from shoal.report.environment import environment
from shoal.report.sentences import base_sentence


@dataclass(frozen=True)
class Rendered:
    run: RunResult
    html: str


def render_briefings(runs: Sequence[RunResult], budget: int, alone: bool, quotes: bool) -> Iterator[Rendered]:
    """The first run's, and as many more as fit in `budget` bytes."""
    template = environment().get_template("briefing.html")
    for place, run in enumerate(runs):
        brief, base = build_briefing(run), base_sentence(run.findings)
        html = template.render(brief=brief, base=base, key=f"run{place}", alone=alone, quotes=quotes)
        if (budget := budget - len(html.encode(errors="replace"))) < 0 and place:
            return
        yield Rendered(run, html)
