import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from tabulating import of_clusters

from shoal.counting.tables import tabulate
from shoal.report.content import Periods, Sample
from shoal.report.figures import draw_trainings
from shoal.report.page import render_page
from shoal.report.rows import sample_texts

COSTLY = '<\x01"&😀' * 20_000  # 100,000 characters, each of several bytes in JSON or in HTML


def build(corpus, run, *, runs, clusters, texts, text):
    """The page's bytes and its embedded data."""
    rows = np.arange(texts)
    corpus = replace(
        corpus,
        texts=texts,
        sample=Sample(rows, [text] * texts, rows.astype("M8[s]"), {text: [text] * texts}),
        remarks=[text] * 500,
    )
    lists = {name: [[text] * 10] * clusters for name in ("keywords", "examples", "borderline")}
    axis = np.arange(72).astype("M8[D]").astype("M8[s]").astype(str).tolist()
    counts = tabulate(of_clusters(rows % 12, rows % 12), periods=rows % 72, axis=axis)
    themes = pd.DataFrame({"theme": range(12), "name": text, "size": 1, "examples": [[text, text[1:]]] * 12})
    unusual = pd.DataFrame({"text": pd.Series([text] * 500, dtype=object), "cluster": 0})
    run = replace(
        run,
        findings=replace(run.findings, themes=themes, counts=counts, unapplied_edits=[text] * 500, unusual=unusual),
        clusters=pd.DataFrame({"cluster": range(clusters), "name": pd.Series([text] * clusters, dtype=object)}).assign(
            size=1, theme=np.arange(clusters) % 12, aside=False, **lists
        ),
        assigned=rows % clusters,
        points=pd.DataFrame({"row": rows, "x": rows, "y": rows})[:5000],
        timeline=Periods("day", axis),
    )
    page = render_page(text, [corpus], [replace(run, name=f"run-{number}") for number in range(runs)])
    return len(page.encode()), json.loads(re.search('id="cluster-data">(.*?)</script>', page)[1])


@pytest.mark.parametrize(
    ("runs", "text"),
    [(1, COSTLY), pytest.param(100, COSTLY, marks=pytest.mark.slow), pytest.param(100, "a", marks=pytest.mark.slow)],
    ids=["long", "both", "many"],
)
def test_the_page_stays_under_ten_megabytes_with_something_of_every_run(corpus, baseline, runs, text):
    size, data = build(corpus, baseline, runs=runs, clusters=5000, texts=10_000, text=text)
    assert 5_000_000 < size < 10_000_000
    assert [bool(run["clusters"] and run["points"]) for run in data["runs"]] == [True] * runs


def test_ordinary_input_is_embedded_whole(corpus, baseline):
    text = "forty characters of a short, plain text."
    _, data = build(corpus, baseline, runs=3, clusters=200, texts=20_000, text=text)
    assert data["corpora"][0]["texts"] == [text] * 20_000
    assert [(len(run["clusters"]), run["abridged"]) for run in data["runs"]] == [(200, False)] * 3


def test_examples_give_way_before_clusters_do(corpus, baseline):
    _, data = build(corpus, baseline, runs=1, clusters=5000, texts=10, text="word " * 30)
    assert (len(data["runs"][0]["clusters"]), data["runs"][0]["abridged"]) == (5000, True)


def test_curves_stop_at_their_budget(run):
    drawn = list(draw_trainings([run] * 100, budget=25_000))
    assert 0 < sum(len(svg) for training in drawn for svg in training.figures.values()) <= 25_000


def test_the_sample_starts_with_the_maps_texts_and_keeps_the_others_when_the_corpus_grows():
    def draw(ids, **options):
        table = pa.table({"id": ids, "text": ids, "time": pa.nulls(len(ids), pa.timestamp("s"))})
        return sample_texts(table, most=100, **options).texts

    ids = [str(number) for number in range(1010)]
    assert draw(ids, first=[5, 0, 5])[:2] == ["5", "0"]
    assert len(set(draw(ids[:1000])) & set(draw(ids[10:]))) >= 95
    assert 30 < sum(int(one) < 500 for one in draw(ids)) < 70
