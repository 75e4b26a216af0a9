import numpy as np
import pandas as pd
import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from shoal.briefing.tones import ToneReader
from shoal.edits.tones import correct_tones
from shoal.errors import ShoalError
from shoal.topics.questions import asks_for
from shoal.topics.settings import TONES
from shoal.topics.tone.head import head_for
from shoal.topics.tone.reading import _signs, load_tone_model, passage_of
from shoal.vectors.known import text_keys
from shoal.vectors.transformer.hub import ENGLISH, ENGLISH_TONE, model_folder
from shoal.vectors.transformer.model import load_transformer

GOOD, BETTER = "What was good?", "What could we do better?"


@pytest.mark.parametrize(
    ("passage", "lean", "question", "tone"),
    [
        ("Nothing.", -1, GOOD, "negative"),
        ("Nothing.", -1, BETTER, "positive"),
        ("I cannot fault it", -1, "", "positive"),
        ("Nothing could be better", -1, "", "positive"),
        ("Nothing everything was good", -1, "", "positive"),
        ("I don't feel there has been anything to improve", -1, "", "positive"),
        ("Nothing better could have been done", -1, "", "positive"),
        ("Not a lot", -1, "", "positive"),
        ("Nothing, except the cold food", -1, "", "negative"),
        ("Nothing works", -1, "", "negative"),
        ("More chairs would be nice", 1, "", "negative"),
        ("I would like to thank the team", 1, "", "positive"),
        ("The parking", 0, GOOD, "positive"),
        ("The parking", 0, BETTER, "negative"),
        ("The parking", 0, "What was good, and what could be better?", "neutral"),
        ("All was lovely", 1, BETTER, "positive"),
    ],
)
def test_a_surveys_turns_of_phrase_and_its_question_count(passage, lean, question, tone):
    reader = ToneReader("a classifier", _leans={text_keys([passage]).item(): lean})
    assert TONES[reader.chances([passage], [question], [0], None).argmax()] == tone


@pytest.mark.usefixtures("mirror")
@pytest.mark.parametrize(
    ("passage", "question", "tone"),
    [
        ("Can I bring a bicycle on the ferry?", "", "neutral"),
        ("Two hours in the queue and then they shut the desk", "", "negative"),
        ("No one could have looked after us better", "", "positive"),
        ("Really listen to the patient", "What could we improve?", "negative"),
    ],
)
def test_the_default_knows_neutral_and_plain_complaints(passage, question, tone):
    reader = ToneReader(ENGLISH_TONE, ENGLISH, 1 / 3, "cpu")
    assert TONES[reader.chances([passage], [question], [0], load_transformer(ENGLISH).encode).argmax()] == tone


@pytest.mark.usefixtures("mirror")
def test_headlines_are_found_to_be_neutral_and_reviews_not():
    things, encode = ["Museum", "Bakery", "Hotel", "Garage", "School", "Library"] * 5, load_transformer(ENGLISH).encode
    news, reviews = ([f"{thing} {end}" for thing in things] for end in ("to open in March", "was a let-down"))
    assert (
        head_for(ENGLISH).neutral_share(encode(news)) > 0.75 > 0.25 > head_for(ENGLISH).neutral_share(encode(reviews))
    )


def test_questions_ask_for_praise_for_faults_or_for_neither():
    questions = ["what_did_you_like", "What did you not like?", "What would you like to add?", "Comment", ""]
    assert list(map(asks_for, questions)) == [1, -1, 0, 0, 0]


def test_a_bare_subject_takes_the_tone_of_its_clause():
    text = "Nice nurses. The food and the bed were awful but I got well."
    assert passage_of(text, (13, 21)) == "The food and the bed were awful"
    assert passage_of(text, (0, 12)) == "Nice nurses."


def test_labels_are_words_or_steps():
    assert _signs("m", ["neutral", "positive", "very negative"]).tolist() == [0, 1, -1]
    assert _signs("m", ["1 star", "2 stars", "3 stars", "4 stars", "5 stars"]).tolist() == [-1, -1, 0, 1, 1]
    with pytest.raises(ShoalError, match="joy, anger"):
        _signs("m", ["joy", "anger"])


@pytest.mark.usefixtures("mirror")
def test_the_fast_path_agrees_with_transformers_and_an_encoder_is_refused():
    texts, folder = ["Lovely staff", "The food was cold and late", "It was a hospital"], model_folder(ENGLISH_TONE)
    ids = AutoTokenizer.from_pretrained(folder)(texts, padding=True, return_tensors="pt")
    with torch.no_grad():
        chances = AutoModelForSequenceClassification.from_pretrained(folder)(**ids).logits.softmax(1).numpy()
    model = load_tone_model(ENGLISH_TONE, "cpu")
    leans = model.leans(texts, lambda _: None)
    assert leans == pytest.approx(chances[:, 1] - chances[:, 0], abs=0.05)
    assert np.array_equal(model.leans(texts[2:], lambda _: None), leans[2:])
    with pytest.raises(ShoalError, match="not a model that classifies"):
        load_tone_model(ENGLISH, "cpu")


def test_corrected_tones_reach_near_duplicates_but_not_texts_that_only_share_a_subject():
    # Rows 0 to 2 are corrected. Row 3 has a cosine of 0.98 with row 0, and row 4 one of 0.45 with each of the three.
    vectors = np.array([[90, 0, 0, 0], [0, 90, 0, 0], [0, 0, 90, 0], [90, 0, 0, 18], [45, 45, 45, 63]], np.int8)
    mentions = pd.DataFrame({"row": range(5), "tone": "negative", "lean": -0.5, "neutral": 0.0})
    corrected = correct_tones(mentions, dict.fromkeys(range(3), "positive"), vectors)
    assert corrected["tone"].tolist() == ["positive"] * 4 + ["negative"]
