import re
from dataclasses import replace

import matplotlib
import pytest

from shoal.report.page import render_page


def sections(html):
    return re.findall(r'(?:<section id|<main>\s*<article class)="(\w+)"', html)


def test_a_comparison_opens_with_scores_and_one_run_with_its_briefing(corpus, baseline, unlabelled):
    def shown(*runs):
        return sections(render_page("Pets", [corpus], runs))

    assert shown(unlabelled) == ["briefing", "clusters", "quality", "reading"]
    assert shown(baseline) == ["briefing", "clusters", "scores", "reading"]
    assert shown(baseline, unlabelled) == ["scores", "briefings", "clusters", "quality", "training", "corpora"]
    assert shown() == ["corpora"]


def test_unscored_runs_are_listed_with_their_quality(corpus, unlabelled):
    table = render_page("Pets", [corpus], [unlabelled, replace(unlabelled, name="again")]).split('id="quality"')[1]
    assert re.findall(r"<t[hd][^>]*>([^<]*)", table.split("</table>")[0].split("<tbody>")[1]) == [
        *["pets", "pets-arl", "0.123", "–", "2 "],
        *["again", "0.123", "–", "2 "],
    ]


def test_a_run_may_have_no_briefing(corpus, baseline, unlabelled):
    plain = replace(baseline, briefed=False)
    assert sections(render_page("Pets", [corpus], [plain])) == ["clusters", "scores", "reading"]
    assert "briefings" not in sections(render_page("Pets", [corpus], [plain, replace(plain, name="again")]))
    html = render_page("Pets", [corpus], [plain, unlabelled])
    assert set(re.findall(r'href="#clusters\?run=(.*?)&', html)) == {unlabelled.name}
    assert "are left out" not in html.split('id="briefings"')[1].split("<details")[0]


def test_the_briefing_says_when_nothing_changed_or_nothing_was_tested(corpus, full):
    def page(**changes):
        return render_page("Pets", [corpus], [replace(full, findings=replace(full.findings, **changes))])

    assert "Nothing changed by more than chance" in page(shifts=full.findings.shifts.assign(flagged=False))
    assert "No change was tested. One week only." in page(compared={"why_not": "One week only."})
    assert "No change was tested. The texts have no dates" in page(compared=None)


def test_only_what_was_measured_gets_a_curve(corpus, baseline, unlabelled):
    without_loss = replace(unlabelled, epochs=unlabelled.epochs.assign(loss=float("nan")))
    html = render_page("Pets", [corpus], [without_loss, baseline])
    assert re.findall("<figcaption>(.*?)</figcaption>", html.split('id="training"')[1]) == ["Evidence, nats a text"]


def test_a_run_that_never_left_its_start_is_drawn(corpus, run):
    start = run.epochs.iloc[:1].assign(kept=True)
    assert "kept epoch 0 of 0" in render_page("Pets", [corpus], [replace(run, epochs=start)])


def test_the_same_values_give_the_same_page_whatever_matplotlib_is_set_to(corpus, run):
    first = render_page("Pets", [corpus], [run])
    with matplotlib.rc_context({"axes.grid": True, "font.weight": "bold"}):
        assert render_page("Pets", [corpus], [run]) == first


def test_ids_are_unique_and_every_reference_has_its_target(corpus, run):
    html = render_page("Pets", [corpus], [run, replace(run, name="again")])
    ids = re.findall(r' id="([^"]+)"', html)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'(?:href="|url\()#(\w+)', html)) <= set(ids)


@pytest.mark.parametrize("safe", [False, True])
def test_a_run_whose_texts_are_all_non_answers_has_a_page(corpus, unlabelled, findings, safe):
    findings = replace(findings, themes=findings.themes[:0], base=0, non_answers=9, set_aside=0, unplaced=0)
    run = replace(unlabelled, clusters=unlabelled.clusters[:0], findings=findings)
    assert "0 answers; 9 non-answers are counted apart." in render_page("", [corpus], [run], mask=safe, quotes=not safe)
