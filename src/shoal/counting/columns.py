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

MAX_VALUES = 12  # categories of a column, "other" included
OTHER, BLANK = "other", "(blank)"
SEVERAL = ";\n"  # the separator in a value that lists several answers
NO_GUESSING = "none"  # the value of --missing that turns off the guessing of codes for "no answer"
_NUMBER = r"[+-]?(?:(?:0|[1-9][0-9]{0,17})(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][+-][0-9]{1,2})?"  # Not 007, which is a code.
_DECIMAL_COMMA = r"[+-]?(?:0,[0-9]+|[0-9]+,(?:[0-9]{1,2}|[0-9]{4,}))"  # 1,234 could be either of two numbers.
_MISSING_CODE = re.compile(f"-?{MISSING_CODE}")
MAX_SCALE_STEP = 10  # the top of the longest usual rating scale
YEARS = range(1900, 2101)
_LABEL_HEADING = re.compile(r"(?i)(?<![a-z])(?:zip|zipcode|postcode|plz|code|id|no|nr|number)\W*$")  # "Store no."


@dataclass(frozen=True)
class Column:
    """One of the user's columns, as its distinct values and, if it is numeric, as numbers."""

    places: Ints  # (texts,): each text's index into `values`
    values: list[str]  # each by its commonest spelling, the commonest first
    numbers: Floats | None  # (texts,), with NaN where one is missing. None for a column of categories.
    missing: list[str]  # the values that were taken for no answer
    is_missing: Bools  # (texts,): whether the text has one of the `missing` values

    def note(self, name: str, people: Ints) -> str | None:
        """A sentence on the values that were taken for no answer, if any. `people` has each text's person, or -1."""
        count = len(np.unique(people[self.is_missing & (people >= 0)]))
        if not count:
            return None
        values = " or ".join(self.missing[:5])
        who = "1 person" if count == 1 else f"{count:,} people"
        outcome = "counted as blank" if self.numbers is None else "left out of its means"
        return f"In “{name}”, {values} is taken to mean no answer, and {outcome}: {who}."

    @cached_property
    def options(self) -> list[str]:
        """The distinct answers, the commonest first. A value that lists several answers counts towards each."""
        return list(self._values_with)

    def having(self, option: str) -> Bools:
        """Which texts have this answer, alone or among several."""
        return np.isin(self.places, self._values_with[option])

    @cached_property
    def _values_with(self) -> dict[str, list[int]]:
        """For each answer, the indices of the values that list it. The commonest answer is first."""
        indices = defaultdict(list)
        sizes = np.bincount(self.places, minlength=len(self.values))
        for index, value in enumerate(self.values):
            for option in value.split(SEVERAL):
                indices[option].append(index)
        return dict(sorted(indices.items(), key=lambda item: -sizes[item[1]].sum()))

    def categories(self, counted: Bools, most: int = MAX_VALUES) -> tuple[Ints, list[str]]:
        """Each text's category, and their names, the largest first. Beyond `most`, the rarest are "other".

        Steps of a scale, such as "1 - Poor", and bands, such as "18-24", are in their own order.
        If people gave several answers, there is a row for each category, with -1 for the texts that are not in it.
        """
        if any(SEVERAL in value for value in self.values):
            return self._overlapping_categories(counted, most)
        sizes = np.bincount(self.places[counted], minlength=len(self.values))
        named = [index for index in np.argsort(-sizes, kind="stable").tolist() if sizes[index]]
        is_capped = len(named) > most
        if is_capped:
            named = [index for index in named if fold(self.values[index]) != OTHER][: most - 1]
        steps = {index: re.match(r"\d{1,9}", self.values[index]) for index in named if self.values[index] != BLANK}
        if all(steps.values()):
            named.sort(key=lambda index: int(step[0]) if (step := steps.get(index)) else 10**9)
        category_of = np.full(len(self.values), len(named) if is_capped else -1)
        category_of[named] = np.arange(len(named))
        return category_of[self.places], [self.values[index] for index in named] + ([OTHER] if is_capped else [])

    def _overlapping_categories(self, counted: Bools, most: int) -> tuple[Ints, list[str]]:
        """The categories of a question that allows several answers, as (categories, texts), and their names."""
        named = [answer for answer in self.options if len(self.options) <= most or fold(answer) != OTHER]
        named = named[: most - 1 if len(self.options) > most else most]
        texts_by_category = {option: rows for option in named if (rows := self.having(option))[counted].any()}
        if rest := [index for answer, indices in self._values_with.items() if answer not in named for index in indices]:
            texts_by_category[OTHER] = np.isin(self.places, rest)
        layers = [np.where(has_category, index, -1) for index, has_category in enumerate(texts_by_category.values())]
        return np.array(layers, int).reshape(-1, len(self.places)), list(texts_by_category)


