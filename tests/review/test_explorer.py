"""The offline page, on a real result. Every expected count comes from the export itself."""

from dataclasses import replace
from datetime import date

import pandas as pd
import pytest

from projects import shoal_
from reviewing import DESKTOP, HOSTILE, OPTIONS, PHONE, downloaded, is_in_view, texts, tickets
from shoal.report.page import render_page
from shoal.run.result import open_results
from shoal.stages.report import gather
from shoal.store.layout import result_layout

TICKETS = tickets()
WIDTHS = pytest.mark.parametrize("width", [DESKTOP, PHONE], ids=["desktop", "phone"])


def having(word):
    return TICKETS["Subject"].str.contains(rf"\b{word}\b")


def choose(tab, menu, value):
    if not tab.is_visible(menu):
        tab.click("#unfold")
    tab.select_option(menu, value)


def total(tab):
    return int(texts(tab, "#status")[0].split()[0])


def bars(tab):
    readings = [tab.press(".bars", key) or texts(tab, "#timeline output")[0] for key in ["Home", *["ArrowRight"] * 3]]
    return [int(reading.split()[2]) for reading in readings]


@WIDTHS
def test_one_selection_drives_the_counts_the_timeline_the_address_and_the_download(tab, first_fit, width):
    tab.set_viewport_size(width)
    tab.goto((first_fit / "report.html").as_uri())
    tab.fill("#search", "urgent")
    assert is_in_view(tab, "#texts li")
    choose(tab, "#by select", "S")
    wanted = TICKETS[having("urgent") & (TICKETS["Region"] == "S")]
    assert total(tab) == len(wanted) == sum(map(int, texts(tab, ".cluster .count")))
    assert bars(tab) == wanted["Sent"].value_counts().sort_index().tolist()

    tab.press(".bars", "Enter")
    april, south = wanted[wanted["Sent"] == "2025-04-01"], TICKETS.query("Region == 'S' and Sent == '2025-04-01'")
    assert f"{len(april) / len(south):.1%} of those with Region S" in texts(tab, "#timeline output")[0]
    tab.click("#shares")
    assert texts(tab, "#timeline .top")[0].endswith("%")
    tab.reload()
    assert texts(tab, ".chip") == ["Search: urgent", "Region: S", "from 1 Apr 2025 to 30 Apr 2025"]
    assert is_in_view(tab, "#texts li")
    assert all(facts.endswith("1 Apr 2025 · Region: S") for facts in texts(tab, "#texts small"))
    assert sorted((int(row["row"]), row["text"]) for row in downloaded(tab)) == list(april["Subject"].items())

    tab.go_back()
    assert total(tab) == len(wanted)
    tab.click("#clear")
    assert (total(tab), texts(tab, ".chip")) == (181, [])
    assert tab.evaluate("document.documentElement.scrollWidth") == width["width"]


@WIDTHS
def test_every_text_of_a_cluster_can_be_read_and_a_new_search_starts_at_the_top(tab, first_fit, ids, width):
    tab.set_viewport_size(width)
    tab.goto((first_fit / "report.html").as_uri())
    tab.click(f".cluster[data-key='{ids['delivery']}']")
    assert is_in_view(tab, "#results h3")
    read = texts(tab, "#texts p")
    tab.press("#later", "Enter")
    assert texts(tab, "#pager output, :focus") == ["51 to 61 of 61", "Next"]
    assert sorted(read + texts(tab, "#texts p")) == sorted(TICKETS["Subject"][TICKETS["Topic"] == "delivery"])

    tab.keyboard.press("/")
    tab.keyboard.type("</script>")
    assert texts(tab, "#texts p, #pager output") == [HOSTILE, "1 to 1 of 1"]
    assert tab.locator(".markup").count() == 0
    assert [row["text"] for row in downloaded(tab)] == [f"'{HOSTILE}"]


def test_the_keyboard_reaches_search_first_and_keeps_its_place(tab, first_fit):
    tab.goto((first_fit / "report.html").as_uri())
    for key in ["Tab", "Enter", *"pass"]:
        tab.keyboard.press(key)
    assert total(tab) == 0
    tab.press("#about button", "Enter")
    assert (tab.input_value("#search"), total(tab)) == ("pass*", having("password").sum())
    assert tab.locator("#results :focus").count() == 1
    tab.press(".chip", "Enter")
    assert tab.locator("#search:focus").count() == 1


