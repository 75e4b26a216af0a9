from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest
from tabulating import of_clusters, of_codes

from shoal.counting.counts import Tabulator
from shoal.counting.people import Cells, People, find_respondents, read_weights
from shoal.errors import ShoalError


def counted(tabulator, kind, cells=None):
    table = tabulator.count(None if cells is None else Cells.of(tabulator.facts.people, cells, cells.max() + 1))
    return table[table["kind"] == kind].reset_index(drop=True)


def test_a_person_counts_once_however_often_they_say_it():
    table = counted(of_clusters(np.array([0, 0, 0, 1, 1, -1]), respondents=np.array([7, 7, 8, 8, 9, 5])), "cluster")
    assert table[["count", "base", "share"]].to_numpy().tolist() == [[2, 3, 2 / 3], [2, 3, 2 / 3]]


def test_weights_move_the_share_and_widen_its_range_but_leave_the_count():
    clusters = np.repeat([0, 1], [10, 30])
    plain, weighted = (
        counted(of_clusters(clusters, weights=each), "cluster").iloc[0] for each in (None, 3.0 - 2 * clusters)
    )
    assert (plain["count"], plain["share"], weighted["count"], weighted["share"]) == (10, 0.25, 10, 0.5)
    for row, hits, size in ((plain, 10, 40), (weighted, 15, 30)):  # Kish's size is 60 ** 2 / 120.
        wilson = binomtest(hits, size).proportion_ci(method="wilson")
        assert (row["share_low"], row["share_high"]) == pytest.approx(wilson, abs=1e-4)


def test_the_overall_mean_has_those_who_rated_without_a_word_but_no_row_of_totals():
    everybody, ratings = People.of(np.arange(4), np.ones(4, bool)), np.array([1.0, 5, 5, 11])
    means = of_clusters(np.array([0, 0, -1, -1])).average(ratings, everybody)
    assert means.groupby("kind")["mean"].first().to_dict() == {"all": 11 / 3, "cluster": 3}


def test_the_count_is_the_models_corrected_by_its_mean_error():
    truth, chances = (np.arange(1000) % 10 < 4)[:, None], (np.arange(1000) % 10 < 2)[:, None].astype(float)
    code = counted(tabulator := of_codes(truth, chances, np.arange(1000) < 100), "code").iloc[0]
    assert (code["count"], code["listed"], code["standing"]) == (400, 220, "estimated")
    assert tabulator.accuracy().to_numpy().tolist() == [[1, 0.5]]


def test_misses_that_a_person_hunts_down_after_the_draw_are_not_added_twice():
    rows = np.arange(1000)
    truth, chances = (rows % 10 < 4)[:, None], (rows % 10 < 2)[:, None].astype(float)
    tabulator = of_codes(truth, chances, rows < 100, is_coded=(rows < 100) | (rows % 10 == 2), is_late=True)
    assert counted(tabulator, "code").loc[0, ["count", "listed"]].tolist() == [400, 310]


@pytest.mark.parametrize(("reached", "standing"), [(1000, "estimated"), (960, "estimated"), (700, "unchecked")])
def test_a_sample_stops_checking_once_many_texts_have_arrived_since(reached, standing):
    truth, rows = np.ones((1000, 1), bool), np.arange(1000)
    scattered = of_codes(truth, truth * 0.9, (rows < reached) & (rows % 5 == 0))
    shuffled = of_codes(truth, truth * 0.9, rows < 200).facts  # Only the dates show that the last rows are newer.
    days = np.where(rows < reached, rows % 30, 45).astype("M8[D]")
    dated = Tabulator(replace(shuffled, checks=replace(shuffled.checks, times=days)))
    assert [counted(each, "code")["standing"][0] for each in (scattered, dated)] == [standing] * 2


def test_too_few_drawn_people_check_nothing_and_a_whole_coding_is_exact():
    truth = np.ones((100, 1), bool)
    few = counted(of_codes(truth, truth * 0.9, np.arange(100) < 29), "code").iloc[0]
    assert (few["standing"], few[["low", "high", "share_low"]].isna().all()) == ("unchecked", True)
    whole = counted(of_codes(truth, truth * 0.1, np.zeros(100, bool), is_coded=np.ones(100, bool)), "code").iloc[0]
    assert whole[["low", "count", "high", "standing"]].tolist() == [100, 100, 100, "counted"]


def test_people_of_whom_only_some_texts_were_checked_give_no_range():
    truth, respondents = np.ones((400, 1), bool), np.arange(400) // 2
    tabulator = of_codes(truth, truth * 0.9, (np.arange(400) < 80) | (np.arange(400) % 8 == 0), respondents)
    assert (counted(tabulator, "code")["standing"][0], tabulator.sample.unfinished) == ("unchecked", 40)


