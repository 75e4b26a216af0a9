import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shoal.text.settings import PreprocessSettings
from shoal.text.vocabulary import preprocess
from shoal.text.words import split_sentences
from shoal.topics.shading import shade

SETTINGS = PreprocessSettings(language="en", min_count=1)


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        (
            'Dr. Lee gave 2.5 mg. "Why?" I asked\nNo reply',
            ["Dr. Lee gave 2.5 mg.", ' "Why?"', " I asked", "\nNo reply"],
        ),
        ("电池坏了。退款！", ["电池坏了。", "退款！"]),
    ],
)
def test_sentences(text, sentences):
    assert split_sentences(text) == sentences


def test_weights_land_on_the_words_as_typed():
    text = "The Parcels are late. Why? Refund!"
    vocabulary, _ = preprocess([text], SETTINGS)
    shaded = shade(text, vocabulary, np.array([0.2, 0.8, 1.0]), np.array([0.25, 0.75]))
    assert [sentence["weight"] for sentence in shaded] == pytest.approx([1 / 3, 0, 1])
    marked = {piece["text"]: piece["weight"] for sentence in shaded for piece in sentence["pieces"] if piece["weight"]}
    assert marked == {"Parcels": 0.25, "late": 1, "Refund": 1}


@given(st.lists(st.sampled_from([*"aİß.!\n <>&;电", "rt", "@b", "<a\nb=c>", "&#46;", "word"])).map("".join))
def test_sentences_cover_the_tokens_and_shading_keeps_every_character(text):
    vocabulary, tokens = preprocess([text, "word"], SETTINGS.model_copy(update={"clean": False}))
    (lengths, _) = vocabulary.sentence_lengths([text, "word"], tokens)
    assert lengths.sum() == tokens.lengths[0]
    shaded = shade(text, vocabulary, np.ones(lengths.sum()), np.ones(len(lengths)))
    assert "".join(piece["text"] for sentence in shaded for piece in sentence["pieces"]) == text
