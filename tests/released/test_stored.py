"""What each released format stored still opens whole. store.py made the archives."""

import json
import re
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import shoal
from erasing import says_erased, unpacked
from projects import EXPORT, Project, add_export_stage, shoal_, stages_here
from shoal.formats import FORMAT
from shoal.pipeline import definition
from shoal.pipeline.definition import TEMPLATE, read_pipeline
from shoal.pipeline.links import PACKAGE, SCRIPTS
from shoal.pipeline.upgrade import upgrade_folder
from shoal.project.refresh import refresh
from shoal.settings.params import load_settings
from shoal.stages import check
from shoal.store.layout import Layout


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as tar:
        tar.extractall(folder, filter="data")
    Project(folder / "project").run("git", "reset")
    return folder


@pytest.fixture
def result(stored, tmp_path):
    return shutil.copytree(stored / "result", tmp_path / "result")


@pytest.fixture
def project(stored, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(stored / "project", tmp_path / "project"))
    return Project(tmp_path / "project")


def assert_holds(found, file):
    """Later releases may add columns."""
    then = pd.read_parquet(file)
    pd.testing.assert_frame_equal(found[then.columns], then)


def dotted(document, path=""):
    for key, value in document.items():
        yield from dotted(value, f"{path}{key}.") if isinstance(value, dict) else [path + key]


def test_every_model_gives_the_answers_that_it_gave(stored):
    expected = json.loads((stored / "expected.json").read_text())
    for name, then in expected["models"].items():
        model = shoal.load(stored / "models" / name)
        assert model.method == name.partition("-")[0]
        if then["clusters"] is not None:
            # The sentence encoder's last bits depend on the processor and on ONNX Runtime's version.
            margin = 0.05 if name == "blend" else 1e-3
            assert model.predict(expected["texts"], then["vectors"]).tolist() == then["clusters"], name
            scores = model.transform(expected["texts"], then["vectors"])
            np.testing.assert_allclose(scores, then["scores"], 1e-3, margin, err_msg=name)


def test_a_result_gives_every_table_and_assigns_as_it_did(stored, result, tmp_path):
    tables = [*result.glob("*.parquet"), *result.glob("details/*.parquet")]
    assert len(tables) >= 25
    for file in tables:
        assert_holds(shoal.read(file.stem, folder=result), file)
    shoal_("assign", result, stored / "first.csv", stored / "second.csv", "--id", "Id", "--out", tmp_path / "again.csv")
    then, now = pd.read_csv(result / "assignments.csv"), pd.read_csv(tmp_path / "again.csv")
    pd.testing.assert_frame_equal(now[then.columns], then, atol=1e-3)
    assert "refund" in shoal_("search", result, "refund").stdout


def test_a_result_is_redrawn_and_refreshed_with_its_edits_ids_and_metrics(stored, result):
    then, metrics = pd.read_parquet(result / "assignments.parquet"), json.loads((result / "metrics.json").read_text())
    inputs = [stored / "first.csv", stored / "second.csv"]
    for command in (["report", result], ["cluster", *inputs, "--previous", result, "--out", result]):
        (result / "report.html").unlink()
        shoal_(*command)
        columns = ["id", "text", "cluster", "theme", "aside"]
        pd.testing.assert_frame_equal(shoal.read("assignments", folder=result)[columns], then[columns])
        assert "Mine" in (result / "report.html").read_text()
        assert set(dotted(metrics)) <= set(dotted(json.loads((result / "metrics.json").read_text())))


def test_a_project_gives_each_of_its_versions(project):
    assert re.findall(r"^(v\d)\t.*\t(\d+) texts", shoal_("versions").stdout, re.M) == [("v1", "70"), ("v2", "92")]
    for name in ("assignments", "clusters", "themes"):
        assert_holds(shoal.read(name), project.root / f"data/briefings/texts/{name}.parquet")
    first = shoal.read("raw_assignments", rev="v1")
    assert shoal.load(".", rev="v1").predict(first["text"]).tolist() == first["cluster"].tolist()
    assert "70" in shoal_("diff", "v1", "v2").stdout
    shoal_("report", ".")
    assert "Mine" in (project.root / "reports/latest.html").read_text()


def as_the_release_left_it(project):
    """The archive lacks .shoal, where the release's check stage linked the package that has since been upgraded."""
    (project.root / ".shoal/encoders").mkdir(parents=True)
    (project.root / ".shoal/encoders/texts").write_text("none")
    (project.root / ".shoal/checked").write_text("The settings are valid.\n")
    (project.root / ".shoal/code").symlink_to(PACKAGE)
    (project.root / ".shoal/stages").symlink_to(SCRIPTS)


