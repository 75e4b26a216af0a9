import csv
import json
import math
import re
from dataclasses import replace

import matplotlib
import numpy as np
import pandas as pd
import pytest

from shoal.report.content import StudyResult, swept_key
from shoal.report.figures import Panels, within
from shoal.report.metrics import metrics
from shoal.report.page import render_page
from shoal.report.paper.charts import draw_sweeps
from shoal.report.paper.tables import build_tables
from shoal.report.tables import export, latex
from shoal.report.tables.export import to_csv
from shoal.report.tables.table import lay_out


def seeds(*values):
    return pd.DataFrame({"seed": range(len(values)), "nmi": values, "ari": values, "acc": values})


def study(*changes, method="arl_adv", name="study", overrides=None):
    scores = pd.concat(seeds(0.4, 0.6).assign(variant=json.dumps(change)) for change in changes)
    return StudyResult(name, "pets", method, 3, overrides or {}, scores)


def records(table, measure):
    return [record for record in csv.DictReader(to_csv(table).splitlines()) if record["measure"] == measure]


@pytest.fixture
def adv(baseline):
    return replace(baseline, name="adv", method="arl_adv", scores=seeds(0.89, 0.90, 0.91))


def test_scores_are_tested_against_the_plainest_arl_adv_and_corrected_over_the_table(corpus, baseline, adv):
    tuned = replace(adv, name="tuned", overrides={"alpha": 2})
    table = build_tables([corpus], [tuned, adv, replace(baseline, scores=seeds(0.7))])["scores"]
    cells = [row.cells["nmi"] for row in table.rows]
    assert [(cell.text, cell.aside, cell.mark) for cell in cells] == [
        ("0.900", "± 0.010", "ns"),
        ("0.900", "± 0.010", ""),
        ("0.700", "", "↓"),
    ]
    # t² = 0.2² / (0.01² * 4/3) = 300 with two degrees of freedom. It is the lowest p of six.
    last, p = records(table, "nmi")[2], 1 - math.sqrt(300 / 302)
    assert (last["reference"], last["test"], last["sd"], last["seeds"]) == ("adv", "prediction", "", "1")
    assert [float(last[key]) for key in ("difference", "p", "p_holm")] == pytest.approx([-0.2, p, 6 * p])


def test_an_undefined_test_says_so(corpus, baseline, adv):
    table = build_tables([corpus], [replace(adv, scores=seeds(0.9)), baseline])["scores"]
    assert table.rows[1].cells["nmi"].mark == table.notes[-1][0] == "?"
    assert [records(table, "nmi")[1][key] for key in ("test", "p", "p_holm")] == ["undefined", "", ""]


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ({"reader": "googlenews"}, [("published: same corpus", "0.9054")]),
        ({"reader": "googlenews", "replaced": True}, [("published: GoogleNews, not comparable", "(0.9054)")]),
        ({"reader": "crisislex"}, [("published: Event, not comparable", "(0.8450)")]),
        ({"reader": "googlenews", "labels": 4}, []),
        ({"reader": "docstrings"}, []),
    ],
)
def test_published_scores_are_comparable_only_on_the_papers_corpus(corpus, adv, source, shown):
    grid = lay_out(build_tables([replace(corpus, **source)], [adv])["scores"])
    assert [(line.label, line.cells[0].text) for line in grid.lines if line.kind == "published"] == shown


def test_published_times_and_retrieval_are_never_comparable(corpus, run, adv):
    timed = replace(adv, scores=adv.scores.assign(seconds_per_epoch=[1.0, 2, 6]), retrieval=run.retrieval)
    tables = build_tables([replace(corpus, reader="stackoverflow")], [timed])
    found = [*records(tables["times"], "seconds_per_epoch"), *records(tables["retrieval"], "no_clusters")]
    assert [(record["value"], record["published"], record["comparable"]) for record in found] == [
        ("3.0", "27.6", "False"),
        ("0.7", "0.8561", "False"),
    ]


def test_corpora_that_share_their_methods_stand_side_by_side(corpus, baseline, adv):
    corpora = [corpus, replace(corpus, name="news", reader="googlenews")]
    table = build_tables(corpora, [adv, baseline, replace(adv, name="other", corpus="news")])["scores"]
    grid = lay_out(table)
    assert [(span.corpus, span.remarks) for span in grid.spans] == [("pets", []), ("news", ["published: same corpus"])]
    assert [(line.label, line.cells[0].text, line.cells[5].text) for line in grid.lines] == [
        ("ARL-Adv", "0.900", "0.900"),
        ("published", "", "0.9054"),
        ("K-means(TF-IDF)", "0.600", ""),
    ]
    assert {line.count("|") for line in export.to_markdown(table).splitlines() if line.startswith("|")} == {12}
    assert r"\cmidrule(lr){2-6}\cmidrule(lr){7-11}" in latex.to_latex(table)


