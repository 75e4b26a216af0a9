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
from shoal.corpora.files.zones import LANGUAGES, Zone, abbreviated, take_spelt_zone
from shoal.corpora.notes import Notes
from shoal.corpora.source import DateOrder
from shoal.errors import ShoalError

_MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "nat", "null", "none"}
_SECONDS = pa.timestamp("s")
_MAX_TRIED = 1000  # Spellings, before a column with no date among them is given up.
_MORNING = (
    r"a\.? ?m\b\.?|vorm\.|morgens|vormittags|da manhã|da madrugada|in the morning|ص|"
    r"上午|凌晨|清晨|早上|午前|오전|öö"
)
_AFTERNOON = (
    r"p\.? ?m\b\.?|nachm\.|nachmittags|mittags|abends|da tarde|da noite|in the afternoon|in the evening|م|"
    r"下午|中午|傍晚|晚上|午後|오후|ös"
)
_HALF = f"{_MORNING}|{_AFTERNOON}"
_CLOCK = re.compile(
    rf"(?:(?P<early>(?![apم])(?:{_HALF})) ?|(?<![a-z])t)?"
    r"(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d|60)(?:[.,]\d+)?)?(?![\d:])"
    rf"\s*(?:(?P<half>{_HALF})(?![^\W\d])|uhr\b|h\b)?"
    r"(?:\s*(?:utc|gmt)?\s*(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?\b(?: ?\([^()]*\)| [a-z]{3,5}$)?)?"
)
_OTHER_CLOCK = re.compile(
    r"((?:\d{4}|\d[./-]\d\d?[./-]\d\d)\.?,? (?:\D{1,6} )?\d\d?)"
    r"(?:\.| ?h ?)(\d\d)(?:\.(\d\d))?(?![\d.])"
)
_WORD_AFTER_CLOCK = re.compile(r"\s*[(\[]?([a-z]{1,5}|[a-z]+/[a-z_/-]+)[)\]]?(?=\s+\d{4}$|$)")
# A weekday or a clock may come first.
_YEAR_LAST = re.compile(
    r"\s*(?:[^\W\d]\D{0,15}[ ,]|\d\d?:[\d:]+\D{1,8})?((\d\d?)([./-]) ?(\d\d?)\3 ?(\d{4}|\d\d))(?![\d:])"
)
_YEAR_FIRST = re.compile(r"(?<![\d./-])(\d{4})([./-]) ?(\d\d?)\2 ?(\d\d?)(?!\d)")
_MONTH = re.compile(
    r"(?P<year>(?:19|20)\d\d)[.,]?(?P<month>0[1-9]|1[0-2])"
    r"|(?P<first>0[1-9]|1[0-2])\.(?P<last>(?:19|20)\d\d)"
)
_LINKING = re.compile(r"\b(?:at|um|om|à|às|a las?|alle(?: ore)?|klo?|den|o|v|в|г)\b")
# What dateparser does not know in every language, or at all. "Febr." and "agos." lose their last letter.
_FILLER = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|\b(?:at|klo?)\b|(?<=feb)r\b|(?<=ago)s\b")
_EPOCH, _EXCEL_EPOCH = datetime(1970, 1, 1), datetime(1899, 12, 30)


class Times:
    """Reads the time column. `reread` goes through it again from the start, for dates that settle the order."""

    def __init__(self, given: DateOrder | None, reread: Callable[[], Iterable[tuple[str, pa.Array]]]) -> None:
        self._given, self._reread = given, reread
        self._orders: dict[str, DateOrder] = {}
        self._unread, self._first_unread, self._any_read = 0, "", False
        self._contrary, self._first_contrary = 0, ""
        self._column: str | None = None

    def read(self, chunk: Chunk, column: str) -> pa.Array:
        cells, self._column = chunk.trimmed(column), column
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
            if len(parsed) > _MAX_TRIED and not self._any_read:
                raise _no_dates(place(max(values[:2], key=bool)))
        if unread := [v for v, time in zip(values, parsed, strict=True) if not time and v.lower() not in _MISSING]:
            self._unread += pc.sum(pc.is_in(cells, pa.array(unread))).as_py()
            self._first_unread = self._first_unread or place(unread[0])
        return pa.array(parsed, _SECONDS).take(encoded.indices)

    def report(self, notes: Notes) -> None:
        if self._unread and not self._any_read:
            raise _no_dates(self._first_unread)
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
        """The order, and the values that contradict it. Only an order that was given may have any."""
        file, dated = chunk.file, {value: orders for value in values if (orders := possible_orders(value))}
        if not dated:
            return None, []
        order = self._given or chunk.date_order or self._orders.get(file)
        if order is None:
            shown = shown_orders(dated) or self._shown_by_file.get(file) or self._shown_by_all()
            if not shown:
                raise ShoalError(
                    f"{place(next(iter(dated)))} could be day-first or month-first, and no other date settles it. "
                    "Give --date-order day-first or --date-order month-first."
                )
            order = self._orders[file] = shown[0]
        contrary = [value for value, orders in dated.items() if order not in orders]
        if contrary and not self._given:
            raise ShoalError(
                f"{place(contrary[0])} cannot be {order}, as other dates there are. Give --date-order day-first or "
                "--date-order month-first for the dates that could be either, and those that cannot will be counted."
            )
        return order, contrary

    @cached_property
    def _shown_by_file(self) -> dict[str, list[DateOrder]]:
        shown: dict[str, list[DateOrder]] = {}
        for file, cells in self._reread():
            shown[file] = shown.get(file) or shown_orders(pc.unique(cells).to_pylist())
        return shown

    def _shown_by_all(self) -> list[DateOrder]:
        """The export for a month's first week takes the order of the others, if they agree."""
        shown = {order for orders in self._shown_by_file.values() for order in orders}
        return list(shown) if len(shown) == 1 else []