def tick_options(columns: Mapping[str, pa.ChunkedArray], missing: Collection[str]) -> dict[str, pa.ChunkedArray]:
    """Find the columns that each stand for one option of a question, and rewrite their cells for joining.

    A ticked cell becomes the option followed by ";", and any other cell becomes "".
    """
    ticked = {}
    for heading, cells in columns.items():
        cells = cells.fill_null("")
        left_out = read_column(cells, missing).missing
        answered = [cell for cell in cells.unique().to_pylist() if cell.strip() not in left_out]
        if option := option_of(heading, answered):
            ticks = pa.array([cell for cell in answered if is_ticked(cell, option)], cells.type)
            ticked[heading] = pc.if_else(pc.is_in(cells, ticks), option.replace(";", ",") + ";", "")
    return ticked


def labels_as_categories(name: str, column: Column) -> Column:
    """Treat a column of years, postcodes or ids as categories. Such numbers name a group, and are not averaged."""
    if column.numbers is None:
        return column
    numbers = column.numbers[~np.isnan(column.numbers)]
    are_years = np.isin(numbers, YEARS).all()
    are_labels = _LABEL_HEADING.search(name) and not (numbers % 1).any()
    return replace(column, numbers=None) if are_years or are_labels else column


def _normalise_lists(spellings: pd.Series, missing: Collection[str]) -> pd.Series:
    """Rewrite the cells that list several answers, so that all use one order and one spelling of each answer."""
    if not (answers := split_answers(spellings.tolist())):
        return spellings.str.replace(SEVERAL, "; ")
    lists = [answers[cell] for cell in spellings]
    left_out = set(map(fold, missing))
    spelling_of = {fold(option): option for cell_answers in reversed(lists) for option in cell_answers}
    return pd.Series(
        [
            SEVERAL.join(spelling_of[key] for key in sorted(set(map(fold, cell_answers)) - left_out))
            for cell_answers in lists
        ],
        dtype=str,
    )


def read_column(cells: pa.ChunkedArray, missing: Collection[str] = ()) -> Column:
    """Read a column's cells as categories or as numbers.

    Cells that differ only in case or spacing are one value. A value that is in `missing`, or looks like a code for "no
    answer", becomes blank.
    """
    encoded = cells.cast(pa.large_string()).fill_null("").combine_chunks().dictionary_encode()
    spelling_index = np.asarray(encoded.indices)  # (texts,)
    spellings = pd.Series(encoded.dictionary.to_pylist(), dtype=str).str.strip()
    sizes = np.bincount(spelling_index, minlength=len(spellings))
    numbers = read_numbers(spellings)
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
    spellings = spellings if is_numeric else _normalise_lists(spellings, missing)
    table = pd.DataFrame({"key": spellings.map(fold), "spelling": spellings, "size": sizes})
    values = (
        table.sort_values("size", ascending=False, kind="stable")
        .groupby("key", sort=False)
        .agg({"spelling": "first", "size": "sum"})
        .sort_values("size", ascending=False, kind="stable")["spelling"]
    )
    value_index = values.index.get_indexer(table["key"])[spelling_index]
    named = [value or BLANK for value in values]
    return Column(
        value_index, named, numbers[spelling_index] if is_numeric else None, left_out, is_missing[spelling_index]
    )


def read_numbers(spellings: pd.Series) -> Floats:
    """Parse cells as numbers, with NaN for the others. A comma is the decimal mark if any cell shows that it is."""
    spellings = spellings.str.normalize("NFKC").str.replace("\u2212", "-")
    spellings = spellings.str.replace(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2", regex=True)  # negatives: (5) or 5-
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
    span = 2 * max(np.ptp(rest), MAX_SCALE_STEP)
    codes = codes[(codes > rest[-1] + span) | (codes < rest[0] - span) | ((codes < 0) & (rest[0] >= -9))]
    # Beside a short scale, a single digit can be such a code too.
    below, scale = rest[rest < 0], rest[rest >= 0]
    if len(scale) < 2 or scale[-1] > MAX_SCALE_STEP or (rest % 1).any() or rest[0] < -9:
        return np.asarray(codes)
    is_far = len(below) and below[-1] <= -7 and scale[0] <= 1  # such as -9 and -8
    is_lone = len(below) and below[0] >= (-2 if scale[0] == 1 else -1) and scale[-1] > 3
    nines = [9] if scale[-1] == 9 and 4 <= scale[-2] <= 5 else []
    return np.concatenate([codes, below if is_far or is_lone else [], nines])
