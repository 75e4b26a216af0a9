from dataclasses import replace

import pandas as pd
import pytest

from shoal.report.metrics import metrics
from shoal.report.page import render_page
from shoal.report.protocols.section import MEASURES, ProtocolResult, kmeans_table, split_table
from shoal.report.tables.export import to_markdown


@pytest.fixture
def protocol():
    rows = [
        {"fraction": fraction, "algorithm": algorithm, "trained": trained, "clustered": 100 - trained, "k": 5}
        | {"found": 5, **dict.fromkeys(MEASURES, 0.25)}
        for fraction, trained in ((0.2, 20), (0.5, 50), (0.9, 90))
        for algorithm in ("kmeans", "dbscan", "kmeans_tfidf", "random")
    ]
    scores = pd.DataFrame(rows)
    scores.loc[scores["algorithm"].isin(["dbscan", "random"]), ["silhouette", "mean"]] = float("nan")
    return ProtocolResult("drugs-ap", "pets", "drugs", "paper", scores, recipe="paper", pretrained="minilm")


def test_published_figures_stand_beside_ours_and_are_marked(protocol):
    lines = to_markdown(split_table(protocol, 0.9)).splitlines()
    ours = lines.index("| DBSCAN | 5 | 0.250 | 0.250 | 0.250 | 0.250 | 0.250 | undefined | undefined |")
    assert lines[ours + 1].startswith("| *published: another sample, not comparable* |  | *(.000)* | *(1.000)* |")
    assert split_table(protocol, 0.9).rows[0].published.values["v_measure"] == ".873"


@pytest.mark.parametrize("change", [{"recipe": "tuned"}, {"kind": "fixed"}, {"reader": "files"}])
def test_only_the_papers_own_experiment_has_published_figures(protocol, change):
    assert not any(row.published for row in split_table(replace(protocol, **change), 0.9).rows)


def test_protocols_that_cluster_the_same_texts_share_their_controls(protocol):
    names = [row.name for row in kmeans_table([protocol, replace(protocol, pretrained=None)]).rows]
    assert names[:4] == ["AP, paper recipe, at 0.2", "AS, paper recipe, at 0.2", "TF-IDF k-means", "Random"]
    assert len(names) == 3 * 4


def test_an_undefined_metric_is_null(corpus, protocol):
    figures = metrics([corpus], [], [], [protocol])["protocols"]["drugs-ap"]["20%"]
    assert (figures["kmeans"]["mean"], figures["random"]["mean"]) == (0.25, None)


def test_the_page_compares_algorithms_at_the_smallest_and_largest_fraction(corpus, protocol):
    page = render_page("Protocols", [corpus], [], [], [protocol])
    assert [code for code in ("AP2", "AP5", "AP9") if f"<summary>{code}," in page] == ["AP2", "AP9"]
    assert "k-means by training fraction: AMI" in page
