"""What store_pipeline_2.py stored still opens whole."""

import json
import shutil
import signal
import tarfile
from pathlib import Path

import dvc.api
import numpy as np
import pandas as pd
import pytest
from stored_tables import assert_holds

import shoal
from erasing import unpacked
from projects import Project, clone, give_remotes, shoal_
from shoal.pipeline.links import link_code

KILLED_AFTER = """
import os, signal, sys
from shoal.cli import main
from shoal.run.objects import Objects

whole = getattr(Objects, step := sys.argv.pop(1))
setattr(Objects, step, lambda *given: (whole(*given), os.kill(os.getpid(), signal.SIGKILL)))
main()
"""


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(Path(__file__).with_name("pipeline-2.tar.xz")) as tar:
        tar.extractall(tmp_path, filter="data")
    return tmp_path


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
    then["code_counts"] = then["code_counts"][["code", "given", "id"]]  # Its rows were only taken to be random.
    for name, table in then.items():
        assert len(table)
        pd.testing.assert_frame_equal(shoal.read(name, folder=result)[table.columns], table, atol=1e-3)
    assert "shoal report --random" in (result / "report.html").read_text(encoding="utf-8")
    (stored / "new.txt").write_text("refund my invoice\n")
    assert "not learnt" not in shoal_("assign", result, stored / "new.txt", "--out", stored / "new.csv").output


@pytest.fixture
def project(stored, monkeypatch):
    (project := Project(stored / "project")).run("git", "reset")
    monkeypatch.setenv("FEED", (stored / "feed").as_uri())
    return project


def assert_every_version_is_whole(project, stored):
    for file in stored.glob("expected/*/*.parquet"):
        assert_holds(file, folder=project.root, rev=file.parent.name)


def test_a_packed_project_gives_every_version_and_goes_on_without_its_erased_text(project, stored):
    assert any((project.root / ".dvc/cache/shoal/packed-1").iterdir())
    assert project.run("git", "tag").split() == ["v1", "v3", "v4"]
    assert_every_version_is_whole(project, stored)

    then = shoal.read("assignments", folder=project.root).set_index("id")["cluster"]
    (stored / "feed/0.csv").touch()  # It has the erased row, and is fetched again.
    (stored / "feed/new.csv").write_text("Id,Subject,Codes,Day\n900,refund my invoice,,2026-02-09\n")
    assert "Recorded v5" in project.refresh()
    now = shoal.read("assignments", folder=project.root).set_index("id")
    assert set(now.index) == {str(id_) for id_ in [*range(120), 900]} - {"7"}
    assert (now["cluster"][then.index] == then).mean() > 0.95
    codes = shoal.read("codes", folder=project.root)
    assert codes.loc[codes["row"] == now["row"]["50"], "source"].tolist() == ["person"]
    assert not any(b"Zebulon" in file.read_bytes() for file in project.raw.rglob("*.csv"))


@pytest.mark.slow
def test_a_migration_that_is_killed_loses_nothing_and_plain_dvc_then_reads_every_version(project, stored):
    shutil.copytree(project.root / ".dvc/cache", stored / "store")  # The release packed the remote as it did the cache.
    give_remotes(project)
    for step in ("put", "remove"):
        killed = project.start("python", "-c", KILLED_AFTER, step, "push")
        output = killed.communicate()[0]
        assert killed.returncode == -signal.SIGKILL, output
    assert_every_version_is_whole(project, stored)
    project.shoal("push")
    assert [*stored.glob("store/shoal/packed-1/*"), *project.root.glob(".dvc/cache/shoal/*/*")] == []
    fresh = clone(project, "fresh")
    for rev in ("v1", "v3", "v4"):
        assert "<html" in dvc.api.read("reports/index.html", repo=str(fresh.root), rev=rev, remote="team")
    assert_every_version_is_whole(fresh, stored)


def test_a_text_is_erased_from_packed_versions(project, stored):
    text = shoal.read("texts", folder=project.root).set_index("id")["text"]["50"]
    assert "coded.yaml" in (said := project.shoal("forget", "--id", 50, "--yes"))
    assert "An earlier release erased texts" in said
    assert "50" not in set(shoal.read("assignments", rev="v1", folder=project.root)["id"])
    files = [file for file in project.root.rglob("*") if file.is_file() and ".git" not in file.parts]
    assert [file for file in files if text in unpacked(file.read_bytes())] == []


def test_dvc_repro_upgrades_the_pipeline_and_runs_it(project):
    link_code(project.root)
    project.repro_here()
    assert "pipeline_format: 3" in (project.root / "dvc.yaml").read_text()
    project.repro_here()
    assert project.stale() == {"fetch"}
    assert len(shoal.read("assignments", rev="workspace", folder=project.root)) == 119
