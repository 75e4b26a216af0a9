from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from planted import planted
from shoal import ShoalError
from shoal.methods.contract import Features
from shoal.store.encodings import read_encodings, write_encodings
from shoal.text.settings import PreprocessSettings
from shoal.text.tokens import Tokens
from shoal.text.vocabulary import preprocess
from shoal.text.words import plain_text
from shoal.vectors import choice
from shoal.vectors.choice import choose_encoder, default_model
from shoal.vectors.own import own_array, read_own_vectors
from shoal.vectors.settings import EncoderSettings, Word2VecSettings
from shoal.vectors.transformer.hub import BEST_ENGLISH, ENGLISH, MULTILINGUAL
from shoal.vectors.word2vec import train_word2vec

TEXTS = planted(20)[0]


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("RT @Ann_B Fish &amp;amp; Chips<BR>at\n HTTPS://t.co/Ab1 WWW.a.org", "Fish & Chips at"),
        ("L'écran qu'il a, écrit à Jo@Example.com", "L'écran qu'il a, écrit à"),
        ("404", "404"),
        ("👍", "👍"),
        ("half \ud83d", "half ?"),
        (" ... https://t.co/x @ann !", ""),
    ],
)
def test_the_encoder_sees_a_text_as_written_less_what_is_not_language(text, plain):
    assert plain_text(text) == plain


def test_texts_differ_by_their_tokens_or_their_vectors():
    tokens = Tokens.from_lists([[0], [0], [], [], [0], [], [1]], 2)
    vectors = np.array([[127, 0], [0, 127], [0, 0], [127, 9], [127, 0], [127, 9], [127, 0]], np.int8)
    first, places = Features(tokens, vectors=vectors).distinct()
    assert np.where(places >= 0, first[places], -1).tolist() == [0, 1, -1, 3, 0, 3, 6]


@pytest.mark.parametrize(
    ("others", "language", "model"),
    [
        (["the café is closed"] * 3, "auto", ENGLISH),
        (["посылка не пришла"] * 30, "en", MULTILINGUAL),
        ([], "none", MULTILINGUAL),
        ([], "fr", MULTILINGUAL),
    ],
)
def test_only_an_english_corpus_gets_the_english_model(others, language, model):
    assert default_model(*preprocess(TEXTS + others, PreprocessSettings(language=language))) == model


@pytest.mark.parametrize(("language", "model"), [("en", BEST_ENGLISH), ("fr", MULTILINGUAL)])
def test_best_is_the_larger_model_where_there_is_one(language, model, monkeypatch):
    monkeypatch.setattr(choice, "load_transformer", lambda *_: SimpleNamespace(fingerprint="", dimensions=1))
    corpus = preprocess(TEXTS, PreprocessSettings(language=language))
    assert choose_encoder(EncoderSettings(encoder="best", device="cpu"), list, *corpus)[0].name == model


def test_batches_that_are_encoded_and_stored_in_turn_equal_each_text_alone(tmp_path):
    corpus = preprocess(TEXTS, PreprocessSettings())
    words = train_word2vec(corpus[1], Word2VecSettings(epochs=2))
    encoder, known = choose_encoder(EncoderSettings(encoder="none"), lambda: words, *corpus)
    batches = [TEXTS[:40], ["", *TEXTS[30:]], [f" {TEXTS[0]} http://t.co/a"]]
    write_encodings(encoder, (encoder.encode(texts, known) for texts in batches), tmp_path / "encodings.parquet")
    stored = read_encodings(tmp_path / "encodings.parquet")
    assert np.array_equal(stored, [encoder.encode([text])[1][0] for texts in batches for text in texts])
    assert np.abs(stored).max(axis=1).tolist() == [127] * 40 + [0] + [127] * 31
    assert len(known) == 60


@pytest.mark.parametrize("kind", [pa.list_(pa.float32(), 2), pa.large_list(pa.float64()), pa.list_(pa.int8())])
def test_own_vectors_are_matched_by_text(kind, tmp_path):
    texts = pa.array(["b", None, "a\r\nc ", "b"]).dictionary_encode()
    table = pa.table({"Text": texts, "vector": pa.array([[0, -2], [9, 9], [4, 1], [0, -3]], kind)})
    pq.write_table(table, tmp_path / "own.parquet")
    encoder, known = read_own_vectors(tmp_path / "own.parquet")
    assert encoder.encode(["a c", "?", "b"], known)[1].tolist() == [[127, 32], [0, 0], [0, -127]]
    with pytest.raises(ShoalError, match=r"own\.parquet has no vector for the text 'B'"):
        encoder.encode(["B"], known)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"text": ["a", "b"], "vector": [[1.0, 0], [1.0]]}, "row 2: the vector has 1 numbers"),
        ({"text": ["a", "b"], "vector": [[1.0, 0], None]}, "row 2: the text has no vector"),
        ({"text": ["a", "b"], "vector": [[1.0, 0], [1.0, None]]}, "row 2: .* missing"),
        ({"text": ["a", "a"], "vector": [[1.0, 0], [0.0, 1]]}, "row 2: an earlier row"),
        ({"text": ["a"], "vector": ["[1, 0]"]}, "vectors of string"),
        ({"text": ["a"], "embedding": [[1.0]]}, "has the columns text, embedding"),
        ({"text": [""], "vector": [[1.0]]}, "has no texts"),
        (None, "cannot be read"),
    ],
)
def test_a_bad_file_of_vectors_is_named(columns, message, tmp_path):
    path = tmp_path / "own.parquet"
    pq.write_table(pa.table(columns), path) if columns else path.write_text("text,vector")
    with pytest.raises(ShoalError, match=message):
        read_own_vectors(path)


def test_an_array_of_vectors_may_be_a_column_of_lists():
    assert own_array(pd.Series([[1e300, 0], [1, 1]]), ["a", "..."]).tolist() == [[127, 0], [0, 0]]


@pytest.mark.parametrize(
    ("vectors", "message"),
    [
        ([[1, 2]], "2 texts, but 1 vectors"),
        ([[1, 2], [1]], "same width"),
        ([1, 2], "same width"),
        ([[1, 2], [np.nan, 2]], "row 1: .*NaN"),
    ],
)
def test_a_bad_array_of_vectors_is_named(vectors, message):
    with pytest.raises(ShoalError, match=message):
        own_array(vectors, ["a", "b"])
