"""Read one of the user's columns for slicing: as categories, or as numbers without their codes for "no answer"."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shoal.arrays import Bools, Floats, Ints
from shoal.corpora.files.columns import fold
from shoal.corpora.files.options import is_ticked, option_of, split_answers
from shoal.text.non_answers import MISSING_CODE

MAX_VALUES = 12  # with "other"
OTHER, BLANK = "other", "(blank)"
SEVERAL = ";\n"  # between the answers of one value
NO_GUESSING = "none"  # as a value of --missing
_NUMBER = r"[+-]?(?:(?:0|[1-9][0-9]{0,17})(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][+-][0-9]{1,2})?"  # Not 007, which is a code.
_DECIMAL_COMMA = r"[+-]?(?:0,[0-9]+|[0-9]+,(?:[0-9]{1,2}|[0-9]{4,}))"  # 1,234 could be either of two numbers.
_MISSING_CODE = re.compile(f"-?{MISSING_CODE}")
LONGEST_SCALE = 10
YEARS = range(1900, 2101)
_LABEL_HEADING = re.compile(r"(?i)(?<![a-z])(?:zip|zipcode|postcode|plz|code|id|no|nr|number)\W*$")  # "Store no."


@dataclass(frozen=True)
class Column:
    places: Ints  # (texts,): among the `values`
    values: list[str]  # each by its commonest spelling, the commonest first
    numbers: Floats | None  # (texts,), with NaN where one is missing. None for a column of categories.
    missing: list[str]  # the values that were taken for no answer
    is_missing: Bools  # (texts,): those that have one of them

    def note(self, name: str, people: Ints) -> str | None:
        """A sentence on the values that were left out. `people` has each text's person, or -1."""
        if not (count := len(np.unique(people[self.is_missing & (people >= 0)]))):
            return None
        values, who = " or ".join(self.missing[:5]), "1 person" if count == 1 else f"{count:,} people"
        outcome = "counted as blank" if self.numbers is None else "left out of its means"
        return f"In “{name}”, {values} is taken to mean no answer, and {outcome}: {who}."

    @cached_property
    def options(self) -> list[str]:
        """The answers that people gave, the commonest first. A value lists several if the question allows that."""
        return list(self._values_with)

    def having(self, option: str) -> Bools:
        return np.isin(self.places, self._values_with[option])

    @cached_property
    def _values_with(self) -> dict[str, list[int]]:
        found, sizes = defaultdict(list), np.bincount(self.places, minlength=len(self.values))
        for place, value in enumerate(self.values):
            for option in value.split(SEVERAL):
                found[option].append(place)
        return dict(sorted(found.items(), key=lambda item: -sizes[item[1]].sum()))

    def categories(self, counted: Bools, most: int = MAX_VALUES) -> tuple[Ints, list[str]]:
        """Each text's category, and their names, the largest first. Beyond `most`, the rarest are "other".

        Steps of a scale, such as "1 - Poor", and bands, such as "18-24", are in their own order.
        If people gave several answers, there is a row for each category, with -1 for the texts that are not in it.
        """
        if any(SEVERAL in value for value in self.values):
            return self._overlapping(counted, most)
        sizes = np.bincount(self.places[counted], minlength=len(self.values))
        named = [place for place in np.argsort(-sizes, kind="stable").tolist() if sizes[place]]
        is_capped = len(named) > most
        if is_capped:
            named = [place for place in named if fold(self.values[place]) != OTHER][: most - 1]
        steps = {place: re.match(r"\d{1,9}", self.values[place]) for place in named if self.values[place] != BLANK}
        if all(steps.values()):
            named.sort(key=lambda place: int(step[0]) if (step := steps.get(place)) else 10**9)
        category_of = np.full(len(self.values), len(named) if is_capped else -1)
        category_of[named] = np.arange(len(named))
        return category_of[self.places], [self.values[place] for place in named] + ([OTHER] if is_capped else [])

    def _overlapping(self, counted: Bools, most: int) -> tuple[Ints, list[str]]:
        named = [one for one in self.options if len(self.options) <= most or fold(one) != OTHER]
        named = named[: most - (len(self.options) > most)]
        has = {option: rows for option in named if (rows := self.having(option))[counted].any()}
        if rest := [place for one, places in self._values_with.items() if one not in named for place in places]:
            has[OTHER] = np.isin(self.places, rest)
        layers = [np.where(own, place, -1) for place, own in enumerate(has.values())]
        return np.array(layers, int).reshape(-1, len(self.places)), list(has)


def tick_options(columns: Mapping[str, pa.ChunkedArray], missing: Collection[str]) -> dict[str, pa.ChunkedArray]:
    """For each column that stands for one option of a question: the option where it was ticked, and otherwise ""."""
    ticked = {}
    for heading, cells in columns.items():
        cells = cells.fill_null("")
        left_out = read_column(cells, missing).missing
        answered = [cell for cell in cells.unique().to_pylist() if cell.strip() not in left_out]
        if option := option_of(heading, answered):
            ticks = pa.array([cell for cell in answered if is_ticked(cell, option)], cells.type)
            ticked[heading] = pc.if_else(pc.is_in(cells, ticks), option.replace(";", ",") + ";", "")
    return ticked


