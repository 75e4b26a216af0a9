import math

import numpy as np
import pytest
from scipy import stats

from shoal.evaluation.significance import compare, holm


def test_welch_agrees_with_scipy_for_unequal_sizes_and_spreads():
    first, second = np.array([0.81, 0.86, 0.79]), np.array([0.90, 0.91, 0.905, 0.895, 0.90])
    difference = compare(first, second)
    assert (difference.test, difference.value) == ("welch", pytest.approx(0.82 - 0.902))
    assert difference.p == pytest.approx(stats.ttest_ind(first, second, equal_var=False).pvalue)


def test_a_side_that_never_varies_adds_no_error():
    # t = 3 / 1 with one degree of freedom, where t follows Cauchy's distribution.
    assert compare(np.full(4, 5.0), np.array([1.0, 3])).p == pytest.approx(1 - 2 * math.atan(3) / math.pi)


def test_a_single_seed_is_tested_as_one_more_draw_on_either_side():
    # t = 4 / sqrt(1 + 1/3) = sqrt(12). With two degrees of freedom, p = 1 - t / sqrt(2 + t²).
    one, three = np.array([6.0]), np.array([1.0, 2, 3])
    for difference in (compare(one, three), compare(three, one)):
        assert (difference.test, difference.p) == ("prediction", pytest.approx(1 - math.sqrt(12 / 14)))


@pytest.mark.parametrize(("first", "second"), [([0.1], [0.7]), ([0.1], [0.7] * 3), ([0.1] * 3, [0.7] * 10)])
def test_without_any_spread_there_is_no_test(first, second):
    difference = compare(np.array(first), np.array(second))
    assert (difference.test, difference.p) == ("undefined", None)


def test_holm_steps_down_never_falls_and_skips_undefined_tests():
    # In order: 0.005 * 5, 0.01 * 4, 0.012 * 3 (raised to 0.04), 0.6 * 2 (cut to 1), 0.7 (raised to 1).
    assert holm([0.012, None, 0.7, 0.005, 0.6, 0.01]) == pytest.approx([0.04, None, 1, 0.025, 1, 0.04])
