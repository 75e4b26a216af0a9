"""`shoal review` in Chromium."""

import pandas as pd
import pytest
from playwright.sync_api import expect

import shoal
from projects import Project, shoal_
from reviewing import DESKTOP, HOSTILE, OPTIONS, PHONE, is_in_view, reviewing, texts, tickets
from shoal.coding.coded import read_coded

TOPIC_OF = tickets().set_index("Subject")["Topic"]


def settle(tab):
    tab.wait_for_selector("body:not(.busy)")


def use(tab, tool, **answers):
    tab.click(tool if tool.startswith("#") else f"#tools :text-is('{tool}')")
    settle(tab)
    for name, answer in answers.items():
        control = tab.locator(f"#ask [name={name}]").last
        control.select_option(answer) if name in ("cluster", "theme") else control.fill(answer)
    tab.click("#ask .main")
    expect(tab.locator("#ask")).to_be_hidden()
    settle(tab)


def find(tab, query="", cluster=None):
    tab.keyboard.press("Escape")
    tab.fill("#search", query)
    if cluster is not None:
        tab.click(f".cluster[data-key='{cluster}']")


def sizes(tab):
    find(tab)
    return dict(zip(texts(tab, ".cluster .name"), map(int, texts(tab, ".cluster .count")), strict=True))


def code_rightly(tab):
    """By keyboard alone. Returns the text and its code."""
    text = texts(tab, "#coding blockquote")[0]
    code = {"login": "Access", "billing": "Money"}.get(TOPIC_OF[text])
    for place in [place for place, box in enumerate(tab.locator("#choices input").all(), 1) if box.is_checked()]:
        tab.keyboard.press(str(place))
    tab.keyboard.type(f"{code[:3]}\n\n" if code else "\n")
    settle(tab)
    return text, code


def test_all_that_is_corrected_and_coded_in_the_app_is_in_the_next_version(tab, tmp_path):
    tickets().drop(columns="Topic").to_csv(tmp_path / "monday.csv", index=False)
    shoal_("init", tmp_path / "project", tmp_path / "monday.csv", *OPTIONS)
    project = Project(root := tmp_path / "project")
    project.set(refresh__settle_seconds=0, describe__map_texts=0)
    project.refresh()
    (edits := root / "edits.yaml").write_text(edits.read_text().replace("merge:", "merge:  # Ask Jo first"))
    ids = shoal.read("assignments", folder=root)["cluster"].groupby(tickets()["Topic"]).first()

    with reviewing(root) as address:
        tab.goto(address)
        find(tab, cluster=ids["login"])
        use(tab, "Rename", name="Signing in")
        use(tab, "Make a code", name="Access")
        use(tab, "Move", theme="", name="Accounts")
        find(tab, "</script>")
        use(tab, "#texts button", cluster=str(ids["billing"]))
        find(tab, cluster=ids["delivery"])
        use(tab, "Split", name="Parcels", words="parcel")
        find(tab, cluster=ids["delivery"])
        use(tab, "Split", name="Depots", words="depot")
        find(tab, cluster=ids["delivery"])
        tab.click("#tools :text-is('Set aside')")
        settle(tab)
        find(tab, cluster=10001)
        use(tab, "Merge", cluster="10000")
        find(tab, "invoice")
        use(tab, "Make a code of the search", name="Money")
        expect(tab.locator("#code option, #said.fault")).to_have_text(["Any code", "Access", "Money"], timeout=30_000)

        tab.click("#open-coding")
        settle(tab)
        assert texts(tab, "#choices small")[0].endswith("%")
        coded = [code_rightly(tab) for _ in range(3)]
        tab.keyboard.press("Control+z")
        settle(tab)
        coded.pop()
        tab.check("[value=check]")
        settle(tab)
        assert texts(tab, "#choices :checked, #choices small:not(:empty), #skip:visible") == []
        coded += [code_rightly(tab) for _ in range(2)]
        assert texts(tab, "#progress")[0].startswith("4 texts coded, 2 of them drawn at random.")

    (more := tickets(10, seed=1, start=1000)).drop(columns="Topic").to_csv(project.raw / "tuesday.csv", index=False)
    project.refresh()
    table, everything = (
        shoal.read("assignments", rev="v2", folder=root),
        pd.concat([tickets(), more], ignore_index=True),
    )
    names = table["cluster"].map(shoal.read("clusters", folder=root).set_index("cluster")["name"])
    themes = table["theme"].map(shoal.read("themes", folder=root).set_index("theme")["name"])
    is_login, is_hostile = everything["Topic"] == "login", everything["Subject"] == HOSTILE
    is_delivery = (everything["Topic"] == "delivery") & ~is_hostile
    is_parcel = is_delivery & everything["Subject"].str.contains("parcel|depot")
    assert (set(names[is_login]), set(themes[is_login])) == ({"Signing in"}, {"Accounts"})
    assert table["cluster"][is_hostile].tolist() == [ids["billing"]] * 2
    assert (names == "Parcels").equals(is_parcel)
    assert (table["aside"] == "edit").equals(is_delivery & ~is_parcel)
    codes = shoal.read("codes", folder=root).merge(table[["row", "text"]])
    theirs = codes[codes["source"] == "person"]
    assert set(zip(theirs["text"], theirs["code"], strict=True)) == {pair for pair in coded if pair[1]}
    assert set(table["row"][table["text"].str.contains("invoice")]) <= set(codes["row"][codes["code"] == "Money"])
    assert "# Ask Jo first" in project.run("git", "show", "v2:edits.yaml")
    assert project.run("git", "show", "v2:coded.yaml") == (root / "coded.yaml").read_text()
    in_git = project.run("git", "show", "v2:coded.yaml", "v2:edits.yaml")
    assert [text for text, _ in coded if text in in_git] == []
    assert [one.drawn_from for one in read_coded(root / "coded.yaml").coded] == [None, None, 182, 182]

    shoal_("assign", root, project.raw, "--out", tmp_path / "again.csv")
    again = pd.read_csv(tmp_path / "again.csv")
    assert again["cluster_name"].tolist()[:180] == names.tolist()[:180]
    assert again["cluster"].tolist() == table["cluster"].tolist()
    assert set(again["text"][again["code_sources"] == "person"]) == set(theirs["text"])
    assert project.stale() == set()
    (root / "coded.yaml").write_text("format: 1\n")
    assert project.repro_here() == {"code", "brief", "report", "pack"}


