"""Format counts, shares and notes on the input for a report's reader."""

import math
import re
from collections.abc import Mapping
from datetime import date
from typing import Any

from markupsafe import escape

from shoal.counting.counts import ESTIMATED, UNCHECKED
from shoal.report.budget import how_many_fit, shorten
from shoal.report.content import MIN_SHOWN_COUNT, CorpusSummary, Count, Findings

LONGEST_NOTE = 500  # characters
SHORTEST_QUESTION = 30  # characters
LONGEST_QUESTION = 200  # characters
MAX_DESIGN_EFFECT = 5  # people over the effective sample size, above which the page warns about the weights
NOTE_MARKUP_BYTES = 20
# A remark's last sentence, if it names a command-line option. The page's reader cannot act on that.
_ADVICE = re.compile(r"(?<=\.) [^.]*--[a-z][^.]*\.$")


def thousands(count: float) -> str:
    """A count with thousands separators. A withheld count reads "<5"."""
    return f"<{MIN_SHOWN_COUNT}" if math.isnan(count) else f"{count:,.0f}"


def counted(count: float, one: str, many: str = "") -> str:
    """A count with its noun, such as "1 text", "1,200 texts" or, if it is withheld, "fewer than 5 texts"."""
    if count == 1:
        return f"1 {one}"
    return f"{f'fewer than {MIN_SHOWN_COUNT}' if math.isnan(count) else thousands(count)} {many or one + 's'}"


def amount(count: Count) -> str:
    """A count in words. An estimate reads "about 40 (31 to 52)"."""
    return marked(vars(count), "count") if count.is_estimate else thousands(count.count)


def marked(row: Mapping[str, Any], column: str) -> str:
    """A row's count in words, with its range if it is an estimate, or with "(unchecked)".

    The row needs `standing`, `low` and `high`.
    """
    if row["standing"] == ESTIMATED and not math.isnan(row[column]):
        return f"about {thousands(row[column])} ({thousands(row['low'])} to {thousands(row['high'])})"
    return thousands(row[column]) + (" (unchecked)" if row["standing"] == UNCHECKED else "")


def share_range(count: Count) -> str:
    return "" if math.isnan(count.share_low) else f"{share(count.share_low)} to {share(count.share_high)}"


def mix_sentence(row: Mapping[str, Any]) -> str:
    """Say how the mix of a column's values explains a change or a burst. The result is empty if it does not."""
    if not isinstance(row["mix_value"], str):
        return ""
    column, value = (shorten(row[key], LONGEST_QUESTION) for key in ("mix_column", "mix_value"))
    moved = f"{column} “{value}” went from {share(row['mix_before'])} to {share(row['mix_after'])} of the responses"
    if row["mix_is_all"]:
        return f"The mix explains this: {moved}. Within each {column}, the change is no more than chance."
    return f"The mix explains most of this: {moved}."


def share(part: float, whole: float = 1) -> str:
    """A share as a percentage, or an empty string if a count is withheld or the whole is 0."""
    if not whole or math.isnan(percent := 100 * part / whole):
        return ""
    return "<0.1%" if 0 < percent < 0.05 else f"{percent:.{int(0 < percent < 0.95)}f}%"


def mean(value: float | None) -> str:
    if value is None:
        return "–"
    return f"{value:.3g}" if 0 < abs(value) < 0.1 else f"{value:,.{2 if abs(value) < 100 else 0}f}"


def scale(ends: tuple[float, float]) -> str:
    """A numeric column's range as a prefix, such as "1 to 5; ", or an empty string if it is withheld."""
    return "" if math.isnan(sum(ends)) else "{:,.10g} to {:,.10g}; ".format(*ends).replace("-", "−")


def base_sentence(findings: Findings) -> str:
    """Describe the base of the shares: which texts count, which are left out, and any weighting."""
    non_answers, set_aside = findings.non_answers, findings.set_aside
    base = counted(findings.base, "answer" if non_answers else "text")
    if findings.people < findings.base:
        base += f" from {counted(findings.people, 'person', 'people')}"
    if findings.window_start:
        start = date.fromisoformat(findings.window_start)
        base += f" since {start.day} {start:%b %Y}"
    if findings.where:
        base += f" where {shorten(' and '.join(findings.where), LONGEST_NOTE)}"
    apart = [
        (non_answers, counted(non_answers, "non-answer")),
        (set_aside, f"{counted(set_aside, 'text')} set aside by edits"),
        (findings.unplaced, f"{counted(findings.unplaced, 'text')} with nothing to go on"),
    ]
    if phrases := [phrase for count, phrase in apart if count]:
        listed = " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))
        base += f"; {listed} {'is' if sum(count for count, _ in apart) == 1 else 'are'} counted apart"
    sentences = [f"{base[0].upper()}{base[1:]}."]
    if findings.only_coded:
        sentences.append(f"In no theme, but given a code: {counted(findings.only_coded, 'non-answer')}.")
    if findings.people < findings.base:
        sentences.append("A person counts once for each thing that they say.")
    if findings.weight:
        sentences.append(
            f"Shares and means are weighted by “{shorten(findings.weight, LONGEST_QUESTION)}”, and counts are not. "
            f"The 95% ranges rest on an effective sample size of {thousands(findings.effective)}."
        )
        if findings.effective < findings.people / MAX_DESIGN_EFFECT:
            sentences.append("A few people carry most of the weight, so check the weights.")
    return " ".join(sentences)


def contents_notice(held: int, total: int, mask: bool, quotes: bool) -> str:
    """The notice at the top of a file that may be sent on: how many texts it holds, and what has been taken out."""
    if not quotes:
        holds = f"Quotations and counts under {MIN_SHOWN_COUNT} are left out."
    elif held:
        holds = f"This file holds {'every text' if held == total else f'{held:,} of the {total:,} texts'}."
    else:
        holds = "This file quotes a few texts."
    return f"{holds} Contact details and links are {'masked' if mask else 'not masked'}."


def question(corpus: CorpusSummary) -> str:
    """The survey question, if there is one: the heading of the only text column, if it is long or has a "?"."""
    asks = len(corpus.columns) == 1 and (len(corpus.columns[0]) > SHORTEST_QUESTION or "?" in corpus.columns[0])
    return shorten(corpus.columns[0], LONGEST_QUESTION) if asks else ""


def reading_notes(corpus: CorpusSummary, budget: int) -> list[str]:
    """Notes on reading the input, within `budget` bytes: skipped rows, commonest reason first, then other remarks."""
    reasons = sorted(corpus.skipped.items(), key=lambda item: (-item[1], item[0]))
    skipped = [f"{counted(rows, 'row')} skipped: {reason}" for reason, rows in reasons if rows]
    notes = [
        shorten(note, LONGEST_NOTE)
        for note in (*skipped, *(_ADVICE.sub("", remark) for remark in corpus.remarks))
        if note
    ]
    fitting = how_many_fit((len(escape(note).encode(errors="replace")) + NOTE_MARKUP_BYTES for note in notes), budget)
    return notes if fitting == len(notes) else [*notes[:fitting], f"… and {len(notes) - fitting:,} more."]
