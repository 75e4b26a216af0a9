"""One project's life under real DVC and git. Each test goes on from the state that the one before it left."""

import os
import shutil
import signal

import pandas as pd
import pytest

import shoal
from planted import planted
from projects import CHEAP, Project, shoal_, write_tickets
from shoal.results.versions import list_versions


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("refresh")
    first = write_tickets(folder / "monday.csv", planted()[0])
    options = ["-k", 3, "--id", "Id", *CHEAP]
    shoal_("init", folder / "project", first, *options)
    project = Project(folder / "project")
    project.set(refresh__settle_seconds=0)
    project.commit()
    project.run("git", "tag", "v0.1")
    project.raw = project.root / "data/raw/texts"
    return project


def versions(project):
    return [version.name for version in list_versions(project.root)]


def assignments(project, rev=None):
    return shoal.read("assignments", rev=rev, folder=project.root)


def test_of_two_refreshes_at_once_one_records_a_version_and_the_other_finds_nothing_to_do(project):
    head = project.run("git", "rev-parse", "HEAD")
    both = [project.start("shoal", "run", "--jobs", "2") for _ in range(2)]
    outputs = sorted((process.communicate()[0] for process in both), key=lambda output: "Nothing changed" in output)
    assert [process.returncode for process in both] == [0, 0], outputs
    assert "Recorded v1" in outputs[0]
    assert "Nothing changed since v1" in outputs[1]
    assert "cluster@texts" not in outputs[1]
    assert versions(project) == ["v1"]
    assert project.run("git", "rev-parse", "HEAD") == head
    assert project.run("dvc", "status").strip() == "Data and pipelines are up to date."


def test_a_half_copied_file_fails_the_refresh_and_loses_nothing(project, tmp_path):
    whole = write_tickets(tmp_path / "tuesday.csv.gz", planted(40, ("garden", "login"), seed=1)[0], start=1000)
    (project.raw / whole.name).write_bytes(whole.read_bytes()[:500])
    output = project.run("shoal", "run", code=2)
    assert "tuesday.csv.gz" in output.splitlines()[-1]
    assert len(assignments(project)) == len(assignments(project, "workspace")) == 180
    shutil.copy(whole, project.raw)


def test_report_shows_the_edits_at_once_and_records_nothing(project):
    (project.root / "edits.yaml").write_text("format: 1\nrename_clusters: {1: Mine}\nmerge: [[1, 2]]\n")
    shoal_("report", project.root)
    assert "Mine" in (project.root / "reports/latest.html").read_text()
    assert set(assignments(project)["cluster"]) == {0, 1, 2}


def test_a_kill_in_mid_stage_loses_nothing(project):
    process = project.start("shoal", "run")
    next(line for line in process.stdout if line.startswith("cluster@texts"))
    while (project.root / ".shoal/refresh/data/runs/texts/raw_assignments.parquet").exists() and process.poll() is None:
        pass  # DVC removes a stage's outputs as it starts it.
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    assert versions(project) == ["v1"]
    assert len(assignments(project)) == 180


def test_a_kill_while_recording_loses_nothing(project):
    hook = project.root / ".git/hooks/reference-transaction"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\nkill -KILL 0\n")  # Git calls this with the tag locked, but not yet made.
    hook.chmod(0o755)
    process = project.start("shoal", "run", "--jobs", "2")
    output = process.communicate()[0]
    hook.unlink()
    assert process.returncode == -signal.SIGKILL, output
    assert (project.root / ".git/refs/tags/v2.lock").exists()
    assert versions(project) == ["v1"]


def test_the_next_refresh_records_its_version_even_if_the_remote_is_unreachable(project):
    (project.root.parent / "remote").write_text("a file where the remote's folder should be")
    project.run("dvc", "remote", "add", "--default", "store", str(project.root.parent / "remote/store"))
    assert "v1, v2 is recorded here" in project.run("shoal", "run", code=2)
    before, after = assignments(project, "v1"), assignments(project, "latest")
    assert after["cluster"][:180].tolist() == before["cluster"].replace(2, 1).tolist()
    assert shoal.read("clusters", folder=project.root).set_index("cluster")["name"][1] == "Mine"
    assert "Mine" in project.run("git", "show", "v2:edits.yaml")
    assert (after["cluster"] == 3).sum() == 40
    assert "260 texts, 3 clusters" in project.run("shoal", "versions")
    differences = project.run("shoal", "diff", "v1", "v2")
    for line in ("corpora.texts.texts: 180 -> 260", "appeared: 0 -> 40 texts", "merged into 1: 60 -> 0 texts"):
        assert line in differences


def test_a_version_is_pushed_later_and_can_be_reproduced_from_its_commit(project, tmp_path):
    (project.root.parent / "remote").unlink()
    assert "Pushed v1, v2" in project.run("shoal", "run")
    Project(tmp_path).run("git", "clone", "--branch", "v2", project.root, "clone")
    clone = Project(tmp_path / "clone")
    clone.run("dvc", "remote", "add", "--local", "--default", "store", str(project.root.parent / "remote/store"))
    clone.run("dvc", "pull")
    assert "cluster@texts" in clone.repro("--force", "--single-item", "check", "cluster@texts")
    again = shoal.read("raw_assignments", rev="workspace", folder=clone.root)
    pd.testing.assert_frame_equal(again, shoal.read("raw_assignments", rev="v2", folder=project.root))


def test_the_gate_holds_back_a_shrunken_input_until_it_is_forced(project):
    (project.raw / "monday.csv").unlink()
    assert "texts shrank from 260 to 80" in project.run("shoal", "run", "--jobs", "2", code=2)
    assert len(assignments(project)) == 260
    assert "Recorded v3" in project.run("shoal", "run", "--force")
    assert len(assignments(project)) == 80


def test_a_lost_cache_is_a_clear_error(project):
    project.run("dvc", "remote", "remove", "store")
    shutil.rmtree(project.root / ".dvc/cache")
    assert "start afresh" in project.run("shoal", "run", code=2)
