import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from tabulating import of_clusters

from shoal.counting.tables import tabulate
from shoal.report.content import Periods, Sample
from shoal.report.page import render_page
from shoal.report.safe.masking import mask

# Every secret holds one of these, and no page holds either by itself.
NAME, DIGITS = "zqxj", "7319"
SECRETS = [
    "zqxj@example.com",
    "Jo.O'Zqxj+shop@mail.zqxj.co.uk",
    "josé.zqxj＠exämple.de",
    "@zqxj_77",
    "https://example.com/a?user=zqxj&b=1",
    "www.zqxj.shop",
    "zqxj.org",
    "t.me/zqxj",
    "+44 (0)20 7319 0958",
    "(555) 555-7319",
    "0731955501",
]
few_examples = settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])


def plant(corpus, run, text, name, word):
    """`text` wherever a page may quote, `name` in every name and `word` in every list of keywords."""
    half, old = len(text) // 2, run.findings
    shading = [{"weight": 1.0, "pieces": [{"text": piece, "weight": 0.5} for piece in (text[:half], text[half:])]}]
    lists = {"keywords": [word], "examples": [text], "borderline": [text], "shading": [shading] * 2}
    findings = replace(
        old,
        themes=old.themes.assign(name=name, examples=[[text]] * 2),
        candidates=old.candidates.assign(text=text),
        unapplied_edits=[f'No row reads "{text}".'],
        unusual=old.unusual.assign(text=text),
    )
    run = replace(
        run,
        clusters=run.clusters.assign(name=name, **{column: [cell] * 3 for column, cell in lists.items()}),
        since="v1",
        changes=pd.DataFrame(
            [{"kind": "appeared", "cluster": 0, "name": name, "before": 0, "after": 300, "other": 0}]
        ).assign(share_before=0.0, share_after=0.25),
        findings=findings,
    )
    sample = Sample(np.arange(5), [text, "a", "b", "c", "d"], columns={f"{text} column": [text] * 5})
    return replace(corpus, remarks=[text], sample=sample), run


def leaks(page):
    return re.findall(f"{NAME}|{DIGITS}", page.lower())


@few_examples
@given(
    secret=st.sampled_from(SECRETS),
    around=st.sampled_from(["{}", "write to {}.", "({})", '<a href="{}">', "请联系{}谢谢", "x\n{}, thanks"]),
    # Each puts the secret across a place where the page cuts a text.
    cut=st.sampled_from([0, 80, 110, 120, 130, 200, 400, 500, 600, 2000]),
    before=st.integers(5, 20),
)
def test_a_planted_secret_never_reaches_a_masked_page(corpus, full, secret, around, cut, before):
    text = f"{('ab ' * 700)[: max(cut - before, 0)]} {around.format(secret)}"
    fragment = re.search(rf"[^\W_]*({NAME}|{DIGITS})[^\W_]*", secret.lower())[0]
    corpus, run = plant(corpus, full, text, name=f"{fragment} {text}", word=fragment)
    old, value = run.findings, f"{text} farm"
    counts = old.counts.assign(column=f"{text} " + old.counts["column"], value=f"{text} " + old.counts["value"])
    shifts = old.shifts.assign(mix_column=text, mix_value=value, mix_before=0.1, mix_after=0.5)
    findings = replace(old, counts=counts, shifts=shifts, where=[text], weight=text, missing=[text])
    run = replace(run, since=text, findings=findings)
    corpus = replace(corpus, skipped={text: 1}, columns=[f"{text} ?"])
    assert leaks(render_page(text, [corpus], [run], mask=True)) == []


@few_examples
@given(text=st.text(max_size=30), masked=st.booleans(), runs=st.integers(1, 2))
def test_no_quotation_reaches_a_page_without_them(corpus, full, text, masked, runs):
    corpus, run = plant(corpus, replace(full, epochs=pd.DataFrame()), f"{NAME} {text}", name="Pets", word=NAME)
    several = [replace(run, name=f"run-{number}") for number in range(runs)]
    assert leaks(render_page("Pets", [corpus], several, mask=masked, quotes=False)) == []


