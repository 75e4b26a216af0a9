"""A column of dates as timestamps, and whether its day or its month comes first."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from functools import cache, cached_property, lru_cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from shoal.corpora.files.chunk import Chunk
from shoal.corpora.notes import Notes
from shoal.corpora.source import DateOrder
from shoal.errors import ShoalError

_MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "nat", "null", "none"}
_SECONDS = pa.timestamp("s")
_LANGUAGES = ["en", "de", "fr", "es"]
_MOST_TRIED = 1000  # Spellings, before a column with no date among them is given up.
_CLOCK = re.compile(
    r"t?(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d|60)(?:[.,]\d+)?)?(?![\d:])"
    r"\s*(?:(?P<half>[ap])\.? ?m\b\.?)?(?:\s*(?:utc|gmt)?\s*(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?\b)?"
)
_YEAR_LAST = re.compile(r"\s*(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
# What dateparser does not know in every language, or at all. "Febr." and "agos." lose their last letter.
_FILLER = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|\bat\b|[年月日]|(?<=feb)r\b|(?<=ago)s\b")
_EPOCH, _EXCEL_EPOCH = datetime(1970, 1, 1), datetime(1899, 12, 30)


class Times:
    """Reads the time column. `reread` goes through it again from the start, for dates that settle the order."""

    def __init__(self, given: DateOrder | None, reread: Callable[[], Iterable[tuple[str, pa.Array]]]) -> None:
        self._given, self._reread = given, reread
        self._orders: dict[str, DateOrder] = {}
        self._unread, self._first_unread, self._any_read = 0, "", False

    def read(self, chunk: Chunk, column: str) -> pa.Array:
        cells = chunk.trimmed(column)
        with suppress(pa.ArrowInvalid):  # The usual case, ISO 8601 throughout, needs no Python.
            times = pc.if_else(pc.equal(cells, ""), None, cells).cast(_SECONDS)
            self._any_read |= times.null_count < len(times)
            return times

        def place(value: str) -> str:
            return f'{chunk.place(pc.index(cells, value).as_py())}: "{value[:60]}"'

        encoded = cells.dictionary_encode()
        values = encoded.dictionary.to_pylist()
        order = self._order(chunk.file, values, place)
        parsed: list[datetime | None] = []
        for value in values:
            parsed.append(parse_date(value, order))
            self._any_read |= parsed[-1] is not None
            if len(parsed) > _MOST_TRIED and not self._any_read:
                raise _no_dates(place(max(values[:2], key=bool)))
        if unread := [v for v, time in zip(values, parsed, strict=True) if not time and v.lower() not in _MISSING]:
            self._unread += pc.sum(pc.is_in(cells, pa.array(unread))).as_py()
            self._first_unread = self._first_unread or place(unread[0])
        return pa.array(parsed, _SECONDS).take(encoded.indices)

    def report(self, notes: Notes) -> None:
        if self._unread and not self._any_read:
            raise _no_dates(self._first_unread)
        if self._unread:
            notes.remarks.append(
                f"{self._first_unread} is not a date. Rows left without a time for that reason: {self._unread:,}."
            )

    def _order(self, file: str, values: list[str], place: Callable[[str], str]) -> DateOrder | None:
        dated = {value: orders for value in values if (orders := possible_orders(value))}
        if not dated:
            return None
        order = self._given or self._orders.get(file)
        if order is None:
            shown = _shown_orders(dated) or self._shown_by_file.get(file) or self._shown_by_all()
            if not shown:
                raise ShoalError(
                    f"{place(next(iter(dated)))} could be day-first or month-first, and no other date settles it. "
                    "Give --date-order day-first or --date-order month-first."
                )
            order = self._orders[file] = shown[0]
        for value, orders in dated.items():
            if order not in orders:
                cause = "as --date-order says" if self._given else "as other dates there are"
                raise ShoalError(
                    f"{place(value)} cannot be {order}, {cause}. "
                    "Write all the dates one way, and name that way with --date-order."
                )
        return order

    @cached_property
    def _shown_by_file(self) -> dict[str, list[DateOrder]]:
        shown: dict[str, list[DateOrder]] = {}
        for file, cells in self._reread():
            shown[file] = shown.get(file) or _shown_orders(pc.unique(cells).to_pylist())
        return shown

    def _shown_by_all(self) -> list[DateOrder]:
        """The export for a month's first week takes the order of the others, if they agree."""
        shown = {order for orders in self._shown_by_file.values() for order in orders}
        return list(shown) if len(shown) == 1 else []