def test_ablations_have_the_papers_names_and_own_up_to_other_settings(corpus, run, adv):
    ablations = study({"train_words": False}, {"epsilon": 50, "perturbation": "authors"}, overrides={"tolerance": None})
    table = build_tables([corpus], [run, adv], [ablations, study({"alpha": 0}, {"alpha": 1})])["ablations"]
    assert [(row.name, row.cells["nmi"].text) for row in table.rows] == [
        ("ARL-Adv", "0.900"),
        ("ARL", "0.850"),
        ("ARL-Adv(no train w)", "0.500"),
        ("ARL-Adv, epsilon=50, perturbation=authors", "0.500"),
    ]
    assert "tolerance=null" in table.notes[-1][1]


@pytest.mark.parametrize(
    ("changes", "key"),
    [
        ([{"alpha": 0}, {"alpha": 0.5}], "alpha"),
        ([{"alpha": 0}], None),
        ([{"alpha": 0}, {}], None),
        ([{"alpha": 0}, {"epsilon": 1}], None),
        ([{"train_words": True}, {"train_words": False}], None),
    ],
)
def test_a_sweep_varies_one_number(changes, key):
    assert swept_key(study(*changes)) == key


def test_only_sweeps_of_k_share_a_plot():
    studies = [
        study({key: 0.5}, {key: 2}, method=method, name=key + method)
        for key in ("k_ratio", "alpha")
        for method in ("arl_adv", "gsdmm")
    ]
    assert [list(plot.legend) for plot in draw_sweeps(studies)] == [["ARL-Adv", "GSDMM"], ["ARL-Adv"], ["GSDMM"]]


def test_studies_go_into_the_metrics_unless_unlabelled(corpus):
    scored = study({"alpha": 0.5})
    unscored = replace(scored, name="unscored", scores=scored.scores.assign(nmi=None, ari=None, acc=None))
    values = metrics([corpus], [], [scored, unscored])["studies"]
    assert [values["study"]["alpha=0.5"][key] for key in ("seeds", "nmi", "nmi_sd")] == [2, 0.5, 0.1414]
    assert values["unscored"] == {}
    assert list(build_tables([corpus], [], [unscored])) == ["corpora"]


def test_clusters_match_where_one_label_holds_most_of_each(corpus, adv):
    labelled = replace(corpus, label_of=pd.Series([*"aaaabbcc", None], dtype="category"))
    words = pd.DataFrame({"cluster": range(3), "words": [["zero"], ["one", "more"], ["two"]]})
    first = replace(adv, closest_words=words, cluster_of=np.array([0, 1, 1, 1, 2, 2, -1, -1, 1]))
    # Cluster 0 is half b and half c, so it is neither's.
    second = replace(first, name="gsdmm", method="gsdmm", cluster_of=np.array([2, 2, 2, 2, 0, 0, 0, 0, 0]))
    [row] = build_tables([labelled], [first, second])["keywords"].rows
    assert (row.name, row.cells["arl_adv"].text, row.cells["gsdmm"].text) == ("a", "one more", "two")
    assert row.cells["arl_adv"].below == "cluster 1: 3 of 3 texts"


def test_markup_in_a_name_is_escaped(corpus, adv):
    name = "[a|b]_c_d *50%* & <x>\n#{$~^\\}"
    assert export.escape(name) == r"\[a\|b\]\_c_d \*50%\* \& \<x\> #{\$\~^\\}"
    assert latex.escape(name) == (
        r"{[}a\textbar{}b{]}\_c\_d {*}50\%{*} \& \textless{}x\textgreater{} "
        r"\#\{\$\textasciitilde{}\textasciicircum{}\textbackslash{}\}"
    )
    table = build_tables([corpus], [adv, replace(adv, name=name)])["scores"]
    assert export.escape(name) in export.to_markdown(table)
    assert latex.escape(name) in latex.to_latex(table)
    assert latex.to_latex(table).isascii()
    assert name in [record["name"] for record in csv.DictReader(to_csv(table).splitlines(keepends=True))]


def test_figures_stop_at_their_budget_and_say_so():
    assert [row.more for row in within([Panels("", {"": "12345"})] * 3, budget=12)] == [False, True]


def test_a_page_with_every_figure_is_repeatable(corpus, run, baseline):
    labelled = replace(corpus, label_of=pd.Series(["a", "b", None, "a"], dtype="category"))
    adv = replace(run, method="arl_adv", epochs=run.epochs[:-1].assign(loss=np.nan, evidence=np.nan))
    results = [labelled], [adv, baseline], [study({"alpha": 0}, {"alpha": 0.1}, {"alpha": 8}), study({}, name="none")]
    page = render_page("Pets", *results)
    assert " ".join(re.findall(r'<section id="(\w+)"', page)) == (
        "scores ablations sweeps briefings clusters embeddings retrieval training corpora"
    )
    ids = re.findall(r' id="([^"]+)"', page)
    assert len(ids) == len(set(ids))
    with matplotlib.rc_context({"image.origin": "lower", "errorbar.capsize": 5}):
        assert render_page("Pets", *results) == page