@pytest.mark.parametrize(("most_texts", "is_weighted"), [(1, False), (5, True)])
@pytest.mark.parametrize(("found", "false"), [(0.95, 0.002), (0.5, 0.05), (0, 0)])
def test_ranges_hold_the_truth_overall_and_in_slices_with_an_overconfident_model(found, false, most_texts, is_weighted):
    """Each of the 400 codes is a trial, and the model misses half as many again in one slice."""
    random, shares = np.random.default_rng(0), np.tile([0.01, 0.03, 0.1, 0.5], 100)
    has, site = random.random((800, 400)) < shares, random.choice(3, 800, p=[0.6, 0.3, 0.1])
    person = np.repeat(np.arange(800), random.integers(1, most_texts + 1, 800))
    truth = has[person] & ((np.diff(person, prepend=-1) > 0)[:, None] | (random.random((len(person), 400)) < 0.5))
    said = random.random(truth.shape) < np.where(truth, found / (1 + (site == 1))[person, None], false)
    weights = random.lognormal(0, 0.7, 800)[person] if is_weighted else None
    tabulator = of_codes(truth, said * 0.99, (random.permutation(800) < 100)[person], person, weights)
    for cells in (0 * site, site):
        table = counted(tabulator, "code", cells[person])
        true, share = pd.DataFrame(has).groupby(cells).sum().to_numpy().ravel(), shares[table["id"]]
        assert np.mean((table["low"] <= true) & (true <= table["high"])) >= 0.93
        assert np.mean((table["share_low"] <= share) & (share <= table["share_high"])) >= 0.93
    overall = counted(tabulator, "code")
    assert np.median((overall["high"] - overall["low"])[shares == 0.1]) < 800 * 0.3  # They still say something.


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.integers(1, 150), st.floats(0, 1), st.booleans())
def test_slices_add_up_and_every_figure_is_within_its_bounds(seed, count, checked, is_weighted):
    random = np.random.default_rng(seed)
    person, site = np.repeat(np.arange(count), random.integers(1, 4, count)), random.integers(4, size=count)
    truth, chances = random.random((len(person), 5)) < random.random(5), random.random((len(person), 5)) ** 3
    is_drawn, weights = (
        (random.random(count) < checked)[person],
        random.choice([0, 0.2, 1, 9], count) + (site == site[0]),
    )
    is_coded = is_drawn | (random.random(len(person)) < 0.1)
    chances *= random.random(chances.shape) < 0.5
    tabulator = of_codes(
        truth, chances, is_drawn, person, weights[person] if is_weighted else None, is_coded, seed % 2 > 0
    )
    whole, parts = counted(tabulator, "code"), counted(tabulator, "code", site[person])
    assert (
        parts.groupby("id")[["count", "listed"]].sum().to_numpy().tolist()
        == whole[["count", "listed"]].to_numpy().tolist()
    )
    known = pd.DataFrame(truth & is_coded[:, None]).groupby(person).any().sum()
    assert (known <= whole["count"]).all()
    for table in (whole, parts):
        assert ((table["count"] <= table["base"]) & ~(table["share"] > 1) & ~(table["share"] < 0)).all()
        ranged = table[(table["standing"] != "unchecked") & table["share"].notna()]
        assert (ranged[["low", "count", "high", "base"]].diff(axis=1).iloc[:, 1:] >= 0).all(axis=None)
        assert (ranged[["share_low", "share", "share_high"]].diff(axis=1).iloc[:, 1:] >= 0).all(axis=None)


def column(cells):
    return pa.chunked_array([cells], pa.string())


def test_a_row_is_a_person_unless_a_column_names_them():
    ids = column(["1", "1", "2", "", "", "3", "4"])
    assert pd.factorize(find_respondents(ids))[0].tolist() == [0, 0, 1, 2, 3, 4, 5]
    named = column(["", "", "Jo Li", "jo li ", "Al", None, "JO LI"])
    assert len(set(find_respondents(ids, column(["aB", "aB", "Ab", "N/A", "n/a", "x", "x"]), ["X"]))) == 6
    assert pd.factorize(find_respondents(ids, named))[0].tolist() == [0, 0, 1, 1, 2, 3, 1]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["0,853", "1,204", ""], [0.853, 1.204, 0]),
        ([" 1.5", "2E-02", "n/a"], [1.5, 0.02, 0]),
        (["1", "", "1"], 'id b has nothing in "w"'),
        (["-99", "1", "1"], 'id a has "-99"'),
        (["1,204", "2", "1"], "no separator of thousands"),
        (["0", "0", "5"], "Every weight"),
    ],
)
def test_a_text_needs_a_weight_that_can_be_read_in_one_way(cells, expected):
    texts = pa.table({"id": list("abc"), "text": ["x", "y", " "]})
    if isinstance(expected, str):
        with pytest.raises(ShoalError, match=expected):
            read_weights(column(cells), texts, "w")
    else:
        assert read_weights(column(cells), texts, "w").tolist() == expected
