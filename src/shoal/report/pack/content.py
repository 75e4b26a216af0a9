"""What a pack shows. The page, the workbook and the slides are all drawn from this, so their numbers agree."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from shoal.counting.counts import COUNTED, MENTIONS, MIN_FOR_SHARE
from shoal.counting.pack.calendar import Period
from shoal.counting.pack.lines import EVERYBODY, PRAISED, RAISED, TO_FIX
from shoal.counting.pack.published import UNPUBLISHED
from shoal.counting.pack.ratings import Scale
from shoal.counting.pack.tables import CHANGE_COLUMNS, PLACE, WHOLE
from shoal.report.budget import shorten, shorten_words
from shoal.report.content import Count, Findings
from shoal.report.rows import LONGEST_COLUMN, LONGEST_VALUE, MAX_COLUMNS
from shoal.topics.naming.general import is_other

MAX_LEADING = 10  # rows of the leading list, overall and in each slice
MAX_PRAISED = 5
MAX_LISTED = 200  # rows of the list of all themes, clusters, points or codes
MAX_DRIVERS = 6  # that lower the rating. A third as many that raise it are shown.
LONGEST_NAME = 80  # characters
LONGEST_QUOTE = 140  # characters
TITLES = {TO_FIX: "What to fix first", RAISED: "What comes up most", PRAISED: "What people praise"}


@dataclass(frozen=True)
class Figure(Count):
    """A row of `pack_figures`: one line's count in one period and slice. Only a base has ratings."""

    rated: float = math.nan
    rating: float = math.nan
    rating_error: float = math.nan
    poor: float = math.nan
    nps: float = math.nan
    today: float = math.nan  # the count as of today, if the period is closed and its published count differs
    rank: float = math.nan  # in its slice. A pack without quotations shows this even where it withholds the count.

    @property
    def has_share(self) -> bool:
        return self.base >= MIN_FOR_SHARE and not math.isnan(self.share)

    @property
    def is_newer(self) -> bool:
        """Whether its line was made after its period was closed, so that only today's count is known."""
        return self.standing == UNPUBLISHED and self.today >= 0 and self.base >= MIN_FOR_SHARE


@dataclass(frozen=True)
class Line:
    """One thing that a pack counts, such as the mentions of a theme or the complaints about a cluster."""

    line: int
    kind: str
    id: int
    measure: str
    name: str
    ranked_in: str | None  # the key of the ranked list that it competes in
    quote: str
    flags: Sequence[int]  # against each earlier period: 1 for a real rise, -1 for a real fall, and otherwise 0
    is_told: bool  # whether the pack reports its change
    mix: Mapping[str, Any]  # the `mix_` columns, on how far the mix of responses explains that change

    @property
    def is_other(self) -> bool:
        return self.kind in ("theme", "cluster") and is_other(self.name.lower())


@dataclass(frozen=True)
class Row:
    """A line with its figures."""

    line: Line
    figures: list[Figure]  # in each period that is shown


@dataclass(frozen=True)
class Ranking:
    """A titled list of lines, the commonest first."""

    key: str  # one of the ranked lists, or a kind
    title: str
    rows: list[Row]


@dataclass(frozen=True)
class Slice:
    """The responses with one value of a --by column, and their top lines."""

    column: str
    value: str
    bases: list[Figure]  # in each period that is shown
    top: list[Row]


