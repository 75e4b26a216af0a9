"""Counts, and what became of the input, in words."""

import math
import re

from markupsafe import escape

from shoal.report.budget import how_many_fit, shorten
from shoal.report.content import FEWEST, CorpusSummary, Findings

LONGEST_NOTE, SHORTEST_QUESTION, LONGEST_QUESTION = 500, 30, 200  # characters
MARKUP = 20  # bytes round a note
_ADVICE = re.compile(r"(?<=\.) [^.]*--[a-z][^.]*\.$")  # A last sentence on a flag is not for the page's reader.


def thousands(count: float) -> str:
    return f"<{FEWEST}" if math.isnan(count) else f"{count:,.0f}"


def counted(count: float, one: str, many: str = "") -> str:
    if count == 1:
        return f"1 {one}"
    return f"{f'fewer than {FEWEST}' if math.isnan(count) else thousands(count)} {many or one + 's'}"


def share(part: float, whole: float) -> str:
    """Empty if a count is withheld."""
    if not whole or math.isnan(percent := 100 * part / whole):
        return ""
    return "<0.1%" if 0 < percent < 0.05 else f"{percent:.{int(0 < percent < 0.95)}f}%"


def mean(value: float | None) -> str:
    if value is None:
        return "–"
    return f"{value:.3g}" if 0 < abs(value) < 0.1 else f"{value:,.{2 if abs(value) < 100 else 0}f}"


def scale(ends: tuple[float, float]) -> str:
    """A number's range, to stand before more words. Empty if it is withheld."""
    return "" if math.isnan(sum(ends)) else "{:,.10g} to {:,.10g}; ".format(*ends).replace("-", "−")


def base_sentence(findings: Findings) -> str:
    """The texts that shares are of, and those that they leave out."""
    non_answers, set_aside = findings.non_answers, findings.set_aside
    base = counted(findings.base, "answer" if non_answers else "text")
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
    return f"{base[0].upper()}{base[1:]}."


def question(corpus: CorpusSummary) -> str:
    """The heading of a lone text column, if it is long enough to be a survey's question."""
    asks = len(corpus.columns) == 1 and (len(corpus.columns[0]) > SHORTEST_QUESTION or "?" in corpus.columns[0])
    return shorten(corpus.columns[0], LONGEST_QUESTION) if asks else ""


def reading_notes(corpus: CorpusSummary, budget: int) -> list[str]:
    """What was skipped and why, the commonest reason first, and then the reader's remarks."""
    reasons = sorted(corpus.skipped.items(), key=lambda item: (-item[1], item[0]))
    skipped = [f"{counted(rows, 'row')} skipped: {reason}" for reason, rows in reasons if rows]
    notes = [
        shorten(note, LONGEST_NOTE) for note in (*skipped, *(_ADVICE.sub("", each) for each in corpus.remarks)) if note
    ]
    fitting = how_many_fit((len(escape(note).encode(errors="replace")) + MARKUP for note in notes), budget)
    return notes if fitting == len(notes) else [*notes[:fitting], f"… and {len(notes) - fitting:,} more."]