@pytest.mark.parametrize("width", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_a_correction_shows_at_once_and_can_be_undone(tab, result, ids, width):
    tab.set_viewport_size(width)
    typed = (result / "edits.yaml").read_bytes()
    with reviewing(result) as address:
        tab.goto(address)
        first = sizes(tab)
        find(tab, cluster=ids["login"])
        assert is_in_view(tab, "#tools")
        use(tab, "Rename", name=HOSTILE)
        assert texts(tab, "#results h3, :focus") == [HOSTILE, "Rename"]
        expect(tab.locator(".briefing")).to_contain_text(HOSTILE[:30])
        assert tab.locator(".markup").count() == 0
        use(tab, "Merge", cluster=str(ids["billing"]))
        assert sorted(sizes(tab).values()) == [61, 120]

        find(tab, cluster=ids["billing"])
        tab.click("#tools :text-is('Split')")
        settle(tab)
        assert is_in_view(tab, ".parts input")
        proposed = [int(heading.split()[-2]) for heading in texts(tab, ".parts b")]
        assert proposed == [pytest.approx(60, abs=4)] * 2
        tab.click("#ask .main")
        expect(tab.locator("#ask")).to_be_hidden()
        assert sorted(sizes(tab).values()) == sorted([*proposed, 61])
        assert tab.evaluate("document.documentElement.scrollWidth") == width["width"]

        for _ in range(3):
            tab.click("#undo")
            settle(tab)
        assert sizes(tab) == first
        assert (result / "edits.yaml").read_bytes() == typed

        (result / "edits.yaml").write_text(f"format: 1\nrename_clusters: {{{ids['login']}: By hand}}\n")
        expect(tab.locator(".cluster .name:text-is('By hand')")).to_be_visible(timeout=20_000)


def test_another_page_in_the_browser_can_neither_read_nor_write(tab, result, first_fit):
    attempts = """async ([address, body]) => {
      const headers = { "Content-Type": "application/json" };
      const ways = [[address, {}], [address + "do", { method: "POST", body, headers }],
        [address + "do", { method: "POST", body, mode: "no-cors" }]];
      return Promise.all(ways.map((way) => fetch(...way).then((answer) => answer.text(), () => "")));
    }"""
    with reviewing(result) as address:
        tab.goto(address)
        stamp = tab.request.post(f"{address}poll", data={"view": ""}).json()["stamp"]
        body = f'{{"stamp": "{stamp}", "action": {{"kind": "rename_cluster", "cluster": 0, "name": "Theirs"}}}}'
        tab.goto((first_fit / "report.html").as_uri())
        assert tab.evaluate(attempts, [address, body]) == ["", "", ""]
        assert "Theirs" not in (result / "edits.yaml").read_text()
        tab.goto(address)
        assert "Theirs" in tab.evaluate(attempts, [address, body])[1]
