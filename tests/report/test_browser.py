import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from tabulating import of_clusters, of_pets

from shoal.counting.tables import tabulate
from shoal.report.content import ASIDE, Periods
from shoal.report.page import render_page


@pytest.fixture(scope="module")
def page(browser):
    """One tab for all the tests, as opening one takes longer than most of them. Each loads a file of its own."""
    with browser.new_context() as context:
        yield context.new_page()


@pytest.fixture
def show(page, tmp_path):
    """Open a report from a file. The test fails if the page logs an error or asks for anything else."""
    path = tmp_path / "report.html"
    errors, requests = [], []
    listeners = {
        "console": lambda message: errors.append(message.text),
        "pageerror": lambda error: errors.append(error),
        "request": lambda request: requests.append(request.url),
    }
    page.set_viewport_size({"width": 1280, "height": 720})
    page.mouse.move(0, 0)
    for event, listener in listeners.items():
        page.on(event, listener)

    def show(corpora, runs, title="Pets", **options):
        path.write_text(render_page(title, corpora, runs, **options), encoding="utf-8")
        page.goto(path.as_uri())

    yield show
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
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
    assert texts(page, ".base") == ["1,200 texts; 3 texts with nothing to go on are counted apart."]
    assert texts(page, "#notes li")[0] == "1,200 rows skipped: more than one label"
    assert texts(page, "#quality dt") == ["Silhouette 0.123", "Coherence –"]
    assert page.locator("#run, section table, #pictures:visible").count() == 0


def test_the_list_sorts_and_opens_by_keyboard(page, show, corpus, unlabelled):
    show([corpus], [unlabelled])
    page.focus("#sort [value=name]")
    page.keyboard.press("Enter")
    assert texts(page, ".cluster .name") == ["cats", "dogs"]
    for key in ["Enter", "Tab", "Tab", "ArrowDown", "Enter"]:
        page.keyboard.press(key)
    assert texts(page, ".cluster .name") == ["dogs", "cats"]
    assert texts(page, ".typical li") == ["My cat purrs", "猫が好き"]
    assert texts(page, ".borderline li") == ["A lion?"]
    page.keyboard.press("Escape")
    assert page.locator(".cluster[aria-pressed=true]").count() == 0
    assert texts(page, ":focus .name") == ["cats"]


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
    assert texts(page, "#results h3") == ["dogs"]


def test_search_ignores_case_and_accents_and_needs_no_spaces(page, show, corpus, unlabelled):
    show([corpus], [replace(unlabelled, clusters=unlabelled.clusters.assign(keywords=[["félin"], [], ["bark"]]))])

    def search(query):
        page.fill("#search", query)
        return texts(page, ".cluster .name"), texts(page, "#results mark")

    assert search("AGE chien") == (["dogs"], ["CHIEN", "âgé"])
    assert search("猫很") == (["cats"], ["猫很"])
    assert search("felin") == (["cats"], [])
    assert search("(.*") == ([], [])
    assert search("do") == search('"barks dog"') == ([], [])
    assert search("do*") == (["dogs"], ["dog"])
    assert search("“dog  BARKS") == (["dogs"], ["dog barks"])
    assert search("") == (["dogs", "cats"], [])


def test_a_sample_is_stated(page, show, corpus, unlabelled):
    show([corpus], [unlabelled])
    assert "sample of 5 of the 1,203 texts" in texts(page, "#coverage")[0]
    page.click(".cluster")
    assert texts(page, "#status, #pager output") == ["900 texts, 75.0% of all texts", "1 to 2 of 2 in the sample"]
    page.fill("#search", "chien")
    assert texts(page, "#status, .cluster .count") == ["1 text in the sample", "1"]


