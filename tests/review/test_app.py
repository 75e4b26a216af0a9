"""`shoal review` in Chromium."""

import pandas as pd
import pytest
from playwright.sync_api import expect

import shoal
from projects import Project, shoal_
from reviewing import DESKTOP, HOSTILE, OPTIONS, PHONE, Tab, is_in_view, reviewing, texts, tickets
from shoal.coding.coded import read_coded

TOPIC_OF = tickets().set_index("Subject")["Topic"]


def settle(tab):
    tab.wait_for_selector("body:not(.busy)")


def press(tab, *keys):
    for key in keys:
        tab.keyboard.press(key)
        settle(tab)


def answer(tab, **answers):
    """By keys alone: Tab goes to each control, and typing fills a box or finds a choice in a menu."""
    for name, typed in answers.items():
        control = tab.locator(f"#ask [name={name}]").last
        for _ in range(12):
            if control.evaluate("(control) => control === document.activeElement"):
                break
            press(tab, "Tab")
        expect(control).to_be_focused()
        if control.evaluate("(control) => control.matches('select')"):
            assert control.input_value() == ""
        else:
            press(tab, "Control+a")
        tab.keyboard.type(typed)
    tab.focus("#ask .main")
    press(tab, "Enter")
    expect(tab.locator("#ask")).to_be_hidden()
    settle(tab)


def use(tab, tool, within="#tools", **answers):
    tab.locator(f"{within} button:text-is('{tool}')").first.focus()
    press(tab, "Enter")
    if tab.locator("#ask").is_visible():
        answer(tab, **answers)


def cards(tab):
    return {
        card.get_attribute("aria-label"): sorted(card.locator(".cluster-item bdi").all_text_contents())
        for card in tab.locator("#cards .card:has(.cluster-item)").all()
    }


def find(tab, query="", cluster=None):
    tab.focus("#search")
    tab.keyboard.press("Escape")
    tab.keyboard.type(query)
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
        use(tab, "Move", theme="A new", name="Accounts")
        find(tab, cluster=ids["billing"])
        use(tab, "Rename", name="Bills")
        find(tab, "</script>")
        use(tab, "Move", within="#texts", cluster="Bills")
        find(tab, cluster=ids["delivery"])
        use(tab, "Split", name="Parcels", words="parcel")
        find(tab, cluster=ids["delivery"])
        use(tab, "Split", name="Depots", words="depot")
        find(tab, cluster=ids["delivery"])
        use(tab, "Set aside")
        find(tab, cluster=10001)
        use(tab, "Merge", cluster="Parcels")
        find(tab, "invoice")
        use(tab, "Make a code of the search", name="Money")
        expect(tab.locator("#code option, #said.fault")).to_have_text(["Any code", "Access", "Money"], timeout=30_000)

        press(tab, "c")
        assert "%" in "".join(texts(tab, "#choices .chance"))
        coded = [code_rightly(tab) for _ in range(3)]
        tab.keyboard.press("Control+z")
        settle(tab)
        coded.pop()
        tab.check("[value=check]")
        settle(tab)
        assert texts(tab, "#choices :checked, #choices .chance:not(:empty), #skip:visible") == []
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


@pytest.mark.parametrize("width", [DESKTOP, pytest.param(PHONE, marks=pytest.mark.slow)], ids=["desktop", "phone"])
def test_a_correction_shows_at_once_and_can_be_undone(tab, result, ids, width):
    tab.set_viewport_size(width)
    typed = (result / "edits.yaml").read_bytes()
    with reviewing(result) as address:
        tab.goto(address)
        first, names = sizes(tab), shoal.read("clusters", folder=result)["name"]
        find(tab, cluster=ids["login"])
        assert is_in_view(tab, "#tools")
        use(tab, "Rename", name=HOSTILE)
        assert texts(tab, "#results h3, :focus") == [HOSTILE, "Rename"]
        expect(tab.locator(".briefing")).to_contain_text(HOSTILE[:30])
        assert tab.locator(".markup").count() == 0
        use(tab, "Merge", cluster=names[ids["billing"]])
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


