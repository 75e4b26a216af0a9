"""The codes in a briefing, and what may be said of their counts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from shoal.report.budget import shorten
from shoal.report.content import Findings, Group, Groups
from shoal.report.highlights import Quotation, excerpt, quotations
from shoal.report.sentences import counted

MOST_CODES, MOST_PROPOSED, LONGEST_NAME, QUOTED = 150, 30, 80, 2
FEWEST_DRAWN = 30


@dataclass(frozen=True)
class CodeRow:
    group: Group
    figures: Mapping[Any, Any]  # its row of the counts
    tally: Mapping[Any, Any] | None
    quotations: list[Quotation]


@dataclass(frozen=True)
class CodeSection:
    rows: list[CodeRow]  # the largest first
    unlisted: int
    is_checked: bool
    standing: str  # how far the counts can be trusted
    proposed: list[tuple[Group, str]]  # each with the nearest code


def codes_of(findings: Findings) -> list[Group]:
    """Largest first. Each is a theme of its own, with an id that no theme has."""
    rows = findings.codes.sort_values(["count", "id"], ascending=[False, True]).to_dict("records")
    return [Group("code", row["id"], shorten(row["code"], LONGEST_NAME), row["count"], -1 - row["id"]) for row in rows]


def code_section(findings: Findings, groups: Groups) -> CodeSection | None:
    if findings.codes.empty:
        return None
    figures, quoted = findings.codes.set_index("id").to_dict("index"), quotations(findings, "typical", "code")
    tallies, codes = (
        findings.tallies[findings.tallies["kind"] == "code"].set_index("id").to_dict("index"),
        codes_of(findings),
    )
    rows = [
        CodeRow(
            code, figures[code.id], tallies.get(code.id), [excerpt(one) for one in quoted.get(code.id, [])[:QUOTED]]
        )
        for code in codes[:MOST_CODES]
    ]
    proposed = [
        (group, groups["code", row["nearest"]].name)
        for row in findings.proposed[:MOST_PROPOSED].to_dict("records")
        if (group := groups.get(("cluster", row["cluster"])))
    ]
    is_checked = findings.coding["drawn"] >= FEWEST_DRAWN
    return CodeSection(rows, len(codes) - len(rows), is_checked, _standing(findings.coding, is_checked), proposed)


def _standing(coding: Mapping[str, Any], is_checked: bool) -> str:
    drawn, picked = (
        counted(coding["drawn"], "text"),
        counted(coding["picked"], "other text" if coding["drawn"] else "text"),
    )
    if is_checked:
        how = "drawn at random" if coding["is_declared"] else "taken to be drawn at random, as they resemble the rest"
        said = f"Each count is corrected by {drawn} that people coded, {how}. "
        said += "Such a range holds the true count about 95 times in 100."
    elif coding["is_whole"]:
        return "People coded every text, so these counts are theirs."
    else:
        said = "These counts are unchecked: they are a model’s, and could be far off. "
        said += f"A check needs {FEWEST_DRAWN} texts or more that are drawn at random and coded by a person."
    return said + (
        f" People also coded {picked}, picked some other way, which only teach the model." * bool(coding["picked"])
    )