def test_what_is_planted_does_reach_an_ordinary_page(corpus, full):
    corpus, run = plant(corpus, full, SECRETS[0], name=NAME, word=NAME)
    assert len(leaks(render_page("Pets", [corpus], [run]))) > 20


def with_small_counts(run, count):
    """So many cats, among as many texts whatever their number."""
    old, axis = run.findings, ["2024-01-01T00:00:00", "2024-02-01T00:00:00"]
    others = np.repeat([0, 2, 7], [count, 900, 300 - count])
    pets, places = of_clusters(others, np.select([others == 0, others == 2], [1, 0], 7)), (others == 2).astype(int)
    counts = tabulate(pets, {"Home": (places, ["flat", "farm"])}, periods=places, axis=axis)
    findings = replace(
        old,
        themes=old.themes.assign(size=[900, count], name=[f"Barking / {NAME}", NAME]),
        non_answers=count,
        set_aside=count,
        unplaced=count,
        candidates=old.candidates.assign(size=count),
        counts=counts[counts["id"] != 7],
        shifts=old.shifts.assign(latest=count, latest_share=count / 100),
    )
    return replace(
        run,
        clusters=run.clusters.assign(size=[count, 0, 900], name=[NAME, "", "dogs"]),
        timeline=Periods("month", axis),
        since="v1",
        changes=pd.DataFrame(
            [{"kind": "shrank", "cluster": 0, "name": NAME, "before": 90, "after": count, "other": 0}]
        ).assign(share_before=0.1, share_after=count / 1200),
        findings=findings,
    )


def test_a_page_without_quotations_is_the_same_for_every_small_count(corpus, full):
    pages = [render_page("Pets", [corpus], [with_small_counts(full, count)], quotes=False) for count in range(1, 6)]
    assert len(set(pages[:4])) == 1
    assert pages[4] != pages[0]
    assert leaks(pages[0]) == []
    assert not re.search(r"\bnan\b", pages[0])
    assert json.loads(re.search('id="cluster-data">(.*?)</script>', pages[0])[1])["runs"][0]["assigned"] == [2, 2]


def test_one_person_who_writes_many_texts_is_still_one_person(corpus, full):
    clusters = np.repeat([0, 2], [300, 900])
    counts = tabulate(of_clusters(clusters, 1 - clusters // 2, np.maximum(np.arange(1200), 299)))
    corpus, run = plant(corpus, replace(full, findings=replace(full.findings, counts=counts)), NAME, "Pets", NAME)
    run = replace(run, clusters=run.clusters.assign(name=[NAME, "", "dogs"]), changes=run.changes.assign(name=NAME))
    corpus = replace(corpus, sample=Sample(np.arange(5), [NAME] * 5, people=np.zeros(5, int)))
    assert leaks(render_page("Pets", [corpus], [run], quotes=False)) == []


def test_a_themes_other_slices_do_not_give_away_a_small_one(corpus, full):
    """Of one theme's 300 texts, 297 are in one category."""
    assert ">297</a>" in render_page("Pets", [corpus], [full]).split("The same for")[0]
    page = render_page("Pets", [corpus], [full], quotes=False).split("The same for")[0]
    assert re.findall(r'"number">(\d+)</small></td>', page.split('class="slices"')[1]) == ["103", "797"]


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Mail jo@example.com, or ring 020 7946 0958.", "Mail [e-mail], or ring [number]."),
        ("See (https://example.com/a). Thanks @jo!", "See ([link]). Thanks [handle]!"),
        ("请联系jo@example.com谢谢", "请联系[e-mail]谢谢"),
        ("card 4111 1111 1111 1111", "card [number]"),
    ],
)
def test_the_rest_of_a_masked_text_is_kept(text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize(
    "text", ["On 2024-01-15 10:30 and 15/01/2024", "2019-2020", "$1,250,000", "v3.10.2", "It broke.Now what", "a @ b"]
)
def test_dates_sums_and_versions_are_not_masked(text):
    assert mask(text) == text
