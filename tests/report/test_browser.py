from dataclasses import replace

import pandas as pd
import pytest

from shoal.report.page import render_page


@pytest.fixture
def show(page, tmp_path):
    """Open a report from a file. The test fails if the page logs an error or asks for anything else."""
    path = tmp_path / "report.html"
    errors, requests = [], []
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", errors.append)
    page.on("request", lambda request: requests.append(request.url))

    def show(corpora, runs, title="Pets"):
        path.write_text(render_page(title, corpora, runs), encoding="utf-8")
        page.goto(path.as_uri())

    yield show
    assert errors == []
    assert requests == [path.as_uri()]


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_text_contents()]


def test_tables_show_the_numbers(page, show, corpus, run, baseline):
    show([corpus], [run, baseline])
    assert texts(page, "#corpora td") == ["1,203", "3", "2,500", "6.3", "3", "1,201"]
    assert texts(page, "#corpora dd") == [
        "1,200 rows skipped: more than one label",
        "1 row skipped: no text",
        "Read as Windows-1252.",
    ]
    assert texts(page, "#scores td") == [
        *["0.850 ± 0.071", "0.500 ± 0.000", "0.700 ± 0.141", "2", "2 of 3"],
        *["0.600", "0.500", "0.750", "1", "1 of 3"],
    ]
    assert texts(page, "#retrieval td") == [
        "0.850 μ 30, β 0.5",
        "0.700 μ 10, β 0",
        "0.650 μ 10, β 0.1",
        "P@50",
        "250",
    ]
    assert texts(page, "#training h3") == ["pets-arl kept epoch 1 of 2"]
    assert page.locator("#training svg").count() == 3


def test_the_best_is_marked_within_a_corpus_with_ties_but_not_without_a_rival(page, show, corpus, run, baseline):
    alone = replace(baseline, name="birds-kmeans", corpus="birds", scores=baseline.scores.assign(nmi=0.99))
    show([corpus], [run, alone, baseline])
    assert texts(page, "#scores td .best") == ["0.850", "0.500", "0.500", "0.750"]
    assert texts(page, "#retrieval td .best") == ["0.850"]


def test_choosing_a_run_lists_its_clusters_largest_first(page, show, corpus, run, baseline):
    show([corpus], [baseline, run])
    assert texts(page, ".cluster .name") == ["cats"]
    page.select_option("#run", "pets-arl")
    assert texts(page, ".cluster .name") == ["dogs", "cats"]
    assert texts(page, ".cluster .size") == ["900 75.0%", "300 25.0%"]
    assert texts(page, ".cluster .keywords") == ["dog · bark", "cat · purr"]
    assert not page.get_by_text("猫が好き").is_visible()
    page.get_by_text("cats", exact=True).click()
    assert page.get_by_text("猫が好き").is_visible()


def test_markup_in_any_text_stays_text(page, show, corpus, run):
    text = '</script><b class="markup">bold</b> <!-- & {{ 1 }} $x$'
    clusters = pd.DataFrame({"cluster": [0], "name": text, "size": 1, "keywords": [[text]], "examples": [[text]]})
    show(
        [replace(corpus, name=text, skipped={text: 1}, remarks=[text])],
        [replace(run, name=text, corpus=text, method=text, clusters=clusters)],
        title=text,
    )
    assert page.locator(".markup").count() == 0
    assert texts(page, "h1, option, .cluster .name, .cluster .keywords, .examples li") == [text] * 5


def test_the_page_fits_a_phone(page, show, corpus, run):
    page.set_viewport_size({"width": 360, "height": 700})
    show([corpus], [replace(run, clusters=run.clusters.assign(examples=[["w" * 300]] * 3))])
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("#cluster-list").evaluate("list => list.scrollWidth <= list.clientWidth")
