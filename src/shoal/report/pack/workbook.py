"""A pack as an Excel workbook: a summary to read, and sheets of counts, drivers and texts to filter."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from shoal.counting.counts import MENTIONS
from shoal.counting.pack.calendar import Period
from shoal.counting.pack.lines import EVERYBODY
from shoal.counting.pack.tables import WHOLE, rating_range
from shoal.report.pack import words
from shoal.report.pack.cells import (
    ACCENT,
    DECIMAL,
    HEADING,
    LINE_HEIGHT,
    PERCENT,
    WHOLE_NUMBER,
    Book,
    Heading,
    writing_workbook,
)
from shoal.report.pack.content import Figure, Pack, Ranking, heading

Table = tuple[Sequence[Heading], Iterable[Sequence[object]]]
Texts = tuple[Sequence[str], Iterable[Sequence[object]]]  # headings, and a row for each text

TEXT_WIDTHS = {"id": 12, "aside": 11, "tone": 10, "mention_names": 30, "point_wordings": 30, "codes": 30}
MEASURES = {MENTIONS: "mention it", "negative": "complain of it", "positive": "praise it"}

# Column widths, in characters.
NAME_WIDTH = 40
FIGURE_WIDTH = 11
FLAGS_WIDTH = 28


def write_workbook(pack: Pack, title: str, warning: str, texts: Texts | None, path: Path) -> None:
    """Write a pack as a workbook. `warning` says what the file holds. Without `texts`, nobody is quoted."""
    with writing_workbook(path, pack.period.words if pack.period else words.span(pack)) as book:
        _Summary(book, pack).write(title, warning, quotes=bool(texts))
        if pack.slices:
            book.table("Top ten by slice", *_top_items(pack))
        book.table("Responses", *_bases(pack))
        book.table("Counts", *_counts(pack))
        if pack.scale:
            book.table("Drivers", *_drivers(pack))
        if texts:
            _add_texts(book, texts)


def write_texts(texts: Texts, path: Path) -> None:
    """Write a workbook that has only the sheet of texts."""
    with writing_workbook(path) as book:
        _add_texts(book, texts)


def _add_texts(book: Book, texts: Texts) -> None:
    headings = [
        Heading(name, 70, wraps=True) if name == "text" else Heading(name, TEXT_WIDTHS.get(name, 18))
        for name in texts[0]
    ]
    book.table("Texts", headings, texts[1])


class _Summary:
    """Writes the sheet "Summary", from top to bottom."""

    def __init__(self, book: Book, pack: Pack) -> None:
        self._book, self._pack = book, pack
        self._sheet = book.sheet("Summary")
        self._row = 0  # the next to write
        self._last = max(2 * len(pack.labels) + 1, 7)  # the last column

    def write(self, title: str, warning: str, quotes: bool) -> None:
        pack, sheet = self._pack, self._sheet
        sheet.hide_gridlines(2)
        sheet.set_portrait()
        sheet.set_column(0, 0, NAME_WIDTH)
        sheet.set_column(1, self._last, FIGURE_WIDTH)
        sheet.set_column(2 * len(pack.labels) + 1, 2 * len(pack.labels) + 1, FLAGS_WIDTH)
        self._sentence(title, bold=True, font_size=16, font_color=ACCENT)
        self._sentence(words.subject(pack), bold=True, font_size=12)
        self._sentence(warning, italic=True)
        self._section("In brief", [*words.summary(pack), *words.caveats(pack)])
        self._glance()
        self._ranking(pack.leading)
        self._section("What changed", words.changes(pack))
        if pack.scale:
            sentences = [
                f"{driver['name']}: {words.driver_words(pack, driver)}. Their rating is {words.effect_words(driver)}."
                for driver in pack.drivers
            ]
            self._section("What goes with the rating", [*sentences, words.driver_note(pack)])
        for ranking in (pack.praised, pack.of_kind("code"), pack.of_kind("theme")):
            self._ranking(ranking)
        self._section("How to read this", words.notes(pack, quotes))

    def _sentence(self, text: str, **style: Any) -> None:
        """Write text across the whole sheet. The row's height is set here, as Excel does not fit a merged row."""
        width = (NAME_WIDTH + FLAGS_WIDTH + FIGURE_WIDTH * (self._last - 1)) * 11 / style.get("font_size", 11)
        self._sheet.set_row(self._row, (1 + int(len(text) / width)) * LINE_HEIGHT * style.get("font_size", 11) / 11)
        self._sheet.merge_range(self._row, 0, self._row, self._last, "", self._book.style(text_wrap=True, **style))
        self._book.put(self._sheet, self._row, 0, text, text_wrap=True, **style)
        self._row += 1

    def _section(self, title: str, sentences: Sequence[str]) -> None:
        if sentences:
            self._row += 1
            self._sentence(title, bold=True, font_size=12, font_color=ACCENT)
        for sentence in sentences:
            self._sentence(sentence)

    def _cells(self, name: str, cells: Sequence[tuple[object, str]], **style: Any) -> None:
        """Write a row: a name, and then values, each with its number format."""
        self._book.put(self._sheet, self._row, 0, name, **{"text_wrap": True, **style})
        for column, (cell, form) in enumerate(cells, start=1):
            self._book.put(self._sheet, self._row, column, cell, num_format=form or "General", align="right", **style)
        self._row += 1

    def _heading(self, title: str, second: str) -> None:
        """Write a table's header, with two columns for each period. `second` names the second of them, if anything."""
        self._row += 1
        self._sheet.set_row(self._row, 2 * LINE_HEIGHT)
        pairs = [(text, "") for period in self._pack.headings for text in (period, second and f"{period} {second}")]
        cells = [(text or " ", form) for text, form in pairs]
        if self._pack.period:
            cells.append(("Real change", ""))
        self._cells(title, cells, **HEADING)

    def _glance(self) -> None:
        pack = self._pack
        measures = [("count", WHOLE_NUMBER)]
        if pack.scale:
            measures += [("rating", DECIMAL), *([("nps", "+0;-0;0")] if pack.scale.is_nps else []), ("poor", PERCENT)]
        self._heading("At a glance", "")
        for (name, _, flags), (measure, form) in zip(words.glance(pack), measures, strict=True):
            cells = [cell for base in pack.bases for cell in ((getattr(base, measure), form), (None, ""))]
            self._cells(name, [*cells, (flags, "")])

    def _ranking(self, ranking: Ranking) -> None:
        if ranking.rows:
            self._heading(ranking.title, "count")
        for row in ranking.rows:
            cells = [
                cell for figure in row.figures for cell in ((_share(figure), PERCENT), (_count(figure), WHOLE_NUMBER))
            ]
            self._cells(row.line.name, [*cells, (words.describe_flags(self._pack, row.line.flags), "")])


