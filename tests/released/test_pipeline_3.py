"""What store_pipeline_3.py stored still opens whole."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest
from stored_tables import assert_holds

import shoal
from projects import Project, shoal_


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(Path(__file__).with_name("pipeline-3.tar.xz")) as tar:
        tar.extractall(tmp_path, filter="data")
    return tmp_path


def assert_holds_all(expected, **where):
    files = sorted(expected.glob("*.parquet"))
    assert files
    for file in files:
        assert_holds(file, **where)


def test_a_model_gives_the_answers_that_it_gave(stored):
    then = json.loads((stored / "expected.json").read_text())
    assert shoal.load(stored / "model").predict(then["texts"]).tolist() == then["clusters"]


def test_a_result_gives_every_table_and_is_redrawn_with_its_edits_its_coded_text_and_its_closed_month(stored):
    result = stored / "result"
    assert_holds_all(stored / "expected/result", folder=result)
    shoal_("report", result)
    assert "Reworded" in set(shoal.read("points", folder=result)["wording"])
    assert "Coffee" in set(shoal.read("clusters", folder=result)["name"])
    assert list(shoal.read("codes", folder=result)["source"]).count("person") == 1
    assert "as it was published" in (result / "report.html").read_text(encoding="utf-8")


def test_a_project_gives_every_version_and_goes_on_without_its_erased_text(stored):
    (project := Project(stored / "project")).run("git", "reset")
    for version in ("v1", "v2"):
        assert_holds_all(stored / "expected" / version, folder=project.root, rev=version)
    shutil.copy(stored / "reviews.csv", project.raw / "again.csv")  # It has the erased row.
    assert "Recorded v3" in project.refresh()
    texts = shoal.read("texts", folder=project.root)
    assert len(texts) == 449
    assert not texts["text"].str.contains("Zebulon").any()
