"""What store_pipeline_2.py stored still opens whole."""

import json
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import shoal
from projects import Project, shoal_


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(Path(__file__).with_name("pipeline-2.tar.xz")) as tar:
        tar.extractall(tmp_path, filter="data")
    return tmp_path


def assert_holds(file, **where):
    """Later releases may add columns."""
    then = pd.read_parquet(file)
    pd.testing.assert_frame_equal(shoal.read(file.stem, **where)[then.columns], then)


def test_a_model_with_a_cleaner_and_a_coder_give_the_answers_that_they_gave(stored):
    then = json.loads((stored / "expected.json").read_text())
    model, coder = shoal.load(stored / "model"), shoal.load(stored / "coder")
    assert model.predict(then["texts"]).tolist() == then["clusters"]
    assert model.clusters_["name"].tolist() == then["names"]
    assert list(coder.predict(then["texts"])) == then["codes"]
    np.testing.assert_allclose(coder.predict_proba(then["texts"]), then["chances"], atol=1e-3)


def test_a_result_gives_every_table_and_is_redrawn_with_its_codes_mentions_and_bursts(stored):
    result = stored / "result"
    for file in [*result.glob("*.parquet"), *result.glob("details/*.parquet")]:
        assert_holds(file, folder=result)
    then = {name: shoal.read(name, folder=result) for name in ("codes", "code_counts", "mentions", "bursts")}
    shoal_("report", result)
    for name, table in then.items():
        assert len(table)
        pd.testing.assert_frame_equal(shoal.read(name, folder=result)[table.columns], table, atol=1e-3)


def test_a_packed_project_gives_every_version_and_goes_on_without_its_erased_text(stored, monkeypatch):
    project = Project(stored / "project")
    project.run("git", "reset")
    assert any((project.root / ".dvc/cache/shoal/packed-1").iterdir())
    assert project.run("git", "tag").split() == ["v1", "v3", "v4"]
    for file in stored.glob("expected/*/*.parquet"):
        assert_holds(file, folder=project.root, rev=file.parent.name)

    then = shoal.read("assignments", folder=project.root).set_index("id")["cluster"]
    monkeypatch.setenv("FEED", (stored / "feed").as_uri())
    (stored / "feed/0.csv").touch()  # It has the erased row, and is fetched again.
    (stored / "feed/new.csv").write_text("Id,Subject,Codes,Day\n900,refund my invoice,,2026-02-09\n")
    assert "Recorded v5" in project.refresh()
    now = shoal.read("assignments", folder=project.root).set_index("id")
    assert set(now.index) == {str(id_) for id_ in [*range(120), 900]} - {"7"}
    assert (now["cluster"][then.index] == then).mean() > 0.95
    codes = shoal.read("codes", folder=project.root)
    assert codes.loc[codes["row"] == now["row"]["50"], "source"].tolist() == ["person"]
