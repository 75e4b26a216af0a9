import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfTransformer

from planted import planted
from shoal.text.settings import PreprocessSettings
from shoal.text.tfidf import inverse_frequencies, tfidf
from shoal.text.tokens import Tokens
from shoal.text.vocabulary import preprocess
from shoal.text.words import split_words
from shoal.vectors.settings import Word2VecSettings
from shoal.vectors.word2vec import train_word2vec

id_lists = st.lists(st.lists(st.integers(0, 4), max_size=4), max_size=12)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("C++ or C#, on .NET and ASP.NET?", ["c++", "or", "c#", "on", ".net", "and", "asp.net"]),
        ("RT @some_one: #Flood near http://x.example/a?b=1 www.example.org", ["flood", "near"]),
        ("login&register &amp; R&amp;D", ["login", "register", "r", "d"]),
        ('<div class="c"><b>Bold</b> <a href="http://x.example">link</a>', ["bold", "link"]),
        ("write to a.b@example.com", ["write", "to"]),
        ("fish &amp;amp; chips, I&#039;ve heard", ["fish", "chips", "i've", "heard"]),
        ("Ann’s 2 mp3<br>files", ["ann", "mp3", "files"]),
    ],
)
def test_words(text, words):
    assert split_words(text) == words


def test_stop_words_and_rare_words_go_and_a_stem_keeps_its_commonest_spelling():
    texts = ["The ponies are running", "a pony runs", "running ponies gallop", "of the", ""]
    vocabulary, tokens = preprocess(texts, PreprocessSettings(min_count=2))
    assert vocabulary.terms == ["poni", "run"]
    assert vocabulary.spellings == ["ponies", "running"]
    assert [text.tolist() for text in tokens] == [[0, 1], [0, 1], [1, 0], [], []]


def test_the_automatic_cut_does_not_empty_the_texts_of_a_small_corpus():
    _, tokens = preprocess(["red apple", "red pear", "lonely words"], PreprocessSettings())
    assert tokens.lengths.tolist() == [2, 2, 2]
    vocabulary, _ = preprocess([*planted()[0], "invoice zeppelin"], PreprocessSettings())
    assert "zeppelin" not in vocabulary.terms


@given(st.lists(st.text(max_size=30), max_size=8))
def test_every_text_keeps_its_row_and_is_encoded_the_same_later(texts):
    vocabulary, tokens = preprocess(texts, PreprocessSettings())
    assert len(tokens) == len(texts)
    assert [t.tolist() for t in vocabulary.encode(map(vocabulary.cleaner, texts))] == [t.tolist() for t in tokens]


@given(id_lists)
def test_the_distinct_texts_rebuild_the_corpus(lists):
    tokens = Tokens.from_lists(lists, 5)
    first, places = tokens.distinct()
    distinct = [text.tolist() for text in tokens.take(first)]
    assert len(distinct) == len({tuple(text) for text in lists if text})
    assert [distinct[place] if place >= 0 else [] for place in places] == lists


def test_tfidf_is_scikit_learns():
    counts = Tokens.from_lists([[0, 0, 1], [], [1, 2], [1]], 3).counts
    expected = TfidfTransformer().fit_transform(counts).toarray()
    assert tfidf(counts, inverse_frequencies(counts)).toarray() == pytest.approx(expected)


def test_word2vec_repeats_with_its_seed():
    _, tokens = preprocess(planted()[0], PreprocessSettings())
    first, again, other = (train_word2vec(tokens, Word2VecSettings(epochs=5, seed=seed)) for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
