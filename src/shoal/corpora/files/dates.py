"""A column of dates as timestamps, and whether its day or its month comes first."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from shoal.corpora.files.chunk import Chunk
from shoal.corpora.notes import Notes
from shoal.corpora.source import DateOrder
from shoal.errors import ShoalError

_MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "nat", "null", "none"}
_SECONDS = pa.timestamp("s")
_MONTHS = (
    "january januar janvier enero", "february februar fevrier febrero", "march marz mrz mars marzo",
    "april avril abril", "may mai mayo", "june juni juin junio", "july juli juillet julio", "august aout agosto",
    "september septembre septiembre", "october oktober octobre octubre", "november novembre noviembre",
    "december dezember decembre diciembre",
)  # fmt: skip
_ZONE_HOURS = {
    "z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6,
    "pst": -8, "pdt": -7,
}  # fmt: skip
_CLOCK = re.compile(
    r"t?(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?\s*(?:(?P<half>[ap])\.?m\b\.?)?"
    rf"\s*(?P<zone>{'|'.join(_ZONE_HOURS)})?\s*(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?\b)?"
)
_YEAR_LAST = re.compile(r"\s*(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
_FILLER = re.compile(r"(mon|tue|wed|thu|fri|sat|sun)[a-z]*|st|nd|rd|th|er|of|de|at|[年月日]")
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
        parsed = [parse_date(value, order) for value in values]
        self._any_read |= any(parsed)
        if unread := [v for v, time in zip(values, parsed, strict=True) if not time and v.lower() not in _MISSING]:
            self._unread += pc.sum(pc.is_in(cells, pa.array(unread))).as_py()
            self._first_unread = self._first_unread or place(unread[0])
        return pa.array(parsed, _SECONDS).take(encoded.indices)

    def report(self, notes: Notes) -> None:
        if self._unread and not self._any_read:
            raise ShoalError(
                f"{self._first_unread} is not a date, nor is anything else in that column. "
                "Give --time a column of dates such as 2024-03-31."
            )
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
        with suppress(ValueError):
            moment = datetime.fromisoformat(value).replace(microsecond=0)
            return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
        value = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", value.lower()))
        if clock := _CLOCK.search(value):
            return _day(f"{value[: clock.start()]} {value[clock.end() :]}", order) + _time_of_day(clock)
        return _day(value, order)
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


def _day(value: str, order: DateOrder | None) -> datetime:
    if match := _YEAR_LAST.fullmatch(value.rstrip(", ")):
        day, month = (match[3], match[1]) if order == "month-first" else (match[1], match[3])
        return datetime(_year(match[4]), int(month), int(day))
    numbers = re.findall(r"\d+", value)
    months = [_month(word) for word in re.findall(r"[^\W\d]+", value) if not _FILLER.fullmatch(word)]
    match months, numbers:
        case [], [year, month, *rest] if len(year) == 4 and len(rest) < 2:
            return datetime(int(year), int(month), int(rest[0]) if rest else 1)
        case [], [month, year] if len(year) == 4:
            return datetime(int(year), int(month), 1)
        case [named], [year] if len(year) == 4:
            return datetime(int(year), named, 1)
        case [named], [first, second]:
            year, day = (first, second) if len(first) == 4 else (second, first)
            return datetime(_year(year), named, int(day))
    raise ValueError(value)


def _month(word: str) -> int:
    [month] = [n for n, names in enumerate(_MONTHS, start=1) if len(word) > 2 and f" {word}" in f" {names}"]
    return month


def _year(digits: str) -> int:
    year = int(digits)
    return year if len(digits) > 2 else year + (2000 if year < 69 else 1900)


def _time_of_day(clock: re.Match[str]) -> timedelta:
    hour, minute, second = int(clock["hour"]), int(clock["minute"]), int(clock["second"] or 0)
    if hour > 24 or minute > 59 or second > 60:
        raise ValueError(clock[0])
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    offset = timedelta(hours=_ZONE_HOURS.get(clock["zone"], 0))
    if clock["sign"]:
        offset = int(f"{clock['sign']}1") * timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
    return timedelta(hours=hour, minutes=minute, seconds=second) - offset
