import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import shoal
from projects import shoal_
from shoal.evaluation.scores import accuracy
from shoal.text.cleaning import Cleaner, learn_cleaner
from shoal.text.passages import Passages
from shoal.text.settings import PreprocessSettings
from shoal.text.vocabulary import preprocess
from shoal.text.words import plain_text
from shoal.vectors.choice import choose_encoder, default_model
from shoal.vectors.settings import EncoderSettings
from shoal.vectors.transformer.hub import ENGLISH, MULTILINGUAL
from shoal.vectors.transformer.model import load_transformer
from shoal.vectors.transformer.windows import MAX_CHARACTERS, windows

EXPORTS = Path(__file__).parents[1] / "exports"
CONTROL = pd.read_csv(EXPORTS / "control-plain-texts.csv")
PLAIN, RULES_ALONE = CONTROL["text"].tolist(), Cleaner(Passages())
OWN = "My card was declined"


def cleaned(texts):
    return [" ".join(text.split()).rstrip(".") for text in map(learn_cleaner(texts, len(texts)), texts)]


@pytest.mark.parametrize(
    "name",
    [
        "email-signatures",
        "email-quoted-replies",
        "html-email-bodies",
        "jira-wiki-markup",
        "slack-emoji-codes",
        "long-preamble",
    ],
)
def test_an_export_is_cleaned_to_the_plain_texts(name):
    assert cleaned(pd.read_csv(EXPORTS / f"{name}.csv")["text"].tolist()) == PLAIN


@pytest.mark.parametrize(
    "wrapped",
    [
        "<p>My&nbsp;card was\n<b>declined</b></p><script>track()</script>",
        "&lt;div&gt;My card was declined&lt;/div&gt;",
        '<div>{}</div><div class="gmail_quote">On Monday you wrote<blockquote>Rate us</blockquote></div>',
        '<div style="display:none">Preview</div>{}<br>',
        "{{quote}}{}{{quote}} [^log.txt]",
        "My [card|https://example.com/a] was {{{{declined}}}}",
        "## My **card** was [declined](https://example.com) ![shot](a.png)",
        "<!-- Describe the fault -->\n- [ ] My `card` was _declined_",
        "[b]My card[/b] was [color=red]declined[/color]",
        "<!here> My <https://example.com|card> was declined <#C024BE7LR|help> :+1::skin-tone-2: <:sad:123>",
        "[01/03/2024, 09:05:11] Ann Lee: {}",
        "3/1/24, 9:05 PM - +44 7700 900123: {}",
        "(09:05:11) Visitor 4812: {}",
        "2024-03-01T09:05:00Z <ann> {}",
        "2024-03-01 09:05:00 - Ann Lee (Additional comments)\n{}",
        "01/Mar/24 9:05 AM;5b10ac8d82;{}",
        " 01/Mar/24 9:05 AM;5b10ac8d82;{}",
        "\x1b[1;32m{}\x1b[0m",
        "Ann Lee  9:05 AM\n{}",
        "Ann Lee (Mar 1, 2024 9:05 AM): {}",
        "{}\r\n\r\nAm 01.03.2024 um 09:05 schrieb Hilfe <hilfe@example.com>:\r\n> Ihre Bestellung ist da",
        "{}\n\nLe 1 mars 2024 à 09:05, Aide <aide@example.com> a écrit :\nVotre colis est parti",
        "{}\n\n-----Original Message-----\nFrom: help@example.com\nSent: Friday\n\nRate us",
        "{}\n________________________________\nFrom: Help <help@example.com>\nTo: Ann\nSubject: Survey\n\nRate us",
        "On Fri, 1 Mar 2024 at 09:05, Help <help@example.com> wrote:\n> What went wrong?\n\n{}",
        "{} On Fri, 1 Mar 2024 at 09:05, Help <help@example.com> wrote: Rate us",
        "---------- Forwarded message ---------\nFrom: Ann <ann@example.com>\nDate: Friday\nTo: Bo\n\n{}",
        "From: ann@example.com\nSubject: My card\n\nwas declined",
        "Hi Bo,\n{}\n\nThanks,\nAnn Lee\nExample Ltd\n+44 7700 900123",
        "Hello team, {} Kind regards, Ann Lee, Example Ltd",
        "{}\nSent from my iPhone",
    ],
)
def test_what_has_one_form_everywhere_is_removed_from_a_single_text(wrapped):
    assert " ".join(RULES_ALONE(wrapped.format(OWN)).split()) == OWN