def _no_dates(place: str) -> ShoalError:
    return ShoalError(
        f"{place} is not a date, nor are the cells below it. Give --time a column of dates such as 2024-03-31."
    )


def _shown_orders(values: Iterable[str]) -> list[DateOrder]:
    """The orders that some date requires, in the order met."""
    return list(dict.fromkeys(min(orders) for orders in map(possible_orders, values) if orders and len(orders) == 1))


def possible_orders(value: str) -> set[DateOrder] | None:
    """The orders in which a date such as 03/04/2024 exists; None if the order makes no difference."""
    match = _YEAR_LAST.match(value)
    if not match or (first := int(match[1])) == (second := int(match[3])) or min(first, second) > 12:
        return None
    return {"day-first"} if first > 12 else {"month-first"} if second > 12 else {"day-first", "month-first"}


def parse_date(value: str, order: DateOrder | None) -> datetime | None:
    """Without a zone, and in UTC if it had one. None if it is not a date."""
    with suppress(ValueError, OverflowError):
        if re.fullmatch(r"\d+([.,]\d+)?", value):
            return _from_number(float(value.replace(",", ".")))
        try:
            moment = datetime.fromisoformat(value).replace(microsecond=0)
        except ValueError:
            moment = _from_spelling(unicodedata.normalize("NFKC", value).lower(), order)
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    return None


def _from_number(number: float) -> datetime | None:
    if 1900 <= number <= 2100:
        return datetime(int(number), 1, 1)
    if 20_000 <= number < 80_000:
        return _EXCEL_EPOCH + timedelta(seconds=round(number * 86_400))
    if 1900_00_00 < number < 2100_00_00:
        return datetime.strptime(str(int(number)), "%Y%m%d")
    if 1900e10 < number < 2100e10:
        return datetime.strptime(str(int(number)), "%Y%m%d%H%M%S")
    for per_second in (1, 1e3, 1e6, 1e9):
        if 1e8 <= number / per_second < 5e9:
            return _EPOCH + timedelta(seconds=number // per_second)
    return None


def _from_spelling(value: str, order: DateOrder | None) -> datetime:
    """dateparser takes a millisecond, so the clock is set aside and it sees each day once."""
    clock = _CLOCK.search(value)
    day = _parse_day(f"{value[: clock.start()]} {value[clock.end() :]}" if clock else value, order)
    if day is None or (clock and int(clock["hour"]) > 24):
        raise ValueError(value)
    if not clock:
        return day
    hour = int(clock["hour"]) % 12 + 12 * (clock["half"] == "p") if clock["half"] else int(clock["hour"])
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        day = day.replace(tzinfo=timezone(offset if clock["sign"] == "+" else -offset))
    return day + timedelta(hours=hour, minutes=int(clock["minute"]), seconds=int(clock["second"] or 0))


@lru_cache(maxsize=1 << 16)
def _parse_day(value: str, order: DateOrder | None) -> datetime | None:
    """Midnight, in the zone that `value` names, if any."""
    if match := _YEAR_LAST.match(value):
        day, month = (match[3], match[1]) if order == "month-first" else (match[1], match[3])
        year = match[4] if len(match[4]) == 4 else datetime.strptime(match[4], "%y").year
        value = f"{year}-{month:0>2}-{day:0>2}{value[match.end() :]}"
    with suppress(ValueError):
        return datetime.strptime(value.strip(", "), "%Y-%m-%d")
    digits = [len(number) for number in re.findall(r"\d+", value)]
    if not digits or len(digits) > (3 if digits[0] == 4 else 2):  # dateparser would guess the order of "03 04 2024".
        return None
    found = _parser(year_first=digits[0] == 4).get_date_data(_FILLER.sub(" ", value))
    is_whole = found.parts == ("year", "month", "day") or (found.parts == ("year", "month") and 4 in digits)
    return found.date_obj if is_whole else None


@cache
def _parser(*, year_first: bool) -> Any:
    from dateparser.date import DateDataParser

    settings = {
        "PARSERS": ["absolute-time"],
        "DATE_ORDER": "YMD" if year_first else "DMY",
        "STRICT_DATE_ORDER": "all" if year_first else "none",
        "PREFER_DAY_OF_MONTH": "first",
        "RELATIVE_BASE": _EPOCH,
    }
    return DateDataParser(languages=_LANGUAGES, settings=settings)
