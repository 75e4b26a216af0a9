"""Refreshes under real DVC and git."""

import json
import os
import re
import shutil
import signal
from functools import partial
from pathlib import Path

import pandas as pd
import psutil
import pytest

import shoal
from planted import planted
from projects import Project, add_export_stage, damage, new_project, shoal_, write_tickets
from shoal.atomic import md5_of
from shoal.project.refresh import refresh
from shoal.project.sweep import sweep
from shoal.review.state import Review, scratch_folder
from shoal.run.storage import Storage
from shoal.run.versions import list_versions
from shoal.settings.params import load_settings, parse_values

TUESDAY = planted(40, ("garden", "login"), seed=1)[0]
EDITS = "format: 1\nrename_clusters: {1: Mine}\nmerge: [[1, 2]]\n"


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    project = new_project(tmp_path_factory.mktemp("refresh") / "project")
    project.run("git", "tag", "v0.1")
    project.refresh()
    return project


@pytest.fixture
def project(first, tmp_path):
    """It has one version."""
    return first.copy(tmp_path / "project")


@pytest.fixture(scope="module")
def second(first, tmp_path_factory):
    """A copy, with more texts and a second version."""
    project = first.copy(tmp_path_factory.mktemp("second") / "project")
    add_texts(project)
    project.refresh()
    return project


def versions(project):
    return [version.name for version in list_versions(project.root)]


def assignments(project, rev=None):
    return shoal.read("assignments", rev=rev, folder=project.root)


def add_texts(project):
    return write_tickets(project.raw / "tuesday.csv.gz", TUESDAY, start=1000)


def locked(project):
    return parse_values((project.root / "dvc.lock").read_bytes(), "")["stages"]


def test_of_two_refreshes_at_once_one_records_a_version_and_the_other_finds_nothing_to_do(tmp_path):
    project = new_project(tmp_path / "project")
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


def test_the_runner_records_what_dvc_itself_does(project, first):
    (project.root / "dvc.lock").unlink()
    shutil.rmtree(project.root / ".dvc/cache")
    assert project.repro_here() == locked(first).keys()
    assert locked(project) == locked(first)


