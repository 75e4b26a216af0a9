import gzip

import numpy as np
import pytest
from gensim.models import KeyedVectors

from shoal import ShoalError
from shoal.text.tokens import Tokens
from shoal.vectors import pretrained
from shoal.vectors.geometry import unit
from shoal.vectors.pretrained import pretrained_vectors
from shoal.vectors.settings import Doc2VecSettings, Word2VecSettings
from shoal.vectors.word2vec import train_doc2vec, word_vectors


def read(tmp_path, content, words):
    (tmp_path / "vectors").write_bytes(content)
    return pretrained_vectors(str(tmp_path / "vectors"), words)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("form", [{"binary": True}, {}, {"write_header": False}], ids=["binary", "text", "glove"])
def test_a_file_that_gensim_wrote_is_read(tmp_path, capsys, form, pack):
    written = KeyedVectors(8)
    written.add_vectors(["café", *(f"w{n}" for n in range(99))], np.random.default_rng(0).normal(size=(100, 8)))
    written.save_word2vec_format(tmp_path / "written", **form)
    vectors = read(tmp_path, pack((tmp_path / "written").read_bytes()), ["w98", "absent", "café"])
    np.testing.assert_array_equal(vectors, [written["w98"], np.zeros(8), written["café"]])
    assert "1 of 3" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["vectors.bin", "vectors.bin.gz"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_file_is_known_by_its_content_and_not_its_name(tmp_path, name, pack):
    (tmp_path / name).write_bytes(pack(b"1 2\nCat " + np.array([1, 2], "<f4").tobytes()))
    assert pretrained_vectors(str(tmp_path / name), ["cat"]).tolist() == [[1, 2]]


def test_a_binary_vector_may_hold_the_bytes_of_a_space_and_a_line_feed(tmp_path):
    numbers = b"1\n ?\n\n ?"
    vectors = read(tmp_path, b"2 2\ncat " + numbers + b"\ndog " + numbers + b"\n", ["cat", "dog"])
    assert vectors.tobytes() == 2 * numbers


def test_a_word_takes_its_own_entry_before_one_in_another_case_and_never_a_phrase(tmp_path):
    content = b"\xef\xbb\xbfCat 1 1\r\nat name@example.com 9 9\r\n\r\ncat 2 2\r\nParis 3 3\r\nPARIS 4 4\r\nat 5 5"
    assert read(tmp_path, content, ["cat", "paris", "at"]).tolist() == [[2, 2], [3, 3], [5, 5]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "neither a header nor"),
        (b"word,x,y\ncat,1,2\n", "neither a header nor"),
        (b"3 2\n", "promises 3 words, but it has 0"),
        (b"3 2\ncat 1 2\n", "promises 3 words, but it has 1"),
        (b"1 2\ncat \x00\x00\x80", "cut short"),
        (b"dog 1 2\ncat 1\n", '"cat" does not have 2 numbers'),
        (b"dog 1 2\ncat 1 nan\n", "not finite"),
        (gzip.compress(b"cat 1 2\n", mtime=0)[:-6], "cut short"),
        (b"dog 1 2\n", "knows none of the 1 words"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, content, message):
    with pytest.raises(ShoalError, match=message):
        read(tmp_path, content, ["cat"])


def test_a_missing_source_names_the_setting(tmp_path, monkeypatch):
    monkeypatch.setattr(pretrained, "ENGLISH", str(tmp_path / "absent"))
    for source in ("minilm", "no-such-file.txt"):
        with pytest.raises(ShoalError, match=r"word2vec\.pretrained"):
            word_vectors(Tokens.from_lists([[0]], 1), ["cat"], Word2VecSettings(pretrained=source))


@pytest.mark.usefixtures("mirror")
def test_minilm_puts_related_words_closer():
    vectors = unit(pretrained_vectors("minilm", ["headache", "migraine", "invoice", "receipt", "🦩"]))
    similarity = vectors @ vectors.T - np.eye(5)
    assert similarity[:4].argmax(axis=1).tolist() == [1, 0, 3, 2]
    assert not vectors[4].any()


def test_doc2vec_repeats_for_one_seed():
    tokens = Tokens.from_lists(np.random.default_rng(0).integers(500, size=(30, 20)).tolist(), 500)
    first, again, other = (train_doc2vec(tokens, Doc2VecSettings(epochs=3), seed) for seed in (0, 0, 1))
    assert first.shape == (30, 100)
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
