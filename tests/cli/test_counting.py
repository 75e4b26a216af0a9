"""Exports on which a count was once wrong, each with its right value."""

import re
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import shoal
from planted import TOPICS, planted
from projects import CHEAP, shoal_

EXPORTS = Path(__file__).parents[1] / "exports"
QUICK = ["-k", 4, "--set", "describe.map_texts=0", "--set", "drafts=1"]


def briefing(out):
    html = (out / "report.html").read_text(encoding="utf-8").split("<main>")[1].split("<section")[0]
    return " ".join(unescape(re.sub("<[^>]*>", "", html)).split())


@pytest.mark.usefixtures("mirror")
def test_weights_give_price_its_share(tmp_path):
    shoal_("cluster", EXPORTS / "weighted.csv", *QUICK, "--out", out := tmp_path / "out")
    assert set(pd.read_csv(out / "counts.csv").query("kind == 'theme' and measure == 'main'")["share"]) == {0.25}
    shoal_("report", out, "--weight", "weight")
    price = pd.read_csv(out / "counts.csv").query("kind == 'theme' and name.str.contains('price')").iloc[0]
    assert (price["count"], price["share"]) == (15, 0.775)
    assert "an effective sample size of 24." in briefing(out)
    assert "78% (58% to 90%) 15" in briefing(out)


def test_a_bad_weight_is_refused_before_the_fit(tmp_path):
    pd.read_csv(EXPORTS / "weighted.csv").replace({"weight": {3.1: None}}).to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(shoal.ShoalError, match=r'nothing in "weight" .* no usable weight: 15'):
        shoal_(
            "cluster", tmp_path / "a.csv", "--weight", "weight", "--set", "encoder=no/such", "--out", tmp_path / "out"
        )


def test_minus_99_is_neither_a_rating_nor_an_answer(tmp_path):
    shoal_("cluster", EXPORTS / "missing-code.csv", "--by", "rating", "-k", 4, *CHEAP, "--out", out := tmp_path / "out")
    assert shoal.read("slices", folder=out).iloc[0][["mean", "low", "high"]].tolist() == [
        pytest.approx(3.41, abs=0.005),
        1,
        5,
    ]
    assert briefing(out).startswith("60 answers; 15 non-answers")
    assert "-99 is taken to mean no answer" in briefing(out)
    shoal_("report", out, "--by", "rating", "--by", "id", "--missing", "rating=5", "--missing", "1")
    overall = shoal.read("slices", folder=out).query("kind == 'all'")
    assert overall.query("column == 'rating'")[["low", "high"]].to_numpy().tolist() == [[2, 4]]
    assert "“id”, 1 is taken to mean no answer" in (out / "report.html").read_text(encoding="utf-8")


@pytest.mark.usefixtures("mirror")
def test_coded_non_answers_are_in_the_base_and_coder_agrees(tmp_path):
    table = pd.read_csv(EXPORTS / "coded-nothing.csv", keep_default_na=False)
    table.loc[len(table)] = [999, "Skipped", ""]  # Nobody coded this non-answer.
    table.to_csv(file := tmp_path / "a.csv", index=False)
    shoal_("cluster", file, "--text", "comment", "--coded", "codes", *QUICK, "--out", out := tmp_path / "out")
    counts = shoal.read("code_counts", folder=out)
    assert counts.set_index("code").loc["No suggestion", ["count", "share"]].tolist() == [24, 24 / 84]
    assert counts["share"].sum() == pytest.approx(1)
    assert briefing(out).startswith("84 answers; 1 non-answer is counted apart.")
    pd.testing.assert_frame_equal(
        shoal.Coder().fit(table["comment"], table["codes"]).counts_, counts, check_dtype=False
    )


@pytest.mark.usefixtures("mirror")
def test_codes_go_to_the_answer_to_their_own_question(tmp_path):
    texts, out = ["--text", 2, "--text", 3, "--coded", 4, *QUICK], tmp_path / "out"
    shoal_("cluster", EXPORTS / "two-questions-coded.csv", *texts, "--set", "codes.random=true", "--out", out)
    shoal_("assign", out, EXPORTS / "two-questions-coded.csv", "--out", tmp_path / "new.csv")
    for file in (out / "assignments.csv", tmp_path / "new.csv"):
        theirs = pd.read_csv(file).query("code_sources == 'person'")
        assert theirs["text_column"].tolist() == ["Worst thing"] * 40
    assert briefing(out).startswith("120 texts from 60 people.")
    assert shoal.read("code_counts", folder=out)["low"].isna().all()  # The second question was not checked.


def survey(path, rows):
    pd.DataFrame(rows).to_csv(path, index=False)
    return path


def test_a_corpus_that_grows_evenly_has_no_cluster_that_grew(tmp_path):
    texts, options = planted(130, tuple(TOPICS))[0], ["-k", 5, *CHEAP]
    shoal_("cluster", survey(tmp_path / "a.csv", {"text": texts[:500]}), *options, "--out", tmp_path / "a")
    shoal_(
        "cluster", survey(tmp_path / "b.csv", {"text": texts}), "--previous", tmp_path / "a", "--out", tmp_path / "b"
    )
    said = shoal_("diff", tmp_path / "a", tmp_path / "b").output
    assert "150 came" in said
    assert "grew" not in said
    assert shoal.read("changes", folder=tmp_path / "b").empty


def test_a_rise_that_comes_from_one_service_sending_more_is_said_to(tmp_path):
    """The ward talks of food and the clinic of bills, every month. In April the ward sends five times as much."""
    food, bills = (iter(planted(400, (topic,))[0]) for topic in ("kitchen", "billing"))
    sent = [(month, "Ward") for month in range(1, 5) for _ in range(150 if month == 4 else 30)]
    sent += [(month, "Clinic") for month in range(1, 5) for _ in range(90)]
    rows = [
        {"text": next(food if service == "Ward" else bills), "Service": service, "Day": f"2025-0{month}-01"}
        for month, service in sent
    ]
    shoal_(
        "cluster", survey(tmp_path / "a.csv", rows), "--time", "Day", "-k", 2, *CHEAP, "--out", out := tmp_path / "out"
    )
    assert "What really changed" in briefing(out)
    shoal_("report", out, "--by", "Service")
    assert not shoal.read("shifts", folder=out)["flagged"].any()
    assert "What really changed" not in briefing(out)
    assert "The mix explains this: Service “Ward” went from 25% to 62% of the responses." in briefing(out)


def test_a_day_with_one_text_is_not_drawn_as_all_of_them(tmp_path, page):
    texts = planted(200, ("kitchen", "billing"))[0]
    days = pd.Timestamp("2025-03-01") + pd.to_timedelta(np.append(np.arange(399) % 5, 9), "D")
    file = survey(tmp_path / "a.csv", {"text": texts, "Day": days})
    shoal_("cluster", file, "--time", "Day", "-k", 2, *CHEAP, "--out", out := tmp_path / "out")
    peaks = re.findall(r"up to (\d+)%", briefing(out))
    assert len(peaks) == 2
    assert max(map(int, peaks)) < 65
    page.goto(
        f"{(out / 'report.html').as_uri()}#clusters?cluster={shoal.read('assignments', folder=out)['cluster'][399]}"
    )
    page.click("#shares")
    assert float(page.inner_text("#timeline .top").strip("%")) < 65
    assert "periods with fewer than 10 texts" in page.inner_text("#timeline small")
