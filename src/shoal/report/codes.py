"""The codes in a briefing, and what may be said of their counts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from shoal.counting.sample import MIN_DRAWN
from shoal.report.budget import shorten
from shoal.report.content import Findings, Group, Groups, largest_first
from shoal.report.counts import Overall
from shoal.report.highlights import Quotation, excerpt, quotations
from shoal.report.sentences import counted

MAX_CODES, MAX_PROPOSED, LONGEST_NAME, QUOTED = 150, 30, 80, 2


@dataclass(frozen=True)
class CodeRow:
    group: Group
    figures: Mapping[Any, Any]  # its theme, precision and recall
    quotations: list[Quotation]


@dataclass(frozen=True)
class CodeSection:
    rows: list[CodeRow]  # the largest first
    unlisted: int
    is_checked: bool  # Some counts are estimates, with ranges.
    is_unchecked: bool  # None is checked, and some are the model's own.
    standing: str  # how far the counts can be trusted
    proposed: list[tuple[Group, str]]  # each with the nearest code


def codes_of(findings: Findings) -> list[Group]:
    """Largest first. Each is a theme of its own, with an id that no theme has."""
    overall, names = Overall(findings.counts), zip(findings.codes["id"].tolist(), findings.codes["code"], strict=True)
    return largest_first(
        Group("code", code, shorten(name, LONGEST_NAME), overall("code", code), -1 - code) for code, name in names
    )


def code_section(findings: Findings, groups: Groups) -> CodeSection | None:
    if findings.codes.empty:
        return None
    figures, quoted = findings.codes.set_index("id").to_dict("index"), quotations(findings, "typical", "code")
    codes = codes_of(findings)
    rows = [
        CodeRow(code, figures[code.id], [excerpt(one) for one in quoted.get(code.id, [])[:QUOTED]])
        for code in codes[:MAX_CODES]
    ]
    proposed = [
        (group, groups["code", row["nearest"]].name)
        for row in findings.proposed[:MAX_PROPOSED].to_dict("records")
        if (group := groups.get(("cluster", row["cluster"])))
    ]
    proposed.sort(key=lambda pair: -np.nan_to_num(pair[0].mentions.count))
    is_checked = any(code.mentions.is_estimate for code in codes)
    is_unchecked = (
        not is_checked and not findings.coding["is_whole"] and any(code.mentions.is_unchecked for code in codes)
    )
    standing = _checked(findings) if is_checked else _unchecked(findings) if is_unchecked else _plain(findings)
    return CodeSection(rows, len(codes) - len(rows), is_checked, is_unchecked, standing, proposed)


def _plain(findings: Findings) -> str:
    if findings.coding["is_whole"]:
        return "People coded every text, so these counts are theirs."
    return "Each code has exactly the texts with its keywords." if findings.base else ""


def _checked(findings: Findings) -> str:
    drawn, picked = findings.coding["drawn"], findings.coding["picked"]
    said = "These counts are estimates. A model coded the texts, and was checked against "
    said += f"{counted(drawn, *findings.unit)} "
    said += "drawn at random and coded by a person. Each range holds the true figure about 95 times in 100."
    if findings.weight:
        said += " The range of a count is for these people. That of a share is for all who could have been asked."
    return said + (f" People also coded {counted(picked, 'other text')}, not drawn at random." if picked else "")


def _unchecked(findings: Findings) -> str:
    """With the step that would give the counts a range."""
    coding, said = findings.coding, "These counts are unchecked: they are a model’s, and could be far off. "
    if coding["is_outdated"]:
        said += "The texts that were checked miss a part of the corpus, such as those that have arrived since. "
        return said + "Check more in shoal review."
    if coding["unfinished"] > 1:
        unfinished = counted(coding["unfinished"], "person", "people")
        return said + f"{unfinished} drawn for the check still have uncoded texts. Finish them in shoal review."
    if coding["may_be_random"] and coding["picked"] >= MIN_DRAWN:
        said += f"People coded {counted(coding['picked'], 'text')}. If those were drawn at random, "
        return said + "shoal report --random gives ranges. If not, check the counts in shoal review."
    return said + f"To get ranges, check the counts in shoal review, on {MIN_DRAWN} {findings.unit[1]} or more."