def as_slices(name: str, column: Column) -> Column:
    """Years, postcodes and ids are numbers that name a group, so they become categories and are not averaged."""
    if column.numbers is None:
        return column
    numbers = column.numbers[~np.isnan(column.numbers)]
    are_years = np.isin(numbers, YEARS).all()
    are_labels = _LABEL_HEADING.search(name) and not (numbers % 1).any()
    return replace(column, numbers=None) if are_years or are_labels else column


def _listed_alike(spellings: pd.Series, missing: Collection[str]) -> pd.Series:
    """Cells that list several answers, each with them in one order and one spelling."""
    if not (answers := split_answers(spellings.tolist())):
        return spellings.str.replace(SEVERAL, "; ")
    lists, left_out = [answers[cell] for cell in spellings], set(map(fold, missing))
    spelt = {fold(option): option for own in reversed(lists) for option in own}
    return pd.Series(
        [SEVERAL.join(spelt[key] for key in sorted(set(map(fold, own)) - left_out)) for own in lists], dtype=str
    )


def read_column(cells: pa.ChunkedArray, missing: Collection[str] = ()) -> Column:
    """Case and spacing make no new value. A value that is `missing`, or looks like a code for that, is blank."""
    encoded = cells.cast(pa.large_string()).fill_null("").combine_chunks().dictionary_encode()
    spelt, spellings = np.asarray(encoded.indices), pd.Series(encoded.dictionary.to_pylist(), dtype=str).str.strip()
    sizes, numbers = np.bincount(spelt, minlength=len(spellings)), read_numbers(spellings)
    is_missing = spellings.map(fold).isin([*map(fold, missing)]).to_numpy(bool)
    is_missing = is_missing | np.isin(numbers, read_numbers(pd.Series(list(missing), dtype=str).str.strip()))
    if NO_GUESSING not in map(fold, missing):
        is_missing |= np.isin(numbers, _missing_codes(np.unique(numbers[~np.isnan(numbers) & ~is_missing])))
    is_missing &= (spellings != "").to_numpy(bool)
    left_out = sorted(set(spellings[is_missing]))
    spellings, numbers = spellings.mask(is_missing, ""), np.where(is_missing, np.nan, numbers)

    is_number = ~np.isnan(numbers)
    is_numeric = 2 * sizes[is_number].sum() > sizes[spellings != ""].sum()
    is_numeric = is_numeric and not spellings[~is_number].str.contains(r"\d").any()
    spellings = spellings if is_numeric else _listed_alike(spellings, missing)
    table = pd.DataFrame({"key": spellings.map(fold), "spelling": spellings, "size": sizes})
    values = (
        table.sort_values("size", ascending=False, kind="stable")
        .groupby("key", sort=False)
        .agg({"spelling": "first", "size": "sum"})
        .sort_values("size", ascending=False, kind="stable")["spelling"]
    )
    places = values.index.get_indexer(table["key"])[spelt]
    named = [value or BLANK for value in values]
    return Column(places, named, numbers[spelt] if is_numeric else None, left_out, is_missing[spelt])


def read_numbers(spellings: pd.Series) -> Floats:
    """NaN for what is no number. A comma is the decimal mark if any cell shows that it is."""
    spellings = spellings.str.normalize("NFKC").str.replace("\u2212", "-")
    spellings = spellings.str.replace(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2", regex=True)  # as accounts write them
    for mark, thousands in ((".", "[, ]"), (",", "[. ]")):
        is_grouped = spellings.str.fullmatch(rf"[+-]?[1-9]\d{{0,2}}(?:{thousands}\d{{3}})+[{mark}]\d+")
        spellings = spellings.mask(is_grouped, spellings.str.replace(thousands, "", regex=True))
    if spellings.str.fullmatch(_DECIMAL_COMMA).any():
        spellings = spellings.str.replace(",", ".")
    return np.asarray(spellings.where(spellings.str.fullmatch(_NUMBER)).astype(float))


def _missing_codes(distinct: Floats) -> Floats:
    """The values that survey tools write for "no answer", such as -99 or 999, where they stand apart from the rest."""
    is_code = np.array([bool(_MISSING_CODE.fullmatch(f"{number:.15g}")) for number in distinct], bool)
    codes, rest = distinct[is_code], distinct[~is_code]
    if not len(rest):
        return np.asarray(codes[codes < 0])
    span = 2 * max(np.ptp(rest), LONGEST_SCALE)
    codes = codes[(codes > rest[-1] + span) | (codes < rest[0] - span) | ((codes < 0) & (rest[0] >= -9))]
    # Beside a short scale, a single digit can be such a code too.
    below, scale = rest[rest < 0], rest[rest >= 0]
    if len(scale) < 2 or scale[-1] > LONGEST_SCALE or (rest % 1).any() or rest[0] < -9:
        return np.asarray(codes)
    is_far = len(below) and below[-1] <= -7 and scale[0] <= 1  # such as -9 and -8
    is_lone = len(below) and below[0] >= (-2 if scale[0] == 1 else -1) and scale[-1] > 3
    nines = [9] if scale[-1] == 9 and 4 <= scale[-2] <= 5 else []
    return np.concatenate([codes, below if is_far or is_lone else [], nines])
