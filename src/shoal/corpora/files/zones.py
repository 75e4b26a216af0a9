"""The offset from UTC that a zone's name stands for."""

import re
import unicodedata
from collections import Counter
from datetime import datetime, timedelta
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

LANGUAGES = (
    "en", "de", "fr", "es", "pt", "it", "nl", "pl", "ru", "uk", "tr", "sv", "da", "nb", "fi", "cs", "sk", "hu", "ro",
    "bg", "el", "ca", "id", "vi", "ja", "zh", "ko", "ar", "he", "hi",
)  # fmt: skip


class Zone(NamedTuple):
    places: tuple[str, ...]  # As the tz database calls them.
    season: str = "generic"  # or standard, or daylight
    fixed: timedelta = timedelta()  # If there are no places.

    def offset(self, local: datetime) -> timedelta:
        """What most of its places had at that time."""
        offsets = Counter(self._in_place(local, ZoneInfo(place)) for place in self.places)
        return offsets.most_common(1)[0][0] if offsets else self.fixed

    def _in_place(self, local: datetime, place: ZoneInfo) -> timedelta:
        if self.season == "generic":
            return place.utcoffset(local) or timedelta()
        standard = min(place.utcoffset(datetime(local.year, month, 1)) or timedelta() for month in (1, 7))
        return standard + timedelta(hours=self.season == "daylight")


@cache
def abbreviated(word: str) -> Zone | None:
    """Such as "eet", or "europe/berlin". All in lower case."""
    from dateparser.timezone_parser import pop_tz_offset_from_string

    if "/" in word:
        return Zone((_places()[word],)) if word in _places() else None
    if word == "ist":  # dateparser takes it for Israel's.
        return Zone(("Asia/Kolkata",))
    if word in ("et", "ct", "mt", "pt"):  # dateparser gives these no summer time.
        return _names("short")[word]
    rest, zone = pop_tz_offset_from_string(f" {word.upper()}")
    if zone and not rest.strip():
        return Zone((), fixed=zone.utcoffset(None))
    return _names("short").get(word) if word.endswith("z") else None  # German has its own, such as OEZ.


def take_spelt_zone(value: str) -> tuple[str, Zone | None]:
    """`value` without a name such as "mitteleuropäische normalzeit", and the zone that it names."""
    name = max((name for name in _names("long") if name in value), key=len, default=None)
    return (re.sub(rf"\(?{re.escape(name)}\)?", " ", value), _names("long")[name]) if name else (value, None)


@cache
def _places() -> dict[str, str]:
    return {place.lower(): place for place in available_timezones()}


@cache
def _names(length: str) -> dict[str, Zone]:
    """The names in Unicode's CLDR, which browsers and office programs write."""
    from babel import Locale
    from babel.core import get_global

    places: dict[str, tuple[str, ...]] = {}
    for place, region in sorted(get_global("meta_zones").items()):
        if place.lower() in _places():
            places[region] = (*places.get(region, ()), place)
    zones: dict[str, Zone] = {}
    for locale in map(Locale, LANGUAGES):
        named = [(places[region], names) for region, names in locale.meta_zones.items() if region in places]
        named += [((place,), names) for place, names in locale.time_zones.items() if place.lower() in _places()]
        for where, names in named:
            for season, name in names.get(length, {}).items():
                zones.setdefault(unicodedata.normalize("NFKC", name).lower(), Zone(where, season))
    return zones
