"""A pack's figures and findings in words."""

import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Any

from shoal.counting.counts import MENTIONS
from shoal.counting.pack.calendar import Period, spell_day
from shoal.counting.pack.lines import EVERYBODY, TO_FIX
from shoal.counting.pack.published import UNPUBLISHED
from shoal.counting.pack.ratings import ASSUMED, INFERRED, Scale
from shoal.counting.shifts import MIN_PEOPLE
from shoal.report.content import MIN_SHOWN_COUNT
from shoal.report.pack.content import Figure, Line, Pack, Row
from shoal.report.sentences import counted, mix_sentence, share, thousands

ARROWS = {1: "▲", -1: "▼", 0: ""}
ASSOCIATION = "This is association, not cause: putting one of these right need not move the rating by as much."
NO_DRIVER = "Nothing that people say goes with a lower or a higher rating by more than chance explains."
NO_RESPONSES = "No responses"


def subject(pack: Pack) -> str:
    """The slice and the period, such as "Site: North · May 2026"."""
    slices = [condition.replace("=", ": ", 1) for condition in pack.findings.where]
    return " · ".join([*slices, _capital(pack.period.words) if pack.period else span(pack)])


def span(pack: Pack) -> str:
    """The first and the last day of the texts, in words, or "All responses" if they have no dates."""
    return (
        " to ".join(dict.fromkeys(spell_day(date.fromisoformat(day)) for day in pack.about["days"])) or "All responses"
    )


def figure_words(figure: Figure) -> str:
    """A figure in words, such as "12% (34)". A dash is a period with no responses, or a withheld count."""
    if figure.standing == UNPUBLISHED:
        return "not counted"
    if not figure.base or math.isnan(figure.count):
        return "–"
    count = thousands(figure.count)
    if figure.is_estimate:
        count = f"about {count}"
        if figure.high > figure.low:
            count += f", {thousands(figure.low)} to {thousands(figure.high)}"
    if math.isnan(figure.base):
        return count
    return f"{share(figure.share)} ({count})" if figure.has_share else f"{count} of {thousands(figure.base)}"


def base_words(base: Figure) -> str:
    """The number of responses in words, or why there is no number."""
    if base.standing == UNPUBLISHED:
        return "not counted"
    return "withheld" if math.isnan(base.count) else thousands(base.count) if base.count else "none"


def decimal(value: float, places: int = 2, signed: bool = False) -> str:
    """A number to so many decimal places, with a true minus sign. NaN is a dash."""
    return (
        "–"
        if math.isnan(value)
        else f"{round(value, places) + 0.0:{'+' if signed else ''},.{places}f}".replace("-", "−")
    )


def describe_flags(pack: Pack, flags: Sequence[int]) -> str:
    """A line's real changes in words, such as "▲ on Apr 2026"."""
    return ", ".join(
        f"{ARROWS[flag]} on {other_period.brief}"
        for flag, other_period in zip(flags, pack.shown[1:], strict=False)
        if flag
    )


def glance(pack: Pack) -> list[tuple[str, list[str], str]]:
    """The rows of the table "At a glance": a heading, a figure for each period, and any flags."""
    rows = [("Responses", [base_words(base) for base in pack.bases], "")]
    if scale := pack.scale:
        flags = describe_flags(pack, pack.about["rating_changes"])
        rows.append((f"Mean rating ({scale.best:g} is best)", [decimal(base.rating) for base in pack.bases], flags))
        if scale.is_nps:
            rows.append(("Net Promoter Score", [decimal(base.nps, 0, signed=True) for base in pack.bases], ""))
        rows.append((f"Rate us poor ({poor_words(scale)})", [share(base.poor) or "–" for base in pack.bases], ""))
    return rows


def summary(pack: Pack) -> list[str]:
    """The sentences that open a pack: the top items, the worst driver, and any change in the rating."""
    if not pack.bases[0].count:
        return [f"There were no responses{f' {_during(pack.period)}' if pack.period else ''}."]
    sentences = []
    for row in pack.leading.rows[:1]:
        what = "commonest complaint" if pack.leading.key == TO_FIX else "commonest subject"
        about = "about " if row.line.measure != MENTIONS else ""
        sentences.append(f"The {what} is {about}“{row.line.name}”: {_of_all(pack, row.figures[0])}.")
    if others := [f"“{row.line.name}”, {figure_words(row.figures[0])}" for row in pack.leading.rows[1:3]]:
        sentences[0] += f" Next {'come' if others[1:] else 'comes'} {', and '.join(others)}."
    if pack.drivers and (worst := pack.drivers[0])["effect"] < 0:
        since = f"Since {spell_day(date.fromisoformat(pack.about['raters']['since']))}, the" if pack.period else "The"
        sentences.append(f"{since} largest loss of rating goes with “{worst['name']}”: {driver_words(pack, worst)}.")
    for flag, other_period, base in zip(pack.about["rating_changes"], pack.shown[1:], pack.bases[1:], strict=False):
        if flag and pack.scale:
            verdict = "better" if flag == pack.scale.direction else "worse"
            means = f"{decimal(pack.bases[0].rating)}, against {decimal(base.rating)}"
            sentences.append(f"The rating is {verdict} than {_during(other_period)}, by more than chance: {means}.")
    return sentences


