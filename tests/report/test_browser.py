from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from shoal.report.content import SizesOverTime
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
    show([corpus, replace(corpus, name="birds")], [replace(run, epochs=alone.epochs), alone, baseline])
    assert texts(page, "#scores td .best") == ["0.850", "0.500", "0.500", "0.750"]
    assert texts(page, "#retrieval td .best") == ["0.850"]


def test_choosing_a_run_lists_its_clusters_largest_first(page, show, corpus, run, baseline):
    show([corpus], [baseline, replace(run, epochs=baseline.epochs)])
    assert texts(page, ".cluster .name") == ["cats"]
    page.select_option("#run", "pets-arl")
    assert texts(page, ".cluster .name") == ["dogs", "cats"]
    assert texts(page, ".cluster .size") == ["900 75.0%", "300 25.0%"]
    assert texts(page, ".cluster .keywords") == ["dog · bark", "cat · purr"]


def test_one_unlabelled_run_says_what_became_of_the_texts(page, show, corpus, unlabelled):
    show([corpus], [replace(unlabelled, points=unlabelled.points[:0])])
    assert texts(page, "#overview")[0].startswith("1,200 of 1,203 texts in 2 clusters. The other 3 had nothing")
    assert texts(page, "#notes li")[0] == "1,200 rows skipped: more than one label"
    assert texts(page, "#quality dt") == ["Silhouette 0.123", "Coherence –"]
    assert page.locator("#run, table, #pictures:visible").count() == 0


def test_the_list_sorts_and_opens_by_keyboard(page, show, corpus, unlabelled):
    show([corpus], [unlabelled])
    page.focus("#search")
    for key in ["Tab", "Tab", "Enter"]:
        page.keyboard.press(key)
    assert texts(page, ".cluster .name") == ["cats", "dogs"]
    for key in ["Enter", "Tab", "Tab", "Tab", "Enter"]:
        page.keyboard.press(key)
    assert texts(page, ".cluster .name") == ["dogs", "cats"]
    assert texts(page, ".typical li:visible") == ["My cat purrs", "猫が好き"]
    assert texts(page, ".borderline li:visible") == ["A lion?"]
    page.keyboard.press("Escape")
    assert page.locator(".cluster[open]").count() == 0


def test_a_dot_has_its_clusters_colour_shows_its_text_and_selects(page, show, corpus, unlabelled):
    show([corpus], [unlabelled])
    colour = page.eval_on_selector(
        "canvas", "map => [...map.getContext('2d').getImageData(map.width / 2, map.height / 2, 1, 1).data]"
    )
    swatch = page.eval_on_selector(".swatch", "swatch => getComputedStyle(swatch).backgroundColor.match(/[0-9]+/g)")
    assert colour[:3] == pytest.approx([int(value) for value in swatch], abs=2)
    page.hover("canvas")
    assert texts(page, "#tip:visible > *") == ["dogs", "The dog barks"]
    page.click("canvas")
    assert texts(page, ".cluster[open] .name") == ["dogs"]


def test_search_ignores_case_and_accents_and_needs_no_spaces(page, show, corpus, unlabelled):
    show([corpus], [replace(unlabelled, clusters=unlabelled.clusters.assign(keywords=[["félin"], [], ["bark"]]))])

    def search(query):
        page.fill("#search", query)
        return texts(page, ".cluster .name"), texts(page, "#results mark")

    assert search("AGE chien") == (["dogs"], ["CHIEN", "âgé"])
    assert search("猫很") == (["cats"], ["猫很"])
    assert search("felin") == (["cats"], [])
    assert search("(.*") == ([], [])
    assert search("the") == (["dogs"], ["The", "the"])
    assert texts(page, "#results h3, #results small") == ["3 texts found", "dogs · 2 copies", "no cluster"]
    assert search("") == (["dogs", "cats"], [])
    assert "covers every text" in texts(page, "#coverage")[0]


def test_a_sample_is_stated(page, show, corpus, unlabelled):
    show([replace(corpus, sample=replace(corpus.sample, distinct=1100))], [unlabelled])
    assert "sample of 5 of the 1,100 distinct texts" in texts(page, "#coverage")[0]


def test_sizes_over_time_follow_the_selection(page, show, corpus, unlabelled):
    periods = np.array(["1970-01", "2024-01", "2024-01", "2024-03"], "M8[s]")
    sizes = pd.DataFrame({"period": periods, "cluster": [0, 0, 2, 2], "size": [1, 299, 299, 601]})
    axis = [f"2024-0{month}-01T00:00:00" for month in (1, 2, 3)]
    show([corpus], [replace(unlabelled, timeline=SizesOverTime(sizes, "month", axis))])

    def read(key):
        page.press(".bars", key)
        return texts(page, "#timeline output")[0]

    assert [read("Home"), read("ArrowRight")] == ["Jan 2024: 598 texts", "Feb 2024: 0 texts"]
    page.get_by_text("cats", exact=True).click()
    assert read("Home") == "Jan 2024: 299 texts, 50.0% of all"
    assert texts(page, "#timeline small") == ["Not drawn: 3 texts with no date; 1 text dated far from the rest."]


def test_markup_in_any_text_stays_text(page, show, corpus, run, baseline):
    text = '</script><b class="markup">bold</b> <!-- <script> & {{ 1 }} $x$'
    lists = {"keywords": [[text[:35]]], "examples": [[text]], "borderline": [[text]]}
    clusters = pd.DataFrame({"cluster": [0], "name": text, "size": 1, **lists})
    sample = replace(corpus.sample, texts=[text] * 5)
    show(
        [replace(corpus, name=text, skipped={text: 1}, remarks=[text], sample=sample)],
        [replace(run, name=text, corpus=text, method=text, clusters=clusters), replace(baseline, corpus=text)],
        title=text,
    )
    page.fill("#search", "</script>")
    page.click(".cluster summary")
    page.hover("canvas")
    assert page.locator(".markup").count() == 0
    assert texts(page, "h1, option:checked, .cluster .name, .examples li, #results p, #tip span") == [text] * 8


def test_the_page_fits_a_phone(page, show, corpus, run):
    page.set_viewport_size({"width": 360, "height": 700})
    show([corpus], [replace(run, clusters=run.clusters.assign(examples=[["w" * 300]] * 3))])
    page.click(".cluster summary")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("#cluster-list").evaluate("list => list.scrollWidth <= list.clientWidth")
