"""Make up a hotel chain's reviews, as an export with dates, sites and ratings, for the tutorial and the demo."""

import csv
import random
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from shoal.atomic import replacing

HEADINGS = ("Id", "Date", "Hotel", "Stars", "Review")
HOTELS = ("Harbour", "Old Town", "Airport")
MONTHS = [date(2025 + month // 12, month % 12 + 1, 1) for month in range(4, 17)]  # May 2025 to May 2026
REVIEWS_A_MONTH = 150
SECOND_SUBJECT = 0.3  # the probability that a review goes on to another subject
# One subject becomes common at one hotel, so that the reports have a real change to find.
RISES_AT, RISES_FROM, RISEN_WEIGHT = "Harbour", date(2026, 5, 1), 2.0
NON_ANSWERS = ("n/a", "No comment", "-", "Nothing to add")


def write_reviews(path: Path, months: Iterable[date] = MONTHS) -> int:
    """Write a CSV file, and return the number of reviews. A month's reviews are the same every time."""
    phrases = YAML(typ="safe").load(Path(__file__).with_name("hotel_reviews.yaml"))
    rows = [row for month in months for row in _reviews_of(month, phrases)]
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([HEADINGS, *rows])
    return len(rows)


def _reviews_of(month: date, phrases: Mapping[str, Any]) -> Iterator[tuple[str, date, str, int, str]]:
    rng = random.Random(month.toordinal())
    days = ((month + timedelta(31)).replace(day=1) - month).days
    for number in range(REVIEWS_A_MONTH):
        hotel = rng.choice(HOTELS)
        has_risen = hotel == RISES_AT and month >= RISES_FROM
        subjects = _choose_subjects(phrases["subjects"], has_risen, rng)
        stars = round(rng.gauss(4, 0.5) + sum(subject["stars"] for subject in subjects))
        text = _write_review(subjects, phrases["blanks"], rng) if rng.random() > 0.02 else rng.choice(NON_ANSWERS)
        day = month + timedelta(number * days // REVIEWS_A_MONTH)
        yield f"R{month:%y%m}-{number + 1:03}", day, hotel, min(max(stars, 1), 5), text


def _choose_subjects(subjects: list[dict[str, Any]], has_risen: bool, rng: random.Random) -> list[dict[str, Any]]:
    weights = [RISEN_WEIGHT if has_risen and subject.get("rises") else subject["weight"] for subject in subjects]
    first, second = rng.choices(subjects, weights, k=2)
    return [first, second] if second is not first and rng.random() < SECOND_SUBJECT else [first]


def _write_review(subjects: list[dict[str, Any]], blanks: Mapping[str, list[str]], rng: random.Random) -> str:
    text, was_praise = "", False
    for subject in subjects:
        clause = rng.choice(subject["says"]).format_map({name: rng.choice(words) for name, words in blanks.items()})
        is_praise = subject["stars"] > 0
        if text and rng.random() < 0.5:
            text += f"{' and' if is_praise == was_praise else ', but'} {clause}"
        else:
            text += f"{'. ' if text else ''}{clause[0].upper()}{clause[1:]}"
        was_praise = is_praise
    return f"{text}."