def test_sizes_over_time_follow_the_selection(page, show, corpus, unlabelled, findings):
    axis = [f"2024-0{month}-01T00:00:00" for month in (1, 2, 3)]
    counts = tabulate(of_pets(), periods=np.repeat([-1, 0, 2], [1, 598, 601]), axis=axis)
    show([corpus], [replace(unlabelled, timeline=Periods("month", axis), findings=replace(findings, counts=counts))])

    def read(key):
        page.press(".bars", key)
        return texts(page, "#timeline output")[0]

    assert [read("Home"), read("ArrowRight")] == ["Jan 2024: 598 texts", "Feb 2024: 0 texts"]
    page.click(".cluster .name:text-is('cats')")
    assert read("Home") == "Jan 2024: 299 texts, 50.0% of all texts"
    assert texts(page, "#timeline small") == ["Not drawn: 1 text with no date, or dated far from the rest."]


def test_markup_in_any_text_stays_text(page, show, corpus, run, baseline):
    text = '</script><b class="markup">bold</b> <!-- <script> & {{ 1 }} $x$'
    lists = {"keywords": [[text[:35]]], "examples": [[text]], "borderline": [[text]]}
    clusters = pd.DataFrame({"cluster": [0], "name": text, "size": 1, "theme": 0, "aside": False, **lists})
    sample = replace(corpus.sample, texts=[text] * 5)
    show(
        [replace(corpus, name=text, skipped={text: 1}, remarks=[text], sample=sample)],
        [replace(run, name=text, corpus=text, method=text, clusters=clusters), replace(baseline, corpus=text)],
        title=text,
    )
    page.click(".cluster")
    page.hover("canvas")
    assert page.locator(".markup").count() == 0
    assert texts(page, "h1, #run :checked, .cluster .name, .examples li, #texts p, #tip span") == [text] * 8


def test_the_page_fits_a_phone(page, show, corpus, full):
    page.set_viewport_size({"width": 360, "height": 700})
    findings = replace(full.findings, themes=full.findings.themes.assign(name="w" * 300), where=["w" * 300])
    show([corpus], [replace(full, clusters=full.clusters.assign(examples=[["w" * 300]] * 3), findings=findings)])
    page.click(".cluster")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("#cluster-list").evaluate("list => list.scrollWidth <= list.clientWidth")


def test_the_briefing_needs_no_script(browser, corpus, full):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.set_content(render_page("Pets", [corpus], [full]))
        assert texts(page, ".base > *") == [
            "1,200 answers where Country=UK; 70 non-answers, 2 texts set aside by edits and 3 texts with nothing to "
            "go on are counted apart.",
            "1 edit no longer applies",
            "1 possible non-answer",
        ]
        assert texts(page, ".themes tbody tr") == [
            "Barking #0 dogs ▼ down 900 75% 900 2.50 Woof",
            "Purring ▲ up #1 cats 300 25% 300 4.50 Purr",
        ]
        assert texts(page, ".real-change :is(p, li)") == [
            "What really changed in 4 Mar 2024 to 10 Mar 2024 (100 texts), against 8 Jan 2024 to 3 Mar 2024 (400):",
            "Purring ▲ up 25% to 60% theme, now 60 texts",
            "dogs ▼ down 75% to 3% cluster, now 3 texts",
        ]
        assert texts(page, ".warning li") == ['No row reads "Sent from my phone".', "Did not answer 212 rows"]
        assert texts(page, ".slices:visible td") == ["26% 103", "100% 797", "74% 297", "0.4% 3"]
        assert texts(page, ".unusual li") == ["The kennel is on fire in dogs"]


def test_a_briefings_links_open_the_explorer_at_their_own_run(page, show, corpus, baseline, full):
    show([corpus], [baseline, replace(full, epochs=baseline.epochs)])
    page.click(".run > summary:has-text('pets-arl')")
    page.click(".run[open] .themes a:text-is('dogs')")
    assert texts(page, "#run :checked, .chip") == ["pets-arl", "Cluster: dogs"]
    page.click(".run[open] .themes a:text-is('Purring')")
    assert texts(page, ".cluster .name") == ["cats"]
    page.fill("#search", "*a*")
    assert texts(page, "#texts p") == ["My cat purrs"]
    page.click("#clear")
    assert texts(page, ".cluster .name") == ["dogs", "cats"]


