"""What the app writes, and what it refuses to."""

import re
import signal
import subprocess
import sys
import zipfile

import httpx
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.chart import BarChart, Reference
from ruamel.yaml import YAML

import shoal
from projects import shoal_
from reviewing import Tab, reviewing, tickets
from shoal.coding.codebook import Code
from shoal.coding.codebook_edits import with_swaps
from shoal.coding.codebook_file import read_codebook
from shoal.coding.stored import code_corpus as coding
from shoal.edits.file import read_edits
from shoal.edits.yaml_text import YamlText

LAYOUTS = [
    "# one\nformat: 1\nnames:  # two\n  # three\n\n# four\nitems:\n  # five\n",
    "format: 1  # one\nnames: {1: a,  # two\n  2: 'b # c'}  # three\nitems: [x,  # four\n  y]\n# five",
    "format: 1\r\nnames:\r\n    1: >-  \r\n      é😀\r\n    # one\r\n    2: b  # two\r\n"
    "# three\r\nitems:\r\n- x  # four\r\n- y\r\n# five\r\n",
    "\ufeff---\n# one\nformat: 1 # two\nitems: x # three\n# four\n# five\n",
]
STEPS = st.tuples(st.sampled_from(["put", "append", "drop key", "drop item"]), st.integers(1, 3), st.text(min_size=1))


@given(st.sampled_from(LAYOUTS), st.lists(STEPS, max_size=4))
def test_an_entry_changes_and_every_comment_stays(layout, steps):
    text, before = YamlText(layout.encode()), YAML(typ="base").load(layout)
    names, items = dict(before.get("names") or {}), list(before["items"])
    for step, key, value in steps:
        if step == "put":
            text.put("names", key, value)
            names[str(key)] = value
        elif step == "append":
            text.append("items", value)
            items.append(value)
        elif step == "drop key":
            text.drop("names", str(key).__eq__)
            names.pop(str(key), None)
        elif items:
            text.drop("items", (gone := items[key % len(items)]).__eq__)
            items = [item for item in items if item != gone]
    after = YAML(typ="base").load(bytes(text))
    assert (after["format"], after.get("names") or {}, list(after["items"])) == ("1", names, items)
    assert sorted(re.findall(rb"# (one|two|three|four|five)", bytes(text))) == b"five four one three two".split()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("codes.yaml", "- Café  # mine\n"),
        ("codes.yaml", "Café:  # mine\n"),
        ("codes.yaml", "codes: [Café]  # mine\n".encode("utf-16")),
        (
            "codes.csv",
            "Name;Notes\r\nCafé;mine: la qualité du café a été très médiocre à côté du thé\r\n".encode("cp1252"),
        ),
        ("codes.xlsx", None),
    ],
)
def test_codes_are_added_changed_and_deleted_in_any_form_of_codebook_and_the_users_notes_stay(tmp_path, name, content):
    path = tmp_path / name
    if content:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    else:
        (book := openpyxl.Workbook()).active.append(["Name", "Notes"])
        book.active.append(["Café", "mine"])
        book.save(path)
    added = Code("=Late: #1", examples=("slow; very slow",), keywords=("late AND bag*", "delay"))
    path.write_bytes(with_swaps(path, [(None, added), (None, Code("Spare"))], tmp_path))
    assert read_codebook(path).codes == (Code("Café"), added, Code("Spare"))
    renamed = Code("Coffee", "Hot drinks", formerly=("Café",))
    path.write_bytes(with_swaps(path, [(Code("Café"), renamed), (Code("Spare"), None)], tmp_path))
    assert read_codebook(path).codes == (renamed, added)
    assert b"mine" in path.read_bytes() if content else openpyxl.load_workbook(path).active["B2"].value == "mine"


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.csv", "By Ann\r\n\r\nname,,x,x\r\nFees,,1,2\r\n", "Late,,,\r\n"),
        ("a.yaml", "- name: Fees\n  examples: [Why a fee?, At 10:30]\n", "- {name: Late}\n"),
    ],
)
def test_adding_a_code_only_adds_a_line(tmp_path, name, before, after):
    (path := tmp_path / name).write_bytes(before.encode())
    assert with_swaps(path, [(None, Code("Late"))], tmp_path).decode("utf-8-sig") == before + after