def changes(pack: Pack) -> list[str]:
    """A sentence on each real change, and then on each period that was not compared, with the reason."""
    if not pack.period or not pack.bases[0].count:
        return []
    tested = [
        other_period for other_period, is_tested in zip(pack.shown[1:], pack.about["tested"], strict=False) if is_tested
    ]
    sentences = [_change(pack, row) for row in pack.changes]
    if tested and not any(any(row.line.flags) for row in pack.changes):
        sentences.insert(0, f"Nothing that people say changed by more than chance since {_listed(tested, 'or')}.")
    empty = [one for one in pack.period.compared_with if not pack.figure(EVERYBODY, one.label).count]
    for other_period in pack.period.compared_with:
        if other_period not in [*tested, *empty]:
            needs = f"That needs the texts of {MIN_PEOPLE} people in each period"
            sentences.append(f"No change since {_named(other_period)} was tested. {needs}.")
    if empty:
        sentences.append(f"There are no responses from {_listed(empty, 'or')} to compare with.")
    return sentences


def _change(pack: Pack, row: Row) -> str:
    now, *earlier = row.figures
    flags = row.line.flags if any(row.line.flags) else [1 if now.share > earlier[0].share else -1, 0]
    moves = [
        f"{'up' if flag > 0 else 'down'} {_from_words(previous)} {_during(period)}"
        for flag, previous, period in zip(flags, earlier, pack.shown[1:], strict=False)
        if flag
    ]
    return f"{_line_name(row.line)}: {figure_words(now)}, {' and '.join(moves)}. {mix_sentence(row.line.mix)}".strip()


def _from_words(previous: Figure) -> str:
    """The earlier figure of a change, in words. One that was not published is given as counted today."""
    if previous.standing != UNPUBLISHED:
        return f"from {figure_words(previous)}"
    return f"from {thousands(previous.today)}, as counted today," if previous.today >= 0 else "on its share"


def _line_name(line: Line) -> str:
    leads = {MENTIONS: "", "negative": "Complaints about ", "positive": "Praise for "}
    return f"{leads[line.measure]}“{line.name}”"


def driver_words(pack: Pack, driver: Mapping[str, Any]) -> str:
    """Say how many of those who raise a driver give a poor rating, against all who rated."""
    who = "mention" if driver["kind"] == "cluster" else "say"
    poor = share(pack.about["raters"]["poor"])
    return f"{share(driver['poor'])} of those who {who} this rate us poor, against {poor} of all"


def effect_words(driver: Mapping[str, Any]) -> str:
    """A driver's effect on one person's rating, such as "0.8 worse (0.5 to 1.1)"."""
    low, high = sorted(abs(driver[end]) for end in ("low", "high"))
    size = f"{decimal(abs(driver['effect']), 1)} {'worse' if driver['effect'] < 0 else 'better'}"
    return f"{size} ({decimal(low, 1)} to {decimal(high, 1)})"


def impact_words(driver: Mapping[str, Any]) -> str:
    """A driver's effect on the overall rating, and on the NPS if there is one."""
    nps = "" if math.isnan(driver["nps_impact"]) else f" (NPS {decimal(driver['nps_impact'], 1, signed=True)})"
    return f"{decimal(abs(driver['impact']))} {'worse' if driver['impact'] < 0 else 'better'}{nps}"


def driver_note(pack: Pack) -> str:
    """The note under the drivers: whose ratings they rest on, and how to read them."""
    raters = pack.about["raters"]
    if not raters["count"]:
        return "Too few people gave a rating to tell what goes with it."
    when = ""
    if pack.period:
        last = min(pack.period.last_day, date.fromisoformat(pack.about["days"][-1]))
        when = f" from {spell_day(date.fromisoformat(raters['since']))} to {spell_day(last)}"
    basis = f"From the {counted(raters['count'], 'person', 'people')} who gave a rating{when}."
    if not pack.drivers:
        return f"{NO_DRIVER} {basis}"
    return f"{basis} Each effect allows for what else those people say, and has a 95% range. {ASSOCIATION}"


