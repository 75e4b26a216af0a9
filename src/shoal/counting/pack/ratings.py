"""Read a column of ratings, whether stars, numbers or words, and tell which end of its scale is good."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from shoal.arrays import Floats
from shoal.corpora.files.columns import fold
from shoal.counting.columns import BLANK, Column, read_numbers
from shoal.errors import ShoalError

STATED, WORDED, INFERRED, ASSUMED = "stated", "worded", "inferred", "assumed"  # how the good end is known
USUAL_SCALES = ((1, 5), (0, 5), (1, 7), (1, 10), (0, 10))
MAX_DETRACTOR = 6  # the highest rating of a detractor, in the Net Promoter Score
MIN_PROMOTER = 9  # the lowest rating of a promoter
MAX_UNREAD_SHARE = 0.05  # the share of the answers that may be neither a step of the scale nor a "don't know"
MIN_DIRECTION_Z = 3  # standard errors, for the texts to show which end is good

# A worded step, such as "very poor", scores the value of its main word times the factor of any word before it.
_VALUES = {
    3: "excellent outstanding exceptional superb delighted",
    2: "great",
    1: "good satisfied likely agree happy positive helpful easy pleased yes",
    0: "neither neutral fair ok okay average acceptable satisfactory mixed undecided maybe",
    -1: "poor bad dissatisfied unsatisfied unlikely disagree unhappy negative unhelpful difficult unsatisfactory no",
    -3: "terrible awful dreadful horrible",
}
_VALUE_OF = {word: value for value, words in _VALUES.items() for word in words.split()}
_FACTORS = {"not at all": -2.5, "not": -1, "very": 2, "below": -1, "above": 1}
_FACTORS |= dict.fromkeys(["extremely", "strongly", "completely", "totally", "highly"], 2.5)
_FACTORS |= dict.fromkeys(["somewhat", "fairly", "slightly", "quite", "moderately", "tend to"], 0.5)
_NO_OPINION = re.compile(r"\b(don.?t know|do not know|not applicable|n/?a|not sure|unsure|no opinion|prefer not)\b")
_NUMBERED = re.compile(r"^\(?(-?\d+(?:[.,]\d+)?)\b|\((-?\d+)\)$")
_STARS = re.compile("[★⭐*]+☆*")


@dataclass(frozen=True)
class Scale:
    """The scale of a column of ratings: its ends, and which of them is good."""

    column: str
    worst: float
    best: float
    worst_words: str  # the name of that step, if it has one
    best_words: str
    known_by: str  # how the good end is known: STATED, WORDED, INFERRED or ASSUMED
    is_nps: bool  # whole numbers from 0 to 10, which give a Net Promoter Score
    unread: int  # texts whose cell has something that is not a rating

    @property
    def direction(self) -> int:
        """1 if higher ratings are better, and -1 if lower ones are."""
        return 1 if self.best > self.worst else -1

    @property
    def poor_until(self) -> float:
        """The best whole step that is still poor: the last one below the middle, or that of a detractor."""
        if self.is_nps:
            return MAX_DETRACTOR
        return self.direction * (float(np.ceil(self.direction * (self.worst + self.best) / 2)) - 1)

    def is_poor(self, ratings: Floats) -> Floats:
        """1.0 for each rating that is poor, and 0.0 for any other."""
        limit = MAX_DETRACTOR + 0.5 if self.is_nps else (self.worst + self.best) / 2
        return np.asarray(self.direction * (ratings - limit) < 0, float)


def net_promotion(ratings: Floats) -> Floats:
    """What each rating adds to the Net Promoter Score, which is the mean of these."""
    return 100.0 * (ratings >= MIN_PROMOTER) - 100.0 * (ratings <= MAX_DETRACTOR)


def read_ratings(name: str, column: Column, steps: Sequence[str], leans: Callable[[], Floats]) -> tuple[Floats, Scale]:
    """Read each text's rating, or NaN, and work out the scale.

    `steps` are those of --scale. `leans` gives how positive each text is, and is called only if neither the steps nor
    their words show which end is good.
    """
    by_value, words = _ratings_by_value(name, column, steps)
    ratings = by_value[column.places]
    stated = read_numbers(pd.Series(list(steps), dtype=str))
    ends = (stated[0], stated[-1]) if len(steps) and not np.isnan(stated).any() else None
    if ends:
        ratings[(ratings < min(ends)) | (ratings > max(ends))] = np.nan
    given = np.unique(ratings[~np.isnan(ratings)])
    if len(given) == 0:
        raise ShoalError(f'"{name}" (--rating) has no ratings{" within --scale" if ends else ""}.')
    if words and words.keys() >= set(given) and not ends:
        low, high = min(1, *words), max(words)
    else:
        low, high = sorted(ends) if ends else _usual_ends(name, given)
    if steps:
        direction = -1 if ends and ends[0] > ends[1] else 1
        known_by = STATED
    elif direction := _direction_by_words(words):
        known_by = WORDED
    else:
        direction, known_by = _direction_by_texts(ratings, leans())
    worst, best = (float(low), float(high))[::direction]
    is_filled = np.array([value != BLANK for value in column.values])[column.places] | column.is_missing
    unread = int(np.sum(is_filled & np.isnan(ratings)))
    is_nps = (worst, best) == (0, 10) and not (given % 1).any()
    return ratings, Scale(name, worst, best, words.get(worst, ""), words.get(best, ""), known_by, is_nps, unread)


def _ratings_by_value(name: str, column: Column, steps: Sequence[str]) -> tuple[Floats, dict[float, str]]:
    """The rating that each value of the column stands for, and the words for each rating that has some."""
    values = [fold(value) for value in column.values]
    sizes = np.bincount(column.places, minlength=len(column.values))
    is_answer = np.array([value != BLANK and not _NO_OPINION.search(value) for value in values])
    if np.isnan(read_numbers(pd.Series(list(steps), dtype=str))).any():
        positions = {fold(step): position for position, step in enumerate(steps, start=1)}
        numbers = np.array([positions.get(value, np.nan) for value in values])
        words: dict[float, str] = dict(enumerate(steps, start=1))
    else:
        numbers = np.where(is_answer, [_number_in(value) for value in values], np.nan)
        if 2 * sizes[~np.isnan(numbers)].sum() < sizes[is_answer].sum():
            numbers = _ranks(np.where(is_answer, [_score_of(value) for value in values], np.nan))
        labels = (_NUMBERED.sub("", value).strip(" -–:.=()") for value in column.values)
        pairs = zip(numbers.tolist(), labels, strict=True)
        words = {number: label for number, label in pairs if not np.isnan(number + _score_of(fold(label)))}
    is_unread = is_answer & np.isnan(numbers)
    if sizes[is_unread].sum() > MAX_UNREAD_SHARE * sizes[is_answer].sum():
        unread = ", ".join(f'"{column.values[position][:40]}"' for position in np.flatnonzero(is_unread)[:8])
        raise ShoalError(
            f'"{name}" (--rating) has values that are not steps of {"--scale" if steps else "a scale Shoal knows"}: '
            f'{unread}. List every step from worst to best, as in --scale "Bad,So-so,Good", or name those that mean '
            "no answer with --missing."
        )
    return numbers, words


def _number_in(value: str) -> float:
    """The number in a cell such as "4", "4 stars", "4/5", "4 - Good", "Good (4)" or "★★★★☆", or else NaN."""
    stars = re.sub(r"[\s\ufe0f]", "", value)
    if _STARS.fullmatch(stars):
        return len(stars.rstrip("☆"))
    match = _NUMBERED.search(value)
    return float((match[1] or match[2]).replace(",", ".")) if match else np.nan


def _score_of(value: str) -> float:
    """How good a worded step is. NaN if none of its words is known."""
    words = re.findall(r"\w+", value)
    position = next((at + 1 for at, word in enumerate(words) if word in _VALUE_OF), 0)  # of the main word, from 1
    if not position:
        return np.nan
    before = " ".join(words[: position - 1])
    factor = next((factor for word, factor in _FACTORS.items() if re.search(rf"\b{word}\b", before)), 1)
    if before in ("below", "above"):  # as in "below average"
        return 0.5 * factor
    return _VALUE_OF[words[position - 1]] * factor


def _ranks(scores: Floats) -> Floats:
    """Number the scores of worded steps, from 1 for the worst.

    A step of the usual five keeps its number in a month when nobody chose the one below.
    """
    steps = np.unique(scores[~np.isnan(scores)])
    if np.isin(steps, range(-2, 3)).all() and 2 in steps:
        return scores + 3
    return np.where(np.isnan(scores), np.nan, steps.searchsorted(scores) + 1)


def _usual_ends(name: str, given: Floats) -> tuple[float, float]:
    """The ends of the first usual scale that holds all the given ratings, or else their least and greatest."""
    scales = USUAL_SCALES[-1:] if given[-1] > 5 and re.search("nps|recommend|promoter", fold(name)) else USUAL_SCALES
    return next(((low, high) for low, high in scales if low <= given[0] and given[-1] <= high), (given[0], given[-1]))


def _direction_by_words(words: dict[float, str]) -> int:
    """1 if the higher numbers have the better words, -1 if the lower do, and 0 if the words do not say."""
    if len(words) < 2:
        return 0
    return int(np.sign(_score_of(fold(words[max(words)])) - _score_of(fold(words[min(words)]))))


def _direction_by_texts(ratings: Floats, leans: Floats) -> tuple[int, str]:
    """Infer which end is good from how ratings correlate with praise. Without evidence, higher is better."""
    is_known = ~np.isnan(ratings + leans)
    ratings, leans = ratings[is_known], np.broadcast_to(leans, ratings.shape)[is_known]
    if len(ratings) and ratings.std() and leans.std():
        z_score = np.corrcoef(ratings, leans)[0, 1] * np.sqrt(len(ratings))
        if abs(z_score) >= MIN_DIRECTION_Z:
            return int(np.sign(z_score)), INFERRED
    return 1, ASSUMED
