"""`shoal.Coder`, with the real encoder."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import shoal

INTENTS = ["card_arrival", "change_pin", "exchange_rate", "terminate_account", "age_limit"]


@pytest.fixture(scope="module")
def bank(mirror):
    table = pd.read_csv(mirror / "banking77/test.csv").query("category in @INTENTS").sample(frac=1, random_state=0)
    return table["text"].tolist(), table["category"].tolist()


@pytest.fixture(scope="module")
def named(bank):
    return shoal.Coder(INTENTS, per_text="one").fit(bank[0])


def test_names_alone_code_the_texts_and_leave_the_counts_unchecked(named, bank):
    assert named.score(*bank) > 0.95
    assert named.counts_["count"].sum() == len(named.codes_) == 200
    assert named.counts_[["low", "high", "precision", "recall"]].isna().all(axis=None)
    assert "no example" in named.notes_[0]


def test_a_saved_coder_gives_a_text_the_same_codes_alone_and_in_a_batch(named, bank, tmp_path):
    named.save(tmp_path / "coder")
    loaded, texts = shoal.load(tmp_path / "coder"), [*bank[0][:20], "", None]
    assert {file.suffix for file in (tmp_path / "coder").iterdir()} == {".json", ".parquet", ".safetensors"}
    assert np.array_equal(np.vstack([loaded.predict_proba([text]) for text in texts]), named.predict_proba(texts))
    assert loaded.predict(iter(texts)) == [[code] for code in named.codes_["code"][:20]] + [[], []]
    assert loaded.counts_["count"].tolist() == named.counts_["count"].tolist()
    assert pickle.loads(pickle.dumps(named)).predict(texts) == loaded.predict(texts)
    with pytest.raises(NotFittedError):
        clone(named).predict(texts)


def test_a_text_gets_several_codes_or_none_and_a_person_beats_a_rule(bank):
    codebook = dict.fromkeys(INTENTS, "") | {"Swearing": {"keywords": ["damn*", "for goodness sake"]}}
    texts = [*bank[0], "Damn, how do I change my PIN?", "damned thing", "The opera was moving", "Amsterdamn"]
    coder = shoal.Coder(codebook).fit(texts, [None] * 201 + [["AGE LIMIT"], None, None])
    found = coder.codes_[coder.codes_["row"] >= 200][["row", "code", "source"]].to_numpy().tolist()
    assert found[:2] == [[200, "Swearing", "rule"], [200, "change_pin", "model"]]
    assert [row for row in found[2:] if row[0] in (201, 202) or row[2] == "rule"] == [[201, "age_limit", "person"]]


def test_only_texts_that_are_said_to_be_drawn_at_random_give_an_interval(bank):
    texts, codes = bank
    y = [f"code {INTENTS.index(code)}" if row < 60 else None for row, code in enumerate(codes)]
    counts = shoal.Coder().fit(texts, y, random=True).counts_
    assert ((counts["low"] <= 40) & (counts["high"] >= 40) & (counts["high"] - counts["low"] < 20)).all()
    assert counts["recall"].mean() > 0.85
    assert shoal.Coder().fit(texts, y).counts_["low"].isna().all()
    lopsided = shoal.Coder(INTENTS, per_text="one").fit(
        texts, [code if code in INTENTS[:2] else None for code in codes]
    )
    assert lopsided.counts_["low"].isna().all()
    assert lopsided.counts_["count"].tolist() == pytest.approx([40] * 5, abs=4)


def test_five_codes_among_77_subjects_get_about_their_own_texts_even_if_those_with_no_code_were_skipped(mirror):
    table = pd.read_csv(mirror / "banking77/test.csv").groupby("category").head(20).sample(frac=1, random_state=0)
    texts, intents = table["text"].tolist(), table["category"].to_numpy()
    coder = shoal.Coder(INTENTS).fit(texts)
    assert 20 <= np.median(coder.counts_["count"]) < 40  # Each has 20. With no rivals for the texts, it is 101.
    assert np.sum(intents[coder.codes_["row"]] == coder.codes_["code"]) >= 70

    y = [intent if intent in INTENTS and row % 2 else None for row, intent in enumerate(intents)]
    skipped = shoal.Coder(INTENTS).fit(texts, y, random=True)
    assert skipped.counts_["count"].sum() < 1.1 * coder.counts_["count"].sum()
    assert skipped.counts_["low"].isna().all()
    assert 'Write "none"' in skipped.notes_[0]


def test_thirty_texts_with_one_code_each_do_not_force_a_code_on_every_text(bank):
    texts, y = [*bank[0], "The opera was moving", "Is the volcano erupting?"], [*bank[1][:30], *[None] * 172]
    assert shoal.Coder(INTENTS).fit(texts, y, random=True).codes_["row"].max() < 200


def test_a_code_that_came_after_the_checking_keeps_the_models_count_and_gets_no_range(bank):
    y = [[] if code == "age_limit" else [code] for code in bank[1][:80]] + [None] * 120
    counts = shoal.Coder(INTENTS).fit(bank[0], y, random=True).counts_.set_index("code")
    assert counts["low"].isna().tolist() == [False] * 4 + [True]
    assert counts["count"]["age_limit"] == counts["given"]["age_limit"] > 15


def test_a_code_can_go_by_its_keywords_alone(bank):
    coder = shoal.Coder([{"name": "Card", "keywords": ["ARRÍVED,"], "only_keywords": True}]).fit(bank[0])
    assert coder.codes_["row"].tolist() == [row for row, text in enumerate(bank[0]) if "arrived" in text.lower()] != []
    assert coder.counts_.loc[0, ["low", "count", "high"]].tolist() == [len(coder.codes_)] * 3


@pytest.mark.usefixtures("mirror")
def test_praise_for_punctual_transport_is_no_complaint_of_waiting():
    things = ["The transport", "My ambulance", "The patient transport", "The driver", "My taxi"]
    praise = [f"{thing} {did}" for thing in things for did in ("arrived on time", "was punctual, with little waiting")]
    waits = [
        f"{thing} {did}" for thing in things for did in ("kept me waiting for hours", "left me waiting a long time")
    ]
    codebook = {"Waiting": "Long waits for transport or an appointment", "Food": ""}
    found = shoal.Coder(codebook).fit([*praise, *waits, *(f"The {meal} was cold" for meal in ("food", "soup", "tea"))])
    assert found.codes_.query("code == 'Waiting'")["row"].tolist() == list(range(10, 20))


def test_a_code_that_has_nothing_to_do_with_the_texts_gets_few_of_them(bank):
    counts = shoal.Coder(pd.DataFrame({"Name": ["Opera tickets", "Volcano", "Change PIN"]})).fit(bank[0]).counts_
    opera, volcano, pin = counts["count"]
    assert opera + volcano <= 10
    assert pin == 40


def test_a_codebook_in_another_language_is_pointed_out(bank):
    coder = shoal.Coder(["Wechselkurs", "Geheimzahl ändern", "Konto kündigen"]).fit(bank[0][:40])
    assert "another language" in coder.notes_[0]


@pytest.mark.parametrize(
    ("coder", "arguments", "message"),
    [
        (shoal.Coder(), {}, "has no codes"),
        (shoal.Coder(["Billing"]), {"y": [["Biling"], None]}, 'Item 0 of y: "Biling" is not .* Did you mean "Billing"'),
        (shoal.Coder(["Billing"]), {"y": [None]}, "2 texts, but y has 1"),
        (shoal.Coder(["Billing"]), {"random": [True, False]}, "Item 0 was drawn, but is not coded"),
        (shoal.Coder(["Billing"], per_text="two"), {}, "per_text"),
        (shoal.Coder(["Billing"], settings={"drafts": 2}), {}, "would do nothing"),
    ],
)
def test_mistakes_are_explained(coder, arguments, message):
    with pytest.raises(shoal.ShoalError, match=message):
        coder.fit(["a bill", "a parcel"], **arguments)
