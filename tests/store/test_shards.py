"""A table that is stored once reads back as it was written, whatever it held before."""

from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from projects import damage
from shoal.corpora.schema import SCHEMA
from shoal.store import shards
from shoal.store.corpus import write_corpus
from shoal.store.layout import Layout
from shoal.store.schemas import PERSONAL, SCHEMAS
from shoal.store.tables import read_table, stream_column


@pytest.fixture(autouse=True, scope="module")
def small_shards():
    with patch.multiple(shards, SHARD_ROWS=4, MAX_SMALL=2):
        yield


def store(root, texts, is_numbered=True):
    """Returns the content of each shard of the texts."""
    rows = [{"id": str(row), "text": text, "extra": [("length", str(len(text)))]} for row, text in enumerate(texts, 1)]
    batches = (pa.RecordBatch.from_pylist(rows[start : start + 3], SCHEMA) for start in range(0, len(rows), 3))
    write_corpus(batches, is_numbered, Layout(root), "c")
    return {file.name: file.read_bytes() for file in Layout(root)("texts", "c").glob("[0-9]*")}


@given(st.lists(st.lists(st.text("abc", max_size=3), min_size=1, max_size=14), min_size=1, max_size=5), st.booleans())
def test_each_corpus_in_turn_is_read_back_and_no_shard_changes_or_keeps_a_text_that_left(corpora, is_numbered):
    with TemporaryDirectory() as folder:
        paths, seen = Layout(Path(folder)), {}
        for texts in corpora:
            for name, content in store(paths.root, texts, is_numbered).items():
                assert seen.setdefault(name, content) == content
            ids = [str(row + 1) for row in range(len(texts))]
            assert read_table(paths("texts", "c")).to_pydict() == {
                "row": [*range(len(texts))],
                "id": ids,
                "text": texts,
            }
            assert list(stream_column(paths("columns", "c"), "extra")) == [[("length", str(len(one)))] for one in texts]
            stored = sorted(pd.read_parquet(paths("texts", "c"))["text"])
            assert stored == sorted(set(texts) if is_numbered else texts)


def test_a_window_that_moves_on_rewrites_only_its_oldest_shard(tmp_path):
    texts = [f"text {number}" for number in range(30)]
    before, after = store(tmp_path, texts[:24]), store(tmp_path, texts[2:26])
    assert (len(before.keys() - after.keys()), len(after.keys() - before.keys())) == (1, 1)


def test_a_year_of_small_arrivals_leaves_few_shards(tmp_path):
    counts = [len(store(tmp_path, [f"text {number}" for number in range(night)])) for night in range(1, 41)]
    assert max(counts) <= 40 // 2


def test_a_write_that_is_cut_short_leaves_the_earlier_table_and_a_damaged_shard_is_written_again(tmp_path):
    texts, path = [f"text {number}" for number in range(9)], Layout(tmp_path)("texts", "c")
    before = store(tmp_path, texts)
    with (
        patch.object(shards._Shards, "finish", side_effect=OSError("No space left")),
        pytest.raises(OSError, match="space"),
    ):
        store(tmp_path, [f"other {number}" for number in range(9)])
    assert list(stream_column(path, "text")) == texts
    assert store(tmp_path, texts) == before
    damage(path / min(before))
    store(tmp_path, texts)
    assert list(stream_column(path, "text")) == texts


def test_a_column_of_strings_is_personal_unless_it_is_known_to_hold_only_shoals_words_or_codes():
    others = {
        field.name
        for name, schema in SCHEMAS.items()
        for field in schema
        if "string" in str(field.type) and field.name not in PERSONAL[name]
    }
    assert others == {
        "algorithm",
        "period",
        "ranked_in",
        "aside",
        "code",
        "coded",
        "column",
        "key",
        "kind",
        "measure",
        "mix_column",
        "source",
        "standing",
        "system",
        "theme",
        "tone",
        "variant",
    }