def assert_goes_on(project, then, rev):
    now = shoal.read("assignments", rev=rev, folder=project.root)
    columns = ["id", "cluster", "theme", "aside"]
    pd.testing.assert_frame_equal(now[columns], then[columns])
    assert "Mine" in shoal.read("clusters", rev=rev, folder=project.root)["name"].tolist()


def test_a_refresh_upgrades_a_projects_pipeline_and_keeps_its_ids_edits_and_stages(project):
    as_the_release_left_it(project)
    add_export_stage(project)
    then, pipeline = shoal.read("assignments"), (project.root / "dvc.yaml").read_text()
    with stages_here():
        assert refresh(project.root, scheduled=True).latest == "v3"
    assert (project.root / "dvc.yaml").read_text() == pipeline
    assert_goes_on(project, then, "v3")

    assert "Commit it" in project.refresh()
    pipeline = (project.root / "dvc.yaml").read_text()
    assert EXPORT in pipeline
    assert ".shoal/code/" not in pipeline
    assert project.repro_here() == set()
    assert project.stale() == set()
    assert len((project.root / "export.csv").read_text().splitlines()) == len(then)
    assert len(shoal.read("assignments", rev="v1")) == 70


def test_a_project_is_shared_with_its_old_versions_and_a_clone_goes_on_from_them(project, tmp_path):
    as_the_release_left_it(project)
    then = shoal.read("assignments")
    project.run("git", "init", "--bare", "--initial-branch=main", "../origin")
    project.run("git", "remote", "add", "origin", "../origin")
    project.run("dvc", "remote", "add", "--default", "store", str(tmp_path / "store"))
    project.run("git", "commit", "-m", "Add the remote", ".dvc/config")
    project.run("git", "push", "origin", "HEAD:main")
    assert "Pushed v1, v2 to origin" in project.shoal("push")
    project.run("git", "clone", "../origin", "../clone")
    clone = Project(tmp_path / "clone")
    clone.run("git", "checkout", "v2", "--", "edits.yaml")
    assert "Recorded v3" in clone.refresh()
    assert_goes_on(clone, then, "v3")
    assert len(shoal.read("assignments", rev="v1", folder=clone.root)) == 70


def test_a_pipeline_whose_stages_the_user_edited_is_left_as_it_is_and_the_cure_is_named(project):
    pipeline = project.root / "dvc.yaml"
    pipeline.write_text(edited := pipeline.read_text().replace("  report:\n", "  report:\n    frozen: true\n"))
    with pytest.raises(shoal.ShoalError, match=r"have been edited.*Replace those stages"):
        project.refresh()
    assert pipeline.read_text() == edited


def test_a_pipeline_that_dvc_has_rewritten_is_upgraded_too(project):
    project.run("dvc", "stage", "add", "-n", "copy", "-d", "reports/index.html", "-o", "page.html", "cp reports/* .")
    upgrade_folder(project.root)
    stages = read_pipeline((project.root / "dvc.yaml").read_text())["stages"]
    assert stages.pop("copy")["outs"] == ["page.html"]
    assert stages == read_pipeline(TEMPLATE.read_text())["stages"]


def test_a_text_is_erased_from_the_versions_of_the_first_release(project):
    before = {rev: shoal.read("assignments", rev=rev) for rev in ("v1", "v2")}
    its_id, text = before["v1"].drop_duplicates("text", keep=False).iloc[3][["id", "text"]]
    assert says_erased(project.shoal("forget", "--id", its_id, "--yes"))
    for rev, table in before.items():
        pd.testing.assert_frame_equal(shoal.read("assignments", rev=rev), table[table["id"] != its_id])
    files = [file for file in project.root.rglob("*") if file.is_file()]
    assert [file for file in files if text in unpacked(file.read_bytes())] == []
    assert "Recorded v3" in project.refresh()


def test_a_pipeline_or_a_version_from_a_later_release_is_refused(project):
    pipeline = project.root / "dvc.yaml"
    pipeline.write_text(
        re.sub(r"pipeline_format: \d+", f"pipeline_format: {definition.FORMAT + 1}", pipeline.read_text())
    )
    with pytest.raises(shoal.ShoalError, match=r"dvc\.yaml has format .* Upgrade Shoal"):
        check.main(load_settings(project.root), Layout(project.root))
    project.run("git", "commit", "--allow-empty", "-m", "Later", "-m", f"Shoal-Version: {FORMAT + 1}")
    project.run("git", "tag", "v3")
    with pytest.raises(shoal.ShoalError, match=r"v3 has format .* Upgrade Shoal"):
        shoal.read("assignments")
