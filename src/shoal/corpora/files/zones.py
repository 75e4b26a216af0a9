"""Find the offset from UTC that a time zone's name or abbreviation stands for."""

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
    """A named time zone: either the places that use it, or a fixed offset."""

    places: tuple[str, ...]  # As the tz database calls them.
    season: str = "generic"  # or standard, or daylight
    fixed: timedelta = timedelta()  # If there are no places.

    def offset(self, local: datetime) -> timedelta:
        """The offset from UTC that most of the zone's places had at that local time."""
        offsets = Counter(self._in_place(local, ZoneInfo(place)) for place in self.places)
        return offsets.most_common(1)[0][0] if offsets else self.fixed

    def _in_place(self, local: datetime, place: ZoneInfo) -> timedelta:
        if self.season == "generic":
            return place.utcoffset(local) or timedelta()
        standard = min(place.utcoffset(datetime(local.year, month, 1)) or timedelta() for month in (1, 7))
        return standard + timedelta(hours=self.season == "daylight")


@cache
def zone_of_abbreviation(word: str) -> Zone | None:
    """The zone that a lower-case word such as "eet" or "europe/berlin" stands for, if any."""
    from dateparser.timezone_parser import pop_tz_offset_from_string

    if "/" in word:
        return Zone((_places()[word],)) if word in _places() else None
    if word == "ist":  # dateparser takes it for Israel's.
        return Zone(("Asia/Kolkata",))
    if word in ("et", "ct", "mt", "pt"):  # dateparser gives these no summer time.
        return _zones_by_name("short")[word]
    rest, zone = pop_tz_offset_from_string(f" {word.upper()}")
    if zone and not rest.strip():
        return Zone((), fixed=zone.utcoffset(None))
    return _zones_by_name("short").get(word) if word.endswith("z") else None  # German has its own, such as OEZ.


def extract_named_zone(value: str) -> tuple[str, Zone | None]:
    """Take a zone's full name, such as "mitteleuropäische normalzeit", out of a date. Return the rest and the zone."""
    name = max((name for name in _zones_by_name("long") if name in value), key=len, default=None)
    return (re.sub(rf"\(?{re.escape(name)}\)?", " ", value), _zones_by_name("long")[name]) if name else (value, None)


@cache
def _places() -> dict[str, str]:
    """The tz database's place names, by their lower-case form."""
    return {place.lower(): place for place in available_timezones()}


@cache
def _zones_by_name(length: str) -> dict[str, Zone]:
    """The zones by their "short" or "long" names in Unicode's CLDR, which browsers and office programs write."""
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
        for zone_places, names in named:
            for season, name in names.get(length, {}).items():
                zones.setdefault(unicodedata.normalize("NFKC", name).lower(), Zone(zone_places, season))
    return zones
