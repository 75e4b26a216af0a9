import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from planted import planted
from shoal import ShoalError
from shoal.text.settings import PreprocessSettings
from shoal.text.vocabulary import preprocess
from shoal.text.words import split_words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("L’élève qu'elle aide", ["élève", "elle", "aide"]),
        ("Cafe\u0301 ＡＢＣ", ["café", "abc"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("İzmir", ["izmir"]),
        ("手机电池iPhone退款", ["手机", "电池", "iphone", "退款"]),
        ("東京で勉強", ["東京", "で", "勉強"]),
        ("ฉันชอบน้ำมาก", ["ฉัน", "ชอบ", "น้ำ", "มาก"]),
        ("👍🏽 ❤️ 1️⃣ !!", []),
    ],
)
def test_words_in_any_script(text, words):
    assert split_words(text) == words


@pytest.mark.parametrize(
    ("texts", "language", "spellings"),
    [
        (
            ["La livraison de l'été est en retard", "Les livraisons sont abîmées"],
            "fr",
            {"livraison", "retard", "abîmées"},
        ),
        (["Die Lieferung ist nicht da", "Die Lieferungen sind beschädigt"], "de", {"lieferung", "beschädigt"}),
        (["我的手机电池", "这个电池的价格"], "zh", {"手机", "电池", "价格"}),
    ],
)
def test_the_language_is_detected_and_brings_its_stop_words_and_stems(texts, language, spellings):
    vocabulary, _ = preprocess(texts, PreprocessSettings(min_count=1))
    assert vocabulary.tokenizer.language == language
    assert set(vocabulary.spellings) == spellings


@pytest.mark.parametrize("texts", [planted()[0], ["ok"], ["pizza pasta", "salsa taco"], []])
def test_bare_keywords_are_taken_for_english(texts):
    assert preprocess(texts, PreprocessSettings())[0].tokenizer.language == "en"


def test_a_repeated_phrase_does_not_decide_the_language():
    texts = ["Merci beaucoup pour votre réponse et à bientôt"] * 5000 + planted()[0]
    assert preprocess(texts, PreprocessSettings())[0].tokenizer.language == "en"


def test_a_language_may_be_named():
    assert PreprocessSettings(language="pt-BR").language == "pt"
    assert preprocess(["the cats"], PreprocessSettings(language="none"))[0].terms == ["cats", "the"]
    with pytest.raises(ShoalError, match='"klingon" is not known'):
        PreprocessSettings.parse({"language": "klingon"})


@given(st.text())
def test_words_hold_a_letter_and_no_space_however_accents_are_composed(text):
    words = split_words(text)
    assert all(word.split() == [word] and not word.isdecimal() for word in words)
    assert words == split_words(unicodedata.normalize("NFD", text))


@given(st.lists(st.text("abcéßжяñ", min_size=1), max_size=6), st.sampled_from([" ", ", ", "\n", "\u00a0", " 😀 ", "/"]))
def test_words_come_back_whatever_parts_them(words, gap):
    assert split_words(gap.join(words)) == words
