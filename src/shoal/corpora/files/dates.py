"""Parse a column of dates into timestamps, and work out whether the day or the month comes first."""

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
from shoal.corpora.files.zones import LANGUAGES, Zone, extract_named_zone, zone_of_abbreviation
from shoal.corpora.notes import Notes
from shoal.corpora.source import DateOrder
from shoal.errors import ShoalError

_MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "nat", "null", "none"}
_SECONDS = pa.timestamp("s")
_MAX_VALUES_WITHOUT_DATE = 1000  # A column is an error once more than this many distinct values have held no date.
_MORNING = (
    r"a\.? ?m\b\.?|vorm\.|morgens|vormittags|da manhã|da madrugada|in the morning|ص|"
    r"上午|凌晨|清晨|早上|午前|오전|öö"
)
_AFTERNOON = (
    r"p\.? ?m\b\.?|nachm\.|nachmittags|mittags|abends|da tarde|da noite|in the afternoon|in the evening|م|"
    r"下午|中午|傍晚|晚上|午後|오후|ös"
)
_AM_OR_PM = f"{_MORNING}|{_AFTERNOON}"
_CLOCK = re.compile(
    rf"(?:(?P<early>(?![apم])(?:{_AM_OR_PM})) ?|(?<![a-z])t)?"
    r"(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d|60)(?:[.,]\d+)?)?(?![\d:])"
    rf"\s*(?:(?P<half>{_AM_OR_PM})(?![^\W\d])|uhr\b|h\b)?"
    r"(?:\s*(?:utc|gmt)?\s*(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?\b(?: ?\([^()]*\)| [a-z]{3,5}$)?)?"
)
# A time of day without a colon, as in "14.30" or "14h30", after a date.
_OTHER_CLOCK = re.compile(
    r"((?:\d{4}|\d[./-]\d\d?[./-]\d\d)\.?,? (?:\D{1,6} )?\d\d?)"
    r"(?:\.| ?h ?)(\d\d)(?:\.(\d\d))?(?![\d.])"
)
_WORD_AFTER_CLOCK = re.compile(r"\s*[(\[]?([a-z]{1,5}|[a-z]+/[a-z_/-]+)[)\]]?(?=\s+\d{4}$|$)")
# A date such as 03/04/2024. A weekday or a time of day may come before it.
_YEAR_LAST = re.compile(
    r"\s*(?:[^\W\d]\D{0,15}[ ,]|\d\d?:[\d:]+\D{1,8})?((\d\d?)([./-]) ?(\d\d?)\3 ?(\d{4}|\d\d))(?![\d:])"
)
_YEAR_FIRST = re.compile(r"(?<![\d./-])(\d{4})([./-]) ?(\d\d?)\2 ?(\d\d?)(?!\d)")
_MONTH = re.compile(
    r"(?P<year>(?:19|20)\d\d)[.,]?(?P<month>0[1-9]|1[0-2])"
    r"|(?P<first>0[1-9]|1[0-2])\.(?P<last>(?:19|20)\d\d)"
)
# Words that link a date to its time of day.
_LINKING = re.compile(r"\b(?:at|um|om|à|às|a las?|alle(?: ore)?|klo?|den|o|v|в|г)\b")
# Words to remove, since dateparser lacks them in some languages or in all. "Febr." and "agos." lose their last letter.
_FILLER = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|\b(?:at|klo?)\b|(?<=feb)r\b|(?<=ago)s\b")
_EPOCH = datetime(1970, 1, 1)
_EXCEL_EPOCH = datetime(1899, 12, 30)


