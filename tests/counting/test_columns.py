from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

from shoal.counting.columns import labels_as_categories, read_column

SCALE = [1, 2, 3, 4, 5]


def read(cells, *missing):
    return read_column(
        pa.chunked_array([[cell if cell is None else str(cell) for cell in cells]], pa.string()), missing
    )


def totals(cells, *missing):
    if (column := read(cells, *missing)).numbers is not None:
        return np.nanmean(column.numbers)
    places, values = column.categories(np.ones(len(cells), bool))
    return Counter(values[place] for place in places)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "4,5", " 3.5", "n/a", "", None], 3),
        (["\u22121", "(2)", "3-", "1,200.5", "１０"], 240.9),
        (["1.200,5", "1\u00a0200,5", "2"], 801),
        (["007", "12", "12"], {"12": 2, "007": 1}),
        (["1,234", "5", "5"], {"5": 2, "1,234": 1}),
        (["Web", "web ", "Web", None, "-99"], {"Web": 3, "(blank)": 2}),
    ],
)
def test_a_column_is_a_number_only_if_nothing_would_be_misread(cells, expected):
    assert totals(cells) == expected


@pytest.mark.parametrize(
    ("name", "cells", "is_averaged"),
    [
        ("Cohort", [2023, 2024, 2024], False),
        ("ZIP", [94110, 10001], False),
        ("Store no.", [1, 2, 3], False),
        ("site_id", [1, 2, 3], False),
        ("Years with us", [1, 20, 3], True),
        ("Number of visits", [1, 2, 3], True),
        ("Amount paid", [1950, 2020, 3100], True),
    ],
)
def test_numbers_that_name_groups_are_not_averaged(name, cells, is_averaged):
    assert (labels_as_categories(name, read(cells)).numbers is not None) == is_averaged


def test_the_steps_of_a_scale_are_in_order():
    assert read(["10 - Great", "10 - Great", "", "2", "1 - Poor"]).categories(np.ones(5, bool))[1] == [
        "1 - Poor",
        "2",
        "10 - Great",
        "(blank)",
    ]


def test_a_long_tail_of_values_is_other():
    found = totals(["Other"] * 3 + [f"town {number}" for number in range(20)])
    assert (len(found), found["other"], found.total()) == (12, 12, 23)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (SCALE, [-99, -98]),
        (SCALE, [99, 98, 999]),
        (SCALE, [-9, -8]),
        (SCALE, [-1]),
        (SCALE, [9999999]),
        ([0, 1], [-9]),
        ([-4, -3, -2, -1, *SCALE], []),
        (SCALE, [9]),
        (range(11), [-1, 99]),
        ([18, 45, 77, 88, 99], [-99, 999]),
        ([0, 250.5, 9999, 80000], [-99]),
        (range(-5, 6), [-99]),
        ([-1, 0, 1], []),
        ([-100, -99, -40, 25, 88], []),
        ([-3, -1, 0, 12, 30], []),
        ([95, 97, 99, 100], []),
        ([1, 4, 7, 9], []),
    ],
)
def test_a_code_for_no_answer_is_known_by_standing_apart_from_the_real_values(values, codes):
    column = read([*values, *codes])
    assert column.missing == sorted(map(str, codes))
    assert np.nanmean(column.numbers) == pytest.approx(np.mean(values))


def test_the_user_can_name_more_such_values_or_turn_the_guessing_off():
    assert totals([*SCALE, "6.0", -99], "6") == 3
    assert totals([*SCALE, 9], "none") == 4
    assert totals(["Yes", "don't know"], "Don't know") == {"Yes": 1, "(blank)": 1}