def test_what_is_set_aside_can_be_found_and_has_no_share(page, show, corpus, unlabelled, findings):
    clusters = unlabelled.clusters.assign(aside=[False, False, True], theme=[1, None, None])
    findings = replace(findings, base=300, people=300, counts=tabulate(of_pets(dogs=0)), themes=findings.themes[1:])
    show([corpus], [replace(unlabelled, clusters=clusters, findings=findings, assigned=np.array([0, 0, 2, 2, ASIDE]))])
    assert texts(page, ".cluster :is(.theme:visible, .size)") == ["300 100.0%", "set aside", "900"]
    assert texts(page, ".themes .about a") == ["Purring", "cats"]
    page.fill("#search", "the")
    page.click("#about :text-is('Show')")
    assert texts(page, "#texts small") == ["dogs", "set aside"]


def test_the_explorer_works_without_quotations(page, show, corpus, full):
    findings = replace(full.findings, counts=tabulate(of_pets(cats=3)), base=903, people=903)
    show([corpus], [replace(full, clusters=full.clusters.assign(size=[3, 0, 900]), findings=findings)], quotes=False)
    assert texts(page, ".cluster :is(.name, .size)") == ["dogs", "900 99.7%", "Cluster 0", "<5"]
    page.locator("canvas").hover(position={"x": 22, "y": 22})
    assert texts(page, "#tip:visible > *") == ["dogs", "900 texts"]
    page.fill("#search", "dogs")
    assert texts(page, "#status, .cluster .name, #texts li") == ["900 texts, 99.7% of all texts", "dogs"]


def test_markup_in_a_briefing_stays_text(page, show, corpus, full):
    text, old = '"><b class="markup">', full.findings
    findings = replace(
        old,
        themes=old.themes.assign(name=text, examples=[[text]] * 2),
        candidates=old.candidates.assign(text=text),
        unapplied_edits=[text],
        where=[text],
        counts=old.counts.assign(column=old.counts["column"] + text, value=old.counts["value"] + text),
        shifts=old.shifts.assign(mix_column=text, mix_value=text, mix_before=0.1, mix_after=0.5),
        weight=text,
        missing=[text],
        unusual=old.unusual.assign(text=text),
    )
    show([replace(corpus, columns=[f"{text}?"])], [replace(full, name=text, findings=findings)])
    assert page.locator(".markup").count() == 0
    assert set(texts(page, ".themes b a, .briefing q, .unapplied li, #theme [value='0']")) == {text}


def test_a_dozen_wordy_themes_fill_one_screen_and_print_on_one_page(page, show, corpus, full):
    words = "a fairly ordinary remark about something "
    themes = pd.DataFrame(
        {"theme": range(12), "name": words[:30], "size": 100, "examples": [[words * 9, words * 8]] * 12}
    )
    clusters = pd.concat([full.clusters[:1]] * 60).assign(cluster=range(60), name=words[:24], theme=[*range(12)] * 5)
    shifts = pd.concat([full.findings.shifts[1:2]] * 10).assign(id=range(30, 40))
    pets = of_clusters(np.arange(1200) % 60, np.arange(1200) % 12)
    stars = {"Stars": pets.average(np.ones(1200), pets.facts.people)}
    counts = tabulate(pets, {"Home": (np.arange(1200) % 7 // 5, ["flat", "farm"])}, stars)
    findings = replace(full.findings, themes=themes, counts=counts, shifts=shifts, unapplied_edits=[words * 9] * 10)
    page.set_viewport_size({"width": 1366, "height": 768})
    show([replace(corpus, remarks=[words] * 20)], [replace(full, clusters=clusters, findings=findings)])
    assert page.eval_on_selector(".themes", "table => table.getBoundingClientRect().bottom") <= 768
    page.add_style_tag(content="section, .sheet ~ * { display: none } .sheet { break-after: auto !important }")
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) == 1
