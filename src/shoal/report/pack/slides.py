"""A pack as a few slides."""

import math
from collections.abc import Sequence
from pathlib import Path

from shoal.counting.pack.lines import EVERYBODY
from shoal.report.budget import shorten, shorten_words
from shoal.report.pack import words
from shoal.report.pack.charts import driver_chart
from shoal.report.pack.content import Pack, Ranking, Row, Slice
from shoal.report.pack.deck import Deck
from shoal.report.sentences import share

SLICES_PER_SLIDE = 6
ITEMS_PER_SLICE = 3
MAX_CHANGES = 5
MAX_TREND_LINES = 3
MAX_BARS = 13
PERCENT = "0%"
LONGEST_LABEL = 44  # characters


def write_slides(pack: Pack, title: str, warning: str, quotes: bool, template: Path | None, path: Path) -> None:
    """Write a pack as a PowerPoint file. `warning`, on the cover, says what the file holds."""
    deck = Deck(template, words.subject(pack))
    deck.cover(title, [words.subject(pack), warning])
    _in_brief(deck, pack)
    if pack.bases[0].count:
        _ranked(deck, pack, pack.leading)
        _changes(deck, pack)
        _drivers(deck, pack)
        for column, slices in pack.slices.items():
            per_slide = math.ceil(len(slices) / math.ceil(len(slices) / SLICES_PER_SLIDE))
            for first in range(0, len(slices), per_slide):
                _slices(deck, pack, column, slices[first : first + per_slide])
        _ranked(deck, pack, pack.praised)
        codes = pack.of_kind("code")
        _charted(deck, pack, codes if codes.rows else pack.of_kind("theme"))
    deck.sentences(deck.slide("How to read this"), words.notes(pack, quotes), 15)
    deck.save(path)


def _in_brief(deck: Deck, pack: Pack) -> None:
    """Add the slide with the summary, the figures at a glance and their trend."""
    above, below = deck.slide("In brief", " ".join(words.caveats(pack))).rows(0.42)
    sentences = [*words.summary(pack), *([] if pack.changes else words.changes(pack))]
    deck.sentences(above, sentences, 20 if len("".join(sentences)) < 330 else 16)
    bases = [pack.figure(EVERYBODY, period.label) for period in pack.history]
    table, chart = below.columns(0.52 if len(bases) > 2 else 0.7)
    rows = [[f"{name}\n{flags}".strip(), *figures] for name, figures, flags in words.glance(pack)]
    deck.table(table, [["At a glance", *pack.headings], *rows], [2.3, *[1] * len(pack.headings)], 14)
    if len(bases) > 2:
        name, measure, form = ("Mean rating", "rating", "0.00") if pack.scale else ("Responses", "count", "#,##0")
        ends = sorted([pack.scale.worst, pack.scale.best]) if pack.scale else (0, None)
        values = [None if math.isnan(value := getattr(base, measure)) else value for base in bases]
        deck.lines(chart, [period.brief for period in pack.history], {name: values}, form, ends)


def _ranked(deck: Deck, pack: Pack, ranking: Ranking) -> None:
    """Add a slide with a ranking as a table."""
    if not ranking.rows:
        return
    has_flags = any(any(row.line.flags) for row in ranking.rows)
    rows = [["", "Share of responses, and count", *pack.headings]]
    widths = [0.6, 6, *[1.4] * len(pack.headings)]
    if has_flags:
        rows[0].append("Real change")
        widths.append(1.7)
    for rank, row in enumerate(ranking.rows, start=1):
        name = f"{row.line.name}: “{shorten_words(row.line.quote, 80)}”" if row.line.quote else row.line.name
        flags = [words.describe_flags(pack, row.line.flags)] if has_flags else []
        rows.append([str(rank), name, *map(words.figure_words, row.figures), *flags])
    deck.table(deck.slide(ranking.title), rows, widths, 14, words=2)


def _changes(deck: Deck, pack: Pack) -> None:
    if not pack.changes:
        return
    sentences = words.changes(pack)
    more = f"The workbook has {len(sentences) - MAX_CHANGES} more." if sentences[MAX_CHANGES:] else ""
    box, rows = deck.slide("What changed", more), pack.changes[:MAX_TREND_LINES]
    has_chart = len(pack.history) > 2
    text, chart = box.columns(0.42 if has_chart else 0.95)
    deck.sentences(text, sentences[:MAX_CHANGES], 16 if has_chart else 20)
    if has_chart:
        series = {_label(row): pack.trend(row.line.line) for row in rows}
        deck.lines(chart, [period.brief for period in pack.history], series, "0.0%")


def _drivers(deck: Deck, pack: Pack) -> None:
    if not pack.scale:
        return
    if not pack.drivers:
        deck.sentences(deck.slide("What goes with the rating"), [words.driver_note(pack)], 20)
        return
    table, chart = deck.slide("What goes with the rating", words.driver_note(pack)).columns(0.63)
    everybody = share(pack.about["raters"]["poor"])
    rows = [["", "What people say", f"Rate us poor\n(all: {everybody})", "Their rating", "Overall rating"]]
    for number, driver in enumerate(pack.drivers, start=1):
        rows.append(
            [str(number), driver["name"], share(driver["poor"]), words.effect_words(driver), words.impact_words(driver)]
        )
    deck.table(table, rows, [0.4, 2.6, 1.6, 2.6, 1.8], 12, words=2)
    dots = [(driver["name"], driver["share"], driver["effect"]) for driver in pack.drivers]
    deck.dots(
        chart, dots, driver_chart(pack.drivers).sides, "Share who say it", "Effect on their rating (below 0 is worse)"
    )


def _slices(deck: Deck, pack: Pack, column: str, slices: Sequence[Slice]) -> None:
    rows = [[column, pack.leading.title, "Responses", *(["Mean rating"] if pack.scale else [])]]
    for slice_ in slices:
        top = "\n".join(
            f"{row.line.name}: {words.figure_words(row.figures[0])}" for row in slice_.top[:ITEMS_PER_SLICE]
        )
        top = top or ("Nothing to list" if slice_.bases[0].count else words.NO_RESPONSES)
        rating = [words.decimal(slice_.bases[0].rating)] if pack.scale else []
        rows.append([slice_.value, top, words.base_words(slice_.bases[0]), *rating])
    deck.table(
        deck.slide(f"By {column}"), rows, [2, 5.4, 1.7, 1.3][: len(rows[0])], 14 if len(slices) < 6 else 13, words=2
    )


def _charted(deck: Deck, pack: Pack, ranking: Ranking) -> None:
    """Add a slide with a ranking as a bar chart, beside the period before if that has enough responses."""
    if not (rows := [row for row in ranking.rows if row.figures[0].has_share][:MAX_BARS]):
        return
    series = {
        heading: [row.figures[index].share if row.figures[index].has_share else None for row in rows]
        for index, heading in enumerate(pack.headings[:2])
        if pack.bases[index].has_share
    }
    note = "The share of the responses that mention each. One response can mention several."
    deck.bars(deck.slide(ranking.title, note), list(map(_label, rows)), series, PERCENT)


def _label(row: Row) -> str:
    return (
        f"{shorten(row.line.name, LONGEST_LABEL)} {words.ARROWS[row.line.flags[0]] if row.line.flags else ''}".strip()
    )
