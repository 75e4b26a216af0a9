"""Points and names, with the real encoder, on feedback that is made up."""

import json
from itertools import cycle, product

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import shoal
from shoal.cli import app
from shoal.run.diff import describe_differences
from shoal.run.result import open_results
from shoal.text.clauses import shared_statements
from shoal.text.vocabulary import Tokenizer
from shoal.text.words import split_words
from shoal.topics.naming.personal import PersonalNames
from shoal.vectors.transformer.hub import ENGLISH
from shoal.vectors.transformer.model import load_transformer

SAID = {
    "late": ["The courier was very late", "The courier was hours late", "Your courier came far too late"],
    "quick": ["The courier came quickly", "The courier was very quick", "Lovely quick courier"],
    "cold": ["The pizza was cold", "My pizza was stone cold", "Horrible cold pizza"],
    "rude": ["Marjorie was rude on the phone", "They were rude on the phone", "So rude on the phone"],
    "fine": ["Nothing could be better", "I cannot fault it", "No complaints at all"],
}
TOKENIZER = Tokenizer("en", frozenset(["the", "was"]), False)
ENDINGS = ["", ".", "!", " today", " again", " this week"]


def run(*arguments):
    app(list(map(str, arguments)), standalone_mode=False)


def feedback(subjects):
    rows = [(said + end, subject) for subject in subjects for said, end in product(SAID[subject], ENDINGS)]
    return pd.DataFrame(rows, columns=["text", "subject"]).assign(site=[site for site, _ in zip(cycle("NS"), rows)])


@pytest.fixture(scope="module")
def out(tmp_path_factory, mirror):
    folder = tmp_path_factory.mktemp("points")
    feedback(SAID).to_csv(folder / "texts.csv", index=False)
    run("cluster", folder / "texts.csv", "--text", "text", "--by", "site", "-k", 4, "--out", folder / "out")
    return folder / "out"


@pytest.fixture
def edit(out):
    def apply(**edits):
        (out / "edits.yaml").write_text(json.dumps({"format": 1, **edits}))
        run("report", out)

    yield apply
    apply()


def points_of(out):
    """With the commonest `subject` of their texts, and its share of them."""
    points, texts = (shoal.read(table, folder=out) for table in ("points", "point_texts"))
    subjects = feedback(SAID)["subject"][texts["row"]].groupby(texts["point"].to_numpy())
    subject, purity = subjects.agg(lambda own: own.mode()[0]), subjects.agg(lambda own: own.value_counts(True).max())
    return points.assign(subject=points["point"].map(subject), purity=points["point"].map(purity))


def first_on(out, subject):
    return next(one for one in points_of(out).to_dict("records") if subject == one["subject"])


def test_praise_and_complaint_of_one_thing_are_two_points_each_with_its_own_texts(out):
    assert points_of(out)["purity"].min() > 0.9
    tones = {subject: first_on(out, subject)["tone"] for subject in ("late", "quick", "cold", "rude")}
    assert tones == {"late": "negative", "quick": "positive", "cold": "negative", "rude": "negative"}
    assert first_on(out, "late")["count"] >= 12


def test_every_wording_is_several_peoples_and_names_nobody(out):
    texts, points = feedback(SAID)["text"].str.lower(), points_of(out)
    names = set(shoal.read("clusters", folder=out)["name"])
    assert "nothing to improve" in names
    for wording in [*points["wording"], *names - {"nothing to improve"}]:
        assert texts.str.contains(wording.lower()).sum() >= 2
        assert not {",", "marjorie"} & {*wording, *split_words(wording)}
    assert all(one["wording"].lower() in texts[one["row"]] for one in points.to_dict("records"))


def test_a_point_opens_its_texts_and_its_slices_add_up(out, page):
    point, counts = first_on(out, "cold"), pd.read_csv(out / "counts.csv").query("kind == 'point' and column == 'site'")
    assert counts[counts["name"] == point["wording"]]["count"].sum() == point["count"]
    page.goto((out / "report.html").as_uri())
    page.get_by_text("All the points").click()
    page.locator(".points .negative").get_by_role("link", name=point["wording"]).click()
    shown = page.locator("#texts li p").all_inner_texts()
    assert (len(shown), all("cold" in text for text in shown)) == (point["count"], True)


def test_points_are_reworded_merged_set_aside_and_made_into_codes(out, edit, tmp_path):
    late, cold, rude = (first_on(out, subject) for subject in ("late", "cold", "rude"))
    edit(
        merge_points=[[late["point"], cold["point"]], [cold["point"], first_on(out, "quick")["point"]]],
        rename_points={late["point"]: "Late and cold", 999: "Nothing"},
        set_aside_points=[rude["point"]],
    )
    points = points_of(out).set_index("point")
    assert points.loc[late["point"], ["wording", "count"]].tolist() == ["Late and cold", late["count"] + cold["count"]]
    assert {cold["point"], rude["point"]}.isdisjoint(points.index)
    assert f"merged into {late['point']}: their tones are opposite" in (out / "report.html").read_text()
    assert "Point 999 is not reworded" in (out / "report.html").read_text()
    run("codebook", out, "--points", "--out", tmp_path / "codes.csv")
    assert sorted(pd.read_csv(tmp_path / "codes.csv")["name"]) == sorted(points["wording"])


def test_corrected_tones_hold_and_teach_the_texts_like_them(out, edit):
    texts = feedback(SAID)
    edit(tones=[{"tone": "neutral", "text": text} for text in texts.query("subject == 'cold'")["text"][::2]])
    tones = shoal.read("mentions", folder=out).groupby("row")["tone"].first().groupby(texts["subject"]).agg(set)
    assert (tones["cold"], tones["late"]) == ({"neutral"}, {"negative"})


def test_a_refresh_keeps_names_and_points_and_the_diff_lists_the_rest(out, tmp_path):
    new = pd.DataFrame({"text": [f"The app keeps crashing{end}" for end in ENDINGS * 2], "site": "N"})
    pd.concat([feedback(SAID), new]).to_csv(tmp_path / "more.csv", index=False)
    run("cluster", tmp_path / "more.csv", "--previous", out, "--out", later := tmp_path / "later")
    before, after = (shoal.read("points", folder=one).set_index("point")["wording"] for one in (out, later))
    assert after[before.index].tolist() == before.tolist()
    lines = describe_differences(open_results(out), open_results(later))["Names and points of texts"]
    assert lines == [f'Point {before.index.max() + 1} is new: "The app keeps crashing"']


@given(
    st.lists(
        st.tuples(
            st.lists(st.sampled_from(["the", "food", "was", "cold", "tea", "not", ",", "and"])), st.integers(0, 3)
        )
    )
)
def test_no_statement_is_one_persons(written):
    texts, people = [" ".join(words) for words, _ in written], [person for _, person in written]
    for one in shared_statements(texts, people, TOKENIZER):
        assert len({person for text, person in zip(texts, people, strict=True) if one.wording.lower() in text}) >= 2


@pytest.mark.usefixtures("mirror")
def test_peoples_names_are_told_from_places_and_brands():
    texts = [
        "Thanks to Brenda and Dr Okoro in Manchester",
        "Sanjay fixed my Samsung, which was Cancelled",
        "I told Brenda the bill was wrong",
        "my mother said that rachel was kind",
    ]
    words = {word for text in texts for word in split_words(text)}
    assert PersonalNames(texts, TOKENIZER, load_transformer(ENGLISH).encode).among(words) == {
        "brenda",
        "okoro",
        "rachel",
        "sanjay",
    }
