"""Clusters keep their ids from one result to the next."""

import pandas as pd
import pytest

import shoal
from planted import planted
from projects import shoal_, write_tickets


@pytest.fixture
def cluster(tmp_path):
    def run(topics, *options, size=60, seed=0, garden=0):
        """The id of each topic, after checking that it is one whole cluster. With `garden`, that many texts' ids."""
        texts, labels = planted(size, topics, seed)
        texts += planted(60, ("garden",))[0][:garden]
        out = tmp_path / "out"
        previous = ["--previous", out] if out.exists() else []
        tickets = write_tickets(tmp_path / "tickets.csv", texts)
        shoal_("cluster", tickets, "--out", out, "--set", "describe.map_texts=0", *previous, *options)
        clusters = pd.read_parquet(out / "assignments.parquet")["cluster"]
        pairs = set(zip(labels, clusters, strict=False))
        assert len(pairs) == len(topics) == len({cluster for _, cluster in pairs})
        return dict(pairs) | ({"garden": set(clusters[-garden:])} if garden else {})

    return run


@pytest.mark.parametrize("method", ["blend", pytest.param("arl_adv", marks=pytest.mark.slow), "kmeans_tfidf"])
def test_ids_go_on_and_a_retired_id_is_never_used_again(cluster, method, tmp_path, page):
    first = cluster(("billing", "login", "delivery", "kitchen"), "-k", 4, "--method", method)
    gone = max(first, key=first.get)
    rest = tuple(topic for topic in first if topic != gone)
    # None of the earlier texts is there again, only their topics.
    assert cluster(rest, seed=1) == {topic: first[topic] for topic in rest}
    assert cluster((*rest, "garden"), seed=2) == {**{topic: first[topic] for topic in rest}, "garden": 4}

    page.goto((tmp_path / "out/report.html").as_uri())
    opening = page.locator("main section").first.inner_text()
    assert "appeared" in opening
    assert "4 · " in opening


def test_ids_carry_over_to_another_method(cluster):
    topics = ("billing", "login", "delivery")
    first = cluster(topics, "-k", 3, "--method", "gsdmm")
    assert cluster(topics, "--method", "kmeans_tfidf", "--seed", 5, size=90, seed=1) == first


@pytest.mark.parametrize(
    "method",
    ["blend", pytest.param("arl_adv", marks=pytest.mark.slow), pytest.param("kmeans_tfidf", marks=pytest.mark.slow)],
)
def test_a_topic_that_arrives_a_few_texts_at_a_time_gets_a_new_id(cluster, method):
    topics = ("billing", "login", "delivery")
    first = cluster(topics, "-k", 3, "--method", method)
    for size in (4, 8, 13, 20, 30):
        last = cluster(topics, garden=size)
    assert last == {**first, "garden": {3}}


def test_the_earlier_options_hold_and_a_tiny_start_does_not(cluster, tmp_path):
    options = ["-k", 3, "--method", "kmeans_tfidf", "--id", "Id", "--set", "preprocess.extra_stop_words=invoice"]
    with pytest.warns(shoal.ShoalWarning):
        cluster(("billing", "login"), *options, size=1)
    cluster(("billing", "login", "delivery"))
    assert shoal.load(tmp_path / "out").predict(["invoice"]).tolist() == [-1]
    assert shoal.read("assignments", folder=tmp_path / "out")["id"][0] == "0000"


def test_diff_does_not_compare_the_ids_of_unrelated_results(cluster, tmp_path):
    cluster(("billing", "login"), "-k", 2, "--method", "kmeans_tfidf")
    (tmp_path / "out").rename(tmp_path / "other")
    cluster(("kitchen", "garden"), "-k", 2, "--method", "kmeans_tfidf")
    assert "ids are unrelated" in shoal_("diff", tmp_path / "other", tmp_path / "out").stdout