def test_themes_are_arranged_on_the_first_screen_by_keys_and_by_dragging(tab, result, ids):
    item = {topic: f"#board [data-key='cluster-{cluster}']" for topic, cluster in ids.items()}
    with reviewing(result) as address:
        tab.goto(address)
        assert is_in_view(tab, "#cards .card")
        for topic, selector in item.items():
            tab.focus(selector)
            press(tab, "Enter")
            tab.keyboard.type(f"{topic} 1\n")
            settle(tab)
        for topic in ("login", "billing"):
            tab.focus(item[topic])
            press(tab, " ")
        assert texts(tab, "#board-tools b") == ["2 clusters, 120 texts:"]
        press(tab, "n")
        answer(tab, name="Accounts")
        tab.drag_and_drop(item["delivery"], ".card[aria-label='A new theme']")
        answer(tab, name="Post")
        assert cards(tab) == {"Accounts": ["billing 1", "login 1"], "Post": ["delivery 1"]}

        tab.select_option("#theme", label="Post")
        tab.drag_and_drop("#board [data-key='theme-Accounts']", ".card[aria-label='Post']")
        settle(tab)
        assert cards(tab) == {"Post": ["billing 1", "delivery 1", "login 1"]}
        press(tab, "Control+z")
        assert texts(tab, "#theme :checked") == ["Post"]
        tab.focus(item["login"])
        press(tab, "Delete", "h")
        tab.keyboard.type("billing 1” in the")
        press(tab, "Tab", "Enter", "Escape")
        assert (cards(tab).get("Accounts"), cards(tab)["Set aside"]) == (None, ["login 1"])
        press(tab, "Control+z", "Control+z", "Control+y")
        assert cards(tab) == {"Accounts": ["billing 1"], "Post": ["delivery 1"], "Set aside": ["login 1"]}
        expect(tab.locator("#behind")).to_be_visible()


def test_a_tool_acts_once_and_only_on_the_texts_that_are_shown(tab, result, ids):
    subjects = tickets()["Subject"][tickets()["Topic"] == "delivery"]
    shown = subjects.str.contains(r"\b(?:parcel|depot)\b").sum()
    with reviewing(result) as address:
        tab.goto(address)
        find(tab, "parcel OR depot", ids["delivery"])
        assert texts(tab, "#tools b") == [f"{shown} texts shown:"]
        tab.dblclick("#tools :text-is('Set aside')")
        settle(tab)
        assert sorted(sizes(tab).values()) == [61 - shown, 60, 60]
        press(tab, "Tab", "Control+z")
        tab.click("#undo", force=True)
        settle(tab)
        assert (sorted(sizes(tab).values()), tab.get_attribute("#undo", "aria-disabled")) == ([60, 60, 61], "true")
        find(tab, "invoice")
        for place in (0, 2):
            tab.locator("#texts [type=checkbox]").nth(place).press(" ")
        use(tab, "New cluster", name="Two of them")
        assert sizes(tab)["Two of them"] == 2


@pytest.mark.parametrize("width", [pytest.param(DESKTOP, marks=pytest.mark.slow), PHONE], ids=["desktop", "phone"])
def test_a_codebook_is_made_used_and_changed_by_keys(tab, result, width):
    def given():
        return [one.codes for one in read_coded(result / "coded.yaml").coded]

    tab.set_viewport_size(width)
    with reviewing(result) as address:
        tab.goto(address)
        press(tab, "b")
        for name in ("Money", "NHS 111", "Spare"):
            use(tab, "Add a code", within="#codebook", name=name, description=f"All about {name}")
        press(tab, "Escape", "c")
        assert texts(tab, "#choices small:not(.chance)")[0] == "All about Money"
        tab.check("[value=check]")
        settle(tab)
        tab.keyboard.type("111\n")
        press(tab, "Enter", "Tab", "3", "1", "Enter", "2", "Enter", "Escape", "c", "Control+z")
        assert given() == [["NHS 111"], ["Money", "Spare"]]
        assert is_in_view(tab, "#coding blockquote")
        assert is_in_view(tab, "#accept")

        press(tab, "Escape", "b")
        use(tab, "Change", within="#codebook", name="Fees")
        use(tab, "Merge", within="#codebook li:nth-child(2)", into="Fees")
        use(tab, "Delete", within="#codebook li:nth-child(2)")
        assert texts(tab, "#codebook li b") == ["Fees"]
        expect(tab.locator("#code option")).to_have_text(["Any code", "Fees"], timeout=30_000)
        press(tab, "Escape", "b")
        use(tab, "2 coded by people", within="#codebook")
        assert tab.locator("#texts [type=checkbox]").count() == 2
        use(tab, "Codes", within="#texts", **{"'0'": " "})
        assert [] in given()


def test_another_page_in_the_browser_can_neither_read_nor_write(tab, result, first_fit):
    attempts = """async ([address, body]) => {
      const headers = { "Content-Type": "application/json" };
      const ways = [[address, {}], [address.replace("?", "do?"), { method: "POST", body, headers }],
        [address.replace("?", "do?"), { method: "POST", body, mode: "no-cors" }]];
      return Promise.all(ways.map((way) => fetch(...way).then((answer) => answer.text(), () => "")));
    }"""
    with reviewing(result) as address:
        tab.goto(address)
        stamp = Tab(address).stamp
        body = f'{{"stamp": "{stamp}", "action": {{"kind": "rename", "of": "cluster", "id": 0, "name": "Theirs"}}}}'
        tab.goto((first_fit / "report.html").as_uri())
        assert tab.evaluate(attempts, [address, body]) == ["", "", ""]
        assert "Theirs" not in (result / "edits.yaml").read_text()
        tab.goto(address)
        assert "Theirs" in tab.evaluate(attempts, [address, body])[1]