class TimeReader:
    """Parses the time column a chunk at a time, and counts the cells that it cannot parse.

    `reread` yields the whole column again, with each chunk's file. It is called only if a chunk's own dates do not
    settle whether the day or the month comes first.
    """

    def __init__(self, given: DateOrder | None, reread: Callable[[], Iterable[tuple[str, pa.Array]]]) -> None:
        self._given, self._reread = given, reread
        self._orders: dict[str, DateOrder] = {}  # by file
        self._any_read = False
        self._unread = 0  # rows whose cell is not a date
        self._first_unread = ""
        self._contrary = 0  # rows whose date cannot be in the given order
        self._first_contrary = ""
        self._column: str | None = None

    def read(self, chunk: Chunk, column: str) -> pa.Array:
        """A column's cells as timestamps, with null for a cell that is not a date."""
        self._column = column
        cells = chunk.trimmed(column)
        with suppress(pa.ArrowInvalid):  # The usual case, ISO 8601 throughout, needs no Python.
            times = pc.if_else(pc.equal(cells, ""), None, cells).cast(_SECONDS)
            self._any_read |= times.null_count < len(times)
            return times

        def place(value: str) -> str:
            return f'{chunk.place(pc.index(cells, value).as_py())}: "{value[:60]}"'

        encoded = cells.dictionary_encode()
        values = encoded.dictionary.to_pylist()
        order, contrary = self._order(chunk, values, place)
        if contrary:
            self._contrary += pc.sum(pc.is_in(cells, pa.array(contrary))).as_py()
            self._first_contrary = self._first_contrary or place(contrary[0])
        parsed: list[datetime | None] = []
        for value in values:
            parsed.append(parse_date(value, order))
            self._any_read |= parsed[-1] is not None
            if len(parsed) > _MAX_VALUES_WITHOUT_DATE and not self._any_read:
                raise _no_dates_error(place(max(values[:2], key=bool)))
        if unread := [v for v, time in zip(values, parsed, strict=True) if not time and v.lower() not in _MISSING]:
            self._unread += pc.sum(pc.is_in(cells, pa.array(unread))).as_py()
            self._first_unread = self._first_unread or place(unread[0])
        return pa.array(parsed, _SECONDS).take(encoded.indices)

    def report(self, notes: Notes) -> None:
        """Add remarks on the cells that were not read as given. A column with values but no date is an error."""
        if self._unread and not self._any_read:
            raise _no_dates_error(self._first_unread)
        if self._column and not self._any_read:
            notes.remarks.append(f'The column "{self._column}" holds no dates, so no text has a time.')
        if self._unread:
            notes.remarks.append(
                f"{self._first_unread} is not a date. Rows left without a time for that reason: {self._unread:,}."
            )
        if self._contrary:
            notes.remarks.append(
                f"{self._first_contrary} cannot be {self._given}, as --date-order says. Rows like it, which were read "
                f"the other way round: {self._contrary:,}. "
                "Dates from the same source that fit either order may be wrong."
            )

    def _order(
        self, chunk: Chunk, values: list[str], place: Callable[[str], str]
    ) -> tuple[DateOrder | None, list[str]]:
        """The order of day and month in this chunk, and the values that contradict it.

        Such values are an error unless the user gave the order.
        """
        file = chunk.file
        possible = {value: orders for value in values if (orders := possible_orders(value))}
        if not possible:
            return None, []
        order = self._given or chunk.date_order or self._orders.get(file)
        if order is None:
            required = required_orders(possible) or self._required_by_file.get(file) or self._required_by_all()
            if not required:
                raise ShoalError(
                    f"{place(next(iter(possible)))} could be day-first or month-first, and no other date settles it. "
                    "Give --date-order day-first or --date-order month-first."
                )
            order = self._orders[file] = required[0]
        contrary = [value for value, orders in possible.items() if order not in orders]
        if contrary and not self._given:
            raise ShoalError(
                f"{place(contrary[0])} cannot be {order}, as other dates there are. Give --date-order day-first or "
                "--date-order month-first for the dates that could be either, and those that cannot will be counted."
            )
        return order, contrary

    @cached_property
    def _required_by_file(self) -> dict[str, list[DateOrder]]:
        """For each file, the orders that its dates require, from the first chunk that requires any."""
        required: dict[str, list[DateOrder]] = {}
        for file, cells in self._reread():
            required[file] = required.get(file) or required_orders(pc.unique(cells).to_pylist())
        return required

    def _required_by_all(self) -> list[DateOrder]:
        """The order that all the files agree on, if any. An export of a month's first week cannot settle its own."""
        required = {order for orders in self._required_by_file.values() for order in orders}
        return list(required) if len(required) == 1 else []


def _no_dates_error(place: str) -> ShoalError:
    return ShoalError(
        f"{place} is not a date, nor are the cells below it. Give --time a column of dates such as 2024-03-31."
    )


def required_orders(values: Iterable[str]) -> list[DateOrder]:
    """The orders that some date requires, as 25/04/2024 requires day-first. The first that is met comes first."""
    return list(dict.fromkeys(min(orders) for orders in map(possible_orders, values) if orders and len(orders) == 1))


def possible_orders(value: str) -> set[DateOrder] | None:
    """The orders in which a date such as 03/04/2024 exists; None if the order makes no difference."""
    match = _YEAR_LAST.match(value)
    if not match or (first := int(match[2])) == (second := int(match[4])) or min(first, second) > 12:
        return None
    return {"day-first"} if first > 12 else {"month-first"} if second > 12 else {"day-first", "month-first"}


def parse_date(value: str, order: DateOrder | None) -> datetime | None:
    """Parse a cell as a naive datetime, converted to UTC if it had a zone. None if the cell is not a date."""
    with suppress(ValueError, OverflowError):
        if month := _MONTH.fullmatch(value):
            return datetime(int(month["year"] or month["last"]), int(month["month"] or month["first"]), 1)
        if re.fullmatch(r"\d+([.,]\d+)?", value):
            return _from_number(float(value.replace(",", ".")))
        try:
            moment = datetime.fromisoformat(value).replace(microsecond=0)
        except ValueError:
            moment = _from_text(_normalised(value), order)
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    return None


