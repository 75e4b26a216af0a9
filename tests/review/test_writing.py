"""What the app writes, and what it refuses to."""

import re
import signal
import subprocess
import sys
import time

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

import shoal
from projects import shoal_
from reviewing import Tab, reviewing, tickets
from shoal.briefing import codes as coding
from shoal.coding.codebook import Code
from shoal.coding.codebook_file import read_codebook
from shoal.coding.new_codes import with_codes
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
def test_a_code_is_added_to_a_codebook_of_any_form_and_the_users_notes_stay(tmp_path, name, content):
    path = tmp_path / name
    if content:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    else:
        (book := openpyxl.Workbook()).active.append(["Name", "Notes"])
        book.active.append(["Café", "mine"])
        book.save(path)
    entry = {"name": "=Late: #1", "examples": ["slow; very slow"], "keywords": ["late AND bag*", "delay"]}
    path.write_bytes(with_codes(path, [entry], tmp_path))
    added = Code("=Late: #1", examples=("slow; very slow",), keywords=("late AND bag*", "delay"))
    assert read_codebook(path).codes == (Code("Café"), added)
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
    assert with_codes(path, [{"name": "Late"}], tmp_path).decode("utf-8-sig") == before + after


def test_a_code_is_refused_where_it_would_change_another(tmp_path):
    (mapping := tmp_path / "a.yaml").write_text("Refunds: Wants money back\n")
    with pytest.raises(shoal.ShoalError, match="also the name"):
        with_codes(mapping, [{"name": "Refunds", "keywords": ["refund"]}], tmp_path)
    (book := openpyxl.Workbook()).active.append(["Name", "Description"])
    book.active.append(["Fees", '=A2&" of any kind"'])
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(shoal.ShoalError, match="formulas"):
        with_codes(tmp_path / "a.xlsx", [{"name": "Late"}], tmp_path)


def test_a_second_tab_and_a_hand_edit_are_never_overwritten(result):
    edits = result / "edits.yaml"
    with reviewing(result) as address:
        first, second = Tab(address), Tab(address)
        assert first.do("rename_cluster", cluster=0, name="First").is_success
        assert second.do("rename_cluster", cluster=0, name="Second").status_code == 409
        assert second.send("/undo").status_code == 409
        edits.write_text(typed := edits.read_text() + "# By hand\n")
        assert first.do("rename_cluster", cluster=1, name="Later").status_code == 409
        first.look()
        assert "by hand" in first.send("/undo").text
        assert edits.read_text() == typed
        assert first.do("rename_cluster", cluster=1, name="Later").is_success
    assert (read_edits(edits).rename_clusters, edits.read_text()[-10:]) == ({0: "First", 1: "Later"}, "# By hand\n")


def test_what_would_not_apply_is_refused_by_its_cause_and_nothing_is_written(result):
    typed = (result / "edits.yaml").read_bytes()
    with reviewing(result) as address:
        tab = Tab(address)
        refusals = {
            "no cluster 9": tab.do("rename_cluster", cluster=9, name="Nine"),
            "empty": tab.do("rename_cluster", cluster=0, name=" "),
            "two ids or more": tab.do("merge", cluster=0, into=0),
            "needs a word": tab.do("split", cluster=0, parts=[{"words": ["*"]}]),
            'no ";"': tab.do("make_code", name="One; two"),
            "no codes yet": tab.do("code_text", row=0, codes=[], is_drawn=False),
            "Open http://127.0.0.1": tab.client.get("/", headers={"Host": "example.com"}),
            "Only the review page": tab.client.post("/poll", json={"view": ""}, headers={"Origin": "null"}),
        }
    assert {
        cause: answer.text for cause, answer in refusals.items() if answer.is_success or cause not in answer.text
    } == {}
    assert ((result / "edits.yaml").read_bytes(), (result / "codebook.yaml").exists()) == (typed, False)


def test_a_random_draw_cannot_be_steered_and_its_margins_narrow_and_are_the_reports(result):
    topics, widths = tickets()["Topic"], []
    (result / "topics.yaml").write_text("[billing, login, delivery]")
    shoal_("report", result, "--codebook", result / "topics.yaml")
    with reviewing(result) as address:
        tab = Tab(address)
        for _ in range(36):
            offer = tab.client.post("/offer", json={"mode": "check"}).json()
            assert tab.do("code_text", row=offer["row"], codes=[topics[offer["row"]]], is_drawn=True).is_success
            widths += [sum(one["high"] - one["low"] for one in offer["margins"])] if offer["drawn"] >= 30 else []
        assert "not the text that was drawn" in tab.do("code_text", row=offer["row"], codes=[], is_drawn=True).text
        tab.client.post("/report", json={}).raise_for_status()
    assert widths[-1] < widths[0]
    counts = shoal.read("code_counts", folder=result)
    assert counts["code"].map(topics.value_counts()).between(counts["low"], counts["high"]).all()
    assert "checked against 36 texts drawn at random" in (result / "report.html").read_text()

    (result / "topics.yaml").write_text("[billing, login, delivery, {name: Rush, keywords: urgent}]")
    shoal_("report", result)
    late = shoal.read("code_counts", folder=result).set_index("code")
    assert late["low"].isna().tolist() == [False, False, False, True]
    assert late["count"]["Rush"] == late["given"]["Rush"] >= tickets()["Subject"].str.contains("urgent").sum()


def test_a_code_that_is_made_while_the_model_learns_is_learnt_next(result, monkeypatch):
    def meanwhile(*arguments):
        monkeypatch.undo()
        assert tab.do("make_code", name="login").is_success
        return coding.fit_coder(*arguments)

    monkeypatch.setattr(coding, "fit_coder", meanwhile)
    with reviewing(result) as address:
        (tab := Tab(address)).do("make_code", name="billing").raise_for_status()
        while tab.client.post("/poll", json={"view": "", "learn": True}).json()["isLearning"]:
            time.sleep(0.2)
        assert tab.client.post("/offer", json={"mode": "teach"}).json()["codes"] == ["billing", "login"]


def test_a_killed_app_loses_nothing_and_the_next_one_writes_the_report_as_it_stops(result):
    def run(cluster, stop):
        command = [sys.executable, "-c", "from shoal.cli import main; main()", "review", result]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as app:
            try:
                tab = Tab(re.search(r"http://127\.0\.0\.1:\d+/", app.stdout.readline())[0])
                assert tab.do("rename_cluster", cluster=cluster, name=stop.name).is_success
            finally:
                app.send_signal(stop)
            return app.wait()

    assert [run(0, signal.SIGKILL), run(1, signal.SIGINT)] == [-signal.SIGKILL, 0]
    assert shoal.read("clusters", folder=result)["name"][:2].tolist() == ["SIGKILL", "SIGINT"]
    assert not (result / ".shoal").exists()
