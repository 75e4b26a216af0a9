import json

import numpy as np
import pandas as pd
import pytest

from shoal import ShoalError
from shoal.methods.arl.method import ArlModel
from shoal.methods.fitting import Clustering
from shoal.store.model import SavedModel, read_model, write_model
from shoal.store.parquet import table_writer
from shoal.store.tables import read_label_codes, read_table, write_table
from shoal.store.tokens import read_tokens, write_tokens
from shoal.text.settings import PreprocessSettings
from shoal.text.tokens import Tokens
from shoal.text.vocabulary import preprocess


@pytest.fixture
def saved(tmp_path):
    vocabulary, _ = preprocess(["apple", "sky"], PreprocessSettings())
    clustering = Clustering(ArlModel(np.eye(2), np.eye(2)), np.array([7, 4]), 8)
    write_model(SavedModel("arl", {}, 2, 0, vocabulary, clustering), tmp_path)
    assert read_model(tmp_path).assign(["sky", "apples"])[0].tolist() == [4, 7]
    return tmp_path


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    path = tmp_path / "labels.parquet"
    write_table({"row": [0, 1, 2, 3], "label": ["b", None, "a", "b"]}, path)
    with pytest.raises(KeyError), table_writer(path) as write:
        write({"row": [0]})
    assert list(tmp_path.iterdir()) == [path]
    assert read_label_codes(path).tolist() == [0, -1, 1, 0]


def test_tokens_survive_several_row_groups(tmp_path):
    lists = [[row % 7] * (row % 3) for row in range(70_000)]
    write_tokens(Tokens.from_lists(lists, 7), tmp_path / "tokens.parquet")
    assert [text.tolist() for text in read_tokens(tmp_path / "tokens.parquet")] == lists


def test_a_table_from_elsewhere_is_refused(tmp_path):
    pd.DataFrame({"row": [0]}).to_parquet(tmp_path / "labels.parquet")
    with pytest.raises(ShoalError, match="not written by Shoal"):
        read_table(tmp_path / "labels.parquet")


@pytest.mark.parametrize("name", ["model.json", "vocabulary.parquet", "weights.safetensors"])
def test_a_damaged_model_names_the_file(saved, name):
    (saved / name).write_bytes((saved / name).read_bytes()[:-3] + b"xyz")
    with pytest.raises(ShoalError, match=f"{name} is damaged"):
        read_model(saved)


def test_a_newer_model_asks_for_an_upgrade(saved):
    manifest = json.loads((saved / "model.json").read_text())
    (saved / "model.json").write_text(json.dumps({**manifest, "format": 99}))
    with pytest.raises(ShoalError, match=r"format 99.*Upgrade"):
        read_model(saved)
