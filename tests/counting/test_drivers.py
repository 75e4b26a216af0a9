import numpy as np
import pyarrow as pa
import pytest
from scipy import sparse

from shoal.counting.columns import read_column
from shoal.counting.pack.drivers import find_drivers
from shoal.counting.pack.ratings import read_ratings
from shoal.errors import ShoalError

NAN = np.nan
FRIENDS_AND_FAMILY = ["Very good", "Good", "Neither good nor poor", "Poor", "Very poor", "Don't know"]


def ratings_of(cells, name="Rating", steps=(), leans=NAN):
    return read_ratings(name, read_column(pa.chunked_array([cells])), steps, lambda: np.array(leans, float))


@pytest.mark.parametrize(
    ("cells", "ratings", "ends"),
    [
        (["5", "4.0", " 2", "", "-99"], [5, 4, 2, NAN, NAN], (1, 5)),
        (["5 stars", "1 star", "3/5", "★★★★☆", "⭐️⭐️"], [5, 1, 3, 4, 2], (1, 5)),
        (["10 - Extremely likely", "7", "0 - Not at all likely"], [10, 7, 0], (0, 10)),
        (FRIENDS_AND_FAMILY, [5, 4, 3, 2, 1, NAN], (1, 5)),
        (["very satisfied", "Satisfied", "Dissatisfied"], [5, 4, 2], (1, 5)),
        (["Excellent", "Very good", "Good", "Fair", "Poor"], [5, 4, 3, 2, 1], (1, 5)),
        (["Strongly agree", "Agree", "Somewhat disagree", "Strongly disagree"], [4, 3, 2, 1], (1, 4)),
        (["Extremely likely", "Likely", "Unlikely", "Not at all likely"], [4, 3, 2, 1], (1, 4)),
        (["1 - Very good", "2 - Good", "5 - Very poor", "6 - Don't know"], [1, 2, 5, NAN], (5, 1)),
        (["Good (2)", "Very good (1)", "Poor (4)", "Very poor (5)"], [2, 1, 4, 5], (5, 1)),
        (["-5", "0", "3", "5", "-2"], [-5, 0, 3, 5, -2], (-5, 5)),
    ],
)  # fmt: skip
def test_a_scale_is_read_as_people_write_it(cells, ratings, ends):
    found, scale = ratings_of(cells)
    np.testing.assert_equal(found, ratings)
    assert (scale.worst, scale.best) == ends


def test_the_texts_show_when_1_is_best():
    _, scale = ratings_of(["1", "2", "4", "5"] * 10, leans=[1, 1, -1, -1] * 10)
    assert (scale.best, scale.known_by, scale.poor_until) == (1, "inferred", 4)
    assert scale.is_poor(np.array([1.0, 3, 4, 5])).tolist() == [0, 0, 1, 1]


def test_a_recommendation_is_an_nps_even_if_nobody_gave_0():
    _, scale = ratings_of(["10", "9", "3"], name="How likely are you to recommend us?")
    assert scale.is_nps
    assert scale.is_poor(np.array([6.0, 7])).tolist() == [1, 0]


def test_a_scale_that_is_stated_holds():
    np.testing.assert_equal(
        ratings_of(["gut", "Schlecht", "mittel"], steps=["schlecht", "mittel", "gut"])[0], [3, 1, 2]
    )
    ratings, scale = ratings_of(["1", "5", "6"], steps=["5", "1"])
    np.testing.assert_equal(ratings, [1, 5, NAN])
    assert (scale.best, scale.unread) == (1, 1)


def test_words_that_are_no_known_scale_are_refused_with_the_cure():
    with pytest.raises(ShoalError, match=r'"gut".*--scale'):
        ratings_of(["gut", "gut", "schlecht"])


def survey(effects, people=3000, seed=0, one_each=False):
    random = np.random.default_rng(seed)
    says = np.eye(len(effects))[random.integers(len(effects), size=people)]
    if not one_each:
        says = (random.random(says.shape) < 0.1).astype(float)
        says[:, 1] = np.where(random.random(people) < 0.6, says[:, 0], says[:, 1])  # It goes with the first.
    return says, 4 + says @ effects + random.normal(size=people), random.lognormal(0, 0.4, people)


def test_an_effect_allows_for_what_else_people_say_as_least_squares_does():
    says, ratings, weights = survey([-1.5, 0, 0.8, 0, 0])
    table = find_drivers(sparse.csc_array(says), ratings, weights)
    assert ratings[says[:, 1] == 1].mean() < ratings.mean() - 0.5
    assert table["is_sure"].tolist() == [True, False, True, False, False]
    design = np.column_stack([np.ones(len(says)), says[:, [0, 2, 1]]]) * np.sqrt(weights)[:, None]
    expected = np.linalg.lstsq(design, ratings * np.sqrt(weights))[0]
    assert table["effect"][1] == pytest.approx(expected[3])
    assert table["impact"][0] == pytest.approx(table["effect"][0] * np.average(says[:, 0], weights=weights))


def test_one_bad_cluster_does_not_make_the_others_look_good():
    says, ratings, weights = survey([-2, 0, 0, 0, 0, 0], one_each=True)
    table = find_drivers(sparse.csc_array(says), ratings, weights)
    assert table["is_sure"].tolist() == [True, *[False] * 5]
    assert table["low"][0] < -2 < table["high"][0]


def test_a_group_that_everybody_is_in_has_no_effect():
    table = find_drivers(sparse.csc_array(np.ones((40, 1))), np.arange(40.0), np.ones(40))
    assert np.isnan(table["effect"][0])