def test_a_workbook_keeps_its_chart_and_its_formulas(tmp_path):
    (book := openpyxl.Workbook()).active.append(["Name", "Seen"])
    book.active.append(["Fees", "=1+2"])
    (chart := BarChart()).add_data(Reference(book.active, 2, 1, 2, 2))
    book.active.add_chart(chart, "D2")
    book.save(path := tmp_path / "codes.xlsx")
    with zipfile.ZipFile(path) as old:
        parts = {name: old.read(name) for name in old.namelist()}
    path.write_bytes(with_swaps(path, [(None, Code("Late"))], tmp_path))
    with zipfile.ZipFile(path) as new:
        assert [name for name in parts if new.read(name) != parts[name]] == ["xl/worksheets/sheet1.xml"]
        assert b"<drawing" in new.read("xl/worksheets/sheet1.xml")
    assert list(openpyxl.load_workbook(path).active.values) == [("Name", "Seen"), ("Fees", "=1+2"), ("Late", None)]


def test_undo_takes_back_its_own_step_and_leaves_another_tabs_and_a_comment(result):
    edits = result / "edits.yaml"
    with reviewing(result) as address:
        first, second = Tab(address), Tab(address)
        first.do("rename", of="cluster", id=0, name="First").raise_for_status()
        assert second.do("rename", of="cluster", id=0, name="Unseen").status_code == 409
        second.look()
        second.do("rename", of="cluster", id=1, name="Second").raise_for_status()
        edits.write_text(edits.read_text() + "# By hand\n")
        first.undo().raise_for_status()
        assert (read_edits(edits).rename_clusters, edits.read_text()[-10:]) == ({1: "Second"}, "# By hand\n")
        edits.write_text(edits.read_text().replace("Second", "Third"))
        assert "changed since" in second.undo().text
        assert read_edits(edits).rename_clusters == {1: "Third"}


def test_what_would_not_apply_is_refused_by_its_cause_and_nothing_is_written(result):
    with reviewing(result) as address:
        tab = Tab(address)
        tab.do("move", clusters=[0], new_theme="Ours").raise_for_status()
        typed, stranger = (result / "edits.yaml").read_bytes(), {"token": "guess"}
        refusals = {
            "no cluster 9": tab.do("rename", of="cluster", id=9, name="Nine"),
            "Type a name": tab.do("rename", of="cluster", id=0, name=" "),
            "Shorten it": tab.do("rename", of="cluster", id=0, name="long " * 200),
            "theme “ours” already": tab.do("move", clusters=[1], new_theme="ours"),
            "Add a word": tab.do("move", clusters=[1], new_theme="5"),
            "another cluster": tab.do("merge", of="cluster", ids=[0], into=0),
            "Each part needs a word": tab.do("split", cluster=0, parts=[]),
            "Check the spelling": tab.do("split", cluster=0, parts=[{"words": ["parcle"]}]),
            'no ";"': tab.do("make_code", name="One; two"),
            "no codes yet": tab.client.post("/offer", json={"mode": "teach"}),
            "with its token": tab.client.get("/", params=stranger),
            "Each start has a new one": tab.client.post("/history", json={}, params=stranger),
            "Open the address": tab.client.get("/", headers={"Host": "example.com"}),
            "Only the review page": tab.client.post("/poll", json={"view": ""}, headers={"Origin": "null"}),
        }
    assert {
        cause: answer.text for cause, answer in refusals.items() if answer.is_success or cause not in answer.text
    } == {}
    assert ((result / "edits.yaml").read_bytes(), (result / "codebook.yaml").exists()) == (typed, False)


