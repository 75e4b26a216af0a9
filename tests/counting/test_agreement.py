"""The page, the CSV files and the tables agree, on random results with edits, codes, weights, people and slices."""

import re
import shutil
from urllib.parse import parse_qsl

import numpy as np
import pandas as pd
import pytest

import shoal
from planted import TOPICS, planted
from projects import shoal_
from shoal.store.layout import result_layout
from shoal.store.tables import write_frame

OPTIONS = ["--text", "First", "--text", "Second", "--time", "Day", "-k", 6, "--language", "none"]
OPTIONS += ["--set", "encoder=none", "--set", "word2vec.dimensions=8", "--set", "word2vec.epochs=2"]
OPTIONS += ["--set", "describe.map_texts=0", "--set", "drafts=1"]
ROWS = 260
# Each link that shows a number, and what the explorer says once it is followed.
FOLLOW = """() => [...document.querySelectorAll(".briefing a[href^='#clusters?']")]
  .filter((link) => /^(about )?[\\d,]+( |$)/.test(link.textContent))
  .map((link) => (link.click(), [link.hash, link.textContent, link.closest("td")?.querySelector("b")?.textContent,
    document.querySelector("#status").textContent, document.querySelector("#about").textContent]))"""


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """Two questions, of which a third of the people answer both. The first 70 rows are coded."""
    folder, random = tmp_path_factory.mktemp("agreement"), np.random.default_rng(0)
    texts, topics = (np.array(each, object).reshape(2, -1)[:, :ROWS] for each in planted(2 * ROWS // 5, tuple(TOPICS)))
    texts[0, ::13], texts[1, random.random(ROWS) < 0.66] = "n/a", ""
    codes = np.where(np.isin(topics, ["kitchen", "garden"]), "none", topics)
    codes[0, ::13], codes[:, 70:], codes[texts == ""] = "nothing said", "", ""
    table = pd.DataFrame({"First": texts[0], "Second": texts[1], "First codes": codes[0], "Second codes": codes[1]})
    table = table.assign(
        Day=pd.Timestamp("2025-01-01")
        + pd.to_timedelta(np.where(topics[0] == "login", 80, random.integers(90, size=ROWS)), "D"),
        Who=np.where(np.arange(ROWS) < 70, np.arange(ROWS), random.integers(70, 200, ROWS)),
        Weight=random.lognormal(0, 0.6, ROWS).round(3),
        Site=random.choice(["North", "north ", "South", ""], ROWS),
        Town=[f"town {number}" for number in random.geometric(0.15, ROWS)],
        Stars=random.choice([1, 2, 3, 4, 5, -99], ROWS),
    )
    table.to_csv(folder / "survey.csv", index=False)
    coded = ["--coded", "First codes", "--coded", "Second codes", "--set", "codes.random=true"]
    shoal_("cluster", folder / "survey.csv", *OPTIONS, *coded, "--out", folder / "out")
    return folder / "out"


@pytest.fixture(scope="module", params=[0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (2, 3))])
def result(request, first, tmp_path_factory):
    """With random further mentions, tones and edits. Of the four, two have weights, and two name the people."""
    random, out = np.random.default_rng(request.param), shutil.copytree(first, tmp_path_factory.mktemp("drawn") / "out")
    own = shoal.read("raw_mentions", folder=out)
    more = own.sample(len(own) // 2, replace=True, random_state=random)
    mentions = pd.concat([own, more.assign(cluster=random.choice(own["cluster"], len(more)))])
    mentions = mentions.drop_duplicates(["row", "cluster"]).sort_values("row", kind="stable")
    mentions = mentions.assign(tone=random.choice(["negative", "neutral", "positive"], len(mentions)), lean=0.5)
    write_frame(mentions, result_layout(out)("raw_mentions", "texts"), {"model": "made up"})
    kept, merged, aside, moved, home = random.permutation(own["cluster"].unique())[:5]
    text, other = shoal.read("texts", folder=out)["text"].sample(2, random_state=random)
    (out / "edits.yaml").write_text(
        f"format: 1\nmerge: [{kept}, {merged}]\nset_aside_clusters: [{aside}]\nmove: {{{moved}: Mine, {home}: Mine}}\n"
        f"set_aside_texts: ['{text}']\nmove_texts: [{{text: '{other}', to: {kept}}}]\n"
    )
    options = ["--weight", "Weight"] * (request.param % 2) + ["--respondent", "Who"] * (request.param // 2)
    shoal_("report", out, "--by", ["Site", "Town"][request.param % 2], "--by", "Stars", *options)
    return out


def read_csv(result, name):
    return pd.read_csv(result / name, dtype={"mentions": str, "mention_themes": str, "points": str})


def test_parts_add_up_and_no_share_passes_100_percent(result):
    counts = shoal.read("counts", folder=result).fillna({"id": -1})
    assert counts[["share", "share_low", "share_high"]].stack().dropna().between(0, 1).all()
    estimates = counts[counts["standing"] == "estimated"]
    assert estimates["value"].notna().any()
    assert ((estimates["low"] <= estimates["count"]) & (estimates["count"] <= estimates["high"])).all()
    keys, texts = ["kind", "id", "measure"], read_csv(result, "assignments.csv")
    whole = counts[counts["column"].isna() & counts["period"].isna()].set_index(keys)["count"]
    for parts in (counts[counts["value"].notna()], counts[counts["period"].notna()]):
        sums = parts.groupby(keys)["count"].sum()
        if texts.groupby("person")["id"].nunique().max() == 1:
            assert sums.tolist() == whole[sums.index].tolist()
        else:  # Somebody who wrote from two sites is in both.
            assert (sums >= whole[sums.index]).drop("code").all()


def test_every_plain_count_can_be_rebuilt_from_the_spreadsheet(result):
    texts, counts = read_csv(result, "assignments.csv").dropna(subset="person"), read_csv(result, "counts.csv")
    said = texts.dropna(subset="mentions")
    lists = {"cluster": "mentions", "theme": "mention_themes", "tone": "mention_tones"}
    said = said.assign(main=said["cluster"], **{name: said[column].str.split("; ") for name, column in lists.items()})
    said = said.explode(list(lists)).astype({"cluster": int, "theme": int})
    coded = texts.assign(code=texts["codes"].str.split("; ")).explode("code")
    made = texts.assign(point=texts["points"].str.split("; ")).explode("point").astype({"point": float})
    assert texts["aside"].notna().any()  # These non-answers were given a code.

    def weight(rows):
        return rows.drop_duplicates("person").get("weight (shoal)", pd.Series(1, range(rows["person"].nunique()))).sum()

    def in_slice(rows, one):
        if pd.isna(one.column):
            return rows
        cells = rows[one.column].str.strip().str.lower().fillna("(blank)")
        named = counts["value"].dropna().str.lower()
        return rows[~cells.isin(named) if one.value == "other" else cells == one.value.lower()]

    plain = counts[counts["period"].isna() & counts["mean"].isna() & (counts["kind"] != "all")]
    plain = plain[(plain["kind"] != "code") | (plain["measure"] == "mentions")]
    assert len(plain) > 60
    for one in plain.sample(60, random_state=0).itertuples():
        rows = coded[coded["code"] == one.name] if one.kind == "code" else made if one.kind == "point" else said
        rows = rows if one.kind == "code" else rows[rows[one.kind] == one.id]
        if one.measure != "mentions":
            rows = rows[rows["cluster"] == rows["main"] if one.measure == "main" else rows["tone"] == one.measure]
        rows, base = in_slice(rows, one), in_slice(texts, one)
        assert (one.listed, one.base) == (rows["person"].nunique(), base["person"].nunique())
        if one.standing != "estimated":
            assert (one.count, one.share) == (one.listed, pytest.approx(weight(rows) / weight(base), abs=1e-4))


def test_each_plain_count_on_the_page_opens_that_many_and_each_estimate_is_marked(result, page):
    page.goto((result / "report.html").as_uri())
    links = page.evaluate(FOLLOW)
    asked = {key.partition(".")[0] for address, *_ in links for key, _ in parse_qsl(address.partition("?")[2])}
    assert asked >= {"theme", "cluster", "code", "tone", "main", "by"}
    for address, shown, share, status, about in links:
        if shown.startswith("about"):
            assert "code=" in address
            assert re.match(r"about \d+ \(\d+ to \d+\)", shown)
            assert "the briefing gives an estimate" in about
            assert status.endswith("given this code")
            assert (shown in about) == ("&" not in address)
            continue
        assert status.split()[0] == shown.split()[0], address
        opened = re.search(r"([\d.]+)% of", status)
        if opened and share and share.endswith("%") and "tone=" not in address:
            assert float(opened[1]) == pytest.approx(float(share.strip("<%")), abs=0.56), address
    assert sum(shown.startswith("about") and "by." in address for address, shown, *_ in links) >= 6