def test_tone_mentions_and_codes_select_the_texts_that_they_count(tab, first_fit, ids, tmp_path):
    (corpus,), (run,), *_ = gather(open_results(first_fit).settings, result_layout(first_fit))
    login, billing = (TICKETS.index[TICKETS["Topic"] == topic] for topic in ("login", "billing"))
    said = [(row, ids["login"], "negative") for row in [*login[:4], *billing[:3]]]
    said += [(row, ids["billing"], "positive") for row in billing[:5]]
    tags = replace(
        run.tags,
        mentions=pd.DataFrame(said, columns=["row", "cluster", "tone"]),
        codes=pd.DataFrame({"row": billing[:6], "id": 0, "tone": ["negative", "positive"] * 3}),
    )
    codes = pd.DataFrame({"id": [0], "code": "Fees & more", "count": 6})
    run = replace(run, tags=tags, briefed=False, findings=replace(run.findings, has_tone=True, codes=codes))
    (page := tmp_path / "page.html").write_text(render_page("Tickets", [corpus], [run]))
    tab.goto(f"{page.as_uri()}#clusters?cluster={ids['login']}&tone=negative")
    assert total(tab) == 7
    tab.click("#about :text('mainly about it')")
    assert total(tab) == 4
    tab.click("#clear")
    tab.select_option("#tone", "Complaints")
    assert (total(tab), texts(tab, f".cluster[data-key='{ids['login']}'] .count")) == (7, ["7"])
    tab.fill("#search", TICKETS["Subject"][billing[0]])  # Its main cluster is praise.
    assert total(tab) == 1
    tab.click("#clear")
    tab.select_option("#code", "Fees & more")
    tab.select_option("#tone", "Praise")
    tab.reload()
    assert sorted(int(row["row"]) for row in downloaded(tab)) == billing[1:6:2].tolist()


@WIDTHS
def test_a_page_that_is_safe_to_send_has_split_and_merged_clusters_too(tab, result, ids, width):
    split = f"10000: {{of: {ids['delivery']}, words: [parcel], name: Parcels}}"
    edits = f"format: 1\nmerge: [{ids['login']}, {ids['billing']}]\nsplit:\n  {split}\n"
    (result / "edits.yaml").write_text(edits)
    parcels = int(having("parcel").sum())
    tab.set_viewport_size(width)

    shoal_("report", result, "--mask")
    tab.goto((result / "report.html").as_uri())
    assert sorted(map(int, texts(tab, ".cluster .count"))) == sorted([120, parcels, 61 - parcels])
    tab.click(".themes a:text-is('Parcels')")
    assert is_in_view(tab, "#texts li")
    assert len(rows := downloaded(tab)) == total(tab) == parcels
    assert ["[e-mail]" in row["text"] for row in rows if "mail" in row["text"]] == [True]

    shoal_("report", result, "--no-quotes")
    tab.reload()
    assert (total(tab), texts(tab, "#texts li, #by select, #period:visible")) == (parcels, [])
    assert [(row["cluster_name"], row["texts"]) for row in downloaded(tab)] == [("Parcels", str(parcels))]
    assert '"rows":' not in tab.content()


def test_what_changed_says_how_many_came_since_when_and_leads_to_the_cluster(tab, first_fit, ids, tmp_path):
    more = tickets(40, seed=1, start=1000).query("Topic == 'login'")
    pd.concat([TICKETS, more]).drop(columns="Topic").to_csv(export := tmp_path / "tickets.csv", index=False)
    shoal_("cluster", export, *OPTIONS, "--previous", first_fit, "--out", tmp_path / "next")
    tab.goto((tmp_path / "next/report.html").as_uri())
    then = date.fromtimestamp((first_fit / "details/data/runs/texts/raw_assignments.parquet").stat().st_mtime)
    assert texts(tab, "#changes .note")[0].startswith(f"Since the last run ({then.day} {then:%b %Y}), 40 texts came")
    tab.click("#changes tbody a")
    assert (tab.url.partition("#")[2], total(tab)) == (f"clusters?cluster={ids['login']}", 100)