def _from_number(number: float) -> datetime | None:
    """Read a number, by its size, as a year, an Excel serial, a date's digits run together, or a Unix time."""
    if 1900 <= number <= 2100:
        return datetime(int(number), 1, 1) if number.is_integer() else None  # 2024.1 may have been 2024.10.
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


def _normalised(value: str) -> str:
    """Normalise a date to lower case and ASCII digits, with no direction marks, and colons in the time of day."""
    if not value.isascii():
        value = re.sub("[\u200e\u200f]", "", unicodedata.normalize("NFKC", value)).replace("،", ",")
        value = re.sub(r"\d", lambda digit: str(int(digit[0])), value)
    if ":" not in value:
        value = _OTHER_CLOCK.sub(lambda clock: ":".join(filter(None, clock.groups())), value)
    return value.lower()


def _from_text(value: str, order: DateOrder | None) -> datetime:
    """Parse a normalised date that is not ISO 8601, or raise ValueError.

    dateparser takes a millisecond a call, so the time of day is parsed here, and dateparser sees each day only once.
    """
    clock = _CLOCK.search(value)
    before, after = (value[: clock.start()], value[clock.end() :]) if clock else (value, "")
    day, zone = _day_and_zone(before, after, order)
    if day is None or (clock and int(clock["hour"]) > 24):
        raise ValueError(value)
    if not clock:
        return day
    hour = int(clock["hour"])
    if half := clock["half"] or clock["early"]:
        hour = hour % 12 + (12 if re.fullmatch(_AFTERNOON, half) else 0)
    local = day + timedelta(hours=hour, minutes=int(clock["minute"]), seconds=int(clock["second"] or 0))
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        return local.replace(tzinfo=timezone(offset if clock["sign"] == "+" else -offset))
    return local.replace(tzinfo=timezone(zone.offset(local))) if zone else local


@lru_cache(maxsize=1 << 16)
def _day_and_zone(before: str, after: str, order: DateOrder | None) -> tuple[datetime | None, Zone | None]:
    """Parse the day and the time zone from the text before and after the time of day."""
    if (word := _WORD_AFTER_CLOCK.match(after)) and (zone := zone_of_abbreviation(word[1])):
        return _parse_day(f"{before} {after[word.end() :]}", order), zone
    value = f"{before} {after}"
    if re.search(r"[^\W\d]{2}", after) or "时间" in before:  # Chinese puts the zone before the clock.
        value, zone = extract_named_zone(value)
        return _parse_day(value, order), zone
    return _parse_day(value, order), None


def _parse_day(value: str, order: DateOrder | None) -> datetime | None:
    """Parse a date with no time of day, as midnight in the zone that it names, if any.

    A day past the 12th needs no `order`, and overrules it.
    """
    value = re.sub(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]", r"\1-\2-\3 ", value).lstrip(" ,")
    if match := _YEAR_LAST.match(value):
        first, second = int(match[2]), int(match[4])
        day, month = (second, first) if second > 12 or (order == "month-first" and first <= 12) else (first, second)
        year = match[5] if len(match[5]) == 4 else datetime.strptime(match[5], "%y").year
        value = f"{value[: match.start(1)]}{year}-{month}-{day}{value[match.end() :]}"
    if match := _YEAR_FIRST.search(value):
        rest = _LINKING.sub(" ", f"{value[: match.start()]} {value[match.end() :]}").strip(" .,-()")
        if not rest or rest in _weekdays():
            return datetime(int(match[1]), int(match[3]), int(match[4]))
    digit_counts = [len(number) for number in re.findall(r"\d+", value)]
    if not digit_counts or len(digit_counts) > (
        3 if digit_counts[0] == 4 else 2
    ):  # dateparser would guess the order of "03 04 2024".
        return None
    parsed = _parser(year_first=digit_counts[0] == 4).get_date_data(_FILLER.sub(" ", value))
    is_complete = parsed.parts == ("year", "month", "day") or (parsed.parts == ("year", "month") and 4 in digit_counts)
    return parsed.date_obj if is_complete else None


@cache
def _weekdays() -> set[str]:
    from babel import Locale

    days = (Locale(language).days["format"] for language in LANGUAGES)
    names = (forms[width].values() for forms in days for width in ("wide", "abbreviated", "short"))
    return {_normalised(name).strip(".") for week in names for name in week}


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
    return DateDataParser(
        languages=list(LANGUAGES), use_given_order=True, try_previous_locales=False, settings=settings
    )