def _share(figure: Figure) -> float | None:
    return figure.share if figure.has_share else None


def _count(figure: Figure) -> float | None:
    return figure.count if figure.base else None


def _top_items(pack: Pack) -> Table:
    """The sheet of each slice's top lines."""

    def rows() -> Iterator[list[object]]:
        for slice_ in (slice_ for slices in pack.slices.values() for slice_ in slices):
            if not slice_.top:
                yield [
                    slice_.column,
                    slice_.value,
                    None,
                    "Nothing to list" if slice_.bases[0].count else words.NO_RESPONSES,
                ]
            for rank, row in enumerate(slice_.top, start=1):
                figures = [cell for figure in row.figures for cell in (_share(figure), _count(figure))]
                yield [slice_.column, slice_.value, rank, row.line.name, *figures]

    headings = [
        Heading("Column", 16),
        Heading("Value", 24),
        Heading("Rank", 8),
        Heading(pack.leading.title, NAME_WIDTH),
    ]
    for period in pack.headings:
        headings += [Heading(period, 13, PERCENT), Heading(f"{period} count", 13, WHOLE_NUMBER)]
    return headings, rows()


def _figures_newest_first(pack: Pack, is_base: bool) -> Iterator[tuple[int, list[object], Figure, list[object]]]:
    """Yield the figures of the bases, or of the other lines, the newest period first.

    Each comes as its line, the cells for its period and slice, the figure, and the cells on whether it is closed.
    """
    periods = {label: None if label == WHOLE else Period.parse(label) for _, label, _, _ in pack.figures}
    is_closed = bool(pack.about["closed"])
    for (line, label, column, value), figure in sorted(pack.figures.items(), key=lambda item: item[0][1], reverse=True):
        if (line == EVERYBODY) == is_base:
            place = [label, period.start] if (period := periods[label]) else []
            closed: list[object] = (
                ["closed" if label in pack.about["closed"] else None, figure.today] if is_closed else []
            )
            yield line, [*place, column or "All", value or "All"], figure, closed


