import numpy as np
import pytest
from scipy.stats import hypergeom

from shoal.topics.timeline import adjusted_p, compare, find_shifts

STEADY = np.repeat(np.arange(10), 20)


def shifts_in(*weeks, places=None, period="auto", stray=None):
    clusters = np.concatenate(weeks)
    times = np.datetime64("2024-01-01", "s") + np.repeat(np.arange(len(weeks)) * 7 * 86400, list(map(len, weeks)))
    if stray:
        times[0] = stray
    places = np.arange(len(clusters)) if places is None else places
    return find_shifts(times, {"theme": clusters // 5, "cluster": clusters}, places, period, 3)


def flags(shifts):
    return {(one.kind, one.id, one.latest, one.baseline) for one in shifts.rows if one.flagged}


def test_a_rise_and_a_fall_are_flagged_against_the_weeks_before():
    shifts = shifts_in(*[STEADY] * 5, np.where(STEADY == 1, 0, STEADY))
    assert flags(shifts) == {("cluster", 0, 40, 60), ("cluster", 1, 0, 60)}
    assert shifts.about == {
        "unit": "week",
        "latest_span": ["2024-02-05", "2024-02-11"],
        "baseline_span": ["2024-01-15", "2024-02-04"],
        "latest_size": 200,
        "baseline_size": 600,
    }


def test_one_group_gets_about_fishers_p_and_many_get_that_many_times_more():
    (alone,) = adjusted_p(np.array([25]), np.array([60]), 200, 1000)
    assert 1 <= alone / hypergeom.sf(24, 1000, 60, 200) <= 1.5  # The excess is the allowance for a fall.
    assert adjusted_p(np.array([25, 12, 12]), np.array([60] * 3), 200, 1000)[0] == pytest.approx(3 * alone)


def test_chance_raises_a_flag_in_about_a_tenth_of_periods():
    rng, clusters = np.random.default_rng(0), np.repeat(np.arange(15), np.arange(10, 160, 10))
    groups, places = {"theme": clusters // 3, "cluster": clusters}, np.arange(len(clusters))
    alarms = [any(one.flagged for one in compare(groups, rng.permutation(places) < 300, places)) for _ in range(400)]
    assert 0.05 < np.mean(alarms) < 0.13  # 0.1 and two standard errors


def test_copies_of_one_text_are_not_a_rise():
    weeks = *[STEADY] * 3, np.r_[STEADY, [0] * 50]
    assert ("cluster", 0, 70, 60) in flags(shifts_in(*weeks))
    assert not flags(shifts_in(*weeks, places=np.arange(850).clip(max=800)))


def test_a_ripple_in_a_large_corpus_is_not_flagged():
    shifts = shifts_in(np.tile(STEADY, 500), np.r_[np.tile(STEADY, 500), [0] * 1000], period="week")
    assert shifts.rows[0].p < 1e-6
    assert not flags(shifts)


def test_a_week_that_has_barely_begun_is_joined_to_the_one_before():
    about = shifts_in(*[STEADY] * 3, STEADY[:9]).about
    assert (about["latest_span"], about["latest_size"]) == (["2024-01-15", "2024-01-28"], 209)


def test_stray_dates_and_texts_without_a_cluster_are_left_out():
    about = shifts_in(STEADY, STEADY, np.r_[STEADY, -1], stray="2099-01-01").about
    assert (about["latest_span"][0], about["latest_size"], about["baseline_size"]) == ("2024-01-15", 200, 399)


def test_thin_weeks_are_compared_by_the_month():
    assert shifts_in(*[STEADY[::8]] * 17).about["unit"] == "month"


@pytest.mark.parametrize(
    ("weeks", "reason"),
    [([STEADY[:9]] * 2, "and has 18."), ([STEADY], "far enough"), ([STEADY, STEADY[:5]], "has 5 texts")],
)
def test_too_little_data_is_explained(weeks, reason):
    shifts = shifts_in(*weeks, period="week")
    assert not shifts.rows
    assert reason in shifts.about["why_not"]


def test_nothing_is_said_without_times():
    assert find_shifts(np.full(200, np.datetime64("NaT", "s")), {"cluster": STEADY}, STEADY, "auto", 8).about is None