@dataclass(frozen=True)
class Pack:
    """A view of a run's pack tables, as periods, rankings, slices, changes and drivers."""

    findings: Findings

    @cached_property
    def about(self) -> Mapping[str, Any]:
        assert self.findings.pack
        return self.findings.pack.about

    @cached_property
    def period(self) -> Period | None:
        return Period.parse(self.about["period"]) if self.about["period"] else None

    @cached_property
    def shown(self) -> list[Period]:
        """The periods to show: the pack's own, the one before, and that of a year earlier if it has responses.

        A first pack shows its own period alone, and a pack of all the texts shows none.
        """
        if not self.period:
            return []
        before, *year = self.period.compared_with
        earlier = [before, *(one for one in year if self.figure(EVERYBODY, one.label).count)]
        has_responses = any(self.figure(EVERYBODY, one.label).count for one in earlier)
        return [self.period, *earlier] if has_responses else [self.period]

    @property
    def labels(self) -> list[str]:
        return [period.label for period in self.shown] or [WHOLE]

    @property
    def headings(self) -> list[str]:
        return [period.brief for period in self.shown] or ["All responses"]

    @cached_property
    def history(self) -> list[Period]:
        """The periods of a trend chart, from the first that has responses."""
        labels = {period for line, period, column, _ in self.figures if line == EVERYBODY and column is None}
        periods = sorted(map(Period.parse, labels - {WHOLE}))
        periods = [one for one in periods if one == self.period or one.moved(1) in periods]
        return periods[next((at for at, one in enumerate(periods) if self.figure(EVERYBODY, one.label).count), 0) :]

    @cached_property
    def scale(self) -> Scale | None:
        return Scale(**self.about["scale"]) if self.about["scale"] else None

    @cached_property
    def figures(self) -> dict[tuple[int, str, str | None, str | None], Figure]:
        """Every figure, by line, period, column and value."""
        assert self.findings.pack
        table = self.findings.pack.figures
        keys = table[PLACE].astype(object).where(table[PLACE].notna(), None).to_numpy().tolist()
        numbers = [field.name for field in fields(Figure) if field.name != "standing"]
        table = table.reindex(columns=[field.name for field in fields(Figure)])
        rows = table.astype(dict.fromkeys(numbers, float)).to_numpy().tolist()
        return {tuple(key): Figure(*row) for key, row in zip(keys, rows, strict=True)}

    @cached_property
    def lines(self) -> dict[int, Line]:
        assert self.findings.pack
        table = self.findings.pack.lines
        return {
            row["line"]: Line(
                **{key: row[key] for key in ("line", "kind", "id", "measure", "ranked_in", "is_told")},
                name=heading(row["name"] or f"{row['kind']} {row['id']}"),
                quote=shorten_words(" ".join((row["quote"] or "").split()), LONGEST_QUOTE),
                flags=[row[versus] for versus in CHANGE_COLUMNS][: len(self.shown[1:])],
                mix={key: value for key, value in row.items() if key.startswith("mix_")},
            )
            for row in table.astype(object).where(table.notna(), None).to_dict("records")
        }

    def figure(self, line: int, period: str, column: str | None = None, value: str | None = None) -> Figure:
        """Look up one figure. A line that has no row there counts as 0."""
        if found := self.figures.get((line, period, column, value)):
            return found
        everybody = self.figures.get((EVERYBODY, period, column, value))
        return Figure(0, 0, 0, 0, everybody.base if everybody else 0, 0, math.nan, math.nan, COUNTED)

    def in_each_period(self, line: int, column: str | None = None, value: str | None = None) -> list[Figure]:
        return [self.figure(line, period, column, value) for period in self.labels]

    @property
    def bases(self) -> list[Figure]:
        """The figures of all responses, in each period that is shown."""
        return self.in_each_period(EVERYBODY)

    def trend(self, line: int) -> list[float | None]:
        """A line's share in each period of the history, with None where there are too few people for one."""
        figures = (self.figure(line, period.label) for period in self.history)
        return [one.share if one.has_share else one.today / one.base if one.is_newer else None for one in figures]

    @cached_property
    def leading(self) -> Ranking:
        """The pack's main list: the top complaints or, if no tone was read, the commonest subjects."""
        return self._ranked(TO_FIX if self.findings.has_tone else RAISED, MAX_LEADING)

    @cached_property
    def praised(self) -> Ranking:
        return self._ranked(PRAISED, MAX_PRAISED)

    def of_kind(self, kind: str) -> Ranking:
        """The ranking of all themes, clusters, points or codes by their mentions."""
        lines = [line for line in self.lines.values() if (line.kind, line.measure) == (kind, MENTIONS)]
        rows = [row for row in self._rows(lines) if any(figure.count for figure in row.figures)]
        return Ranking(kind, f"{kind.title()}s", rows[:MAX_LISTED])

    @cached_property
    def slices(self) -> dict[str, list[Slice]]:
        """The slices of each --by column, including those with no responses in the period."""
        by_column = dict[str, list[Slice]]()
        lines = self._in_list(self.leading.key)
        for line, period, column, value in self.figures:
            if line == EVERYBODY and period == self.labels[0] and column is not None and value is not None:
                rows = sorted(self._rows(lines, column, value), key=lambda row: np.nan_to_num(row.figures[0].rank))
                top = [row for row in rows if row.figures[0].count > 0 or row.figures[0].rank > 0][:MAX_LEADING]
                name, bases = shorten(column, LONGEST_COLUMN), self.in_each_period(EVERYBODY, column, value)
                by_column.setdefault(name, []).append(Slice(name, shorten(value, LONGEST_VALUE), bases, top))
        return dict(list(by_column.items())[:MAX_COLUMNS])

    @cached_property
    def changes(self) -> list[Row]:
        """The rows whose change the pack reports, the largest change first. Each change appears once."""
        rows = [Row(line, self.in_each_period(line.line)) for line in self.lines.values() if line.is_told]
        return sorted(rows, key=lambda row: -np.ptp(np.nan_to_num([figure.share for figure in row.figures])))

    @cached_property
    def drivers(self) -> list[dict[str, Any]]:
        """The drivers to report: those that lower the overall rating most, and then those that raise it most."""
        assert self.findings.pack
        table = self.findings.pack.drivers
        rows = [row | {"name": heading(row["name"])} for row in table[table["is_told"].astype(bool)].to_dict("records")]
        lowering, raising = ([row for row in rows if (row["effect"] < 0) == is_bad] for is_bad in (True, False))
        return lowering[:MAX_DRIVERS] + raising[::-1][: MAX_DRIVERS // 3]

    def _in_list(self, key: str) -> list[Line]:
        return [line for line in self.lines.values() if line.ranked_in == key]

    def _ranked(self, key: str, most: int) -> Ranking:
        return Ranking(
            key, TITLES[key], [row for row in self._rows(self._in_list(key)) if row.figures[0].count > 0][:most]
        )

    def _rows(self, lines: Sequence[Line], column: str | None = None, value: str | None = None) -> list[Row]:
        """The rows of these lines, the commonest in the period first, and any catch-all last."""
        rows = [Row(line, self.in_each_period(line.line, column, value)) for line in lines]
        return sorted(rows, key=lambda row: (row.line.is_other, -np.nan_to_num(row.figures[0].share), row.line.line))


def heading(name: str) -> str:
    """A name as a heading: shortened, and capitalised unless its first word has a capital, as "iPad" does."""
    name = shorten(" ".join(name.split()), LONGEST_NAME)
    return name[:1].upper() + name[1:] if name.partition(" ")[0].islower() else name
