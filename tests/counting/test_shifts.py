import numpy as np
import pandas as pd
import pytest
from scipy.stats import hypergeom
from tabulating import of_clusters, of_codes

from shoal.counting.counts import Tabulator
from shoal.counting.facts import gather, mention_facts
from shoal.counting.people import People
from shoal.counting.shifts import adjusted_p, compare, find_shifts

STEADY = np.repeat(np.arange(10), 20)


def shifts_in(*weeks, places=None, period="auto", stray=None):
    clusters = np.concatenate(weeks)
    times = np.datetime64("2024-01-01", "s") + np.repeat(np.arange(len(weeks)) * 7 * 86400, list(map(len, weeks)))
    if stray:
        times[0] = stray
    places = np.arange(len(clusters)) if places is None else places
    return find_shifts(of_clusters(clusters, clusters // 5), times, places, period, 3, {})


def flags(shifts):
    return {(one["kind"], one["id"], one["latest"], one["baseline"]) for one in shifts.rows if one["flagged"]}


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


def test_chance_raises_a_flag_in_at_most_a_tenth_of_periods_however_many_texts_a_person_writes():
    rng, own = np.random.default_rng(0), np.repeat(np.arange(15), np.arange(10, 160, 10))
    person = np.repeat(np.arange(len(own)), rng.integers(1, 6, len(own)))
    tabulator, copies = of_clusters(own[person], own[person] // 3, person), np.arange(len(person))
    sides = ((rng.permutation(len(own)) < 300)[person].astype(int) for _ in range(150))
    assert (
        0.02 < np.mean([any(one["flagged"] for one in compare(tabulator, each, copies, {})) for each in sides]) <= 0.1
    )


def test_a_code_is_tested_but_a_change_of_coder_is_no_change():
    rows, nobody = np.arange(1000), np.zeros(1000, bool)
    sides, truth = (rows >= 500).astype(int), np.column_stack([rows % 10 < 4, rows % 10 < 1 + 3 * (rows >= 500)])
    chances = 0.9 * (truth & (rows // 10 % 2 == 0)[:, None])  # The model finds half, and people coded the baseline.
    shifts = compare(of_codes(truth, chances, nobody, is_coded=rows < 500), sides, rows, {})
    assert [(one["kind"], one["id"]) for one in shifts if one["flagged"]] == [("code", 1)]


@pytest.mark.parametrize(
    ("ward_share", "is_flagged", "column"), [(50, False, "Service"), (65, True, "Service"), (100, True, None)]
)
def test_the_mix_explains_a_change_only_as_far_as_it_goes(ward_share, is_flagged, column):
    """Half of the ward's people say it, and a tenth of the clinic's. The ward goes from 20% of them to 60%."""
    rows, services = np.arange(2000), np.repeat([0, 1, 0, 1], [200, 800, 600, 400])
    says = rows % 100 < np.where(services == 1, 10, np.where(rows < 1000, 50, ward_share))
    categories = {"Service": (services, ["Ward", "Clinic"]), "Odd": (rows % 2, ["Even", "Odd"])}
    (rise,) = (one for one in compare(of_clusters(says.astype(int)), rows // 1000, rows, categories) if one["id"] == 1)
    assert (rise["flagged"], rise["mix_column"]) == (is_flagged, column)


@pytest.mark.parametrize(("late_wave", "column"), [(1000, None), (400, "Wave")])
def test_a_value_that_had_no_people_before_explains_no_change_away(late_wave, column):
    rows = np.arange(2000)
    waves = (rows >= 2000 - late_wave).astype(int)
    says, categories = rows % 10 < 1 + 5 * waves, {"Wave": (waves, ["Old", "New"])}
    (rise,) = (one for one in compare(of_clusters(says.astype(int)), rows // 1000, rows, categories) if one["id"] == 1)
    assert (rise["flagged"], rise["mix_column"]) == (True, column)


@pytest.mark.parametrize(("by_hand", "tested"), [((), {0, 10_000}), ([10_000], {0})])
def test_a_cluster_that_people_filled_by_hand_is_not_tested(by_hand, tested):
    clusters = np.array([0, 0, 10_000])
    mentions = pd.DataFrame({"row": range(3), "cluster": clusters, "theme": clusters, "tone": None})
    facts = gather(People.of(np.arange(3), clusters >= 0, None), mention_facts(mentions, clusters, by_hand))
    assert set(facts.to_test("cluster")["id"]) == set(facts.to_test("theme")["id"]) == tested
    assert Tabulator(facts).count().query("kind == 'cluster' and id == 10_000")["count"].max() == 1


def test_copies_of_one_text_are_not_a_rise():
    weeks = *[STEADY] * 3, np.r_[STEADY, [0] * 50]
    assert ("cluster", 0, 70, 60) in flags(shifts_in(*weeks))
    assert not flags(shifts_in(*weeks, places=np.arange(850).clip(max=800)))


def test_a_ripple_in_a_large_corpus_is_not_flagged():
    shifts = shifts_in(np.tile(STEADY, 500), np.r_[np.tile(STEADY, 500), [0] * 1000], period="week")
    assert shifts.rows[0]["p"] < 1e-6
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
    [([STEADY[:9]] * 2, "and has 18."), ([STEADY], "far enough"), ([STEADY, STEADY[:5]], "has 5 people")],
)
def test_too_little_data_is_explained(weeks, reason):
    shifts = shifts_in(*weeks, period="week")
    assert not shifts.rows
    assert reason in shifts.about["why_not"]


def test_nothing_is_said_without_times():
    assert (
        find_shifts(of_clusters(STEADY), np.full(200, np.datetime64("NaT", "s")), STEADY, "auto", 8, {}).about is None
    )