def test_a_merge_is_taken_back_after_a_restart_and_an_emptied_theme_leaves_no_warning(result):
    with reviewing(result) as address:
        tab = Tab(address)
        tab.do("rename_theme", id=int(shoal.read("clusters", folder=result)["theme"][1]), name="Dead")
        tab.do("rename", of="cluster", id=1, name="Mine")
        tab.do("move", clusters=[0, 1, 2], new_theme="All")
        tab.do("move", clusters=[1], new_theme="Dead")
        tab.do("merge", of="cluster", ids=[1], into=0)
        assert len(tab.steps) == 5
        tab.ask("/report")
    assert "no longer appl" not in (result / "report.html").read_text()
    with reviewing(result) as address:
        tab = Tab(address)
        (merge,) = [one for one in tab.ask("/history")["corrections"] if one["words"].startswith("Merged “Mine”")]
        tab.do("take_back", section=merge["section"], place=merge["place"]).raise_for_status()
        assert tab.look()["isBehind"]
        tab.ask("/report")
        assert not tab.look()["isBehind"]
    cluster, themes = shoal.read("clusters", folder=result).iloc[1], shoal.read("themes", folder=result)
    assert (cluster["name"], themes.set_index("theme")["name"][cluster["theme"]]) == ("Mine", "Dead")
    assert sorted(themes["name"]) == ["All", "Dead"]


def test_a_random_draw_cannot_be_steered_and_a_late_code_is_checked_on_the_same_texts(result):
    topics, widths = tickets()["Topic"], []
    (result / "topics.yaml").write_text("[billing, login]")
    shoal_("report", result, "--codebook", result / "topics.yaml")

    def counts():
        tab.ask("/report")
        return shoal.read("code_counts", folder=result)

    with reviewing(result) as address:
        tab = Tab(address)
        for _ in range(33):
            offer = tab.offer("check")
            tab.code(offer, [one for one in [topics[offer["row"]]] if one != "delivery"], True).raise_for_status()
            widths += [sum(one["high"] - one["low"] for one in offer["margins"])] if offer["drawn"] >= 30 else []
        assert "not the text that was drawn" in tab.code(offer, [], is_drawn=True).text
        assert widths[-1] < widths[0]
        tab.do("make_code", name="delivery").raise_for_status()
        assert counts()["low"].isna().tolist() == [False, False, True]
        while (offer := tab.offer("late"))["row"] is not None:
            assert offer["offered"] == [2]
            tab.code(offer, ["delivery"] * (topics[offer["row"]] == "delivery")).raise_for_status()
        table = counts()
    assert table["code"].map(topics.value_counts()).between(table["low"], table["high"]).all()
    assert "checked against 33 texts drawn at random" in (result / "report.html").read_text()

    (result / "topics.yaml").write_text("[billing, delivery]")
    with reviewing(result) as address, pytest.raises(httpx.HTTPStatusError) as refusal:
        Tab(address).offer("teach")
    assert "login" in refusal.value.response.text


def test_a_code_that_is_made_while_the_model_learns_is_offered_with_the_first_text(result, monkeypatch):
    def meanwhile(*arguments):
        monkeypatch.undo()
        assert tab.do("make_code", name="login").is_success
        return coding.fit_coder(*arguments)

    monkeypatch.setattr(coding, "fit_coder", meanwhile)
    with reviewing(result) as address:
        (tab := Tab(address)).do("make_code", name="billing").raise_for_status()
        assert [code["name"] for code in tab.offer("check")["codes"]] == ["billing", "login"]


def test_after_a_crash_the_next_app_writes_the_report_as_it_stops(result):
    with reviewing(result) as address:
        Tab(address).do("rename", of="cluster", id=0, name="Before the crash").raise_for_status()
    (result / ".shoal/review/999999999-left").mkdir(parents=True)
    command = [sys.executable, "-c", "from shoal.cli import main; main()", "review", result]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as app:
        try:
            assert Tab(re.search(r"http://127\.0\.0\.1:\S+", app.stdout.readline())[0]).look()["isBehind"]
        finally:
            app.send_signal(signal.SIGINT)
        assert app.wait() == 0
    assert shoal.read("clusters", folder=result)["name"][0] == "Before the crash"
    assert not (result / ".shoal").exists()
