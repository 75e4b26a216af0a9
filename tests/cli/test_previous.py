"""Clusters keep their ids from one result to the next."""

import pandas as pd
import pytest

from planted import planted
from projects import shoal_, write_tickets


@pytest.fixture
def cluster(tmp_path):
    def run(topics, *options, size=60, seed=0):
        """The id of each topic, after checking that it is one whole cluster."""
        texts, labels = planted(size, topics, seed)
        out = tmp_path / "out"
        previous = ["--previous", out] if out.exists() else []
        tickets = write_tickets(tmp_path / "tickets.csv", texts)
        shoal_("cluster", tickets, "--out", out, "--set", "describe.map_texts=0", *previous, *options)
        pairs = set(zip(labels, pd.read_parquet(out / "assignments.parquet")["cluster"], strict=True))
        assert len(pairs) == len(topics) == len({cluster for _, cluster in pairs})
        return dict(pairs)

    return run


@pytest.mark.parametrize("method", ["arl_adv", "kmeans_tfidf"])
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