@pytest.mark.parametrize(
    "text",
    [
        "How do I centre a <div> inside a <td>?",
        "Is 3 < 5 and 7 > 2",
        "std::vector::iterator, a:b:c and 10:30:15",
        "snake_case_name, __init__ and 2*3*4 in a[i]",
        "At 10:30 the driver said: wait outside",
        "10:30 is too early",
        "Two faults:\n- the screen\n- the battery",
        "It broke.\nThanks, but the fix did nothing",
        "Thank you\nThe nurses were kind",
        "My trip\nFrom: London\nTo: Paris\nwas late",
        "On the form my doctor wrote:\nno nuts",
        "Dear me, what a queue",
        "#1 complaint is the wait",
        ":thumbsup:",
        "> only a quotation\n> here",
    ],
)
def test_what_people_write_themselves_stays(text):
    assert RULES_ALONE(text) == text


@pytest.mark.parametrize(
    "wrappers",
    [
        ["{}\nMara Voss | Northfield Timber", "{}\nTyped with two thumbs", "{}"],
        ["Ticket {n} came in through the web form. Message: {}"],
        ["{} this note is private so if it is not meant for you then delete it"],
        ["[EXTERNAL] {}", "{}"],
    ],
)
def test_passages_that_recur_are_learnt(wrappers):
    chance = random.Random(0)
    assert cleaned([chance.choice(wrappers).format(text, n=number) for number, text in enumerate(PLAIN)]) == PLAIN


def test_a_short_answer_that_many_gave_is_no_wrapper_even_inside_one():
    texts = [*PLAIN[:60], *(f"Too expensive. {text}" for text in PLAIN[60:]), *["Too expensive"] * 30]
    assert cleaned(texts) == texts
    assert cleaned([f"{text}\nMara Voss, Northfield Timber" for text in texts]) == texts


def test_a_stock_sentence_that_opens_some_texts_and_closes_others_stays():
    stock = "The staff at the front desk were very friendly"
    texts = [[f"{stock}. {text}", f"{text}. {stock}", text][number % 3] for number, text in enumerate(PLAIN)]
    assert cleaned(texts) == texts


def test_a_headline_that_many_forward_and_a_label_that_gives_the_subject_stay():
    headline = "The bridge over the river is closed until Monday after the storm"
    texts = [*PLAIN, *(f"{headline}. {word}" for word in ["wow", "sad", "again", "ugh", "typical", "oh no"])]
    assert cleaned(texts) == texts
    texts = [*PLAIN, *(f"Garden: {word} tulips are wilting" for word in ["my", "our", "red", "new", "all", "six"])]
    assert cleaned(texts) == texts


PIECES = [
    "<p>",
    "</p>",
    "<br>",
    "*",
    "_",
    ":x:",
    "\n",
    "> ",
    "9:05",
    "[",
    "]",
    "Hi,",
    "Thanks,\nAnn",
    "-- ",
    "İ",
    "\ud83d",
    "一",
    " ",
    "a",
    ".",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join))
def test_no_text_is_cleaned_to_nothing_or_changed_without_a_record(text):
    left, removed = Cleaner(Passages(frozenset({("a",), ("hi",)}))).clean(text)
    assert plain_text(left) if removed else left == text
    assert Cleaner()(text) == text