def test_a_refresh_with_nothing_to_do_starts_no_dvc_and_misses_no_change(project):
    assert "Nothing changed since v1" in project.refresh()
    imports = project.run("python", "-X", "importtime", "-c", "from shoal.cli import main; main()", "run")
    assert "Nothing changed since v1" in imports
    assert [name for name in ("dvc.repo", "numpy", "pandas") if f" {name}\n" in imports] == []

    shutil.rmtree(project.root / "data/briefings")
    assert "Nothing changed since v1" in project.refresh()
    assert len(assignments(project, "workspace")) == 180

    (project.root / "edits.yaml").write_text(EDITS)
    assert re.findall(r"(?m)^(?:Recorded )?\w+", project.refresh()) == [
        "check",
        "brief",
        "report",
        "pack",
        "Recorded v2",
    ]

    monday = project.raw / "monday.csv"
    before = monday.stat()
    monday.write_text(monday.read_text().replace("invoice", "INVOICE"))
    os.utime(monday, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "Recorded v3" in project.refresh()


def test_a_copy_of_a_project_does_not_take_the_originals_state_for_its_own(second):
    assert versions(second) == ["v1", "v2"]
    assert second.run("git", "ls-tree", "-r", "v2", ".shoal", "data/checked") == ""
    assert len(assignments(second)) == 260


def test_a_half_copied_file_fails_the_refresh_and_loses_nothing(project):
    file = add_texts(project)
    file.write_bytes(file.read_bytes()[:500])
    output = project.run("shoal", "run", code=2)
    assert "tuesday.csv.gz" in output.splitlines()[-1]
    assert len(assignments(project)) == len(assignments(project, "workspace")) == 180


def test_report_shows_the_edits_at_once_and_records_nothing(project):
    (project.root / "edits.yaml").write_text(EDITS)
    shoal_("report", project.root)
    assert "Mine" in (project.root / "reports/latest.html").read_text()
    assert set(assignments(project)["cluster"]) == {0, 1, 2}


@pytest.mark.parametrize("victim", ["stage", "all"])
def test_a_kill_in_mid_stage_loses_nothing_and_leaves_no_text_outside_the_project(project, victim, tmp_path):
    add_texts(project)
    (temporary := tmp_path / "temporary").mkdir()
    project.env["TMPDIR"] = str(temporary)
    process = project.start("shoal", "run")
    next(line for line in process.stdout if line.startswith("cluster@texts"))
    if victim == "all":
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
    else:
        psutil.Process(process.pid).children()[0].kill()
        assert "was ended by SIGKILL" in process.communicate()[0]
        assert process.returncode == 2
    assert versions(project) == ["v1"]
    assert len(assignments(project)) == 180
    assert project.stale() == {"ingest@texts"}
    assert list(temporary.iterdir()) == []


@pytest.mark.slow
def test_a_version_outlasts_a_kill_while_recording_and_an_unreachable_remote(project, tmp_path):
    add_texts(project)
    (project.root / "edits.yaml").write_text(EDITS)
    hook = project.root / ".git/hooks/reference-transaction"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\n! grep -q tags/ || kill -KILL 0\n")  # The tag is locked, but not yet made.
    hook.chmod(0o755)
    process = project.start("shoal", "run", "--jobs", "2")
    output = process.communicate()[0]
    hook.unlink()
    assert process.returncode == -signal.SIGKILL, output
    assert (project.root / ".git/refs/tags/v2.lock").exists()
    assert versions(project) == ["v1"]

    (tmp_path / "remote").write_text("a file where the remote's folder should be")
    project.run("dvc", "remote", "add", "--default", "store", str(tmp_path / "remote/store"))
    with pytest.raises(shoal.ShoalError, match="v1, v2 is recorded here"):
        project.refresh()
    before, after = assignments(project, "v1"), assignments(project, "latest")
    assert after["cluster"][:180].tolist() == before["cluster"].replace(2, 1).tolist()
    assert shoal.read("clusters", folder=project.root).set_index("cluster")["name"][1] == "Mine"
    assert "Mine" in project.run("git", "show", "v2:edits.yaml")
    assert (after["cluster"] == 3).sum() == 40
    assert "260 texts, 3 clusters" in project.shoal("versions")
    differences = project.shoal("diff", "v1", "v2")
    for line in ("corpora.texts.texts: 180 -> 260", "appeared: 0 -> 40 texts", "merged into 1: 60 -> 0 texts"):
        assert line in differences

    (tmp_path / "remote").unlink()
    assert "Pushed v1, v2" in project.refresh()
    Project(tmp_path).run("git", "clone", "--branch", "v2", project.root, "clone")
    clone = Project(tmp_path / "clone")
    clone.run("dvc", "remote", "add", "--local", "--default", "store", str(tmp_path / "remote/store"))
    clone.run("dvc", "pull")
    assert "cluster@texts" in clone.repro_here("link", "check", "cluster@texts", force=True, single_item=True)
    again = shoal.read("raw_assignments", rev="workspace", folder=clone.root)
    pd.testing.assert_frame_equal(again, shoal.read("raw_assignments", rev="v2", folder=project.root))


def test_the_gate_holds_back_a_shrunken_input_until_it_is_forced(project):
    add_texts(project)
    (project.raw / "monday.csv").unlink()
    with pytest.raises(shoal.ShoalError, match="texts shrank from 180 to 80"):
        project.refresh("--jobs", "2")
    assert len(assignments(project)) == 180
    assert "Recorded v2" in project.refresh("--force")
    assert len(assignments(project)) == 80


def test_a_lost_cache_is_filled_from_the_folder_or_is_a_clear_error(project):
    shutil.rmtree(project.root / ".dvc/cache")
    assert "Nothing changed since v1" in project.refresh()
    for folder in (".dvc/cache", ".shoal", "data/previous"):
        shutil.rmtree(project.root / folder)
    with pytest.raises(shoal.ShoalError, match="start afresh"):
        project.refresh()
    assert "Recorded v2" in project.refresh("--force")


def test_a_damaged_table_with_no_other_copy_is_made_again(project):
    storage, table = Storage(project.root), Path("data/tokens/texts/tokens.parquet")
    [md5] = storage.files_under(table, "v1").values()
    for file in (storage.place(md5), project.root / table, project.root / ".shoal/refresh" / table):
        damage(file)
    assert "preprocess@texts" in (output := project.refresh())
    assert "Nothing changed since v1" in output
    assert md5_of(storage.place(md5)) == md5_of(project.root / table) == md5


def test_a_damaged_output_that_dvc_remembers_from_an_older_version_is_not_used(project):
    storage, edits = Storage(project.root), (project.root / "edits.yaml").read_text()
    [md5] = storage.files_under(Path("reports/index.html"), "v1").values()
    (project.root / "edits.yaml").write_text(EDITS)
    project.refresh()
    damage(storage.place(md5))
    (project.root / "edits.yaml").write_text(edits)
    assert "Recorded v3" in project.refresh()
    assert md5_of(project.root / "reports/latest.html") == md5_of(storage.place(md5)) == md5


def test_the_gate_sees_texts_go_though_as_many_come_and_a_pull_puts_them_back(project):
    (project.raw / "monday.csv").unlink()
    write_tickets(project.raw / "other.csv", planted(seed=5)[0], start=5000)
    with pytest.raises(shoal.ShoalError, match=r"lost some of its 180 texts: 1\d\d came and 1\d\d went.*shoal pull"):
        project.refresh()
    project.shoal("pull")
    assert "Recorded v2" in project.refresh()
    assert "texts: 180 came and 0 went" in project.shoal("diff", "v1", "v2")
    page = (project.root / "reports/latest.html").read_text()
    assert re.search(r"Since v1 \(\d+ \w+ \d{4}\), 180 texts came and 0 went\.", page)


def test_a_review_that_a_refresh_has_overtaken_writes_the_report_of_the_newer_version(project):
    with scratch_folder(project.root) as scratch:
        review = Review(project.root, None, scratch)
        write_tickets(project.raw / "tuesday.csv", TUESDAY, start=1000)
        project.refresh()
        review.write_report()
    assert "260 texts" in (project.root / "reports/latest.html").read_text()


def test_a_git_conflict_in_the_edits_is_called_one(project):
    (project.root / "edits.yaml").write_text("format: 1\n<<<<<<< HEAD\nmerge: []\n=======\nmove: {}\n>>>>>>> main\n")
    with pytest.raises(shoal.ShoalError, match=r"edits\.yaml has a git conflict"):
        project.refresh()


def test_the_gate_holds_back_an_export_that_has_lost_a_column(project):
    project.set(describe__by=["Cluster"])
    export = write_tickets(project.raw / "tuesday.csv", TUESDAY, start=1000)
    export.write_text(export.read_text().replace("Cluster", "Region", 1))
    with pytest.raises(shoal.ShoalError, match='80 new texts are from a file with no column "Cluster"'):
        project.refresh()


@pytest.mark.parametrize("last_step", ["dvc checkout", pytest.param("git status", marks=pytest.mark.slow)])
def test_looking_at_an_old_version_with_git_and_dvc_loses_no_text(second, last_step, tmp_path):
    project = second.copy(tmp_path / "project")
    project.commit()
    for command in ("git checkout v1", "dvc checkout", "git checkout main", last_step):
        project.run(*command.split())
    write_tickets(project.raw / "wednesday.csv", ["one more invoice"], start=2000)
    assert "Recorded v3" in project.refresh()
    assert len(assignments(project)) == 261


@pytest.mark.slow
def test_dvcs_experiments_and_comparisons_work(project):
    add_texts(project)
    project.run("dvc", "metrics", "diff")
    project.commit()
    project.run("dvc", "exp", "run", "--temp", "--name", "four", "--set-param", "runs.texts.k=4")
    assert len(found := assignments(project, project.run("git", "rev-parse", "--glob=refs/exps/*/four").strip())) == 260
    assert found["cluster"].nunique() == 4
    project.refresh()
    assert re.search(r"corpora.texts.texts +180 +260", project.run("dvc", "metrics", "diff"))


@pytest.mark.slow
def test_a_cache_for_a_group_stays_writable_for_the_group(project, tmp_path, request):
    (cache := tmp_path / "cache").mkdir()
    cache.chmod(0o2775)
    project.run("dvc", "cache", "dir", str(cache))
    project.run("dvc", "config", "cache.shared", "group")
    add_texts(project)
    request.addfinalizer(partial(os.umask, os.umask(0o077)))
    project.refresh()
    assert {oct(folder.stat().st_mode & 0o2777) for folder in cache.rglob("*") if folder.is_dir()} == {"0o2775"}
    assert all(file.stat().st_mode & 0o040 for file in cache.rglob("*"))


def test_a_removed_run_leaves_nothing_stale(project):
    project.set(runs={"other": load_settings(project.root).runs["texts"].model_dump()})
    project.refresh()
    assert project.stale() == set()
    assert [name for name in locked(project) if name.startswith("cluster")] == ["cluster@other"]


def test_the_users_own_stages_run_and_are_recorded(project, monkeypatch):
    monkeypatch.setenv("SHELL", shutil.which("false"))  # as for a service's account
    add_export_stage(project)
    assert refresh(project.root, scheduled=True).latest == "v2"
    assert json.loads(project.run("git", "show", "v2:rows.json")) == {"rows": 180}
    assert not (project.root / "export.csv").exists()

    script = project.root / "scripts/export.py"
    script.write_text(script.read_text().replace("len(ids)", "(len(ids) + 1)"))
    script.chmod(0o755)
    (project.root / ".git/info/attributes").write_text("rows.json filter=crypt\n")
    project.run("git", "config", "filter.crypt.clean", "tr a-z n-za-m")
    assert "Recorded v3" in project.refresh()
    assert "+ 1" in project.run("git", "show", "v3:scripts/export.py")
    assert project.run("git", "ls-tree", "v3", "scripts/export.py").startswith("100755")
    assert project.run("git", "show", "v3:rows.json") == '{"ebjf": 181}'
    assert json.loads((project.root / "rows.json").read_text()) == {"rows": 181}
    assert len((project.root / "export.csv").read_text().splitlines()) == 180
    assert project.stale() == set()


@pytest.mark.slow
def test_a_sweep_compares_its_values_and_runs_no_stage_after_the_report(project):
    project.add_stages("  publish: {cmd: exit 1, deps: [reports/index.html]}\n")
    table = sweep(project.root, "runs.texts.k", [2, 4], 2, scheduled=False)
    assert table["clusters"].tolist() == [2, 4]
    assert versions(project) == ["v1"]
    with pytest.raises(shoal.ShoalError, match="publish failed: its exit code was 1"):
        project.refresh()


def test_a_refresh_runs_after_a_kill_that_left_dvcs_locks_behind(project):
    killed = {"pid": os.getppid(), "cmd": "dvc repro"}  # Another process has its number.
    workspace = project.root / ".shoal/refresh"
    (workspace / ".dvc/tmp/rwlock").write_text(json.dumps({"write": {str(workspace / "data/briefings"): killed}}))
    assert "Nothing changed" in project.refresh()


def test_init_works_whatever_git_would_choose(tmp_path, monkeypatch):
    config = "[init]\ndefaultObjectFormat = sha256\ndefaultRefFormat = reftable\n[commit]\ngpgSign = true\n"
    (tmp_path / "config").write_text(f"{config}[gpg]\nprogram = false\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    shoal_("init", tmp_path / "project")
    project = Project(tmp_path / "project")
    assert project.run("git", "rev-parse", "--show-object-format").strip() == "sha1"
    assert (project.root / ".git/refs/heads/main").is_file()
    assert "data/README.md" in project.run("git", "ls-files")
    assert "report" in project.stale()