def _no_dates(place: str) -> ShoalError:
    return ShoalError(
        f"{place} is not a date, nor are the cells below it. Give --time a column of dates such as 2024-03-31."
    )


def shown_orders(values: Iterable[str]) -> list[DateOrder]:
    """The orders that some date requires, in the order met."""
    return list(dict.fromkeys(min(orders) for orders in map(possible_orders, values) if orders and len(orders) == 1))


def possible_orders(value: str) -> set[DateOrder] | None:
    """The orders in which a date such as 03/04/2024 exists; None if the order makes no difference."""
    match = _YEAR_LAST.match(value)
    if not match or (first := int(match[2])) == (second := int(match[4])) or min(first, second) > 12:
        return None
    return {"day-first"} if first > 12 else {"month-first"} if second > 12 else {"day-first", "month-first"}


def parse_date(value: str, order: DateOrder | None) -> datetime | None:
    """Without a zone, and in UTC if it had one. None if it is not a date."""
    with suppress(ValueError, OverflowError):
        if month := _MONTH.fullmatch(value):
            return datetime(int(month["year"] or month["last"]), int(month["month"] or month["first"]), 1)
        if re.fullmatch(r"\d+([.,]\d+)?", value):
            return _from_number(float(value.replace(",", ".")))
        try:
            moment = datetime.fromisoformat(value).replace(microsecond=0)
        except ValueError:
            moment = _from_spelling(_plain(value), order)
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    return None


def _from_number(number: float) -> datetime | None:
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


def _plain(value: str) -> str:
    """In lower case, with ASCII digits, no marks of direction, and colons in the clock."""
    if not value.isascii():
        value = re.sub("[\u200e\u200f]", "", unicodedata.normalize("NFKC", value)).replace("،", ",")
        value = re.sub(r"\d", lambda digit: str(int(digit[0])), value)
    if ":" not in value:
        value = _OTHER_CLOCK.sub(lambda clock: ":".join(filter(None, clock.groups())), value)
    return value.lower()


def _from_spelling(value: str, order: DateOrder | None) -> datetime:
    """dateparser takes a millisecond, so the clock is set aside and it sees each day once."""
    clock = _CLOCK.search(value)
    day, zone = _day_and_zone(*((value[: clock.start()], value[clock.end() :]) if clock else (value, "")), order)
    if day is None or (clock and int(clock["hour"]) > 24):
        raise ValueError(value)
    if not clock:
        return day
    hour = int(clock["hour"])
    if half := clock["half"] or clock["early"]:
        hour = hour % 12 + 12 * bool(re.fullmatch(_AFTERNOON, half))
    local = day + timedelta(hours=hour, minutes=int(clock["minute"]), seconds=int(clock["second"] or 0))
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        return local.replace(tzinfo=timezone(offset if clock["sign"] == "+" else -offset))
    return local.replace(tzinfo=timezone(zone.offset(local))) if zone else local


@lru_cache(maxsize=1 << 16)
def _day_and_zone(before: str, after: str, order: DateOrder | None) -> tuple[datetime | None, Zone | None]:
    """From what stands before and after the clock."""
    if (word := _WORD_AFTER_CLOCK.match(after)) and (zone := abbreviated(word[1])):
        return _parse_day(f"{before} {after[word.end() :]}", order), zone
    value = f"{before} {after}"
    if re.search(r"[^\W\d]{2}", after) or "时间" in before:  # Chinese puts the zone before the clock.
        value, zone = take_spelt_zone(value)
        return _parse_day(value, order), zone
    return _parse_day(value, order), None


def _parse_day(value: str, order: DateOrder | None) -> datetime | None:
    """Midnight, in the zone that `value` names, if any. A day past the 12th needs no `order`, and overrules it."""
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
    digits = [len(number) for number in re.findall(r"\d+", value)]
    if not digits or len(digits) > (3 if digits[0] == 4 else 2):  # dateparser would guess the order of "03 04 2024".
        return None
    found = _parser(year_first=digits[0] == 4).get_date_data(_FILLER.sub(" ", value))
    is_whole = found.parts == ("year", "month", "day") or (found.parts == ("year", "month") and 4 in digits)
    return found.date_obj if is_whole else None


@cache
def _weekdays() -> set[str]:
    from babel import Locale

    days = (Locale(language).days["format"] for language in LANGUAGES)
    names = (forms[width].values() for forms in days for width in ("wide", "abbreviated", "short"))
    return {_plain(name).strip(".") for week in names for name in week}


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
