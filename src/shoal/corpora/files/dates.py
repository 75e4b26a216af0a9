"""One date, in any of the usual spellings."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from shoal.corpora.source import DateOrder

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