def scale_words(scale: Scale) -> str:
    """Describe the rating scale: its column, its ends, and how its direction is known."""
    worst, best = (
        f"{number:g} ({f'{words}, ' if words else ''}the {end})".replace("-", "−", number < 0)
        for number, words, end in ((scale.worst, scale.worst_words, "worst"), (scale.best, scale.best_words, "best"))
    )
    known = {INFERRED: " What people wrote shows which end is good.", ASSUMED: " That higher is better is assumed."}
    unread = f" Left out as no rating: {counted(scale.unread, 'text')}." if scale.unread else ""
    return f"The rating is “{scale.column}”, from {worst} to {best}.{known.get(scale.known_by, '')}{unread}"


def poor_words(scale: Scale) -> str:
    """The ratings that count as poor, such as "1 or 2"."""
    low, high = (f"{end:g}".replace("-", "−") for end in sorted([scale.worst, scale.poor_until]))
    return low if low == high else f"{low} {'or' if abs(scale.poor_until - scale.worst) == 1 else 'to'} {high}"


def caveats(pack: Pack) -> Iterator[str]:
    """The warnings to show beside the first figures: partial or closed periods, and unchecked codes."""
    shown = zip(pack.shown, pack.bases, strict=False)
    if partial := [one for one, base in shown if one.label in pack.about["partial"] and base.count]:
        yield f"The texts run from {span(pack)}, so they cover only part of {_listed(partial, 'and')}."
    if any(figure.is_unchecked for row in pack.of_kind("code").rows for figure in row.figures):
        yield "Nobody has checked the counts of the codes, which could be far off."
    for period in pack.shown:
        if period.label in pack.about["open"]:
            yield f"{_capital(_named(period))} was closed with no figures for this slice, so these are today’s."
    published = [period for period in pack.shown if period.label in pack.about["closed"]]
    for period in published[:1] if pack.period in published else published:
        closed = spell_day(date.fromisoformat(pack.about["closed"][period.label]))
        yield f"{_capital(_named(period))} is shown as it was published on {closed}.{_recount_sentence(pack, period)}"
    if pack.about.get("has_new_rating"):
        yield "This rating was not published then, so it is today’s."


def _recount_sentence(pack: Pack, period: Period) -> str:
    """Say how a closed period's figures would differ if counted today. The result is empty if they would not."""
    base, clauses = pack.figure(EVERYBODY, period.label), []
    if not math.isnan(base.today):
        clauses.append(f"it would have {counted(base.today, 'response')}, not {thousands(base.count)}")
    listed = [(row.line, pack.figure(row.line.line, period.label)) for row in pack.leading.rows]
    if moved := [(line, figure) for line, figure in listed if not math.isnan(figure.today + figure.count)]:
        line, figure = max(moved, key=lambda pair: abs(pair[1].today - pair[1].count))
        clauses.append(f"“{line.name}” would be {thousands(figure.today)}, not {thousands(figure.count)}")
    elif any(pack.figure(line, period.label).today >= 0 for line in pack.lines):
        clauses.append("some other counts would differ")
    return f" Counted today, {', and '.join(clauses)}." if clauses else ""


def notes(pack: Pack, quotes: bool) -> list[str]:
    """The sentences on how to read the figures."""
    findings, about = pack.findings, pack.about
    sentences = ["Shares are of the responses, and have their counts beside them."]
    if findings.people < findings.base:
        sentences.insert(0, "A response is all of one person’s answers.")
    if findings.weight:
        sentences.append(f"Shares and ratings are weighted by “{findings.weight}”, and counts are not.")
    if findings.non_answers:
        sentences.append("An answer such as “n/a” is not a response, though a rating beside it counts.")
    tone = " and judged their tone" if findings.has_tone else ""
    sentences.append(f"A model sorted the texts{tone}, and is wrong at times.")
    if any(about["tested"]):
        sentences.append("▲ and ▼ mark a change that chance does not explain.")
    if not quotes:
        sentences.append(
            f"A dash or an empty cell can be a count under {MIN_SHOWN_COUNT}, or one that would reveal such a count."
        )
    if about["undated"]:
        sentences.append(f"In no period, for want of a date: {counted(about['undated'], 'text')}.")
    return [*sentences, *([scale_words(pack.scale)] if pack.scale else []), *findings.naming]


def _of_all(pack: Pack, figure: Figure) -> str:
    """A count with its base, such as "34 of 280 responses (12%)"."""
    count = f"{'about ' if figure.is_estimate else ''}{thousands(figure.count)} of {counted(figure.base, 'response')}"
    weighted = " weighted" if pack.findings.weight else ""
    return f"{count} ({share(figure.share)}{weighted})" if figure.has_share else count


def _named(period: Period) -> str:
    return f"the {period.words}" if period.unit == "week" else period.words


def _during(period: Period) -> str:
    return f"{'on' if period.unit == 'day' else 'in'} {_named(period)}"


def _listed(periods: Sequence[Period], joint: str) -> str:
    return f" {joint} ".join(map(_named, periods))


def _capital(words: str) -> str:
    return words[:1].upper() + words[1:]
