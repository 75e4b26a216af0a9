"""Whatever is corrected, undone, typed by hand or restarted, the page, the files, the CSV and the report agree."""

import random
import shutil
from collections import Counter

import pandas as pd
import pytest

import shoal
from projects import shoal_
from reviewing import Tab, reviewing, texts

WORDS = ["parcel", "invoice", "password", "refund", "depot"]


def correct(tab, chance):
    run, name = tab.look()["run"], f"Name {chance.randrange(6)}"
    clusters, themes = [one["id"] for one in run["clusters"]], [one[0] for one in run["themes"]] or [0]
    one, other, rows = chance.choice(clusters), chance.choice(clusters), chance.sample(range(180), 5)
    actions = [
        ("rename", {"of": "cluster", "id": one, "name": name}),
        ("rename_theme", {"id": chance.choice(themes), "name": name}),
        ("merge", {"of": "cluster", "ids": [one], "into": other}),
        ("move", {"clusters": [one], "theme": chance.choice(themes)}),
        ("move", {"clusters": [one, other], "new_theme": name}),
        ("set_aside", {"of": "cluster", "ids": [one], "aside": chance.random() < 0.5}),
        ("split", {"cluster": one, "parts": [{"words": chance.sample(WORDS, 2)}]}),
        ("move_texts", {"rows": rows, "to": one}),
        ("move_texts", {"rows": rows, "new_cluster": name}),
        ("set_texts_aside", {"rows": rows}),
    ]
    for listed in chance.sample(history := tab.ask("/history")["corrections"], min(2, len(history))):
        actions.append(("take_back", {"section": listed["section"], "place": listed["place"]}))
    kind, details = chance.choice(actions)
    return tab.do(kind, **details)


def in_page(page):
    names, counts = texts(page, ".cluster .name"), map(int, texts(page, ".cluster .count"))
    return sorted(zip(names, counts, strict=True)), sorted(texts(page, "#theme option"))


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 12))])
def test_a_random_walk_ends_in_agreement(tab, result, first_fit, tmp_path, seed):
    chance, edits, outcomes = random.Random(seed), result / "edits.yaml", Counter()
    for _ in range(2):
        with reviewing(result) as address:
            client = Tab(address)
            for step in range(18):
                if (roll := chance.random()) < 0.1:
                    edits.write_text(
                        f"{edits.read_text()}# Note {step}\n".replace("Name 1", f"Typed {chance.random()}")
                    )
                    outcomes["typed"] += 1
                else:
                    outcomes[
                        (client.undo() if roll < 0.3 and client.steps else correct(client, chance)).status_code
                    ] += 1
            client.ask("/report")
            tab.goto(address)
            in_app = in_page(tab)
            tab.goto((result / "report.html").as_uri())
    assert outcomes[200] > 20
    assert not outcomes[500]
    assert edits.read_text().count("# Note") == outcomes["typed"]
    assert in_page(tab) == in_app
    assert "no longer appl" not in tab.inner_text("body")
    table, clusters = pd.read_csv(result / "assignments.csv"), shoal.read("clusters", folder=result)
    counted = table[table["aside"].isna()].groupby(["cluster", "cluster_name"]).size()
    assert {(name, size) for (_, name), size in counted.items()} <= set(in_app[0])
    assert counted.sum() == clusters["size"][clusters["theme"].notna()].sum()

    shutil.copy(edits, (afresh := shutil.copytree(first_fit, tmp_path / "afresh")) / "edits.yaml")
    shoal_("report", afresh)
    assert (afresh / "assignments.csv").read_bytes() == (result / "assignments.csv").read_bytes()
