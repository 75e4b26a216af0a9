"""Names, mentions, tone and bursts, from the command line to the page, with the real models."""

import shutil
from itertools import product
from pathlib import Path

import pandas as pd
import pytest

import shoal
from projects import shoal_

EXPORTS = Path(__file__).parents[1] / "exports"
GOOD, BETTER = "What was good?", "What could be better?"
SUBJECTS = {
    "food": (["The food", "The hospital food", "My dinner", "The lunch food"], ["cold", "tasteless", "disgusting"]),
    "nurse": (["The nurses", "The night nurse", "My nurse", "Every nurse"], ["kind", "wonderful", "lovely"]),
    "parking": (["The car park", "Parking", "The car parking", "Visitor parking"], ["a nightmare", "awful", "a mess"]),
}
BOTH = "<p>The nurses were very kind and the nurses were lovely, but <b>the food was cold</b> (ring 020 7946 0958)</p>"


def write_survey(path):
    """Parking is talked of only in the first week of June."""
    rows = []
    for topic, (subjects, verdicts) in SUBJECTS.items():
        for place, words in enumerate(product(subjects, ["was", "is always", "was today"], verdicts)):
            day = 151 + place % 7 if topic == "parking" else place * 10
            rows.append(
                (" ".join(words), topic, "Any comments?", pd.Timestamp("2023") + pd.Timedelta(days=day), place % 5)
            )
    rows += [
        (text, "", question, "2023-03-01", 0) for text, question in [(BOTH, ""), ("Nothing", GOOD), ("Nothing", BETTER)]
    ]
    pd.DataFrame(rows, columns=["Comment", "Topic", "Question", "Date", "Stars"]).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def first(tmp_path_factory, mirror):
    folder = tmp_path_factory.mktemp("findings")
    options = ["--text", "Comment", "--time", "Date", "--by", "Stars", "--tone", "--title", "Wards <b>", "-k", 3]
    shoal_(
        "cluster",
        write_survey(folder / "survey.csv"),
        *options,
        "--set",
        "describe.map_texts=0",
        "--out",
        folder / "out",
    )
    return folder / "out"


@pytest.fixture
def out(first, tmp_path):
    return shutil.copytree(first, tmp_path / "out")


@pytest.fixture(scope="module")
def ids(first):
    return pd.read_csv(first / "assignments.csv").groupby("Topic")["cluster"].first().to_dict()


def mentions_of(text, folder):
    mentions, rows = shoal.read("mentions", folder=folder), shoal.read("assignments", folder=folder)
    own = mentions[mentions["row"].isin(rows["row"][rows["text"] == text])]
    return [(one.cluster, text[one.start : one.end], one.tone) for one in own.itertuples()]


def test_a_text_mentions_each_of_its_subjects_in_its_own_tone_and_words(first, ids):
    (nurse, praise, good), (food, complaint, bad) = mentions_of(BOTH, first)
    assert (nurse, good, food, bad) == (ids["nurse"], "positive", ids["food"], "negative")
    assert praise == "The nurses were very kind and the nurses were lovely"
    assert complaint.startswith("the food was cold")
    assert mentions_of("Parking was awful", first) == [(ids["parking"], "Parking was awful", "negative")]


def test_assign_gives_the_same_mentions(first, tmp_path):
    for file in ("new.csv", "new.parquet"):
        shoal_("assign", first, first.parent / "survey.csv", "--out", tmp_path / file)
    columns = ["aside", "mentions", "mention_names", "complains_of", "praises"]
    assert pd.read_csv(tmp_path / "new.csv")[columns].equals(pd.read_csv(first / "assignments.csv")[columns])
    listed = [one for own in pd.read_parquet(tmp_path / "new.parquet")["mentions"] for one in own]
    assert listed == shoal.read("mentions", folder=first).drop(columns="row").to_dict("records")


def test_nothing_is_an_answer_only_where_the_question_makes_it_one(out):
    def asides():
        return shoal.read("assignments", folder=out)["aside"].fillna("")[-2:].tolist()

    assert asides() == ["", "non-answer"]
    assert [tone for _, _, tone in mentions_of("Nothing", out)] == ["negative"]
    (out / "edits.yaml").write_text(f"format: 1\nanswers:\n  {GOOD}: []\n  {BETTER.lower()}: [nothing]\n  Why?: [no]\n")
    shoal_("report", out)
    assert asides() == ["non-answer", ""]
    assert "No text answers the question &#34;Why?&#34;" in (out / "report.html").read_text(encoding="utf-8")


def test_edits_reach_the_mentions_and_a_small_one_renames_nothing(out, ids):
    names = shoal.read("clusters", folder=out).set_index("cluster")["name"]
    assert [topic for topic in SUBJECTS if topic[:4] in names[ids[topic]]] == list(SUBJECTS)
    merge = f"merge: [[{ids['food']}, {ids['nurse']}]]"
    (out / "edits.yaml").write_text(f"format: 1\n{merge}\nset_aside_texts: [Parking was awful]\n")
    shoal_("report", out)
    assert [cluster for cluster, _, _ in mentions_of(BOTH, out)] == [ids["food"]]
    assert mentions_of("Parking was awful", out) == []
    assert shoal.read("clusters", folder=out).set_index("cluster")["name"][ids["parking"]] == names[ids["parking"]]


def test_the_page_opens_with_complaints_praise_and_the_burst(first, ids, page):
    page.goto((first / "report.html").as_uri())

    homes = {f"point={one.point}": one.cluster for one in shoal.read("points", folder=first).itertuples()}
    homes |= {f"cluster={cluster}": cluster for cluster in ids.values()}

    def listed(part):
        links = page.locator(f"{part} b a").all()
        return {homes[link.get_attribute("href").replace("?", "&").split("&")[-1]] for link in links}

    assert page.inner_text("h1") == "Wards <b>"
    assert listed(".verdicts .negative") >= {ids["food"], ids["parking"]}
    assert listed(".verdicts .positive") == {ids["nurse"]}
    assert "rose from 29 May to 11 June 2023: 36 of 40 texts" in page.inner_text(".bursts")
    assert page.locator(".spark svg").count() == 3
    assert "Mean Stars\n0 to 4; " in page.inner_text("th.mean")
    assert " --" not in page.inner_text("body")
    page.locator(".verdicts .negative b a", has_text="cold").click()
    assert "The nurses were very kind and the nurses were lovely, but the food was cold" in page.inner_text("#texts")


def test_masking_and_no_quotes_reach_the_quoted_mentions(out):
    def page_after(*options):
        shoal_("report", out, *options)
        return (out / "report.html").read_text(encoding="utf-8")

    assert "7946" not in page_after()
    assert "7946" in page_after("--no-mask")
    assert "nurses were lovely" not in page_after("--no-quotes")


@pytest.mark.usefixtures("mirror")
def test_a_name_does_not_deny_what_its_texts_say_and_not_provided_is_no_theme():
    texts = pd.read_csv(EXPORTS / "negation-no-problems.csv")["text"].tolist()
    unanswered = ["Not Provided"] * 20 + ["Nothing to say"] * 6
    model = shoal.Clusterer(settings={"describe.map_texts": 0}).fit(texts + unanswered)
    assert model.themes_["size"].sum() == len(texts)
    assert not model.clusters_["name"].str.contains(r"\bno |provided", case=False).any()
