"""A reporting period, such as May 2026: how it is written, and which periods it is compared with."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise

from shoal.errors import ShoalError

MONTHS = {"month": 1, "quarter": 3, "year": 12}  # the length of each unit, in months
DAYS = {"day": 1, "week": 7}  # the length of each unit, in days
LATEST = re.compile(rf"latest(?:-({'|'.join([*DAYS, *MONTHS])}))?")
_LABEL = re.compile(r"([12]\d{3})(?:-(\d\d?)(?:-(\d\d?))?|-?w(\d\d?)|-?q(\d))?")
RECENT_GAPS = 12  # how many of the latest turns of a period `_usual_gap` looks at


@dataclass(frozen=True, order=True)
class Period:
    """One calendar day, week, month, quarter or year."""

    start: date
    unit: str

    @classmethod
    def parse(cls, written: str) -> "Period":
        """Read a period from its `label`."""
        try:
            if not (match := _LABEL.fullmatch(written.lower())):
                raise ValueError
            year, month, day, week, quarter = match.groups()
            if week:
                return cls(date.fromisocalendar(int(year), int(week), 1), "week")
            if quarter:
                return cls(date(int(year), 3 * int(quarter) - 2, 1), "quarter")
            return cls(date(int(year), int(month or 1), int(day or 1)), "day" if day else "month" if month else "year")
        except ValueError:
            raise ShoalError(
                f'"{written}" is not a period. Write a month as 2026-05, a week as 2026-W21, a quarter as 2026-Q2, '
                "a year as 2026 or a day as 2026-05-14. Or write latest, latest-week, latest-quarter or latest-year."
            ) from None

    @classmethod
    def containing(cls, day: date, unit: str) -> "Period":
        if unit in DAYS:
            return cls(day - timedelta(day.weekday() % DAYS[unit]), unit)
        return cls(date(day.year, day.month - (day.month - 1) % MONTHS[unit], 1), unit)

    def moved(self, steps: int) -> "Period":
        """The period that is `steps` later, or earlier if that is negative."""
        if self.unit in DAYS:
            return Period(self.start + timedelta(steps * DAYS[self.unit]), self.unit)
        year, month = divmod(12 * self.start.year + self.start.month - 1 + steps * MONTHS[self.unit], 12)
        return Period(date(year, month + 1, 1), self.unit)

    @property
    def end(self) -> date:
        """The first day after the period."""
        return self.moved(1).start

    @property
    def last_day(self) -> date:
        return self.end - timedelta(1)

    @property
    def year_earlier(self) -> "Period":
        """The same period a year earlier. A week keeps its number, and a day its weekday."""
        if self.unit == "week":
            year, week, _ = self.start.isocalendar()
            return Period(date.fromisocalendar(year - 1, min(week, 52), 1), "week")
        return self.moved(-364 if self.unit == "day" else -12 // MONTHS[self.unit])

    @property
    def compared_with(self) -> list["Period"]:
        """The period before, and the same one a year earlier if that is another."""
        return list(dict.fromkeys([self.moved(-1), self.year_earlier]))

    @property
    def label(self) -> str:
        """The period as it is typed and stored, such as 2026-05."""
        forms = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "year": "%Y"}
        return f"{self.start:{forms.get(self.unit, f'%Y-Q{self._quarter}')}}"

    @property
    def words(self) -> str:
        """The period as it is written in a sentence, such as "May 2026" or "week of 18 May 2026"."""
        forms = {"day": spell_day(self.start), "week": f"week of {spell_day(self.start)}", "month": "%B %Y"}
        return f"{self.start:{forms.get(self.unit, '%Y' if self.unit == 'year' else f'Q{self._quarter} %Y')}}"

    @property
    def brief(self) -> str:
        """A short form of `words`, for an axis or the heading of a column."""
        return f"{self.start:%b %Y}" if self.unit == "month" else self.words.replace("week of", "w/c")

    @property
    def _quarter(self) -> int:
        return (self.start.month + 2) // 3


def spell_day(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def choose_period(setting: str, days: Sequence[date], today: date) -> Period:
    """The period that a setting names. `latest` is the last whole period, or else the only one.

    `days` are the days that have texts, in order.
    """
    if not (latest := LATEST.fullmatch(setting)):
        return Period.parse(setting)
    days = [day for day in days if day <= today] or days
    newest = Period.containing(days[-1], latest[1] or "month")
    is_whole = newest.end <= today and reaches_the_end(newest, days)
    return newest if is_whole or days[0] >= newest.start else newest.moved(-1)


def reaches_the_end(period: Period, days: Sequence[date]) -> bool:
    """Whether the texts run to the end of a period. A weekend with no texts does not leave it short."""
    return period.end - days[-1] <= _usual_gap(period, days)


def reaches_the_start(period: Period, days: Sequence[date]) -> bool:
    """Whether the texts go back to the start of a period, allowing for a usual gap."""
    return days[0] - period.start < _usual_gap(period, days)


def _usual_gap(period: Period, days: Sequence[date]) -> timedelta:
    """The longest recent gap between texts across the turn of a period. A gap that skips a period is ignored."""
    turns = [
        after - before
        for before, after in pairwise(days)
        if Period.containing(before, period.unit).end == Period.containing(after, period.unit).start
    ]
    return max(turns[-RECENT_GAPS:], default=timedelta(1))