@pytest.mark.parametrize(
    "piece",
    ["<p ", "<b>", "*a ", ":a", "[a|", "On 9:05 a ", "From: a@\n", "\nThanks,\nAnn x", "Ab ", "!a", " _a", "\n"],
)
def test_the_longest_text_of_one_troubling_piece_keeps_its_words(piece):
    assert "zebra" in RULES_ALONE(f"zebra, I 9:05 wrote:\n{piece * (99_000 // len(piece))}x")


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wrapped")
    typed = [f"<div>{text}</div><p>Mara Voss, mara@example.com</p>" for text in [*PLAIN, "N/A", "lost parcel " * 2000]]
    pd.DataFrame({"text": typed}).to_csv(folder / "mail.csv", index=False)
    output = shoal_(
        "cluster", folder / "mail.csv", "-k", 5, "--set", "describe.map_texts=0", "--out", folder / "result"
    ).output
    return folder / "result", typed, output


def test_the_result_keeps_texts_as_typed_and_the_report_quotes_them_clean_and_lists_what_went(result, page):
    folder, typed, output = result
    assignments = shoal.read("assignments", folder=folder)
    assert assignments["text"].tolist() == typed
    assert accuracy(pd.factorize(CONTROL["topic"])[0], assignments["cluster"][:80].to_numpy()) == 1
    assert assignments["aside"][80] == "non-answer"
    assert {
        text for examples in shoal.read("clusters", folder=folder)["examples"] for text in examples if len(text) < 99
    } <= set(PLAIN)
    page.goto((folder / "report.html").as_uri())
    assert page.locator("#cleaning tbody th, #cleaning td").all_inner_texts() == [
        "HTML and entities",
        "82",
        "Mara Voss, [e-mail]",
        "82",
    ]
    for said in (output, page.inner_text("#notes")):
        assert "read only the first 20,000 characters: 1." in said
    for option in ("--mask", "--no-quotes"):
        shoal_("report", folder, option)
        assert "mara@" not in (folder / "report.html").read_text()


def test_a_saved_model_cleans_new_texts_as_it_did_its_own(result):
    model = shoal.load(result[0])
    assert np.array_equal(model.transform([f"{OWN}\nMara Voss, mara@example.com"]), model.transform([OWN]))


def test_a_setting_turns_cleaning_off():
    texts = [f"{text}\nMara Voss" for text in PLAIN]
    assert ["voss" in preprocess(texts, PreprocessSettings(clean=on))[0].spellings for on in (True, False)] == [
        False,
        True,
    ]


def test_other_languages_bring_the_multilingual_encoder_with_or_without_accents(capsys):
    mixed = pd.read_csv(EXPORTS / "mixed-languages.csv")["text"].tolist()
    bare = [text for text in mixed if text.isascii()]
    found = [default_model(*preprocess(texts, PreprocessSettings())) for texts in (mixed, bare, mixed[:83])]
    assert found == [MULTILINGUAL, MULTILINGUAL, ENGLISH]
    assert "33% of the texts are not in English" in capsys.readouterr().err


def test_the_end_of_a_long_text_counts_up_to_the_limit_and_a_short_text_is_as_before():
    encoder = choose_encoder(EncoderSettings(), None, *preprocess(PLAIN, PreprocessSettings()))[0]
    opening, longest = "The weather was mild. " * 100, "word " * (MAX_CHARACTERS // 5)
    texts = [
        opening + "The app crashes. " * 40,
        opening + "My refund is late. " * 40,
        longest + "a",
        longest + "b",
        OWN,
    ]
    vectors = encoder.embed([encoder.prepare(text) for text in texts], lambda _: None)
    assert vectors[0] @ vectors[1] < 0.98
    assert np.array_equal(vectors[2], vectors[3])
    assert np.array_equal(vectors[4], load_transformer(ENGLISH).encode([OWN])[0])
    assert np.array_equal(vectors[1], encoder.embed([encoder.prepare(texts[1])], lambda _: None)[0])


@given(st.lists(st.sampled_from(["word ", "end. ", "字", "x", "🦩 "]), max_size=30), st.integers(1, 60))
def test_windows_cover_a_text_and_each_fits(pieces, repeats):
    transformer, text = load_transformer(ENGLISH), "".join(pieces) * repeats
    assert "".join(parts := windows(transformer, text)) == text
    assert all(map(transformer.fits, parts))
