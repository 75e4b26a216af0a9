"""The briefing's section on codes, and the sentences on how far their counts can be trusted."""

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

MAX_CODES = 150
MAX_PROPOSED = 30
LONGEST_NAME = 80  # characters
QUOTATIONS_PER_CODE = 2


@dataclass(frozen=True)
class CodeRow:
    """One row of the briefing's table of codes."""

    group: Group
    figures: Mapping[Any, Any]  # its theme, precision and recall
    quotations: list[Quotation]


@dataclass(frozen=True)
class CodeSection:
    """Everything that the briefing shows of the codes."""

    rows: list[CodeRow]  # the largest first
    unlisted: int
    is_checked: bool  # Some counts are estimates, with ranges.
    is_unchecked: bool  # None is checked, and some are the model's own.
    standing: str  # how far the counts can be trusted
    proposed: list[tuple[Group, str]]  # clusters proposed as new codes, each with the nearest code's name


def codes_of(findings: Findings) -> list[Group]:
    """A run's codes, largest first. Each gets a negative `theme` of its own, which no real theme has."""
    overall, names = Overall(findings.counts), zip(findings.codes["id"].tolist(), findings.codes["code"], strict=True)
    return largest_first(
        Group("code", code, shorten(name, LONGEST_NAME), overall("code", code), -1 - code) for code, name in names
    )


def code_section(findings: Findings, groups: Groups) -> CodeSection | None:
    """Build the section on codes, or return None if there is no codebook."""
    if findings.codes.empty:
        return None
    figures, quoted = findings.codes.set_index("id").to_dict("index"), quotations(findings, "typical", "code")
    codes = codes_of(findings)
    rows = [
        CodeRow(
            code, figures[code.id], [excerpt(quotation) for quotation in quoted.get(code.id, [])[:QUOTATIONS_PER_CODE]]
        )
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
    standing = (
        _checked_sentences(findings)
        if is_checked
        else _unchecked_sentences(findings)
        if is_unchecked
        else _exact_sentence(findings)
    )
    return CodeSection(rows, len(codes) - len(rows), is_checked, is_unchecked, standing, proposed)


def _exact_sentence(findings: Findings) -> str:
    """Say why the counts need no check: people coded every text, or keywords decide every code."""
    if findings.coding["is_whole"]:
        return "People coded every text, so these counts are theirs."
    return "Each code has exactly the texts with its keywords." if findings.base else ""


def _checked_sentences(findings: Findings) -> str:
    """Say how the estimates were checked, and what their ranges mean."""
    drawn, picked = findings.coding["drawn"], findings.coding["picked"]
    text = "These counts are estimates. A model coded the texts, and was checked against "
    text += f"{counted(drawn, *findings.unit)} "
    text += "drawn at random and coded by a person. Each range holds the true figure about 95 times in 100."
    if findings.weight:
        text += " The range of a count is for these people. That of a share is for all who could have been asked."
    return text + (f" People also coded {counted(picked, 'other text')}, not drawn at random." if picked else "")


def _unchecked_sentences(findings: Findings) -> str:
    """Warn that the counts are unchecked, and name the step that would give them ranges."""
    coding = findings.coding
    text = "These counts are unchecked: they are a model’s, and could be far off. "
    if coding["is_outdated"]:
        text += "The texts that were checked miss a part of the corpus, such as those that have arrived since. "
        return text + "Check more in shoal review."
    if coding["unfinished"] > 1:
        unfinished = counted(coding["unfinished"], "person", "people")
        return text + f"{unfinished} drawn for the check still have uncoded texts. Finish them in shoal review."
    if coding["may_be_random"] and coding["picked"] >= MIN_DRAWN:
        text += f"People coded {counted(coding['picked'], 'text')}. If those were drawn at random, "
        return text + "shoal report --random gives ranges. If not, check the counts in shoal review."
    return text + f"To get ranges, check the counts in shoal review, on {MIN_DRAWN} {findings.unit[1]} or more."