def _with_common_headings(pack: Pack, headings: Sequence[Heading]) -> list[Heading]:
    """Put the headings of the period and slice before these, and those on closed periods after them."""
    period = [Heading("Period", 11), Heading("First day")] if pack.period else []
    closed = [Heading("Status", 10), Heading("Count today, if it differs", 14)] if pack.about["closed"] else []
    return [*period, Heading("Column", 16), Heading("Value", 22), *headings, *closed]


def _bases(pack: Pack) -> Table:
    """The sheet of responses and ratings, in each period and slice."""

    def rated(base: Figure) -> list[object]:
        if not pack.scale:
            return []
        nps = [base.nps] if pack.scale.is_nps else []
        return [base.rated, base.rating, *rating_range(base.rating, base.rating_error), base.poor, *nps]

    headings = [Heading("Responses", 13, WHOLE_NUMBER)]
    if pack.scale:
        headings += [Heading("Gave a rating", 12, WHOLE_NUMBER)]
        headings += [Heading(one, 12, DECIMAL) for one in ("Mean rating", "95% range from", "95% range to")]
        headings += [Heading("Rate us poor", 12, PERCENT), *([Heading("NPS", 9, "0")] if pack.scale.is_nps else [])]
    rows = (
        [*place, base.count, *rated(base), *closed]
        for _, place, base, closed in _figures_newest_first(pack, is_base=True)
    )
    return _with_common_headings(pack, headings), rows


def _counts(pack: Pack) -> Table:
    """The sheet of every line's count and share, in each period and slice."""

    def rows() -> Iterator[list[object]]:
        for number, place, figure, closed in _figures_newest_first(pack, is_base=False):
            line, shares = pack.lines[number], [figure.share, figure.share_low, figure.share_high]
            what = [line.kind, line.id, line.name, MEASURES[line.measure]]
            ends: list[float | None] = []
            if has_estimates:
                ends = [figure.low, figure.high] if figure.is_estimate else [None, None]
            yield [*place, *what, figure.count, *ends, figure.base, *shares, figure.standing, *closed]

    has_estimates = any(figure.is_estimate for figure in pack.figures.values())
    headings = [Heading("Kind", 9), Heading("Id", 6), Heading("Name", NAME_WIDTH), Heading("People who", 15)]
    counts = ["Count", *(["Count from", "Count to"] if has_estimates else []), "Responses"]
    headings += [Heading(one, 12, WHOLE_NUMBER) for one in counts]
    headings += [Heading(one, 11, PERCENT) for one in ("Share", "95% range from", "95% range to")]
    return _with_common_headings(pack, [*headings, Heading("Standing")]), rows()


def _drivers(pack: Pack) -> Table:
    """The sheet of all drivers, including those that the summary leaves out."""
    assert pack.findings.pack
    assert pack.scale
    columns = {
        "kind": Heading("Kind", 9),
        "id": Heading("Id", 6),
        "name": Heading("Name", NAME_WIDTH),
        "count": Heading("People", 10, WHOLE_NUMBER),
        "share": Heading("Share of those who rated", 13, PERCENT),
        "effect": Heading("Effect on one rating (below 0 is worse)", 20, DECIMAL),
        "low": Heading("95% range from", 11, DECIMAL),
        "high": Heading("95% range to", 11, DECIMAL),
        "impact": Heading("Effect on the overall rating", 15, "0.000"),
        **({"nps_impact": Heading("Effect on the NPS", 12, "0.0")} if pack.scale.is_nps else {}),
        "poor": Heading("Rate us poor", 11, PERCENT),
        "is_sure": Heading("More than chance", 12),
    }
    table = pack.findings.pack.drivers
    table = table.assign(is_sure=table["is_sure"].map({True: "yes", False: "no"}), name=table["name"].map(heading))
    return list(columns.values()), table[list(columns)].astype(object).to_numpy().tolist()
